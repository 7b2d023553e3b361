package collective

import (
	"math/bits"
	"slices"
	"sync"

	"github.com/wrun-dev/wrun/abi"
	"github.com/wrun-dev/wrun/host/internal/mpi/datatype"
	"github.com/wrun-dev/wrun/host/internal/mpi/progress"
)

// node is a subtree of the one tree that every reduction follows: the result for the
// 1<<level ranks of a group from first on. The tree pairs ranks 0 and 1, 2 and 3,
// then those pairs, and so on. What is left over is combined from right to left.
type node struct {
	side, first, level int
	data               []byte
}

// appendNode is append, without the stall of copying a struct that was just written.
func appendNode(nodes []node, side, first, level int, data []byte) []node {
	nodes = append(nodes, node{})
	n := &nodes[len(nodes)-1]
	n.side, n.first, n.level, n.data = side, first, level, data
	return nodes
}

func (n *node) end() int { return n.first + 1<<n.level }

func (n *node) leftOf(right *node) bool {
	return n.side == right.side && n.level == right.level && n.first>>n.level&1 == 0 && right.first == n.end()
}

// firstSubtree returns the largest whole subtree that sorted nodes begin with, and how many it has.
func firstSubtree(nodes []node) (parent node, count int) {
	parent, count = nodes[0], 1
	for i := 1; i < len(nodes) && nodes[i].side == parent.side && nodes[i].first == nodes[i-1].end(); i++ {
		if size := nodes[i].end() - parent.first; size&(size-1) == 0 && parent.first%size == 0 {
			parent.level, count = bits.TrailingZeros(uint(size)), i+1
		}
	}
	return parent, count
}

// fold walks through the combinations of a sorted list of nodes.
type fold struct {
	chain    bool // from left to right, as a scan does, and not as the tree does
	rest     []node
	stack    []node
	from, to int64 // the range of their data that counts
}

func (f *fold) start(nodes []node, chain bool, from, to int64) {
	f.chain, f.rest, f.stack, f.from, f.to = chain, nodes, f.stack[:0], from, to
}

// next returns the next two operands. Their result has to be passed to combined.
func (f *fold) next() (a, b []byte, ok bool) {
	for {
		if n := len(f.stack); n >= 2 {
			left, right := &f.stack[n-2], &f.stack[n-1]
			if left.leftOf(right) || f.chain || len(f.rest) == 0 {
				return left.data, right.data, true
			}
		}
		if len(f.rest) == 0 {
			return nil, nil, false
		}
		n := &f.rest[0]
		f.stack, f.rest = appendNode(f.stack, n.side, n.first, n.level, n.data[f.from:f.to]), f.rest[1:]
	}
}

func (f *fold) combined(result []byte) {
	f.stack = f.stack[:len(f.stack)-1]
	top := &f.stack[len(f.stack)-1]
	top.data, top.level = result, top.level+1
}

// chunkBytes is how much of each operand is reduced at a time, so that what is
// computed on the way stays in the nearest cache.
const chunkBytes = 8 << 10

// reducer is the scratch memory of a reduction.
type reducer struct {
	fold
	nodes  []node
	chunks [][]byte // by place on the stack
}

var reducers = sync.Pool{New: func() any { return new(reducer) }}

// put returns r to the pool, without the guests' memory that it points into.
func (r *reducer) put() {
	clear(r.stack[:cap(r.stack)])
	clear(r.nodes)
	r.nodes, r.rest = r.nodes[:0], nil
	reducers.Put(r)
}

func (r *reducer) chunk(place int, size int64) []byte {
	for len(r.chunks) <= place {
		r.chunks = append(r.chunks, make([]byte, chunkBytes))
	}
	return r.chunks[place][:size]
}

// reduce returns a range of the result, of at most chunkBytes. The last operation writes it
// to dst, unless that is nil.
func (r *reducer) reduce(dst []byte, kernel datatype.Kernel, operands []node, from, to int64) []byte {
	r.start(operands, false, from, to)
	return r.finish(dst, kernel)
}

// finish is the rest of reduce, once the fold has been started.
func (r *reducer) finish(dst []byte, kernel datatype.Kernel) []byte {
	for a, b, ok := r.next(); ok; a, b, ok = r.next() {
		result := dst
		if dst == nil || len(r.stack) > 2 || len(r.rest) > 0 {
			result = r.chunk(len(r.stack)-2, r.to-r.from)
		}
		kernel(result, a, b)
		r.combined(result)
	}
	return r.stack[0].data
}

// reduceInto reduces two or more operands, whose basic elements have the size unit.
func (r *reducer) reduceInto(dst []byte, kernel datatype.Kernel, operands []node, unit int64) {
	size, step := int64(len(dst)), chunkBytes-chunkBytes%max(unit, 1)
	for from := int64(0); from < size; from += step {
		to := min(from+step, size)
		r.reduce(dst[from:to], kernel, operands, from, to)
	}
}

// reduceParts reduces copies of the operands of the first members, each of at most chunkBytes.
// The result is valid until the next call.
func (rank *Rank) reduceParts(kernel datatype.Kernel, members int, chain bool, part func(member int) []byte) []byte {
	r := &rank.reducer
	r.nodes = r.nodes[:0]
	for member := range members {
		r.nodes = appendNode(r.nodes, 0, member, 0, part(member))
	}
	r.start(r.nodes, chain, 0, int64(len(r.nodes[0].data)))
	return r.finish(nil, kernel)
}

// operandsOf returns those that make the result of a call: in an intercommunicator, the
// other group's.
func operandsOf(call *Call, nodes []node) []node {
	m := call.member
	if !m.IsInter() {
		return nodes
	}
	second, _ := slices.BinarySearchFunc(nodes, 1, func(n node, side int) int { return n.side - side })
	if m.Others.First == 0 {
		return nodes[:second]
	}
	return nodes[second:]
}

// reduce computes one part of the result, and writes it to the receivers.
func (o *operation) reduce(part, parts int) {
	unit, r := max(o.signature.unit, 1)*progress.CacheLine, reducers.Get().(*reducer)
	defer r.put()
	from, end := progress.PartOf(o.signature.size, unit, part, parts)
	for step := chunkBytes / unit * unit; from < end; from += step {
		to := min(from+step, end)
		if o.shape.scans {
			o.scan(r, from, to)
			continue
		}
		var result []byte
		for i, call := range o.receivers {
			if i == 0 || o.IsInter() && call.member.Own != o.receivers[i-1].member.Own {
				if result = nil; len(operandsOf(call, o.operands)) > 0 {
					result = r.reduce(nil, o.kernel, operandsOf(call, o.operands), from, to)
				}
			}
			call.store(result, from)
		}
	}
}

// store writes what the rank wants of a piece of the result that begins at position.
func (call *Call) store(piece []byte, position int64) {
	from := max(position, call.Offset)
	to := min(position+int64(len(piece)), call.Offset+call.Recv.Data.Len())
	if from >= to {
		return
	}
	piece = piece[from-position : to-position]
	if flat, ok := call.Recv.Data.Bytes(); !ok {
		call.Recv.Data.Unpack(piece, from-call.Offset)
	} else if flat = flat[from-call.Offset:]; !sameStart(flat, piece) {
		datatype.Move(flat, piece)
	}
}

func (o *operation) scan(r *reducer, from, to int64) {
	// Two chunks take turns, since a result may overwrite the operand of the same rank.
	before, after := r.chunk(0, to-from), r.chunk(1, to-from)
	for i, operand := range o.operands {
		// After a bulk transfer, what stands for a member of another process is its result.
		if i == 0 || o.path == Bulk && o.calls[operand.first] == nil {
			copy(after, operand.data[from:to])
		} else {
			o.kernel(after, before, operand.data[from:to])
		}
		switch call := o.calls[operand.first]; {
		case call == nil:
		case o.signature.kind == abi.CollScan:
			call.store(after, from)
		case i > 0:
			call.store(before, from)
		}
		before, after = after, before
	}
}
