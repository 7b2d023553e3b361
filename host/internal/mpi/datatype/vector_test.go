package datatype

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// operand draws bytes in which zeros, signs, infinities and NaNs are common.
func operand(t *rapid.T, size int64) (data []byte) {
	special := rapid.SampledFrom([]uint64{
		0, 1, 1 << 31, 1 << 63, 0x7f800000, math.Float64bits(math.Inf(-1)), math.MaxUint64,
	})
	for int64(len(data)) < size {
		data = binary.LittleEndian.AppendUint64(data, rapid.OneOf(special, rapid.Uint64()).Draw(t, "word"))
	}
	return data[:size]
}

// settled gives all NaNs the same bits, since no two processors need agree on those.
func settled(data []byte, t *Type) []byte {
	width := t.Size()
	if t.class == classComplex {
		width /= 2
	}
	switch {
	case t.class != classFloat && t.class != classComplex:
	case width == 4:
		settle(view[float32](data))
	default:
		settle(view[float64](data))
	}
	return data
}

func settle[T float32 | float64](numbers []T) {
	for i, x := range numbers {
		if math.IsNaN(float64(x)) {
			numbers[i] = T(math.NaN())
		}
	}
}

func TestVectorLoopsGiveTheBitsOfScalarOnes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a, b, count := operand(t, 320), operand(t, 320), rapid.Int64Range(0, 320).Draw(t, "bytes")
		for i, typ := range predefined {
			if typ == nil || typ.Size() == 0 {
				continue
			}
			var scalars opTable
			scalars.fill(typ)
			for op, scalar := range scalars {
				if scalar == nil {
					continue
				}
				n := count - count%typ.Size()
				got, want := slices.Clone(a), slices.Clone(a)
				kernels[i][op](got[:n], got[:n], b[:n])
				if scalar(want[:n], a[:n], b[:n]); !bytes.Equal(settled(got, typ), settled(want, typ)) {
					t.Fatalf("%v of %v:\n got %x\nwant %x", Sum+Op(op), typ, got, want)
				}
			}
		}
	})
}
