package wasm

import (
	"slices"

	"github.com/wrun-dev/wrun/host/internal/engine/wasm/origin"
	"github.com/wrun-dev/wrun/internal/wasmfile"
	"github.com/wrun-dev/wrun/internal/wasmfile/op"
)

// maxUnchecked is the size in bytes of the largest function without a check.
const maxUnchecked = 4 << 10

// Code is a binary whose functions have been scanned.
type Code struct {
	*Binary

	bodies []body
	locals uint64
	// changesTables and growsTables say what its instructions can do.
	changesTables, growsTables bool
	// dropped lists the segments that an instruction drops.
	dropped map[segment]bool
	// exceptions is set if an instruction throws or catches.
	exceptions    bool
	exnRefsInCode []exnRef
	// thrown is the global that WithoutExceptions has added, if it made this module.
	// Its imports then have the names that WithCountdown would give them.
	thrown *uint32
	// offsets, if it is set, learns where rewriting puts the code.
	offsets *origin.Map
}

// segment names a data segment or an element segment.
type segment struct {
	section byte
	index   uint32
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
	// segment is set if the instruction copies from one, or drops it. A drop is
	// no place for a check, and skip is its size.
	segment *segment
	skip    int
	// grew marks the end of a memory.grow, which is no place for a check either.
	grew bool
}

// Scan decodes every instruction. It refuses features and sizes that wrun does
// not run, in the same words for every engine, and finds where checks belong.
func (b *Binary) Scan() (*Code, error) { return b.code() }

func (b *Binary) scan() (*Code, error) {
	c := &Code{Binary: b, dropped: make(map[segment]bool)}
	if !b.has(wasmfile.Code) {
		return c, nil
	}
	s := b.sections[wasmfile.Code]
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
	c.exnRefsInCode = d.exnRefs
	return c, nil
}

// Movable reports whether all the state of an instance is in its memory and in
// the globals that StateGlobal names, so that other code can take it over.
func (c *Code) Movable() bool {
	return !c.changesTables && len(c.dropped) == 0 &&
		!slices.ContainsFunc(c.globals, func(g global) bool { return g.mutable && !isNumber(g.typ) })
}

// UsesExceptions reports whether the module has any instruction, tag or type for them.
func (c *Code) UsesExceptions() bool {
	return c.exceptions || len(c.tags)+len(c.exnRefs)+len(c.exnRefsInCode) > 0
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
		switch opcode := d.byte(); opcode {
		case op.Loop:
			d.blockType()
			s := site{pos: d.pos}
			if loops++; loops <= maxUnrolled {
				s.short = shortLoop(d.data[opening:])
			}
			f.sites = append(f.sites, s)
		case op.Call, op.ReturnCall:
			callee := c.function(d)
			calls = calls || c.linked || uint64(callee) >= uint64(c.importCount[KindFunc])
		case op.RefFunc:
			c.function(d)
		case op.CallIndirect, op.ReturnCallIndirect:
			d.u32()
			d.u32()
			calls = true
		case op.MemoryGrow:
			d.u32()
			if n := len(f.sites); n > 0 && opening < f.sites[n-1].pos+f.sites[n-1].short {
				f.sites[n-1].short = 0 // A loop with a site in it is not unrolled.
			}
			f.sites = append(f.sites, site{pos: d.pos, grew: true})
		case op.TableSet:
			d.u32()
			c.changesTables = true
		case op.PrefixMisc:
			if s := c.scanMisc(d, opening); s.bulk || s.segment != nil {
				f.sites = append(f.sites, s)
			}
		case op.Throw, op.ThrowRef, op.TryTable:
			d.immediates(opcode)
			c.exceptions = true
		default:
			d.immediates(opcode)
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
	if index := c.importCount[KindFunc] + len(c.bodies); index < len(c.funcs) {
		locals += uint64(len(c.signature(uint32(index)).Params)) // as wasmtime counts
	}
	if locals > maxLocals {
		d.fail(tooMany(locals, maxLocals, "locals in one function"))
	}
	if c.locals > maxModuleLocals {
		d.fail(tooMany(c.locals, maxModuleLocals, "or more locals in all"))
	}
}

// scanMisc reads an instruction after op.PrefixMisc, which lies at pos.
func (c *Code) scanMisc(d *decoder, pos int) site {
	opcode, index := d.misc()
	s := site{pos: pos}
	switch opcode {
	case op.MiscMemoryInit, op.MiscDataDrop:
		s.segment = &segment{wasmfile.Data, index}
	case op.MiscTableInit, op.MiscElemDrop:
		s.segment = &segment{wasmfile.Element, index}
	}
	switch opcode {
	case op.MiscDataDrop, op.MiscElemDrop:
		s.skip, c.dropped[*s.segment] = d.pos-pos, true
	case op.MiscMemoryInit, op.MiscMemoryCopy, op.MiscMemoryFill:
		s.bulk = true
	case op.MiscTableInit, op.MiscTableCopy, op.MiscTableFill:
		s.bulk, c.changesTables = true, true
	case op.MiscTableGrow:
		c.changesTables, c.growsTables = true, true
	}
	return s
}

// misc reads an instruction after op.PrefixMisc, and returns it with its first index.
func (d *decoder) misc() (opcode, index uint32) {
	switch opcode = d.u32(); opcode {
	case op.MiscMemoryInit, op.MiscMemoryCopy, op.MiscTableInit, op.MiscTableCopy:
		index = d.u32()
		d.u32()
	case op.MiscMemoryFill, op.MiscTableFill, op.MiscDataDrop, op.MiscElemDrop, op.MiscTableGrow, op.MiscTableSize:
		index = d.u32()
	default:
		if opcode > op.MiscTableFill {
			d.malformed("unknown instruction %#x %d", op.PrefixMisc, opcode)
		}
	}
	return opcode, index
}

// immediates skips what follows an opcode that has no bearing on checks.
func (d *decoder) immediates(opcode byte) {
	switch opcode {
	case op.Unreachable, op.Nop, op.Else, op.End, op.Return, op.Drop, op.Select, op.RefIsNull, op.ThrowRef:
	case op.Block, op.If:
		d.blockType()
	case op.Br, op.BrIf, op.LocalGet, op.LocalSet, op.LocalTee, op.GlobalGet, op.GlobalSet,
		op.TableGet, op.Throw, op.MemorySize, op.MemoryGrow:
		d.u32()
	case op.BrTable:
		for range d.count(maxBranchTable, "targets in one br_table") + 1 {
			d.u32()
		}
	case op.SelectTyped:
		for range d.count(maxValues, "types in one select") {
			d.valueType()
		}
	case op.I32Const, op.I64Const:
		d.signed()
	case op.F32Const:
		d.bytes(4)
	case op.F64Const:
		d.bytes(8)
	case op.RefNull:
		d.nullType()
	case op.PrefixMisc:
		d.u32() // only a conversion gets here
	case op.PrefixSIMD:
		d.simd()
	case op.PrefixAtomic:
		d.fail(errThreads)
	case op.TryTable:
		d.blockType()
		d.catches()
	case op.Try, op.Catch, op.Rethrow:
		d.fail(errLegacyExceptions)
	default:
		if opcode >= op.I32Load && opcode <= op.LastAccess {
			d.memoryArgument()
		} else if opcode < op.FirstNumeric || opcode > op.LastNumeric {
			d.malformed("unknown instruction %#x", opcode)
		}
	}
}

func (d *decoder) simd() {
	switch opcode := d.u32(); {
	case opcode <= op.SIMDStore, opcode == op.SIMDLoad32Zero, opcode == op.SIMDLoad64Zero:
		d.memoryArgument()
	case opcode == op.SIMDConst, opcode == op.SIMDShuffle:
		d.bytes(16)
	case opcode >= op.SIMDFirstLane && opcode <= op.SIMDLastLane:
		d.byte()
	case opcode >= op.SIMDFirstLaneAccess && opcode <= op.SIMDLastLaneAccess:
		d.memoryArgument()
		d.byte()
	case opcode >= op.SIMDFirstRelaxed:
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

// catch is a clause of a try_table.
type catch struct {
	all        bool // it takes any tag, and passes on no values
	reference  bool // it passes on an exnref as well
	tag, label uint32
}

func (d *decoder) catches() []catch {
	const withReference, anyTag = 1, 2
	var clauses []catch
	for range d.count(maxBranchTable, "clauses in one try_table") {
		flags := d.byte()
		c := catch{all: flags&anyTag != 0, reference: flags&withReference != 0}
		if !c.all {
			c.tag = d.u32()
		}
		c.label = d.u32()
		clauses = append(clauses, c)
	}
	return clauses
}

// memoryIndexed, in the alignment of an access, says that a memory's index follows.
const memoryIndexed = 0x40

func (d *decoder) memoryArgument() {
	d.accesses++
	if d.u32()&memoryIndexed != 0 {
		d.u32()
	}
	d.u32()
}
