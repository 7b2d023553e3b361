package wasm

import (
	"sort"

	"github.com/wrun-dev/wrun/internal/wasmfile"
	"github.com/wrun-dev/wrun/internal/wasmfile/op"
)

// firstWork returns the position for which a check at the start of that code stands. Compilers
// give no line to the instructions that only fetch the operands of the first real one.
func (b *Binary) firstWork(code span) int {
	for d := (&decoder{data: b.data[:code.to], pos: code.from}); d.more(); {
		at := d.pos
		switch opcode := d.byte(); opcode {
		case op.Block, op.LocalGet, op.LocalSet, op.LocalTee, op.I32Const, op.I64Const, op.F32Const, op.F64Const:
			d.immediates(opcode)
		default:
			return at
		}
	}
	return code.from
}

// trapBehind returns the position of the unreachable to which the br_if at that position leads, taken
// or not. Cranelift makes one instruction of the two, but they may have different lines.
func (b *Binary) trapBehind(branch int) int {
	d := &decoder{data: b.data[:b.sections[wasmfile.Code].to], pos: branch}
	if d.byte() != op.BrIf {
		return branch
	}
	open := int(d.u32()) + 1 // the blocks that it leaves
	for arrived := true; d.more(); {
		at := d.pos
		opcode := d.byte()
		if arrived && opcode == op.Unreachable {
			return at
		}
		if open <= 0 && opcode != op.End {
			break
		}
		switch d.skip(opcode); opcode {
		case op.Block, op.Loop, op.If, op.TryTable:
			open++
		case op.End:
			open--
		}
		arrived = opcode == op.End && (arrived || open == 0)
	}
	return branch
}

// accessBefore returns the position of the last load or store up to that position. Cranelift makes
// one instruction of a load and of its use, but only if no other access lies between them.
func (c *Code) accessBefore(use int) int {
	i := sort.Search(len(c.bodies), func(i int) bool { return c.bodies[i].to > use })
	if i == len(c.bodies) || c.data[use] == op.PrefixMisc {
		return use
	}
	last, d := use, &decoder{data: c.data[:c.bodies[i].to], pos: c.bodies[i].from}
	for d.skipLocals(); d.more() && d.pos <= use; {
		at, before := d.pos, d.accesses
		if d.skip(d.byte()); d.accesses > before {
			last = at
		}
	}
	return last
}

func (d *decoder) skipLocals() {
	for range d.u32() {
		d.u32()
		d.valueType()
	}
}

// skip is immediates for any opcode.
func (d *decoder) skip(opcode byte) {
	switch opcode {
	case op.Loop:
		d.blockType()
	case op.Call, op.ReturnCall, op.RefFunc, op.TableSet:
		d.u32()
	case op.CallIndirect, op.ReturnCallIndirect:
		d.u32()
		d.u32()
	case op.PrefixMisc:
		d.misc()
	default:
		d.immediates(opcode)
	}
}
