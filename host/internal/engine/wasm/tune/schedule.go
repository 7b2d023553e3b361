package tune

import (
	"cmp"
	"slices"

	"github.com/wrun-dev/wrun/host/internal/engine"
	"github.com/wrun-dev/wrun/internal/wasmfile/op"
)

const (
	// registers is how many floats and vectors amd64 can hold, less one for a result on its way.
	registers = 15
	// A run of code is reordered only if its number of instructions lies between these.
	minRun, maxRun = 150, 5000
)

// schedule reorders long runs of floating-point code so that they need fewer registers.
//
// LLVM and Cranelift both put off a computation until its result is used, but Cranelift leaves each load where it
// is. Where several sums share their terms, as in a product of small matrices, all terms are then loaded and spilled,
// and the sums follow one by one, each addition waiting for the one before. Here they advance side by side.
func (f *function) schedule() {
	var out []instruction
	copied := 0
	for from := 0; from < len(f.body); {
		n := runLength(f.body[from:])
		if n >= minRun && len(f.locals)+n < maxLocals {
			if code := f.reorder(f.body[from : from+n]); code != nil {
				out, copied = append(append(out, f.body[copied:from]...), code...), from+n
			}
		}
		from += max(n, 1)
	}
	if out != nil {
		f.body = append(out, f.body[copied:]...)
	}
}

// runLength returns how many of the first instructions have known effects, and take only values that they have pushed.
func runLength(code []instruction) int {
	depth := 0
	for i, in := range code[:min(len(code), maxRun)] {
		e, _ := in.effect()
		pops, pushes := e.operands, 1
		switch {
		case in.opcode() == op.LocalGet:
		case in.opcode() == op.LocalTee:
			pops = 1
		case in.opcode() == op.LocalSet, in.opcode() == op.Drop:
			pops, pushes = 1, 0
		case e.kind == store:
			pushes = 0
		case e.kind == unknown:
			return i
		}
		if depth < pops {
			return i
		}
		depth += pushes - pops
	}
	return min(len(code), maxRun)
}

// A node is an instruction with its operands. One that reads a local has no effect.
type node struct {
	instruction
	effect
	inputs []*node
	uses   int
	// depth and height are the longest chains of floating-point work that end and begin with it.
	depth, height int
	// pinned says that it is computed in its own turn, and not when it is first used.
	pinned bool
	local  uint32 // where its result is kept
}

func (n *node) isFloat() bool { return n.kind != store && n.typ != i32 && n.typ != i64 }

func (n *node) isArithmetic() bool { return n.kind == pure && n.isFloat() && len(n.inputs) > 0 }

// A graph is a run of code.
type graph struct {
	nodes   []*node // in their original order
	stack   []*node // what it leaves there
	written []uint32
	locals  map[uint32]*node // their last values
}

func (f *function) graphOf(run []instruction) *graph {
	g := &graph{locals: make(map[uint32]*node)}
	pop := func(count int) []*node {
		top := slices.Clone(g.stack[len(g.stack)-count:])
		g.stack = g.stack[:len(g.stack)-count]
		return top
	}
	for _, in := range run {
		switch in.opcode() {
		case op.LocalGet:
			if g.locals[in.index()] == nil {
				g.locals[in.index()] = &node{instruction: in, effect: effect{typ: f.locals[in.index()]}, local: in.index()}
			}
			g.stack = append(g.stack, g.locals[in.index()])
		case op.LocalSet, op.LocalTee:
			g.locals[in.index()], g.written = g.stack[len(g.stack)-1], append(g.written, in.index())
			if in.opcode() == op.LocalSet {
				pop(1)
			}
		case op.Drop:
			pop(1)
		default:
			n := &node{instruction: in}
			n.effect, _ = in.effect()
			n.inputs = pop(n.operands)
			if g.nodes = append(g.nodes, n); n.kind != store {
				g.stack = append(g.stack, n)
			}
		}
	}
	slices.Sort(g.written)
	g.written = slices.Compact(g.written)
	return g
}

// measure finds each node's uses, depth and height, and pins the links of the long chains.
func (g *graph) measure() {
	for _, n := range g.nodes {
		for _, input := range n.inputs {
			input.uses++
			n.depth = max(n.depth, input.depth)
		}
		if n.isArithmetic() {
			n.depth++
		}
	}
	for _, n := range slices.Backward(g.nodes) {
		for _, input := range n.inputs {
			if n.isArithmetic() {
				input.height = max(input.height, n.height+1)
			}
			input.pinned = input.pinned || input.isArithmetic() && input.depth > 1 && input.depth >= n.depth-1
		}
	}
}

// An order is a sequence of nodes in which each follows its inputs.
type order struct {
	nodes  []*node
	placed map[*node]bool
}

func (o *order) place(n *node) {
	if n.kind == unknown || o.placed[n] {
		return
	}
	for _, input := range n.inputs {
		o.place(input)
	}
	o.nodes, o.placed[n] = append(o.nodes, n), true
}

// lazily returns the order that Cranelift would choose.
func (g *graph) lazily() []*node {
	o := order{placed: make(map[*node]bool)}
	for _, n := range g.nodes {
		if n.kind != pure {
			o.place(n)
		}
	}
	for _, n := range g.nodes {
		o.place(n)
	}
	return o.nodes
}

// byHeight returns an order in which the longest chain goes first. Nothing passes a store.
func (g *graph) byHeight() []*node {
	o := order{placed: make(map[*node]bool)}
	for rest := g.nodes; len(rest) > 0; {
		n := slices.IndexFunc(rest, func(n *node) bool { return n.kind == store }) + 1
		if n == 0 {
			n = len(rest)
		}
		pinned := slices.DeleteFunc(slices.Clone(rest[:n]), func(n *node) bool { return !n.pinned })
		slices.SortStableFunc(pinned, func(a, b *node) int { return cmp.Compare(b.height, a.height) })
		for _, next := range append(pinned, rest[:n]...) {
			o.place(next)
		}
		rest = rest[n:]
	}
	return o.nodes
}

// spills estimates how often an order moves a float to or from the stack, if the one that is needed last goes first.
func spills(nodes []*node) (moves int) {
	uses := make(map[*node][]int)
	for i, n := range nodes {
		for _, input := range n.inputs {
			uses[input] = append(uses[input], i)
		}
	}
	var held []*node
	spilled := make(map[*node]bool)
	hold := func(n *node) {
		if held = append(held, n); len(held) <= registers {
			return
		}
		last := slices.MaxFunc(held, func(a, b *node) int { return cmp.Compare(uses[a][0], uses[b][0]) })
		if held = slices.DeleteFunc(held, func(n *node) bool { return n == last }); !spilled[last] {
			spilled[last] = true
			moves++
		}
	}
	for _, n := range nodes {
		for _, input := range n.inputs {
			if input.isFloat() && !slices.Contains(held, input) {
				hold(input)
				moves++
			}
		}
		for _, input := range n.inputs {
			uses[input] = uses[input][1:]
		}
		if held = slices.DeleteFunc(held, func(n *node) bool { return len(uses[n]) == 0 }); n.isFloat() && len(uses[n]) > 0 {
			hold(n)
		}
	}
	return moves
}

// reorder returns other code for a run, or nil if that would not be much better.
func (f *function) reorder(run []instruction) []instruction {
	g := f.graphOf(run)
	g.measure()
	before := spills(g.lazily())
	if before < registers {
		return nil
	}
	nodes := g.byHeight()
	if spills(nodes) > before*2/3 {
		return nil
	}
	return f.write(g, nodes, run[len(run)-1])
}

// write returns the code of a graph in that order. What remains to be done at its end stands for the last instruction.
func (f *function) write(g *graph, nodes []*node, last instruction) (code []instruction) {
	results := slices.Clone(g.stack)
	for _, local := range g.written {
		results = append(results, g.locals[local])
	}
	for _, n := range results {
		n.uses++
	}
	push := func(user instruction, values []*node) {
		for _, n := range values {
			code = append(code, user.withIndex(op.LocalGet, n.local))
			if n.uses--; n.uses == 0 && n.kind != unknown {
				f.freeLocal(n.local)
			}
		}
	}
	for _, n := range nodes {
		push(n.instruction, n.inputs)
		if code = append(code, n.instruction); n.kind == store {
			continue
		}
		n.local = f.takeLocal(n.typ)
		if code = append(code, n.withIndex(op.LocalSet, n.local)); n.pinned {
			code = append(code, n.pin()...)
		}
	}
	push(last, results) // The old values of the locals are read before any is written.
	for _, local := range slices.Backward(g.written) {
		code = append(code, last.withIndex(op.LocalSet, local))
	}
	return code
}

// pin returns code that has Cranelift compute the node's result here, by passing it to a block. The branch is
// removed only after the search for needless parameters, and leaves no instruction.
func (n *node) pin() []instruction {
	return []instruction{
		n.with(op.I32Const, 1), n.with(op.If, byte(n.typ)), n.withIndex(op.LocalGet, n.local),
		n.with(op.Else), n.with(zeros[n.typ]...), n.with(op.End), n.withIndex(op.LocalSet, n.local),
	}
}

var zeros = map[engine.ValueType][]byte{
	f32:  append([]byte{op.F32Const}, make([]byte, 4)...),
	f64:  append([]byte{op.F64Const}, make([]byte, 8)...),
	v128: append([]byte{op.PrefixSIMD, op.SIMDConst}, make([]byte, 16)...),
}
