// Package tune rewrites valid functions so that Cranelift makes faster code of them. Results keep their bits.
// It knows nothing of modules, nor how long an instruction is.
package tune

import (
	"slices"

	"github.com/wrun-dev/wrun/host/internal/engine"
	"github.com/wrun-dev/wrun/internal/wasmfile"
)

// A function that is past one of these stays as it is, so that none outgrows what an engine takes.
const (
	maxSize   = 256 << 10
	maxLocals = 10_000
)

// A Function has an instance in which each access to the first [abi.NullGuardSize] bytes of the first memory may trap.
type Function struct {
	Params []engine.ValueType
	// Code has its locals and its instructions.
	Code []byte
	// Length returns that of the instruction with which code begins.
	Length func(code []byte) int
}

// Tune returns faster code. If that differs, moved learns for each of its instructions which
// one of the original it stands for, by their offsets.
func (original Function) Tune(moved func(to, from int)) []byte {
	code := original.Code
	if len(code) > maxSize {
		return code
	}
	f, r := function{locals: slices.Clone(original.Params), spare: make(map[engine.ValueType][]uint32)}, wasmfile.NewReader(code)
	groups := r.Count()
	firstGroup := r.Pos()
	for range groups {
		n := int(r.Uint())
		if len(f.locals)+n > maxLocals {
			return code
		}
		f.locals = append(f.locals, slices.Repeat([]engine.ValueType{engine.ValueType(r.Byte())}, n)...)
	}
	f.body = make([]instruction, 0, len(code)/2)
	for pos, next := r.Pos(), 0; pos < len(code); pos = next {
		next = pos + original.Length(code[pos:])
		f.body = append(f.body, instruction{code[pos:next:next], pos})
	}
	declared := len(f.locals)
	f.foldOffsets()
	clear(f.spare) // One that is free at the end is in use on the way.
	f.schedule()
	if len(f.locals) == declared { // Each change takes a local.
		return code
	}

	out := wasmfile.AppendUint(make([]byte, 0, len(code)*5/4), groups+len(f.locals)-declared)
	out = append(out, code[firstGroup:r.Pos()]...)
	for _, added := range f.locals[declared:] {
		out = append(out, 1, byte(added))
	}
	moved(0, 0)
	for _, in := range f.body {
		moved(len(out), in.from)
		out = append(out, in.code...)
	}
	return out
}

type function struct {
	locals []engine.ValueType // the parameters first
	body   []instruction
	// spare holds the added locals that are free again. Cranelift's memory grows with locals times blocks.
	spare map[engine.ValueType][]uint32
}

func (f *function) freeLocal(local uint32) {
	f.spare[f.locals[local]] = append(f.spare[f.locals[local]], local)
}

func (f *function) takeLocal(t engine.ValueType) uint32 {
	if spare := f.spare[t]; len(spare) > 0 {
		f.spare[t] = spare[:len(spare)-1]
		return spare[len(spare)-1]
	}
	f.locals = append(f.locals, t)
	return uint32(len(f.locals) - 1)
}

// An instruction is one of the original, or one that stands for it.
type instruction struct {
	code []byte
	from int // the offset of the original
}

func (in instruction) opcode() byte { return in.code[0] }

// index returns the first immediate, such as a local or a label.
func (in instruction) index() uint32 { return wasmfile.NewReader(in.code[1:]).Uint() }

// with returns other code that stands for the same original.
func (in instruction) with(code ...byte) instruction { return instruction{code, in.from} }

func (in instruction) withIndex(opcode byte, index uint32) instruction {
	return in.with(wasmfile.AppendUint([]byte{opcode}, index)...)
}
