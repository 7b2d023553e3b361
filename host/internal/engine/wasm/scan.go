package wasm

import "slices"

// maxUnchecked is the size in bytes of the largest function without a check.
const maxUnchecked = 4 << 10

// Code is a binary whose functions have been scanned.
type Code struct {
	*Binary

	bodies []body
	locals uint64
	// changesTables is set if an instruction changes a table or drops a segment.
	changesTables bool
}

type body struct {
	span
	sites []site
}

// A site is a place for a check. Between two checks a guest runs no instruction
// twice, except in small functions that neither loop nor call.
type site struct {
	pos int
	// bulk marks an instruction whose time grows with the operand on top of the
	// stack. Any other site is the start of a loop or of a function.
	bulk bool
	// short is the size, with its end, of the body of a loop that can be unrolled.
	short int
}

// Scan decodes every instruction. It refuses features and sizes that wrun does
// not run, in the same words for every engine, and finds where checks belong.
// It is called once.
func (b *Binary) Scan() (*Code, error) {
	c := &Code{Binary: b}
	if !b.has(sectionCode) {
		return c, nil
	}
	s := b.sections[sectionCode]
	d := &decoder{data: b.data[:s.to], pos: s.from}
	for n := d.count(maxFunctions, "functions"); n > 0 && d.err == nil; n-- {
		d.sized(func() { c.scanBody(d) })
	}
	if d.more() {
		d.malformed("unexpected bytes")
	}
	if d.err != nil {
		return nil, d.err
	}
	return c, nil
}

// Movable reports whether all the state of an instance is in its memory and in
// the globals that Globals names, so that other code can take it over.
func (c *Code) Movable() bool {
	return !c.changesTables && !slices.ContainsFunc(c.globals, func(g global) bool { return g.mutable && !isNumber(g.typ) })
}

func (c *Code) scanBody(d *decoder) {
	f := body{span: span{d.pos, len(d.data)}}
	if size := f.to - f.from; size > maxFunctionSize {
		d.fail(tooMany(uint64(size), maxFunctionSize, "bytes in one function"))
	}
	c.scanLocals(d)
	entry, calls, loops := d.pos, false, 0
	for d.more() {
		opening := d.pos
		switch op := d.byte(); op {
		case opLoop:
			d.blockType()
			s := site{pos: d.pos}
			if loops++; loops <= maxUnrolled {
				s.short = shortLoop(d.data[opening:])
			}
			f.sites = append(f.sites, s)
		case opCall, opReturnCall:
			callee := c.function(d)
			calls = calls || uint64(callee) >= uint64(len(c.Imports))
		case opRefFunc:
			c.function(d)
		case opCallIndirect, opReturnCallIndirect:
			d.u32()
			d.u32()
			calls = true
		case opTableSet:
			d.u32()
			c.changesTables = true
		case prefixMisc:
			if c.scanMisc(d) {
				f.sites = append(f.sites, site{pos: opening, bulk: true})
			}
		default:
			d.immediates(op)
		}
	}
	if loops > maxLoops {
		d.fail(tooMany(uint64(loops), maxLoops, "loops in one function"))
	}
	if calls || f.to-f.from > maxUnchecked {
		f.sites = slices.Insert(f.sites, 0, site{pos: entry})
	}
	c.bodies = append(c.bodies, f)
}

func (c *Code) scanLocals(d *decoder) {
	var locals uint64
	for range d.count(maxLocals, "groups of locals in one function") {
		locals += uint64(d.u32())
		d.valueType()
	}
	c.locals += locals
	if index := len(c.Imports) + len(c.bodies); index < len(c.funcTypes) {
		locals += uint64(len(c.types[c.funcTypes[index]].Params)) // as wasmtime counts
	}
	if locals > maxLocals {
		d.fail(tooMany(locals, maxLocals, "locals in one function"))
	}
	if c.locals > maxModuleLocals {
		d.fail(tooMany(c.locals, maxModuleLocals, "or more locals in all"))
	}
}

// scanMisc reads an instruction after prefixMisc, and reports whether it works
// on a range whose length is its last operand.
func (c *Code) scanMisc(d *decoder) (bulk bool) {
	op := d.u32()
	switch op {
	case miscMemoryInit, miscMemoryCopy, miscTableInit, miscTableCopy:
		d.u32()
		d.u32()
		bulk = true
	case miscMemoryFill, miscTableFill:
		d.u32()
		bulk = true
	case miscDataDrop, miscElemDrop, miscTableGrow, miscTableSize:
		d.u32()
	default:
		if op > miscTableFill {
			d.malformed("unknown instruction %#x %d", prefixMisc, op)
		}
	}
	switch op {
	case miscDataDrop, miscElemDrop, miscTableInit, miscTableCopy, miscTableGrow, miscTableFill:
		c.changesTables = true
	}
	return bulk
}

// immediates skips what follows an opcode that has no bearing on checks.
func (d *decoder) immediates(op byte) {
	switch op {
	case opUnreachable, opNop, opElse, opEnd, opReturn, opDrop, opSelect, opRefIsNull:
	case opBlock, opIf:
		d.blockType()
	case opBr, opBrIf, opLocalGet, opLocalSet, opLocalTee, opGlobalGet, opGlobalSet,
		opTableGet:
		d.u32()
	case opMemorySize, opMemoryGrow:
		if d.byte() != 0 {
			d.fail(errMemories)
		}
	case opBrTable:
		for range d.count(maxBranchTable, "targets in one br_table") + 1 {
			d.u32()
		}
	case opSelectTyped:
		for range d.count(maxValues, "types in one select") {
			d.valueType()
		}
	case opI32Const, opI64Const:
		d.signed()
	case opF32Const:
		d.bytes(4)
	case opF64Const:
		d.bytes(8)
	case opRefNull:
		d.valueType()
	case prefixMisc:
		d.u32() // only a conversion gets here
	case prefixSIMD:
		d.simd()
	case prefixAtomic:
		d.fail(errThreads)
	case opTry, opCatch, opThrow, opRethrow, opThrowRef, opTryTable:
		d.fail(errExceptions)
	default:
		if op >= opI32Load && op <= opLastAccess {
			d.memoryArgument()
		} else if op < opFirstNumeric || op > opLastNumeric {
			d.malformed("unknown instruction %#x", op)
		}
	}
}

func (d *decoder) simd() {
	switch op := d.u32(); {
	case op <= simdStore, op == simdLoad32Zero, op == simdLoad64Zero:
		d.memoryArgument()
	case op == simdConst, op == simdShuffle:
		d.bytes(16)
	case op >= simdFirstLane && op <= simdLastLane:
		d.byte()
	case op >= simdFirstLaneAccess && op <= simdLastLaneAccess:
		d.memoryArgument()
		d.byte()
	case op >= simdFirstRelaxed:
		d.fail(errRelaxedSIMD)
	}
}

// blockType skips the type of a block: none, one value, or a type's index.
func (d *decoder) blockType() {
	if d.more() && d.data[d.pos] > typeEmpty && d.data[d.pos] <= typeI32 {
		d.valueType()
	} else {
		d.signed()
	}
}

// memoryIndexed, in the alignment of an access, says that a memory's index follows.
const memoryIndexed = 0x40

func (d *decoder) memoryArgument() {
	if d.u32() >= memoryIndexed {
		d.fail(errMemories)
	}
	d.u32()
}
