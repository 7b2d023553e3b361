package datatype

import "unsafe"

// Kernels view bytes as numbers in place. That needs a little-endian processor
// that loads from any address, as amd64 and arm64 are. Go does not inline
// through a function value, so each operation has a loop of its own.

type integer interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64
}

type scalar interface{ integer | float32 | float64 }

type number interface {
	scalar | complex64 | complex128
}

func view[T number](p []byte) []T {
	if len(p) == 0 {
		return nil // its pointer may lie at the end of an allocation
	}
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(p))), uintptr(len(p))/unsafe.Sizeof(*new(T)))
}

// first views the start of p, which has room for a T.
func first[T number](p []byte) *T { return (*T)(unsafe.Pointer(&p[0])) }

func views[T number](dst, a, b []byte) (d, x, y []T) {
	d = view[T](dst)
	return d, view[T](a)[:len(d)], view[T](b)[:len(d)]
}

func sum[T number](dst, a, b []byte) {
	d, x, y := views[T](dst, a, b)
	i := 0
	for ; i+8 <= len(d); i += 8 {
		d, x, y := (*[8]T)(d[i:]), (*[8]T)(x[i:]), (*[8]T)(y[i:])
		d[0], d[1], d[2], d[3] = x[0]+y[0], x[1]+y[1], x[2]+y[2], x[3]+y[3]
		d[4], d[5], d[6], d[7] = x[4]+y[4], x[5]+y[5], x[6]+y[6], x[7]+y[7]
	}
	for ; i < len(d); i++ {
		d[i] = x[i] + y[i]
	}
}

func product[T number](dst, a, b []byte) {
	d, x, y := views[T](dst, a, b)
	for i := range d {
		d[i] = x[i] * y[i]
	}
}

func least[T scalar](dst, a, b []byte) {
	d, x, y := views[T](dst, a, b)
	for i := range d {
		d[i] = min(x[i], y[i])
	}
}

func greatest[T scalar](dst, a, b []byte) {
	d, x, y := views[T](dst, a, b)
	for i := range d {
		d[i] = max(x[i], y[i])
	}
}

func bitAnd[T integer](dst, a, b []byte) {
	d, x, y := views[T](dst, a, b)
	for i := range d {
		d[i] = x[i] & y[i]
	}
}

func bitOr[T integer](dst, a, b []byte) {
	d, x, y := views[T](dst, a, b)
	for i := range d {
		d[i] = x[i] | y[i]
	}
}

func bitXor[T integer](dst, a, b []byte) {
	d, x, y := views[T](dst, a, b)
	for i := range d {
		d[i] = x[i] ^ y[i]
	}
}

// logical returns the operation whose result for truth values p and q is bit
// 2p+q of table.
func logical[T integer](table uint8) Kernel {
	return func(dst, a, b []byte) {
		d, x, y := views[T](dst, a, b)
		for i := range d {
			d[i] = T(table >> (2*truth(x[i]) + truth(y[i])) & 1)
		}
	}
}

func truth[T integer](v T) uint8 {
	if v != 0 {
		return 1
	}
	return 0
}

// locate returns MPI_MAXLOC or MPI_MINLOC for pairs of a value and an index.
func locate[V, I scalar](largest bool) Kernel {
	at := int(unsafe.Sizeof(*new(V)))
	size := at + int(unsafe.Sizeof(*new(I)))
	return func(dst, a, b []byte) {
		for i := 0; i+size <= len(dst); i += size {
			x, y, d := a[i:i+size], b[i:i+size], dst[i:i+size]
			u, v, p, q := *first[V](x), *first[V](y), *first[I](x[at:]), *first[I](y[at:])
			if u == v && q < p || largest && v > u || !largest && v < u {
				u, p = v, q
			}
			*first[V](d), *first[I](d[at:]) = u, p
		}
	}
}
