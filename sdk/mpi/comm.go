package mpi

import "github.com/wrun-dev/wrun/sdk/internal/raw"

// A Comm is a communicator: a group of ranks, and a space for their messages.
// Every rank of it must call the methods that make another.
type Comm int32

// CommNull is what a rank gets that is no member of a new communicator.
const CommNull Comm = raw.CommNull

// World returns the communicator of all the job's ranks. Outside a job there is one.
func World() Comm { return raw.CommWorld }

// Self returns the communicator of this rank alone.
func Self() Comm { return raw.CommSelf }

// A place is where the caller stands in a communicator.
type place struct {
	rank, size int
	// peers is the number of ranks that it can send to.
	peers int
	inter bool
}

// is reports whether the caller is the root of a collective.
func (p place) is(root int) bool { return root == Root || !p.inter && root == p.rank }

// inWorld saves the imports for the one communicator that is never freed.
var inWorld place

func (c Comm) place() (place, *fault) {
	if c == World() && inWorld.size > 0 {
		return inWorld, nil
	}
	var rank, size, inter int32
	if err := check("", raw.CommGet(int32(c), raw.CommRank, &rank)); err != nil {
		return place{}, faultOf(err)
	}
	// These cannot fail where the first did not.
	raw.CommGet(int32(c), raw.CommSize, &size)
	raw.CommGet(int32(c), raw.CommIsInter, &inter)
	peers := size
	if inter != 0 {
		raw.CommGet(int32(c), raw.CommRemoteSize, &peers)
	}
	p := place{int(rank), int(size), int(peers), inter != 0}
	if c == World() {
		inWorld = p
	}
	return p, nil
}

func (c Comm) mustPlace(call string) place {
	p, fault := c.place()
	if fault != nil {
		panic(fault.in(call))
	}
	return p
}

// Rank returns the caller's rank in c. It panics if c is no communicator, as do
// Size, RemoteSize and IsInter.
func (c Comm) Rank() int { return c.mustPlace("Rank").rank }

// Size returns the number of ranks in the caller's group.
func (c Comm) Size() int { return c.mustPlace("Size").size }

// RemoteSize returns the number of ranks that the caller can send to: for an
// intercommunicator, those of the other group.
func (c Comm) RemoteSize() int { return c.mustPlace("RemoteSize").peers }

// IsInter reports whether c joins two groups.
func (c Comm) IsInter() bool { return c.mustPlace("IsInter").inter }

// Dup returns a communicator of the same ranks, whose messages are apart from c's.
func (c Comm) Dup() (Comm, error) { return c.DupWithInfo(InfoNull) }

// DupWithInfo is [Comm.Dup] with hints.
func (c Comm) DupWithInfo(info Info) (Comm, error) {
	return handle[Comm]("Dup", func(made *int32) int32 { return raw.CommDup(int32(c), info.handle(), made, nil) })
}

// Idup starts a [Comm.Dup]. The communicator can be used once the request is over.
func (c Comm) Idup() (Comm, Request, error) {
	dup, err := handle[Comm]("Idup", func(made *int32) int32 { return raw.CommDup(int32(c), raw.InfoNull, made, &scratch.request) })
	request, err := started(err, held{})
	return dup, request, err
}

// Split returns a communicator of the ranks that pass the same color, in the
// order of their keys. The color [Undefined] gives [CommNull].
func (c Comm) Split(color, key int) (Comm, error) {
	return split("Split", key, func(key int32, made *int32) int32 { return raw.CommSplit(int32(c), narrow(color), key, made) })
}

// SplitShared is [Comm.Split] by process.
func (c Comm) SplitShared(key int) (Comm, error) {
	return split("SplitShared", key, func(key int32, made *int32) int32 {
		return raw.CommSplitType(int32(c), raw.SplitShared, key, raw.InfoNull, made)
	})
}

// split checks the key itself, since to the host any number is one.
func split(call string, key int, do func(key int32, made *int32) int32) (Comm, error) {
	if key != int(int32(key)) {
		return CommNull, faultf(ErrArg, "the key %d does not fit in 32 bits", key).in(call)
	}
	return handle[Comm](call, func(made *int32) int32 { return do(int32(key), made) })
}

// Create returns a communicator of the ranks in g, and to the others [CommNull].
func (c Comm) Create(g Group) (Comm, error) {
	return handle[Comm]("Create", func(made *int32) int32 { return raw.CommCreate(int32(c), int32(g), made) })
}

// CreateGroup is [Comm.Create] that only the ranks in g call.
func (c Comm) CreateGroup(g Group, tag int) (Comm, error) {
	return handle[Comm]("CreateGroup", func(made *int32) int32 { return raw.CommCreateGroup(int32(c), int32(g), narrow(tag), made) })
}

// Intercomm joins c with another group. Its rank leader reaches the other's
// leader as the rank remoteLeader of peer.
func (c Comm) Intercomm(leader int, peer Comm, remoteLeader, tag int) (Comm, error) {
	return handle[Comm]("Intercomm", func(made *int32) int32 {
		return raw.IntercommCreate(int32(c), narrow(leader), int32(peer), narrow(remoteLeader), narrow(tag), made)
	})
}

// Merge makes one group of an intercommunicator's two. The one that passes high comes last.
func (c Comm) Merge(high bool) (Comm, error) {
	return handle[Comm]("Merge", func(made *int32) int32 { return raw.IntercommMerge(int32(c), flag(high), made) })
}

// Free ends the handle. Operations that have started go on.
func (c Comm) Free() error { return check("Comm.Free", raw.CommFree((*int32)(&c))) }

// A Likeness is the result of comparing communicators or groups.
type Likeness int32

// The degrees of likeness.
const (
	Identical Likeness = raw.CompareIdent
	// Congruent communicators have the same ranks in the same order.
	Congruent Likeness = raw.CompareCongruent
	// Similar ones have them in another order.
	Similar Likeness = raw.CompareSimilar
	Unequal Likeness = raw.CompareUnequal
)

// Compare says how alike two communicators are.
func (c Comm) Compare(other Comm) (Likeness, error) {
	return handle[Likeness]("Comm.Compare", func(order *int32) int32 { return raw.CommCompare(int32(c), int32(other), order) })
}

// Group returns a new handle to the caller's group.
func (c Comm) Group() (Group, error) { return get[Group]("Group", c, raw.CommGroup) }

// RemoteGroup returns a new handle to the other group of an intercommunicator.
func (c Comm) RemoteGroup() (Group, error) { return get[Group]("RemoteGroup", c, raw.CommRemoteGroup) }

// Info returns a copy of c's hints.
func (c Comm) Info() (Info, error) { return get[Info]("Info", c, raw.CommInfo) }

// SetInfo changes c's hints.
func (c Comm) SetInfo(info Info) error {
	return check("SetInfo", raw.CommSetInfo(int32(c), info.handle()))
}

// Name returns the name by which reports know c.
func (c Comm) Name() (string, error) {
	return text("Comm.Name", raw.ObjectNameMax, func(out []byte, n *uint32) int32 { return raw.CommName(int32(c), out, n) })
}

// SetName names c.
func (c Comm) SetName(name string) error {
	return check("Comm.SetName", raw.CommSetName(int32(c), name))
}

func get[H ~int32](call string, c Comm, what int32) (H, error) {
	return handle[H](call, func(value *int32) int32 { return raw.CommGet(int32(c), what, value) })
}
