package wasm

import (
	"bytes"
	"errors"
	"slices"

	"github.com/wrun-dev/wrun/host/internal/engine"
	"github.com/wrun-dev/wrun/internal/wasmfile"
	"github.com/wrun-dev/wrun/internal/wasmfile/op"
)

// An engine without exceptions gets a module in which they are ordinary control flow.
//
// An exception is an i64, with its tag's number above its value, and an exnref is such
// a number. To throw is to put it in a global and branch to the nearest handler, and each
// call is followed by a test of that global. A function's outermost handler returns.
// The first member of a Program defines the global, and the others import it.
//
//	try_table T catches  body  end
//
// becomes
//
//	block T
//	  block $handler  body  br 1  end
//	  for each catch: if it matches, take the exception out of the global and branch
//	  br to the next handler
//	end

// ThrownGlobal is exported by WithCountdown after WithoutExceptions. If it is not
// zero when a function returns, the function has thrown.
const ThrownGlobal = reserved + "thrown"

var errNeedsWasmtime = errors.New("wazero runs exceptions only if they carry at most one i32, " +
	"as those of C and C++ do: run the module with host.engine=wasmtime")

// MeetsExceptions reports whether the module uses exceptions, or those of another member may pass through it.
func (u Unit) MeetsExceptions(c *Code) bool { return c.UsesExceptions() || u.program.tags > 0 }

// WithoutExceptions returns the module with its exceptions lowered. Its functions
// keep their indices. It has yet to be validated.
func (u Unit) WithoutExceptions(c *Code) (*Code, error) {
	if slices.ContainsFunc(c.tags, func(typ uint32) bool {
		return len(c.types[typ].Params) > 1 || len(c.types[typ].Params) == 1 && c.types[typ].Params[0] != engine.I32
	}) {
		return nil, errNeedsWasmtime
	}
	// Types and null references are replaced in place, by others of the same length.
	patched := *c.Binary
	patched.data = bytes.Clone(c.data)
	for _, ref := range slices.Concat(c.exnRefs, c.exnRefsInCode) {
		if patched.data[ref.pos] = typeI64; ref.null {
			copy(patched.data[ref.pos-1:], []byte{op.I64Const, 0})
		}
	}
	r := &rewrite{Code: &Code{Binary: &patched, offsets: c.offsets}, replaced: map[byte][]byte{wasmfile.Tag: nil}, added: make(map[byte][][]byte)}
	l := lowering{rewrite: r, tagNumbers: u.program.Members[u.member].tags, handlerTypes: make(map[int64]uint32)}
	l.link(u)
	var bodies []byte
	for i, f := range c.bodies {
		d := &decoder{data: patched.data[:f.to], pos: f.from}
		if l.function(d, c.importCount[KindFunc]+i); d.err != nil {
			return nil, d.err
		}
		bodies = c.offsets.AppendBody(bodies, l.out)
	}
	r.replaced[wasmfile.Code] = append(wasmfile.AppendUint(nil, uint32(len(c.bodies))), bodies...)

	b, err := read(r.finish(), c.linked)
	if err != nil {
		return nil, err
	}
	lowered, err := b.Scan()
	if err == nil {
		lowered.thrown = &l.thrown
	}
	return lowered, err
}

// lowering rewrites one function at a time. A level is how many labels of the new
// code enclose a label.
type lowering struct {
	*rewrite
	tagNumbers []int64
	thrown     uint32 // the global
	// imported says that the global comes before those that the module defines.
	imported     bool
	handlerTypes map[int64]uint32 // by the type of the try_table

	out    []byte
	scopes []scope // one for each label of the original
	levels uint32  // how many labels of the new code are open
}

type scope struct {
	level, handler uint32
	isTry          bool
	catches        []catch
}

func (l *lowering) emit(code ...byte) { l.out = append(l.out, code...) }

func (l *lowering) emitIndexed(opcode byte, index uint32) {
	l.out = wasmfile.AppendUint(append(l.out, opcode), index)
}

func (l *lowering) emitConst(opcode byte, value int64) {
	l.out = wasmfile.AppendInt(append(l.out, opcode), value)
}

// label translates one of the original's.
func (l *lowering) label(d *decoder, label uint32) uint32 {
	if uint64(label) >= uint64(len(l.scopes)) {
		d.malformed("unknown label %d", label)
		return 0
	}
	return l.levels - 1 - l.scopes[len(l.scopes)-1-int(label)].level
}

// handler returns the label of the nearest one.
func (l *lowering) handler() uint32 { return l.levels - 1 - l.scopes[len(l.scopes)-1].handler }

// hasValue reports whether a tag has an i32.
func (l *lowering) hasValue(d *decoder, tag uint32) bool {
	return l.tagNumber(d, tag) != 0 && len(l.types[l.tags[tag]].Params) > 0
}

// tagNumber returns 0 only for a tag that does not exist.
func (l *lowering) tagNumber(d *decoder, tag uint32) int64 {
	if uint64(tag) >= uint64(len(l.tags)) {
		d.malformed("unknown tag %d", tag)
		return 0
	}
	return l.tagNumbers[tag]
}

// global translates the index of one of the original's.
func (l *lowering) global(d *decoder, index uint32) uint32 {
	if uint64(index) >= uint64(len(l.globals)) {
		d.malformed("unknown global %d", index)
	}
	if l.imported && index >= l.thrown {
		return index + 1
	}
	return index
}

// link writes the imports and the exports, without tags and with the global.
func (l *lowering) link(u Unit) {
	var imports, exports [][]byte
	for i, imp := range l.imports {
		if imp.kind != KindTag {
			module, name := u.countdownImport(i)
			imports = append(imports, append(importEntry(module, name, imp.kind), l.data[imp.typ.from:imp.typ.to]...))
		}
	}
	if l.imported = u.linked && u.program.tags > 0; l.imported {
		const mutable = 1
		l.thrown = uint32(l.importCount[KindGlobal])
		imports = append(imports, append(importEntry(HostModule, ThrownGlobal, KindGlobal), typeI64, mutable))
	} else {
		l.thrown = l.addGlobal(typeI64)
	}
	for _, e := range l.exports {
		if e.kind == KindGlobal {
			e.index = l.global(nil, e.index) // Reading has checked it.
		}
		if e.kind != KindTag && e.name != engine.StartExport {
			exports = append(exports, exportEntry(e.name, e.kind, e.index))
		}
	}
	l.replaced[wasmfile.Import], l.replaced[wasmfile.Export] = vector(imports), vector(exports)
}

func (l *lowering) function(d *decoder, index int) {
	if index >= len(l.funcs) {
		d.malformed("more bodies than functions")
		return
	}
	from := d.pos
	for range d.u32() {
		d.u32()
		d.byte()
	}
	l.out = append(append(l.out[:0], d.data[from:d.pos]...), op.Block, typeEmpty)
	l.scopes, l.levels = append(l.scopes[:0], scope{level: 0, handler: 1}), 2
	for d.more() && len(l.scopes) > 0 {
		l.instruction(d)
	}
	if d.more() || len(l.scopes) > 0 {
		d.malformed("a function's blocks do not match their ends")
	}
	for _, t := range l.signature(uint32(index)).Results {
		if t == typeExnRef {
			t = engine.I64
		}
		l.out = appendZero(l.out, byte(t))
	}
	l.emit(op.End)
}

func (l *lowering) instruction(d *decoder) {
	from := d.pos
	l.offsets.Inserted(len(l.out), from)
	keep := func() { l.emit(d.data[from:d.pos]...) }
	innermost := l.scopes[len(l.scopes)-1]
	switch opcode := d.byte(); opcode {
	case op.Block, op.Loop, op.If:
		d.blockType()
		keep()
		l.scopes = append(l.scopes, scope{level: l.levels, handler: innermost.handler})
		l.levels++
	case op.TryTable:
		l.beginTry(d)
	case op.End:
		l.scopes = l.scopes[:len(l.scopes)-1]
		if len(l.scopes) == 0 {
			l.emit(op.Return)
		} else if innermost.isTry {
			l.endTry(d, innermost.catches)
		}
		l.emit(op.End)
		l.levels--
	case op.Br, op.BrIf:
		l.emitIndexed(opcode, l.label(d, d.u32()))
	case op.BrTable:
		n := d.u32()
		l.emitIndexed(opcode, n)
		for range n + 1 {
			l.out = wasmfile.AppendUint(l.out, l.label(d, d.u32()))
		}
	case op.GlobalGet, op.GlobalSet:
		l.emitIndexed(opcode, l.global(d, d.u32()))
	case op.Call, op.CallIndirect, op.ReturnCall, op.ReturnCallIndirect, op.RefFunc, op.TableSet:
		index := d.u32()
		if opcode == op.CallIndirect || opcode == op.ReturnCallIndirect {
			d.u32()
		}
		keep()
		if opcode == op.CallIndirect || opcode == op.Call && (l.imported || uint64(index) >= uint64(l.importCount[KindFunc])) {
			l.unwindIfThrown()
		}
	case op.Throw:
		tag := d.u32()
		if !l.hasValue(d, tag) {
			l.emit(op.I32Const, 0)
		}
		l.emit(op.I64ExtendU)
		l.emitConst(op.I64Const, l.tagNumber(d, tag)<<32)
		l.emit(op.I64Add)
		l.emitIndexed(op.GlobalSet, l.thrown)
		l.emitIndexed(op.Br, l.handler())
	case op.ThrowRef:
		l.emitIndexed(op.GlobalSet, l.thrown)
		l.unwindIfThrown()
		l.emit(op.Unreachable) // it was null
	case op.PrefixMisc:
		d.misc()
		keep()
	default:
		d.immediates(opcode)
		keep()
	}
}

func (l *lowering) unwindIfThrown() {
	l.emitIndexed(op.GlobalGet, l.thrown)
	l.emit(op.I64Const, 0, op.I64Ne)
	l.emitIndexed(op.BrIf, l.handler())
}

func (l *lowering) beginTry(d *decoder) {
	from := d.pos
	typ := d.signed() // negative unless it is the index of a type
	l.emit(op.Block)
	l.emit(d.data[from:d.pos]...)
	if typ < 0 || typ >= int64(len(l.types)) {
		l.emit(op.Block, typeEmpty)
	} else {
		if _, ok := l.handlerTypes[typ]; !ok {
			params := slices.Clone(l.types[typ].Params)
			for i, t := range params {
				if t == typeExnRef {
					params[i] = engine.I64
				}
			}
			l.handlerTypes[typ] = l.addType(engine.Signature{Params: params})
		}
		l.emitConst(op.Block, int64(l.handlerTypes[typ]))
	}
	l.scopes = append(l.scopes, scope{level: l.levels, handler: l.levels + 1, isTry: true, catches: d.catches()})
	l.levels += 2
}

// endTry closes the handler's block and writes the handler. The try_table's own scope has ended.
func (l *lowering) endTry(d *decoder, catches []catch) {
	l.emit(op.Br, 1, op.End)
	for _, c := range catches { // The test of each takes the level of the handler's block.
		if c.all {
			l.emit(op.I32Const, 1)
		} else {
			l.emitIndexed(op.GlobalGet, l.thrown)
			l.emit(op.I64Const, 32, op.I64ShrU)
			l.emitConst(op.I64Const, l.tagNumber(d, c.tag))
			l.emit(op.I64Eq)
		}
		l.emit(op.If, typeEmpty)
		if !c.all && l.hasValue(d, c.tag) {
			l.emitIndexed(op.GlobalGet, l.thrown)
			l.emit(op.I32Wrap)
		}
		if c.reference {
			l.emitIndexed(op.GlobalGet, l.thrown)
		}
		l.emit(op.I64Const, 0)
		l.emitIndexed(op.GlobalSet, l.thrown)
		l.emitIndexed(op.Br, l.label(d, c.label))
		l.emit(op.End)
	}
	l.levels--
	l.emitIndexed(op.Br, l.handler())
}
