package datatype

import "golang.org/x/sys/cpu"

// vectorBytes is how much a vector loop takes at a time.
const vectorBytes = 32

// A vectorLoop is a kernel for a positive multiple of vectorBytes.
type vectorLoop func(dst, a, b *byte, n int)

// vectorize puts vector loops before the common kernels of a type. Go does not vectorize,
// and the bits are the same either way.
func (k *opTable) vectorize(t *Type) {
	if !cpu.X86.HasAVX2 {
		return
	}
	for op, loop := range vectorLoops(t.class, t.Size()) {
		rest := k[op-Sum]
		if rest == nil || loop == nil {
			continue
		}
		k.set(op, func(dst, a, b []byte) {
			n := len(dst) &^ (vectorBytes - 1)
			if n > 0 {
				loop(&dst[0], &a[:n][0], &b[:n][0], n)
			}
			rest(dst[n:], a[n:], b[n:])
		})
	}
}

func vectorLoops(c class, size int64) map[Op]vectorLoop {
	type bySize map[int64]vectorLoop
	switch c {
	case classComplex:
		return map[Op]vectorLoop{Sum: bySize{8: addFloat32, 16: addFloat64}[size]}
	case classFloat:
		return map[Op]vectorLoop{
			Sum: bySize{4: addFloat32, 8: addFloat64}[size], Prod: bySize{4: mulFloat32, 8: mulFloat64}[size],
			Min: bySize{4: minFloat32, 8: minFloat64}[size], Max: bySize{4: maxFloat32, 8: maxFloat64}[size],
		}
	}
	least, greatest := bySize{1: minInt8, 2: minInt16, 4: minInt32}, bySize{1: maxInt8, 2: maxInt16, 4: maxInt32}
	if c == classUnsigned {
		least, greatest = bySize{1: minUint8, 2: minUint16, 4: minUint32}, bySize{1: maxUint8, 2: maxUint16, 4: maxUint32}
	}
	return map[Op]vectorLoop{
		Sum: bySize{1: add8, 2: add16, 4: add32, 8: add64}[size], Min: least[size], Max: greatest[size],
		Band: andBits, Bor: orBits, Bxor: xorBits,
		Land: bySize{1: and8, 4: and32}[size], Lor: bySize{1: or8, 4: or32}[size],
	}
}

func addFloat32(dst, a, b *byte, n int)
func addFloat64(dst, a, b *byte, n int)
func mulFloat32(dst, a, b *byte, n int)
func mulFloat64(dst, a, b *byte, n int)
func add8(dst, a, b *byte, n int)
func add16(dst, a, b *byte, n int)
func add32(dst, a, b *byte, n int)
func add64(dst, a, b *byte, n int)
func minInt8(dst, a, b *byte, n int)
func minInt16(dst, a, b *byte, n int)
func minInt32(dst, a, b *byte, n int)
func minUint8(dst, a, b *byte, n int)
func minUint16(dst, a, b *byte, n int)
func minUint32(dst, a, b *byte, n int)
func maxInt8(dst, a, b *byte, n int)
func maxInt16(dst, a, b *byte, n int)
func maxInt32(dst, a, b *byte, n int)
func maxUint8(dst, a, b *byte, n int)
func maxUint16(dst, a, b *byte, n int)
func maxUint32(dst, a, b *byte, n int)
func andBits(dst, a, b *byte, n int)
func orBits(dst, a, b *byte, n int)
func xorBits(dst, a, b *byte, n int)
func minFloat32(dst, a, b *byte, n int)
func minFloat64(dst, a, b *byte, n int)
func maxFloat32(dst, a, b *byte, n int)
func maxFloat64(dst, a, b *byte, n int)
func and8(dst, a, b *byte, n int)
func and32(dst, a, b *byte, n int)
func or8(dst, a, b *byte, n int)
func or32(dst, a, b *byte, n int)
