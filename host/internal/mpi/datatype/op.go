package datatype

import (
	"errors"
	"fmt"

	"github.com/wrun-dev/wrun/abi"
)

// An Op is the handle of a predefined reduction operation in the standard ABI.
type Op uint32

// The predefined operations.
const (
	Sum    = Op(abi.OpSum)
	Min    = Op(abi.OpMin)
	Max    = Op(abi.OpMax)
	Prod   = Op(abi.OpProd)
	Band   = Op(abi.OpBand)
	Bor    = Op(abi.OpBor)
	Bxor   = Op(abi.OpBxor)
	Land   = Op(abi.OpLand)
	Lor    = Op(abi.OpLor)
	Lxor   = Op(abi.OpLxor)
	MinLoc = Op(abi.OpMinLoc)
	MaxLoc = Op(abi.OpMaxLoc)
)

var opNames = map[Op]string{
	Sum: "MPI_SUM", Min: "MPI_MIN", Max: "MPI_MAX", Prod: "MPI_PROD",
	Band: "MPI_BAND", Bor: "MPI_BOR", Bxor: "MPI_BXOR",
	Land: "MPI_LAND", Lor: "MPI_LOR", Lxor: "MPI_LXOR",
	MinLoc: "MPI_MINLOC", MaxLoc: "MPI_MAXLOC",
}

func (op Op) String() string {
	if name, ok := opNames[op]; ok {
		return name
	}
	return fmt.Sprintf("operation %#x", uint32(op))
}

// A Kernel sets dst to a op b, element by element. The three are streams of
// the same length, without gaps or padding, and need no alignment. dst may be
// the same slice as a or b.
type Kernel func(dst, a, b []byte)

// Accumulate sets inout to in op inout. The two have the same type and length.
func (k Kernel) Accumulate(in, inout *Buffer) {
	if !in.spread {
		k(inout.mem, in.mem, inout.mem)
		return
	}
	const elements = 1024
	chunk := min(elements*in.typ.base.Size(), in.size)
	a, b := make([]byte, chunk), make([]byte, chunk)
	for pos := int64(0); pos < in.size; pos += chunk {
		n := min(chunk, in.size-pos)
		in.Pack(a[:n], pos)
		inout.Pack(b[:n], pos)
		k(b[:n], a[:n], b[:n])
		inout.Unpack(b[:n], pos)
	}
}

// ErrNoKernel says that an operation is valid but needs 128-bit floating
// point, which the caller has to supply.
var ErrNoKernel = errors.New("no kernel for 128-bit floating point")

// Kernel returns op for streams of t. A stream may be cut at any multiple of
// t.Base().Size().
func (op Op) Kernel(t *Type) (Kernel, error) {
	if t.base != nil && op >= Sum && op <= MaxLoc {
		if k := kernels[t.base.id-Null][op-Sum]; k != nil {
			return k, nil
		}
		if double := narrowed(t.base); double != nil && kernels[double.id-Null][op-Sum] != nil {
			return nil, ErrNoKernel
		}
	}
	if _, ok := opNames[op]; ok && t.Size() == 0 {
		return func(_, _, _ []byte) {}, nil
	}
	return nil, fmt.Errorf("%w: %v is not defined for %v", ErrOp, op, t)
}

// narrowed returns the type that has double where t has long double, or nil.
func narrowed(t *Type) *Type {
	switch {
	case t.align < 16:
		return nil
	case t.class == classComplex:
		return Predefined(0x216)
	case t.class == classPair:
		return Predefined(0x229)
	}
	return Double
}

// An opTable has the kernels of one type, indexed by operation from Sum on.
type opTable [MaxLoc - Sum + 1]Kernel

var kernels = func() (all [EndID - Null]*opTable) {
	for i, t := range predefined {
		if t != nil {
			all[i] = new(opTable)
			all[i].fill(t)
			all[i].vectorize(t)
		}
	}
	return all
}()

func (k *opTable) fill(t *Type) {
	switch c, size := t.class, t.Size(); {
	case c == classText || t.align == 16:
	case c == classFloat && size == 4:
		ordered[float32](k)
	case c == classFloat:
		ordered[float64](k)
	case c == classComplex && size == 8:
		arithmetic[complex64](k)
	case c == classComplex:
		arithmetic[complex128](k)
	case c == classPair:
		k.fillPair(t)
	default:
		k.fillInteger(t)
	}
}

func (k *opTable) fillInteger(t *Type) {
	bySize := map[int64]func(*opTable, class){1: integers[int8], 2: integers[int16], 4: integers[int32], 8: integers[int64]}
	if t.class == classUnsigned {
		bySize = map[int64]func(*opTable, class){1: integers[uint8], 2: integers[uint16], 4: integers[uint32], 8: integers[uint64]}
	}
	bySize[t.Size()](k, t.class)
}

func (k *opTable) fillPair(t *Type) {
	switch t.name {
	case "MPI_FLOAT_INT":
		located[float32, int32](k)
	case "MPI_DOUBLE_INT":
		located[float64, int32](k)
	case "MPI_SHORT_INT":
		located[int16, int32](k)
	case "MPI_LONG_INT", "MPI_2INT", "MPI_2INTEGER":
		located[int32, int32](k)
	case "MPI_2REAL":
		located[float32, float32](k)
	case "MPI_2DOUBLE_PRECISION":
		located[float64, float64](k)
	}
}

func (k *opTable) set(op Op, f Kernel) { k[op-Sum] = f }

func arithmetic[T number](k *opTable) {
	k.set(Sum, sum[T])
	k.set(Prod, product[T])
}

func ordered[T scalar](k *opTable) {
	arithmetic[T](k)
	k.set(Min, least[T])
	k.set(Max, greatest[T])
}

func integers[T integer](k *opTable, c class) {
	if c != classByte && c != classLogical {
		ordered[T](k)
	}
	if c != classLogical {
		k.set(Band, bitAnd[T])
		k.set(Bor, bitOr[T])
		k.set(Bxor, bitXor[T])
	}
	if c != classByte {
		k.set(Land, logical[T](0b1000))
		k.set(Lor, logical[T](0b1110))
		k.set(Lxor, logical[T](0b0110))
	}
}

func located[V, I scalar](k *opTable) {
	k.set(MinLoc, locate[V, I](false))
	k.set(MaxLoc, locate[V, I](true))
}
