package canon

import "github.com/wrun-dev/wrun/host/internal/component/wit"

func getUint(src []byte, size uint32) uint64 {
	switch size {
	case 1:
		return uint64(src[0])
	case 2:
		return uint64(le.Uint16(src))
	case 4:
		return uint64(le.Uint32(src))
	}
	return le.Uint64(src)
}

func getInt(src []byte, size uint32) int64 { return signExtend(getUint(src, size), size) }

func signExtend(v uint64, size uint32) int64 { return int64(v<<(64-8*size)) >> (64 - 8*size) }

func putUint(dst []byte, size uint32, v uint64) {
	switch size {
	case 1:
		dst[0] = byte(v)
	case 2:
		le.PutUint16(dst, uint16(v))
	case 4:
		le.PutUint32(dst, uint32(v))
	default:
		le.PutUint64(dst, v)
	}
}

// Flatten converts a valid value of type t to core values. It returns a bit for each that is a pointer.
func Flatten(t *wit.Type, src []byte, flat []uint64) (pointers uint32) {
	switch t.Kind {
	case wit.String, wit.List, wit.Map:
		flat[0], flat[1] = uint64(le.Uint32(src)), uint64(le.Uint32(src[4:]))
		return 1
	case wit.Record, wit.Tuple:
		slot := 0
		for i := range t.Fields {
			f := &t.Fields[i]
			pointers |= Flatten(f.Type, src[f.Offset:], flat[slot:]) << slot
			slot += len(f.Type.Flat)
		}
	case wit.Array:
		for i := range int(t.Len) {
			slot := i * len(t.Elem.Flat)
			pointers |= Flatten(t.Elem, src[i*int(t.Elem.Size):], flat[slot:]) << slot
		}
	case wit.Variant, wit.Enum, wit.Option, wit.Result:
		clear(flat[:len(t.Flat)])
		flat[0] = getUint(src, t.TagSize)
		if c := &t.Fields[flat[0]]; c.Type != nil {
			return Flatten(c.Type, src[c.Offset:], flat[1:]) << 1
		}
	case wit.S8, wit.S16:
		flat[0] = uint64(uint32(getInt(src, t.Size)))
	default:
		flat[0] = getUint(src, t.Size)
	}
	return pointers
}

// MaxFlatSize is the most bytes that a value takes which travels as core values.
const MaxFlatSize = 16 * wit.MaxFlatParams

// Unflatten converts core values to a value of type t in dst, for a [Reader] to check.
func Unflatten(t *wit.Type, flat []uint64, dst []byte) error {
	switch t.Kind {
	case wit.String, wit.List, wit.Map:
		le.PutUint64(dst, uint64(uint32(flat[0]))|flat[1]<<32)
	case wit.Record, wit.Tuple:
		for i := range t.Fields {
			f := &t.Fields[i]
			if err := Unflatten(f.Type, flat, dst[f.Offset:]); err != nil {
				return err
			}
			flat = flat[len(f.Type.Flat):]
		}
	case wit.Array:
		for i := range int(t.Len) {
			if err := Unflatten(t.Elem, flat[i*len(t.Elem.Flat):], dst[i*int(t.Elem.Size):]); err != nil {
				return err
			}
		}
	case wit.Variant, wit.Enum, wit.Option, wit.Result:
		index := uint64(uint32(flat[0]))
		if index >= uint64(len(t.Fields)) {
			return badCase(t, index)
		}
		putUint(dst, t.TagSize, index)
		if c := &t.Fields[index]; c.Type != nil {
			return Unflatten(c.Type, flat[1:], dst[c.Offset:])
		}
	case wit.Bool:
		dst[0] = byte(min(uint32(flat[0]), 1))
	default:
		putUint(dst, t.Size, flat[0])
	}
	return nil
}

func badCase(t *wit.Type, index uint64) error {
	return Faultf("the discriminant %d for %s, which has %d cases", index, t, len(t.Fields))
}
