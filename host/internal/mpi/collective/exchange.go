package collective

// Between processes every collective begins with the same exchange: in each of log P rounds
// a process swaps one packet with another, as on a hypercube. A packet has the signature of
// the call, the records that are meant for everyone, and those whose way leads across that
// edge. It is sent even if it has no records, so calls that do not match are always found out.

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"github.com/wrun-dev/wrun/abi"
	"github.com/wrun-dev/wrun/host/internal/mpi/datatype"
	"github.com/wrun-dev/wrun/host/internal/mpi/transport"
)

// record is a block of a collective, or a subtree of a reduction.
type record struct {
	node
	to   int   // a member, or everyone
	bulk int64 // the size of a block whose data will come in bulk, or 0
}

const everyone = -1

// route is the members between which a block goes.
type route struct{ from, to int }

func (o *operation) route(from, to int) route {
	if o.shape.send&split == 0 && o.shape.recv&atRoot == 0 {
		to = everyone
	}
	return route{from, to}
}

func (c *Context) recordFrom(member, to int, data []byte) record {
	side := c.SideOf(member)
	return record{node: node{side: side, first: member - c.Side(side).First, data: data}, to: to}
}

func (c *Context) memberOf(n *node) int { return c.Side(n.side).First + n.first }

// step is one move of an exchange.
type step struct {
	process int
	send    bool
	// edge is the dimension of the cube that it crosses. It is 0 between a process on
	// the cube and the one beside it, if the number of processes is not a power of two.
	edge int
}

// cube places processes on the corners of a hypercube. The first few corners have two.
type cube struct{ corners, doubled int }

func cubeFor(processes int) cube {
	corners := 1 << (bits.Len(uint(processes)) - 1)
	return cube{corners, processes - corners}
}

func (c cube) corner(process int) int { return max(process/2, process-c.doubled) }
func (c cube) process(corner int) int { return min(2*corner, corner+c.doubled) }

// beside reports whether the process has another stand for it on the cube.
func (c cube) beside(process int) bool { return process != c.process(c.corner(process)) }

func (c cube) steps(process int) []step {
	if c.beside(process) {
		return []step{{process: process - 1, send: true}, {process: process - 1}}
	}
	var steps []step
	for edge := 1; edge < c.corners; edge *= 2 {
		other := c.process(c.corner(process) ^ edge)
		steps = append(steps, step{other, true, edge}, step{other, false, edge})
	}
	if c.corner(process) < c.doubled {
		steps = slices.Concat([]step{{process: process + 1}}, steps, []step{{process: process + 1, send: true}})
	}
	return steps
}

// exchange goes on wherever the packet arrives that it waits for, on one goroutine at a time.
type exchange struct {
	*Context
	sequence  uint64
	round     int64 // The work of Meet may have several exchanges.
	signature signature
	kernel    datatype.Kernel // if records are subtrees to combine on the way
	left      []step
	sentAll   bool // at the start: a root that has gone on has all that it sends, and may not poll again soon
	records   []record
	scratch   datatype.Scratch // what its records point into
	packet    []byte
	err       error
	done      func()
}

func (x *exchange) prepare(o *operation, round int64) {
	x.Context, x.sequence, x.round, x.signature, x.left, x.err = o.Context, o.sequence, round, o.signature, o.steps, o.err
	x.sentAll = o.open
}

func (x *exchange) start() {
	for _, s := range x.left {
		if s.send && x.sentAll {
			x.send(s)
		}
	}
	x.advance()
}

// advance takes steps until the exchange is over or has to wait.
func (x *exchange) advance() {
	for len(x.left) > 0 {
		s := x.left[0]
		if x.left = x.left[1:]; !s.send {
			x.expect(key{x.sequence, -x.round - 1, x.Processes[s.process]}, nil, x)
			return
		} else if !x.sentAll {
			x.send(s)
		}
	}
	x.done()
}

func (x *exchange) received(packet []byte, scratch datatype.Scratch, err error) {
	if x.scratch.Adopt(&scratch); x.err == nil {
		if x.err = err; err == nil {
			x.err = x.absorb(packet)
		}
	}
	x.advance()
}

// send sends the packet for a step, and drops the records that are only passing through.
func (x *exchange) send(st step) {
	c, s := cubeFor(len(x.Processes)), &x.signature
	frame := x.ID.Head(x.packet[:0], transport.Collectives, int64(x.sequence), -x.round-1)
	head := len(frame)
	frame = transport.AppendBytes(transport.AppendError(frame, x.err), s.name)
	frame = transport.Append(frame, int64(s.kind), int64(s.root), int64(s.op), s.unit, s.size)
	var large datatype.Scratch
	x.records = slices.DeleteFunc(x.records, func(r record) bool {
		leaves := c.beside(x.Here) // Then what is for everyone comes back, with the subtrees combined.
		if r.to != everyone {
			goal := x.Members[r.to].Place
			if leaves = leaves || goal == st.process || (c.corner(goal)^c.corner(x.Here))&st.edge != 0; !leaves {
				return false
			}
		}
		if need := len(frame) + len(r.data) + 6*10; need > max(cap(frame), transport.InlineLimit) {
			if large == nil {
				x.packet = frame // Or the next packet would have to grow as this one has.
			}
			frame = append(large.Get(2 * need)[:0], frame...)
		}
		frame = transport.AppendBytes(transport.Append(frame, int64(r.side), int64(r.first), int64(r.level), int64(r.to), r.bulk), r.data)
		return leaves
	})
	if large == nil {
		x.packet = frame
		x.Processes[st.process].Send(frame, nil, nil)
		return
	}
	held := large // on the heap, unlike large
	x.Processes[st.process].Send(frame[:head], frame[head:], func(error) { held.Release() })
}

func (x *exchange) absorb(packet []byte) error {
	d := transport.Decoder{Rest: packet}
	if err := d.SentError(); err != nil {
		return err
	}
	theirs, had := signature{name: x.signature.name}, len(x.records)
	if name := d.Bytes(); string(name) != theirs.name {
		theirs.name = string(name)
	}
	theirs.kind, theirs.root = d.Within(0, numberOfColl), d.Within(unknown, len(x.Members))
	theirs.op, theirs.unit, theirs.size = uint32(d.Number()), d.Number(), d.Number()
	if calls, sizes := x.signature.merge(&theirs); !d.Bad && (!calls || !sizes) {
		return abi.Errorf(abi.ErrNotSame, "%w: some ranks call %s, but those of another process call %s",
			ErrMismatch, x.signature.describe(x.Table), theirs.describe(x.Table))
	}
	for len(d.Rest) > 0 {
		r := record{node: node{side: d.Within(0, 2)}}
		r.first, r.level = d.Within(0, x.Side(r.side).Size), d.Within(0, 31)
		r.to, r.bulk, r.data = d.Within(everyone, len(x.Members)), int64(d.Within(0, math.MaxInt)), d.Bytes()
		if d.Bad || x.signature.size != unknown && int64(len(r.data)) != x.signature.size {
			return transport.ErrGarbage
		}
		x.records = append(x.records, r)
	}
	if x.signature.size != unknown && len(x.records) > had {
		slices.SortFunc(x.records, func(a, b record) int { return cmp.Or(a.side-b.side, a.first-b.first) })
		x.combine()
	}
	return d.Err()
}

// combine replaces the sorted records of each whole subtree by one with its result.
func (x *exchange) combine() {
	if x.kernel == nil || len(x.records) < 2 {
		return
	}
	r := reducers.Get().(*reducer)
	defer r.put()
	for _, record := range x.records {
		r.nodes = append(r.nodes, record.node)
	}
	x.records = x.records[:0]
	for nodes := r.nodes; len(nodes) > 0; {
		parent, n := firstSubtree(nodes)
		if n > 1 {
			parent.data = x.scratch.Get(int(x.signature.size))
			r.reduceInto(parent.data, x.kernel, nodes[:n], x.signature.unit)
		}
		x.records, nodes = append(x.records, record{node: parent, to: everyone}), nodes[n:]
	}
}

// export starts the operation's exchange, with copies of what other processes need. The
// ranks' own buffers are not in use while it waits.
func (o *operation) export() {
	x := &o.exchange
	if x.kernel = nil; !o.shape.scans {
		x.kernel = o.kernel
	}
	switch x.prepare(o, 0); {
	case o.err != nil || o.shape.reduces && o.path == Bulk:
	case o.signature.kind == collGather:
		for _, member := range o.Local {
			x.records = append(x.records, o.recordFrom(member, everyone, o.calls[member].data))
		}
	case o.shape.reduces:
		o.collectOperands()
		for _, n := range o.operands {
			x.records = append(x.records, record{node: n, to: everyone})
		}
		o.operands = o.operands[:0]
		x.combine()
		for i := range x.records {
			if r := &x.records[i]; r.level == 0 {
				r.data = x.scratch.Copy(r.data)
			}
		}
	default:
		for _, member := range o.Local {
			if call := o.calls[member]; call != nil && call.Send.N > 0 {
				o.exportBlocks(call)
			}
		}
	}
	if x.done == nil {
		x.done = o.resume
	}
	o.mu.Lock()
	o.running = false
	o.mu.Unlock()
	x.start()
}

func (o *operation) exportBlocks(call *Call) {
	x, m := &o.exchange, call.member
	first, end := m.Others.First, m.Others.End()
	if o.shape.recv&atRoot != 0 {
		first, end = call.root, call.root+1
	} else if o.shape.send&split == 0 {
		first, end = everyone, everyone+1
	}
	var scratch datatype.Buffer
	for to := first; to < end; to++ {
		block, r := call.Send.Block(to-m.Others.First, &scratch), o.recordFrom(m.Index, to, nil)
		data, flat := block.Bytes()
		switch {
		case block.Len() == 0 || to != everyone && o.Members[to].Peer == nil:
			continue
		case call.Path != Bulk || !o.large(block.Len()):
			r.data = x.scratch.Pack(block)
		default:
			if r.bulk = block.Len(); !flat {
				data = o.scratch.Pack(block)
			}
			o.outgoing = append(o.outgoing, o.recordFrom(m.Index, to, data))
		}
		x.records = append(x.records, r)
	}
}

// resume goes on with an operation whose exchange is over.
func (o *operation) resume() {
	x := &o.exchange
	o.mu.Lock()
	o.running, o.err = true, cmp.Or(o.err, x.err)
	o.mu.Unlock()
	o.scratch.Adopt(&x.scratch)
	if o.err == nil && o.signature.kind == collGather {
		o.err, x.records = o.gathered(x.records), nil
	}
	if o.imported == nil {
		o.imported = map[route][]byte{}
	}
	var incoming []record
	for _, r := range x.records {
		switch from := o.memberOf(&r.node); {
		case o.shape.reduces:
			o.operands = append(o.operands, r.node)
		case o.Members[from].Peer == nil:
		case r.bulk > 0:
			incoming = append(incoming, r)
		default:
			o.imported[route{from, r.to}] = r.data
		}
	}
	clear(x.records)
	x.records = x.records[:0]
	if o.err == nil && (o.shape.reduces && o.path == Bulk || len(incoming)+len(o.outgoing) > 0) {
		o.path = Bulk
		o.startBulk(incoming)
		return
	}
	if o.path = Hypercube; o.err != nil && o.Spans() {
		o.abandon(o.sequence, o.err) // Others may not know, and go on to a bulk transfer.
	}
	o.execute(nil)
}
