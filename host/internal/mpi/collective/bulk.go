package collective

// Large data follows the exchange, which has shown that all calls match, and goes straight
// from buffer to buffer. A block goes to the processes that need it. A broadcast is a
// scatter of segments and then an allgather. A reduction is a reduce-scatter and then an
// allgather: each process reduces one segment of all subtrees, in the order of the one tree.
// So with one subtree in each process, none sends more than twice the vector. A scan is alike.

import (
	"errors"
	"math/bits"
	"slices"
	"sync/atomic"

	"github.com/wrun-dev/wrun/abi"
	"github.com/wrun-dev/wrun/host/internal/mpi/datatype"
	"github.com/wrun-dev/wrun/host/internal/mpi/progress"
	"github.com/wrun-dev/wrun/host/internal/mpi/transport"
)

// transfer is one frame to or from another process.
type transfer struct {
	bulk    *bulk
	process int
	part    int64
	data    []byte
	send    bool
}

// bulk is the transfers of one operation, in two rounds. It goes on wherever the last
// transfer of a round ends.
type bulk struct {
	*operation
	rounds  [2][]transfer
	between func() // runs between the rounds
	round   int
	left    atomic.Int32
	failure atomic.Pointer[error]
}

func (b *bulk) add(round, process int, part int, data []byte, send bool) {
	if process != b.Here && len(data) > 0 {
		b.rounds[round] = append(b.rounds[round], transfer{b, process, int64(2*part + round), data, send})
	}
}

// others calls f for each other process, from the next on, so that not all begin with the same.
func (c *Context) others(f func(process int)) {
	for i := 1; i < len(c.Processes); i++ {
		f((c.Here + i) % len(c.Processes))
	}
}

func (o *operation) startBulk(incoming []record) {
	b, c, sequence := &bulk{operation: o}, o.Context, o.sequence
	o.mu.Lock()
	o.stop = func(overdue bool) {
		if c.abandon(sequence, progress.ErrWithdrawn); overdue {
			c.others(func(process int) { c.Processes[process].DropStalled() })
		}
	}
	o.mu.Unlock()
	if o.shape.scans {
		b.planScan()
	} else if o.shape.reduces {
		b.planReduction()
	}
	for _, r := range o.outgoing {
		b.planBlock(r.first, r.to, r.data)
	}
	for _, r := range incoming {
		data, err := o.roomFor(r)
		if err != nil {
			b.fail(err)
			break
		}
		o.imported[route{r.first, r.to}] = data
		b.planBlock(r.first, r.to, data)
	}
	b.advance()
}

// roomFor returns where a block is to be read: if it can, into the buffer of a rank that wants it.
func (o *operation) roomFor(r record) ([]byte, error) {
	to := r.to
	if to == everyone {
		to = o.Local[0]
	}
	call := o.calls[to]
	if call == nil || call.Recv.N == 0 || o.IsInter() {
		return nil, transport.ErrGarbage
	}
	var scratch datatype.Buffer
	block := call.Recv.Block(r.first, &scratch)
	return o.room(block), checkSize(r.first, r.bulk, block.Len())
}

func (o *operation) room(block *datatype.Buffer) []byte {
	if flat, ok := block.Bytes(); ok {
		return flat
	}
	return o.scratch.Get(int(block.Len()))
}

// planBlock adds the transfers of a block between two members, whose data here is given.
func (b *bulk) planBlock(from, to int, data []byte) {
	source, part, n := b.Members[from].Place, from*(len(b.Members)+1)+to+1, len(b.Processes)
	switch {
	case b.signature.kind == abi.CollBcast:
		// Each process but the root's passes on one segment.
		segment := func(process int) []byte {
			first, end := progress.PartOf(int64(len(data)), progress.CacheLine, (process-source-1+n)%n, n-1)
			return data[first:end]
		}
		b.others(func(process int) {
			switch source {
			case b.Here:
				b.add(0, process, 0, segment(process), true)
			case process:
				b.add(0, process, 0, segment(b.Here), false)
			default:
				b.add(1, process, 0, segment(process), false)
				b.add(1, process, 0, segment(b.Here), true)
			}
		})
	case source != b.Here:
		b.add(0, source, part, data, false)
	case to != everyone:
		b.add(0, b.Members[to].Place, part, data, true)
	default:
		b.others(func(process int) { b.add(0, process, part, data, true) })
	}
}

// segment returns the part of a vector that a process combines.
func (b *bulk) segment(data []byte, process int) []byte {
	unit, n := b.signature.unit, int64(len(b.Processes))
	count := b.signature.size / unit
	return data[count*int64(process)/n*unit : count*int64(process+1)/n*unit]
}

// planScan has each process scan one segment of all operands. Then each run of neighbouring
// members in one process gets the result of the member before it, from which it goes on alone.
func (b *bulk) planScan() {
	o := b.operation
	o.collectOperands()
	local, mine := slices.Clone(o.operands), make([][]byte, len(o.Members))
	length := len(b.segment(local[0].data, o.Here))
	o.operands = o.operands[:0]
	for member := range o.Members {
		place, next := o.Members[member].Place, o.Members[min(member+1, len(mine)-1)].Place
		if next != place && next == o.Here {
			before := o.scratch.Get(int(o.signature.size))
			mine[member], o.operands = b.segment(before, o.Here), append(o.operands, node{first: member, data: before})
			o.others(func(process int) { b.add(1, process, member, b.segment(before, process), false) })
		} else if mine[member] = o.scratch.Get(length); next != place {
			b.add(1, next, member, mine[member], true)
		}
		if place != o.Here {
			b.add(0, place, member, mine[member], false)
			continue
		}
		copy(mine[member], b.segment(local[0].data, o.Here))
		o.others(func(process int) { b.add(0, process, member, b.segment(local[0].data, process), true) })
		o.operands, local = append(o.operands, local[0]), local[1:]
	}
	b.between = func() {
		for member := 1; member < len(mine); member++ {
			o.kernel(mine[member], mine[member-1], mine[member])
		}
	}
}

func (b *bulk) planReduction() {
	o, size, unit, segment := b.operation, b.signature.size, b.signature.unit, b.segment
	wants := func(process int) bool {
		return o.signature.root == unknown || o.Members[o.signature.root].Place == process
	}
	result := o.roomForResult()
	mine, r := segment(result, o.Here), reducers.Get().(*reducer)
	defer r.put()
	o.collectOperands()
	operands := o.operands
	var subtrees []node // with this process's segment of each
	for first := 0; first < len(o.Members); first = subtrees[len(subtrees)-1].end() {
		n, place := o.subtreeAt(first), o.Members[first].Place
		if place != o.Here {
			n.data = o.scratch.Get(len(mine))
			b.add(0, place, first, n.data, false)
		} else {
			data := operands[0].data
			if n.level > 0 {
				data = o.scratch.Get(int(size))
				r.reduceInto(data, o.kernel, operands[:1<<n.level], unit)
			}
			o.others(func(process int) { b.add(0, process, first, segment(data, process), true) })
			n.data, operands = segment(data, o.Here), operands[1<<n.level:]
		}
		subtrees = append(subtrees, n)
	}
	o.operands = append(o.operands[:0], node{data: result})
	b.between = func() {
		r := reducers.Get().(*reducer)
		defer r.put()
		r.reduceInto(mine, o.kernel, subtrees, unit)
	}
	o.others(func(process int) {
		if wants(o.Here) {
			b.add(1, process, 0, segment(result, process), false)
		}
		if wants(process) {
			b.add(1, process, 0, mine, true)
		}
	})
}

// roomForResult prefers the buffer of a rank that wants the whole result.
func (o *operation) roomForResult() []byte {
	for _, member := range o.Local {
		if call := o.calls[member]; call.Recv.Data.Len() == o.signature.size {
			return o.room(&call.Recv.Data)
		}
	}
	return o.scratch.Get(int(o.signature.size))
}

// subtreeAt returns the largest whole subtree that begins with a member and lies in its process.
func (c *Context) subtreeAt(first int) node {
	n := 1
	for (first == 0 || n < first&-first) && first+n < len(c.Members) && c.Members[first+n].Place == c.Members[first].Place {
		n++
	}
	return node{first: first, level: bits.Len(uint(n)) - 1}
}

// advance runs rounds until one has to be waited for, and after the last fills the buffers.
func (b *bulk) advance() {
	for b.round < len(b.rounds) && b.failure.Load() == nil {
		if b.round == 1 && b.between != nil {
			b.between()
		}
		transfers := b.rounds[b.round]
		b.round++
		b.left.Store(int32(len(transfers) + 1))
		for i := range transfers {
			if t := &transfers[i]; !t.send {
				b.expect(key{b.sequence, t.part, b.Processes[t.process]}, t.data, t)
			}
		}
		for _, t := range transfers {
			if t.send {
				b.Processes[t.process].Send(b.ID.Head(nil, transport.Collectives, int64(b.sequence), t.part), t.data, b.ended)
			}
		}
		if b.left.Add(-1) > 0 {
			return
		}
	}
	if err := b.failure.Load(); err != nil {
		b.err = *err
	}
	b.execute(nil)
}

func (t *transfer) received(data []byte, scratch datatype.Scratch, err error) {
	if err == nil && len(data) != len(t.data) {
		err = transport.ErrGarbage
	} else if err == nil && !sameStart(t.data, data) {
		copy(t.data, data)
	}
	scratch.Release()
	t.bulk.ended(err)
}

func (b *bulk) ended(err error) {
	if err != nil {
		b.fail(err)
	}
	if b.left.Add(-1) == 0 {
		b.advance()
	}
}

func (b *bulk) fail(err error) {
	if abi.ClassOf(err) == abi.ErrOther && !errors.Is(err, ErrMismatch) {
		err = abi.Errorf(abi.ErrProcAborted, "the data could not be moved: %w", err)
	}
	if b.failure.CompareAndSwap(nil, &err) {
		b.abandon(b.sequence, err)
	}
}
