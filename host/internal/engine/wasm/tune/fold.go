package tune

import (
	"maps"
	"slices"

	"github.com/wrun-dev/wrun/abi"
	"github.com/wrun-dev/wrun/internal/wasmfile"
	"github.com/wrun-dev/wrun/internal/wasmfile/op"
)

// A sum is what is known of an i32: that it is the result of an earlier instruction plus a constant.
type sum struct {
	base     int // the index of that instruction, or one of these two
	constant int32
}

const (
	anyBase = -1 - iota // nothing is known
	noBase              // it is the constant
)

// foldOffsets moves the constant in an address into the offset of its access, where it costs no instruction.
// LLVM seldom can in a loop, since the sum wraps at 4 GiB and the offset does not. But a sum that has wrapped is less
// than its constant. It then lies in the guard for null pointers, so the access traps either way.
func (f *function) foldOffsets() {
	addresses := f.findAddresses()
	if len(addresses) == 0 {
		return
	}
	lastUses, copies := make(map[int]int), make(map[int]uint32) // of each base
	for _, a := range addresses {
		lastUses[a.base] = a.access
	}
	out := make([]instruction, 0, len(f.body)+4*len(addresses)+len(lastUses))
	for i, in := range f.body {
		if len(addresses) > 0 && addresses[0].access == i {
			a := addresses[0]
			out, in, addresses = f.appendNewAddress(out, in, copies[a.base]), in.with(a.code...), addresses[1:]
			if lastUses[a.base] == i {
				f.freeLocal(copies[a.base])
			}
		}
		out = append(out, in)
		if _, isBase := lastUses[i]; isBase {
			copies[i] = f.takeLocal(i32)
			out = append(out, in.withIndex(op.LocalTee, copies[i]))
		}
	}
	f.body = out
}

// appendNewAddress replaces the address of the access that follows by a local.
func (f *function) appendNewAddress(out []instruction, access instruction, local uint32) []instruction {
	drop, get := access.with(op.Drop), access.withIndex(op.LocalGet, local)
	e, _ := access.effect()
	if e.kind == load {
		return append(out, drop, get)
	}
	value := f.takeLocal(e.typ)
	defer f.freeLocal(value)
	return append(out, access.withIndex(op.LocalSet, value), drop, get, access.withIndex(op.LocalGet, value))
}

// An address is that of an access which can take a base instead, with other code.
type address struct {
	access, base int // indices of instructions
	code         []byte
}

// maxFolded is how many accesses of a function may change, each of which may need a local.
const maxFolded = 5000

func (f *function) findAddresses() (found []address) {
	var stack []sum // the top of the real one
	pop := func() sum {
		if len(stack) == 0 {
			return sum{base: anyBase}
		}
		top := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		return top
	}
	locals := facts{known: make(map[uint32]fact)}
	for i, in := range f.body {
		result := sum{base: i}
		switch e, immediates := in.effect(); {
		case in.opcode() == op.LocalGet:
			if known, ok := locals.known[in.index()]; ok {
				result = known.sum
			}
		case in.opcode() == op.LocalSet:
			locals.set(in.index(), pop(), i)
			continue
		case in.opcode() == op.LocalTee:
			result = pop()
			locals.set(in.index(), result, i)
		case in.opcode() == op.I32Const:
			result = sum{noBase, wasmfile.NewReader(in.code[1:]).Int()}
		case in.opcode() == op.I32Add:
			if a, b := pop(), pop(); a.base == noBase && b.base != anyBase {
				result = sum{b.base, a.constant + b.constant}
			} else if b.base == noBase && a.base != anyBase {
				result = sum{a.base, a.constant + b.constant}
			}
		case e.kind == unknown:
			stack = stack[:0]
			locals.pass(in, i)
			continue
		default:
			var first sum
			for range e.operands {
				first = pop()
			}
			if e.kind != pure && first.base >= 0 && first.constant > 0 && len(found) < maxFolded {
				if code := withOffset(in.code, immediates, first.constant); code != nil {
					found = append(found, address{i, first.base, code})
				}
			}
			if e.kind == store {
				continue
			}
		}
		stack = append(stack, result)
	}
	return found
}

// withOffset returns an access whose offset is greater by a constant, or nil if the offset would leave the guard.
func withOffset(access []byte, immediates int, more int32) []byte {
	const memoryIndexed = 0x40
	r := wasmfile.NewReader(access[immediates:])
	alignment := r.Uint()
	head := access[:immediates+r.Pos()]
	offset := int64(r.Uint()) + int64(more)
	if alignment&memoryIndexed != 0 || offset > abi.NullGuardSize {
		return nil
	}
	return wasmfile.AppendUint(slices.Clone(head), uint32(offset))
}

// facts holds the sums that the locals have on every path to an instruction.
type facts struct {
	known map[uint32]fact
	// forks has, for each open block, the index of the first instruction that may branch to its end, or 0.
	forks []int
}

type fact struct {
	sum
	since int // the index of the instruction that set it
}

// maxFacts bounds the work at the end of a block.
const maxFacts = 64

func (fs *facts) set(local uint32, s sum, at int) {
	if delete(fs.known, local); s.base < 0 || s.constant == 0 {
		return
	}
	if len(fs.known) == maxFacts {
		clear(fs.known)
	}
	fs.known[local] = fact{s, at}
}

// pass follows an instruction that may be one of control.
func (fs *facts) pass(in instruction, at int) {
	const none, anywhere = -1, 0
	top := len(fs.forks) - 1
	switch in.opcode() {
	case op.Block:
		fs.forks = append(fs.forks, none)
	case op.If:
		fs.forks = append(fs.forks, at)
	case op.Loop:
		// A later round may have changed any local, and any base.
		clear(fs.known)
		fs.forks = append(fs.forks, none)
	case op.Br, op.BrIf:
		if target := top - int(in.index()); target >= 0 && fs.forks[target] == none {
			fs.forks[target] = at
		}
	case op.BrTable, op.TryTable:
		for target := top; target >= 0 && fs.forks[target] != anywhere; target-- {
			fs.forks[target] = anywhere
		}
		if in.opcode() == op.TryTable {
			fs.forks = append(fs.forks, none)
		}
	case op.Else, op.End:
		if top >= 0 && fs.forks[top] != none {
			maps.DeleteFunc(fs.known, func(_ uint32, f fact) bool { return f.since >= fs.forks[top] })
		}
		if top >= 0 && in.opcode() == op.End {
			fs.forks = fs.forks[:top]
		}
	}
}
