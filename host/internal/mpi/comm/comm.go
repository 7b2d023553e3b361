package comm

import (
	"context"
	"slices"
	"strings"

	"github.com/wrun-dev/wrun/abi"
	"github.com/wrun-dev/wrun/host/internal/mpi/collective"
	"github.com/wrun-dev/wrun/host/internal/mpi/datatype"
	"github.com/wrun-dev/wrun/host/internal/mpi/group"
	"github.com/wrun-dev/wrun/host/internal/mpi/match"
	"github.com/wrun-dev/wrun/host/internal/mpi/progress"
	"github.com/wrun-dev/wrun/host/internal/mpi/transport"
)

// Comm is one rank's communicator.
type Comm struct {
	*group.View
	*match.Endpoint
	*collective.Member
	rank     *Rank
	shared   *shared
	wholeJob bool
	freed    bool
	info     *Info
	topology *topology
}

// shared is one communicator in this process.
type shared struct {
	*group.Table
	comms    []*Comm // by member; nil for those of other processes
	handlers transport.Handlers
	dups     map[uint64]*shared // that are being made, by sequence number; guarded by the world
}

func (w *World) newShared(groups [2]*Group) *shared {
	t := group.NewTable(w.Process, w.network, w.all, groups)
	messages, collectives := match.NewContext(t), collective.NewContext(t, w.share)
	s := &shared{Table: t, comms: make([]*Comm, len(t.Members)), dups: map[uint64]*shared{}}
	s.handlers = transport.Handlers{transport.Messages: messages, transport.Collectives: collectives, transport.Departures: t}
	wholeJob := len(t.Members) == w.Size() && !slices.ContainsFunc(t.Processes, func(p *transport.Peer) bool { return p != nil && !p.SameJob })
	for _, member := range t.Local {
		v, r := t.View(member), w.ranks[t.Members[member].Index]
		s.comms[member] = &Comm{
			View: v, Endpoint: messages.NewEndpoint(v, r.Inbox), Member: collectives.NewMember(v, &r.collectives),
			rank: r, shared: s, wholeJob: wholeJob,
		}
	}
	t.Unused = func() {
		w.network.Forget(t.ID)
		collectives.Close()
		w.mu.Lock()
		defer w.mu.Unlock()
		delete(w.open, t.ID)
	}
	return s
}

// register gives a communicator its ID, and has frames come to it. The world is locked.
func (w *World) register(s *shared, id transport.ID) {
	if s.ID, w.open[id] = id, s; s.Spans() {
		w.network.Open(id, &s.handlers)
	}
}

// join returns the rank's part in the communicator with that ID. The first local rank to
// ask makes it from groups.
func (r *Rank) join(origin string, id transport.ID, groups func() [2]*Group) *Comm {
	w := r.world
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.open[id] == nil {
		w.register(w.newShared(groups()), id)
	}
	c := w.open[id].commOf(r)
	if c != nil {
		c.Origin = origin
	}
	return c
}

// commOf returns nil if the rank is no member.
func (s *shared) commOf(r *Rank) *Comm {
	for side, g := range s.Groups {
		if g != nil && g.Has(r.Address()) {
			return s.comms[s.Side(side).First+g.RankOf(r.Address())]
		}
	}
	return nil
}

// Free says that the rank has no more use for c. What it has started goes on.
func (c *Comm) Free() {
	if !c.freed {
		c.freed = true
		c.Release()
	}
}

// IsWholeJob reports whether c has all ranks of the job and no others.
func (c *Comm) IsWholeJob() bool { return c.wholeJob }

// Group returns the rank's group.
func (c *Comm) Group() *Group { return c.Groups[c.SideOf(c.Index)] }

// PeerGroup returns the group whose size Peers gives.
func (c *Comm) PeerGroup() *Group { return c.Groups[c.SideOf(c.Others.First)] }

// JobRank returns the number in the job of one of c's peers, or -1 if it has none.
func (c *Comm) JobRank(rank int) int {
	if rank < 0 || rank >= c.Peers() {
		return -1
	}
	return c.JobRankOf(c.Others.First + rank)
}

// App returns [Job.App].
func (c *Comm) App() int { return c.rank.world.job.App }

// Context ends when the world is aborted or closed.
func (c *Comm) Context() context.Context { return c.Process.Context() }

// SetName names c.
func (c *Comm) SetName(name string) {
	c.Label = strings.TrimRight(name[:min(len(name), abi.ObjectNameMax)], " ")
}

// Info returns a copy of c's hints.
func (c *Comm) Info() *Info { return c.info.Clone() }

// SetInfo adds to c's hints those that the standard defines for communicators.
func (c *Comm) SetInfo(info *Info) {
	c.info = c.info.Clone()
	for _, e := range info.entries {
		if strings.HasPrefix(e.key, "mpi_assert_") {
			c.info.put(e.key, e.value)
		}
	}
}

// Footprint returns about how many bytes the rank's share of c takes.
func (c *Comm) Footprint() int64 {
	numbers := 0
	if t := c.topology; t != nil {
		numbers = 2*(len(t.sources)+len(t.destinations)) + len(t.index) + len(t.edges)
	}
	return int64(2048+4*numbers+128*len(c.Members)/len(c.Local)) + c.info.Footprint()
}

// Compare is MPI_Comm_compare.
func (c *Comm) Compare(other *Comm) int {
	switch {
	case c == other:
		return abi.CompareIdent
	case c.IsInter() != other.IsInter():
		return abi.CompareUnequal
	}
	return max(abi.CompareCongruent, c.Group().Compare(other.Group()), c.PeerGroup().Compare(other.PeerGroup()))
}

// NeedInter returns an error unless c is an intercommunicator.
func (c *Comm) NeedInter() error {
	if !c.IsInter() {
		return abi.Errorf(abi.ErrComm, "%v is not an intercommunicator", c)
	}
	return nil
}

// Go is [progress.Rank.Go] for work that belongs to c.
func (c *Comm) Go(name string, f func(context.Context) (Status, error)) *Request {
	q := c.rank.Go(name, f)
	q.Comm = c.View
	return q
}

// Prepare begins a collective of one of the ABI's kinds.
func (c *Comm) Prepare(kind, root int, blocking bool) (*collective.Call, error) {
	if t := c.topology; t != nil {
		return c.Member.Prepare(kind, root, blocking, len(t.sources), len(t.destinations))
	}
	call, err := c.Member.Prepare(kind, root, blocking, 0, 0)
	if err == nil && call.AmongNeighbors() {
		return nil, abi.Errorf(abi.ErrTopology, "%v has no topology", c)
	}
	return call, err
}

// Start is [collective.Member.Start], or exchanges messages with the neighbours alone.
func (c *Comm) Start(call *collective.Call) (*Request, error) {
	if !call.AmongNeighbors() {
		return c.Member.Start(call)
	}
	// In a grid, both neighbours in a dimension may be the same rank. What goes up arrives from below.
	q, t, directions := c.hidden(call.Name), c.topology, 0
	if t.kind == abi.TopoCart {
		directions = 1
	}
	call.Send.Measure()
	call.Recv.Measure()
	var scratch datatype.Buffer
	for i, source := range t.sources {
		c.ReceiveHidden(q, call.Recv.Block(i, &scratch), int(source), 1+directions*(i^1))
	}
	for i, dest := range t.destinations {
		c.SendHidden(q, call.Send.Block(i, &scratch), int(dest), 1+directions*i)
	}
	return q.Seal(), nil
}

// hidden returns a request for a collective that is made of messages.
func (c *Comm) hidden(name string) *progress.Compound {
	q := c.rank.NewCompound(name, c.View)
	q.Collective = true
	return q
}

// Barrier waits until all ranks have called it with the same name.
func (c *Comm) Barrier(name string) error {
	_, err := c.rank.Wait(c.StartBarrier(name))
	return err
}

// drain waits for the freed sends in c, or in any communicator, and then for all ranks of c.
func (c *Comm) drain(name string, anywhere bool) error {
	sends := slices.DeleteFunc(slices.Clone(c.rank.Orphans()), func(q *Request) bool {
		return !match.IsSend(q) || !anywhere && q.Comm != c.View
	})
	if err := c.rank.Await(name, sends, true); err != nil {
		return err
	}
	return c.Barrier(name)
}
