package collective

import (
	"errors"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/cpu"

	"github.com/wrun-dev/wrun/abi"
	"github.com/wrun-dev/wrun/host/internal/mpi/datatype"
	"github.com/wrun-dev/wrun/host/internal/mpi/group"
	"github.com/wrun-dev/wrun/host/internal/mpi/progress"
	"github.com/wrun-dev/wrun/host/internal/sched"
)

// Context is what the local ranks of one communicator share for collectives. It implements
// [transport.Handler].
type Context struct {
	*group.Table
	ranks []*progress.Rank // the local ones
	slotMemory
	steps []step // of this process in an exchange
	_     cpu.CacheLinePad

	mu         sync.Mutex
	operations []*operation // a ring, by sequence number
	gathered   uint64       // how many all local ranks have come to
	mailbox
}

// NewContext returns the context for a table.
func NewContext(t *group.Table, share Sharer) *Context {
	c := &Context{Table: t, slotMemory: slotMemory{share: share}}
	for _, member := range t.Local {
		c.ranks = append(c.ranks, t.Members[member].Rank)
	}
	if t.Spans() {
		c.steps, c.mailbox = cubeFor(len(t.Processes)).steps(t.Here), newMailbox()
	}
	return c
}

// NewMember returns the member for a local rank.
func (c *Context) NewMember(v *group.View, r *Rank) *Member {
	return &Member{View: v, context: c, rank: r}
}

// operation is one collective among the local ranks of a communicator. It implements
// [progress.Job], for filling their buffers.
type operation struct {
	*Context
	work     progress.Work
	sequence uint64
	calls    []*Call // by member; nil for a rank that has not come or has gone on
	finished atomic.Bool
	failing  sync.Mutex // orders the parts that find a fault for the same rank

	// Guarded by the context, unless it is running.
	running   bool // the buffers are in use, so no rank can leave
	arrived   int
	signature signature
	first     int // the member that came first
	path      Path
	open      bool // the root has left a copy, from which each rank serves itself
	err       error
	stop      func(overdue bool) // hurries it while it is running

	shape     *shape
	kernel    datatype.Kernel
	parts     int
	copies    []byte // on the Copied path, the part of each member and then the result of a reduction
	receivers []*Call
	operands  []node
	scratch   datatype.Scratch
	exchange  exchange
	imported  map[route][]byte // the blocks from other processes
	outgoing  []record         // the blocks that go to them in bulk
}

// operation returns the operation with that sequence number. The context is locked.
func (c *Context) operation(sequence uint64) *operation {
	if int(sequence-c.gathered) == len(c.operations) {
		grown := make([]*operation, max(2*len(c.operations), 2))
		for _, o := range c.operations {
			grown[o.sequence%uint64(len(grown))] = o
		}
		c.operations = grown
	}
	place := &c.operations[sequence&uint64(len(c.operations)-1)]
	o := *place
	switch {
	case o != nil && o.sequence == sequence:
		return o
	case o == nil || !o.finished.Load():
		o = &operation{Context: c, calls: make([]*Call, len(c.Members))}
		*place = o
	default:
		o.finished.Store(false)
		o.running, o.arrived, o.open, o.err, o.stop, o.kernel, o.parts = false, 0, false, nil, nil, nil, 0
	}
	if o.sequence = sequence; c.Spans() {
		c.Hold()
	}
	return o
}

// lockBriefly takes the lock, which ranks reach at the same moment and hold for less time than
// the pauses between the tries of [sync.Mutex.Lock] last. A broadcast on 64 ranks takes a fifth
// longer without it.
func (c *Context) lockBriefly() {
	for range sched.BusyPolls {
		if c.mu.TryLock() {
			return
		}
	}
	c.mu.Lock()
}

// arrive brings a call to its operation, and begins that if the call is the last.
func (call *Call) arrive() {
	m, c := call.member, call.member.context
	var mine signature
	mine.sign(call)
	c.lockBriefly()
	o := c.operation(call.sequence)
	call.operation, o.calls[m.Index] = o, call
	fatal := o.admit(call, &mine)
	switch {
	case o.err != nil:
	case call.Path == Ahead && call.isRoot():
		o.open = true
		for _, waiting := range o.calls {
			if waiting != nil && waiting != call {
				o.serve(waiting)
			}
		}
	case o.open:
		o.serve(call)
	}
	o.arrived++
	last := o.arrived == len(c.Local)
	if last {
		o.running = true
		c.gathered++
	}
	if c.mu.Unlock(); fatal != nil && m.Process.IsJob() {
		m.Process.Fail(fatal)
	}
	if last {
		o.begin(m)
	}
}

// admit checks a call against those before it, and returns an error if it is of another
// collective altogether. The context is locked.
func (o *operation) admit(call *Call, mine *signature) (fatal error) {
	m, size := call.member, int(call.Send.Data.Len())
	if o.arrived == 0 {
		o.signature = *mine
		if o.first, o.shape, o.path = m.Index, call.shape, call.Path; o.path == Copied {
			o.copies = o.scratch.Get(size * (len(o.calls) + 1))
		}
	} else if calls, sizes := o.signature.merge(mine); o.err == nil && (!calls || !sizes) {
		class := abi.ErrTruncate
		if !calls {
			class = abi.ErrNotSame
		}
		o.err = abi.Errorf(class, "%w on %v: rank %d calls %s, but rank %d calls %s", ErrMismatch, m,
			o.Members[o.first].Rank.Number, o.signature.describe(o.Table), m.Thread.Number, mine.describe(o.Table))
		if !calls {
			fatal = o.err
		}
	}
	if call.kernel != nil {
		o.kernel = call.kernel
	}
	if o.path == Copied && call.Path == Copied && len(o.copies) == size*(len(o.calls)+1) {
		call.Send.Data.AppendTo(o.copiedPart(m.Index)[:0])
	} else if o.path != Bulk {
		o.path = Direct
	}
	if call.Path == Bulk {
		o.path = Bulk
	}
	return fatal
}

func (o *operation) copiedPart(member int) []byte {
	each := len(o.copies) / (len(o.calls) + 1)
	return o.copies[member*each:][:each]
}

// serve gives a rank its block of an open operation and lets it go. The context is locked.
func (o *operation) serve(call *Call) {
	o.deliver(call.sources(), call, 0, 1)
	o.calls[call.member.Index] = nil
	call.Complete(nil)
}

// TakeBack implements [progress.Driver]. The operation then fails.
func (call *Call) TakeBack(overdue bool) {
	o, member := call.operation, call.member.Index
	o.mu.Lock()
	stop, mine := o.stop, o.sequence == call.sequence
	if mine && !o.running && o.calls[member] == call {
		o.calls[member], o.err = nil, progress.ErrWithdrawn
		call.Complete(o.err)
	}
	if o.mu.Unlock(); mine && stop != nil {
		stop(overdue)
	}
}

// begin follows the arrival of the last local rank.
func (o *operation) begin(last *Member) {
	switch {
	case o.signature.kind == collMeet:
		o.assemble()
	case o.Spans() || o.signature.kind == collGather:
		o.export()
	case o.err == nil && o.path == Copied:
		if o.shape.reduces {
			copy(o.copiedPart(len(o.calls)), last.rank.reduceParts(o.kernel, len(o.calls), false, o.copiedPart))
		}
		o.Finish(last.Thread)
	default:
		o.collectOperands()
		o.execute(last.Thread)
	}
}

func (o *operation) collectOperands() {
	if o.err != nil || !o.shape.reduces {
		return
	}
	for _, call := range o.calls {
		if call != nil && call.Send.N > 0 {
			data, _ := call.Send.Data.Bytes()
			o.operands = appendNode(o.operands, o.SideOf(call.member.Index), call.member.Rank(), 0, data)
		}
	}
}

// Finish lets the ranks go, on the thread of by if that is not nil. A core that wakes its own
// ranks finds them in its cache.
func (o *operation) Finish(by *progress.Rank) {
	clear(o.receivers)
	clear(o.operands)
	clear(o.outgoing)
	clear(o.imported)
	o.receivers, o.operands, o.outgoing = o.receivers[:0], o.operands[:0], o.outgoing[:0]
	if o.open && errors.Is(o.err, ErrMismatch) {
		o.Process.Fail(o.err) // The root has gone on, and would never hear of it.
	}
	d := (*dismissal)(o)
	if parts := min(o.Process.Cores(), len(o.Local)/2, progress.MaxParts); o.Process.Oversubscribed() && parts > 1 && !o.open {
		o.work.Share(d, parts, 0, by, o.ranks)
		return
	}
	d.RunPart(0, 1)
	d.Finish(by)
}

// dismissal is the job of ending an operation's calls.
type dismissal operation

func (d *dismissal) RunPart(part, parts int) {
	o := (*operation)(d)
	for _, member := range o.Local[part*len(o.Local)/parts : (part+1)*len(o.Local)/parts] {
		call, err := o.calls[member], o.err
		if call == nil {
			continue
		}
		switch {
		case err != nil || o.path != Copied:
		case call.Reduces:
			call.store(o.copiedPart(len(o.calls)), 0)
		default:
			err = call.readParts(o.copiedPart)
		}
		if o.calls[member] = nil; call.Path != Ahead {
			call.Path, call.Parts = o.path, o.parts
		}
		call.Complete(err)
	}
}

func (d *dismissal) Finish(*progress.Rank) {
	c := d.Context
	d.scratch.Release()
	d.copies = nil
	if d.finished.Store(true); c.Spans() {
		c.Release()
	}
}
