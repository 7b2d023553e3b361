package mpi

import (
	"unsafe"

	"github.com/wrun-dev/wrun/sdk/internal/raw"
)

// An Op combines two values in a reduction.
type Op int32

// The predefined operations.
const (
	Sum    Op = raw.OpSum
	Min    Op = raw.OpMin
	Max    Op = raw.OpMax
	Prod   Op = raw.OpProd
	BitAnd Op = raw.OpBand
	BitOr  Op = raw.OpBor
	BitXor Op = raw.OpBxor
	And    Op = raw.OpLand
	Or     Op = raw.OpLor
	Xor    Op = raw.OpLxor
	// MinLoc and MaxLoc apply to a [Loc]. A tie goes to the lower index.
	MinLoc Op = raw.OpMinLoc
	MaxLoc Op = raw.OpMaxLoc
)

// A Loc is a value and the place where it was found.
type Loc[T ~float32 | ~float64 | ~int16 | ~int32] struct {
	Value T
	Index int32
}

type userOp struct {
	datatype func() Datatype
	apply    func(in, inout unsafe.Pointer, count int64)
}

var userOps []userOp

// NewOp returns an operation on slices of T. Combine must be associative, but
// need not commute: a comes from lower ranks than b. An Op lasts as long as the
// instance, so make it once, as a package's variable.
func NewOp[T any](combine func(a, b T) T) Op {
	userOps = append(userOps, userOp{
		datatype: func() Datatype { return regionOf[T](nil).datatype },
		apply: func(in, inout unsafe.Pointer, count int64) {
			as, bs := unsafe.Slice((*T)(in), count), unsafe.Slice((*T)(inout), count)
			for i, a := range as {
				bs[i] = combine(a, bs[i])
			}
		},
	})
	return Op(raw.FirstUserOp + len(userOps) - 1)
}

// accepts checks an operation of NewOp's. The host checks the others.
func (op Op) accepts(t Datatype) *fault {
	switch index := int(uint32(op)) - raw.FirstUserOp; {
	case index < 0:
		return nil
	case index >= len(userOps):
		return faultf(ErrOp, "%d is no operation of this instance", int(op))
	case userOps[index].datatype() != t:
		return faultf(ErrOp, "the operation was made for another type")
	}
	return nil
}

// applyOps follows an import that returned Apply. It applies this instance's
// operations until the host has a result.
func applyOps() int32 {
	var record [raw.ApplyWords]int64
	result := raw.ApplyNext(nil, 0, record[:])
	if result != raw.Apply {
		return result
	}
	const align = 16
	need := record[raw.ApplyNeed]
	block := address(make([]byte, need+align))
	block = unsafe.Add(block, -uintptr(block)%align)
	for {
		if result = raw.ApplyNext(block, uint32(need), record[:]); result != raw.Apply {
			return result
		}
		op := userOps[record[raw.ApplyOp]-raw.FirstUserOp]
		op.apply(pointer(record[raw.ApplyIn]), pointer(record[raw.ApplyInOut]), record[raw.ApplyCount])
	}
}
