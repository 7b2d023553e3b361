// Package handle turns the numbers by which guests name MPI objects into those objects,
// and counts their memory against the component that made them. It knows nothing of
// guest pointers or of how instances are run.
//
// The tables of a [Set] are guarded by the turn of its rank: see [comm.Rank.Enter]. Only
// [Types] has a lock of its own, which is taken last.
package handle

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/wrun-dev/wrun/abi"
	"github.com/wrun-dev/wrun/host/internal/mpi/comm"
	"github.com/wrun-dev/wrun/host/internal/mpi/datatype"
	"github.com/wrun-dev/wrun/host/internal/mpi/group"
	"github.com/wrun-dev/wrun/host/internal/mpi/match"
)

const (
	// maxComms is how many communicators a rank may hold at once.
	maxComms = 1 << 16
	// requestBytes is about what an open request takes.
	requestBytes = 600
)

// Set has the handles of one rank, which all components in its scope share.
type Set struct {
	Core     *comm.Rank
	Comms    Table[*comm.Comm]
	Groups   Table[*comm.Group]
	Infos    Table[*comm.Info]
	Requests Table[*comm.Request]
	Messages Table[match.Message]
	Files    Table[*File]
	Types    Types
	// Failed is the communicator whose error handler takes the error of the last wait.
	Failed fmt.Stringer

	world   *comm.Comm
	awaited []*comm.Request // scratch for a [Wait]
	folds   []Fold          // a stack, since an operation may itself reduce
}

// Init readies a zero Set for a rank.
func (s *Set) Init(core *comm.Rank) {
	s.Core, s.world = core, core.World()
	s.world.Handle = abi.CommWorld
	s.Comms = Table[*comm.Comm]{kind: "communicator", null: abi.CommNull, class: abi.ErrComm}
	s.Groups = Table[*comm.Group]{kind: "group", null: abi.GroupNull, class: abi.ErrGroup}
	s.Infos = Table[*comm.Info]{kind: "info object", null: abi.InfoNull, class: abi.ErrInfo}
	s.Requests = Table[*comm.Request]{kind: "request", null: abi.RequestNull, class: abi.ErrRequest}
	s.Messages = Table[match.Message]{kind: "message", null: abi.MessageNull, class: abi.ErrRequest}
	s.Files = Table[*File]{kind: "file", null: abi.FileNull, class: abi.ErrFile}
}

// Comm returns a communicator, which may be predefined.
func (s *Set) Comm(handle int32) (*comm.Comm, error) {
	if handle == abi.CommWorld {
		return s.world, nil
	}
	return s.otherComm(handle)
}

func (s *Set) otherComm(handle int32) (*comm.Comm, error) {
	if handle == abi.CommSelf {
		self := s.Core.Self()
		self.Handle = abi.CommSelf
		return self, nil
	}
	return s.Comms.Find(handle)
}

// FailedComm returns the handle of [Set.Failed].
func (s *Set) FailedComm() int32 {
	if v, ok := s.Failed.(*group.View); ok {
		return v.Handle
	}
	return abi.CommNull
}

// RoomForComm returns an error if the owner may not make another communicator.
func (s *Set) RoomForComm(o Owner) error {
	if s.Comms.Len() >= maxComms {
		return abi.Errorf(abi.ErrOther, "a rank can hold %d communicators; free some with MPI_Comm_free", maxComms)
	}
	return o.afford(0)
}

// AddComm returns a handle for c, which may be nil.
func (s *Set) AddComm(o Owner, c *comm.Comm) int32 {
	if c == nil {
		return abi.CommNull
	}
	c.Handle = s.Comms.Add(o, c, c.Footprint())
	return c.Handle
}

// SetCommInfo adds hints to a communicator.
func (s *Set) SetCommInfo(o Owner, c *comm.Comm, info int32) error {
	hints, err := s.Info(info)
	if err := cmp.Or(err, o.afford(0)); err != nil {
		return err
	}
	c.SetInfo(hints)
	if _, made := s.Comms.Get(c.Handle); made {
		s.Comms.Resize(c.Handle, c.Footprint())
	}
	return nil
}

// FreeComm frees a communicator that is not predefined.
func (s *Set) FreeComm(c *comm.Comm) error {
	if c.Handle == abi.CommWorld || c.Handle == abi.CommSelf {
		return abi.Errorf(abi.ErrComm, "%v cannot be freed", c)
	}
	s.Comms.Remove(c.Handle)
	c.Free()
	return nil
}

var emptyGroup = new(comm.Group)

// Group returns a group, which may be predefined.
func (s *Set) Group(handle int32) (*comm.Group, error) {
	if handle == abi.GroupEmpty {
		return emptyGroup, nil
	}
	return s.Groups.Find(handle)
}

// AddGroup sets handle to one for g.
func (s *Set) AddGroup(o Owner, g *comm.Group, handle *int32) (err error) {
	if g.Size() == 0 {
		*handle = abi.GroupEmpty
	} else if err = s.Groups.Room(o); err == nil {
		*handle = s.Groups.Add(o, g, g.Footprint())
	}
	return err
}

// Info returns hints to read. InfoNull has none.
func (s *Set) Info(handle int32) (*comm.Info, error) {
	switch handle {
	case abi.InfoNull:
		return new(comm.Info), nil
	case abi.InfoEnv:
		info := new(comm.Info)
		return info, info.Set("maxprocs", strconv.Itoa(s.world.Size()))
	}
	return s.Infos.Find(handle)
}

// AddInfo sets handle to one for info.
func (s *Set) AddInfo(o Owner, info *comm.Info, handle *int32) error {
	err := s.Infos.Room(o)
	if err == nil {
		*handle = s.Infos.Add(o, info, info.Footprint())
	}
	return err
}

// SetInfo gives a key of an info object a value.
func (s *Set) SetInfo(o Owner, handle int32, key, value string) error {
	info, err := s.Infos.Find(handle)
	if err := cmp.Or(err, o.afford(0)); err != nil {
		return err
	}
	err = info.Set(key, value)
	s.Infos.Resize(handle, info.Footprint())
	return err
}

// RoomForRequest returns an error if the owner may not leave another request open. All
// open requests of the rank count, since one that was freed has no handle to be charged.
func (s *Set) RoomForRequest(o Owner) error {
	if more := int64(s.Core.Open()) * requestBytes; !o.affords(more) {
		return o.afford(more)
	}
	return s.Core.Room()
}

// AddRequest returns a handle for q.
func (s *Set) AddRequest(o Owner, q *comm.Request) int32 { return s.Requests.Add(o, q, 0) }

// ActiveRequest names a request that points into the memory of a caller, or with nil into
// any. It returns "" if there is none.
func (s *Set) ActiveRequest(caller comm.Caller) (name string) {
	s.Core.Inspect(func() {
		owned := func(q *comm.Request) bool { return q.Owner() != nil && (caller == nil || q.Owner() == caller) }
		for q := range s.Requests.all() {
			if owned(q) {
				name = q.String()
				return
			}
		}
		for _, q := range s.Core.Orphans() {
			if owned(q) && !q.Over() {
				name = q.String()
				return
			}
		}
	})
	return name
}

// Release sees to it that nobody touches the caller's memory again. Started, which may be
// nil, is a request of the caller's that has no handle.
func (s *Set) Release(caller comm.Caller, started *comm.Request) {
	s.Core.Dismiss(caller, func() {
		for _, q := range append(slices.AppendSeq([]*comm.Request{started}, s.Requests.all()), s.Core.Orphans()...) {
			if q != nil && q.Owner() == caller {
				q.Withdraw()
			}
		}
		s.folds = slices.DeleteFunc(s.folds, func(f Fold) bool {
			if f.caller == caller {
				s.Types.bury(f.Op.TypeHandle)
			}
			return f.caller == caller
		})
	})
}

// Free frees the objects that an account has paid for since a [Account.Mark], or with 0
// all of them. It follows the Release of the instance that made them.
func (s *Set) Free(a *Account, since uint64) {
	if a == nil || a.Mark() == since {
		return // An instance that has made no handles may end while the rank is in a call.
	}
	selected := func(c *charge) bool { return c.account == a && c.serial >= since }
	s.Core.Inspect(func() {
		s.Requests.removeIf(selected, (*comm.Request).Free)
		s.Messages.removeIf(selected, func(m match.Message) { m.Receive("", new(datatype.Buffer)).Free() })
		s.Files.removeIf(selected, abandon)
		s.Comms.removeIf(selected, (*comm.Comm).Free)
		s.Groups.removeIf(selected, func(*comm.Group) {})
		s.Infos.removeIf(selected, func(*comm.Info) {})
		s.Types.removeIf(selected)
		s.Core.Sweep()
		s.Failed = nil
	})
}

// Close closes the files that guests have left open.
func (s *Set) Close() {
	s.Core.Inspect(func() { s.Files.removeIf(func(*charge) bool { return true }, abandon) })
	s.Core.Close()
}
