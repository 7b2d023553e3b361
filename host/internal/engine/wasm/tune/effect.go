package tune

import (
	"github.com/wrun-dev/wrun/host/internal/engine"
	"github.com/wrun-dev/wrun/internal/wasmfile"
	"github.com/wrun-dev/wrun/internal/wasmfile/op"
)

const (
	i32, i64, f32, f64                  = engine.I32, engine.I64, engine.F32, engine.F64
	v128               engine.ValueType = 0x7b
)

type kind byte

const (
	unknown kind = iota // it may do anything
	pure                // it only computes, and cannot trap
	load
	store
)

// An effect is what an instruction does to the stack and to the memory.
type effect struct {
	kind     kind
	operands int
	typ      engine.ValueType // of its result, or of what it stores
}

type effectRange struct {
	first, last int
	effect
}

func table(ranges ...effectRange) (t [256]effect) {
	for _, r := range ranges {
		for opcode := r.first; opcode <= r.last; opcode++ {
			t[opcode] = r.effect
		}
	}
	return t
}

func computes(first, last, operands int, result engine.ValueType) effectRange {
	return effectRange{first, last, effect{pure, operands, result}}
}

func loads(first, last int, t engine.ValueType) effectRange {
	return effectRange{first, last, effect{load, 1, t}}
}

func stores(first, last int, t engine.ValueType) effectRange {
	return effectRange{first, last, effect{store, 2, t}}
}

var plainEffects = table(
	loads(0x28, 0x28, i32), loads(0x29, 0x29, i64), loads(0x2a, 0x2a, f32), loads(0x2b, 0x2b, f64),
	loads(0x2c, 0x2f, i32), loads(0x30, 0x35, i64),
	stores(0x36, 0x36, i32), stores(0x37, 0x37, i64), stores(0x38, 0x38, f32), stores(0x39, 0x39, f64),
	stores(0x3a, 0x3b, i32), stores(0x3c, 0x3e, i64),
	// Constants.
	computes(0x41, 0x41, 0, i32), computes(0x42, 0x42, 0, i64), computes(0x43, 0x43, 0, f32), computes(0x44, 0x44, 0, f64),
	// Comparisons.
	computes(0x45, 0x45, 1, i32), computes(0x46, 0x4f, 2, i32), computes(0x50, 0x50, 1, i32), computes(0x51, 0x66, 2, i32),
	// Arithmetic, without the division of integers.
	computes(0x67, 0x69, 1, i32), computes(0x6a, 0x6c, 2, i32), computes(0x71, 0x78, 2, i32),
	computes(0x79, 0x7b, 1, i64), computes(0x7c, 0x7e, 2, i64), computes(0x83, 0x8a, 2, i64),
	computes(0x8b, 0x91, 1, f32), computes(0x92, 0x98, 2, f32), computes(0x99, 0x9f, 1, f64), computes(0xa0, 0xa6, 2, f64),
	// Conversions, without those that can trap.
	computes(0xa7, 0xa7, 1, i32), computes(0xac, 0xad, 1, i64), computes(0xb2, 0xb6, 1, f32), computes(0xb7, 0xbb, 1, f64),
	computes(0xbc, 0xbc, 1, i32), computes(0xbd, 0xbd, 1, i64), computes(0xbe, 0xbe, 1, f32), computes(0xbf, 0xbf, 1, f64),
	computes(0xc0, 0xc1, 1, i32), computes(0xc2, 0xc4, 1, i64),
)

// vectorEffects has those after op.PrefixSIMD that are common in numerical code.
var vectorEffects = table(
	loads(0x00, 0x0a, v128), stores(0x0b, 0x0b, v128), loads(0x5c, 0x5d, v128),
	// The constant, shuffle and swizzle, and splats.
	computes(0x0c, 0x0c, 0, v128), computes(0x0d, 0x0e, 2, v128), computes(0x0f, 0x14, 1, v128),
	// Reading and replacing a lane of 32 or 64 bits.
	computes(0x1b, 0x1b, 1, i32), computes(0x1c, 0x1c, 2, v128), computes(0x1d, 0x1d, 1, i64), computes(0x1e, 0x1e, 2, v128),
	computes(0x1f, 0x1f, 1, f32), computes(0x20, 0x20, 2, v128), computes(0x21, 0x21, 1, f64), computes(0x22, 0x22, 2, v128),
	// Comparisons and logic.
	computes(0x23, 0x4c, 2, v128), computes(0x4d, 0x4d, 1, v128), computes(0x4e, 0x51, 2, v128), computes(0x52, 0x52, 3, v128),
	// The sum, difference and product of i32x4.
	computes(0xae, 0xae, 2, v128), computes(0xb1, 0xb1, 2, v128), computes(0xb5, 0xb5, 2, v128),
	// The arithmetic of f32x4 and f64x2.
	computes(0xe0, 0xe1, 1, v128), computes(0xe3, 0xe3, 1, v128), computes(0xe4, 0xeb, 2, v128),
	computes(0xec, 0xed, 1, v128), computes(0xef, 0xef, 1, v128), computes(0xf0, 0xf7, 2, v128),
)

// effect also returns where the instruction's immediates begin.
func (in instruction) effect() (_ effect, immediates int) {
	if in.opcode() != op.PrefixSIMD {
		return plainEffects[in.opcode()], 1
	}
	r := wasmfile.NewReader(in.code[1:])
	if opcode := r.Uint(); opcode < uint32(len(vectorEffects)) {
		return vectorEffects[opcode], 1 + r.Pos()
	}
	return effect{}, 0
}
