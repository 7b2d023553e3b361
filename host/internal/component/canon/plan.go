package canon

import (
	"encoding/binary"
	"fmt"
	"math"
	"reflect"
	"unicode/utf8"
	"unsafe"

	"github.com/wrun-dev/wrun/host/internal/component/wit"
)

// Plan moves the values of one Go type to and from one component type.
//
// Every unsafe.Pointer in the files plan*.go points to a value of
// the Go type that the Plan was compiled for, and is never kept.
type Plan struct {
	// Store stores the Go value at p in im at at.
	Store func(im *Image, at int, p unsafe.Pointer) error
	// Load reads the value in src into the Go value at p, which has to be zero.
	Load func(r *Reader, src []byte, p unsafe.Pointer) error
	// Resource is set for a handle.
	Resource *HostResource
	// plain says that both have the same bytes.
	plain bool
	// inline tells a record how to store the value without a call of Store.
	inline inline
}

type inline uint8

const (
	notInline inline = iota
	inline32
	inline64
	inlineString
)

// Direction says which of a Plan's functions will be used.
type Direction uint8

// The directions.
const (
	ToGuest Direction = iota
	FromGuest
)

// View is a list<u8> or a string that is not copied: it is valid only until the guest runs again.
type View []byte

var littleEndian = binary.NativeEndian.Uint16([]byte{1, 0}) == 1

// Compile returns the plan for a pair of types, or says where they do not fit.
func Compile(t *wit.Type, goType reflect.Type, d Direction) (*Plan, error) {
	kind := goType.Kind()
	isBytes := kind == reflect.Slice && goType.Elem().Kind() == reflect.Uint8
	switch {
	case t.Kind == wit.Bool && kind == reflect.Bool:
		return boolPlan, nil
	case t.Kind.IsInteger() && isInteger(kind):
		return integerPlan(t, goType), nil
	case t.Kind == wit.F32 && kind == reflect.Float32, t.Kind == wit.F64 && kind == reflect.Float64:
		return bitsPlan(t.Size), nil
	case t.Kind == wit.F32 && kind == reflect.Float64:
		return wideFloatPlan, nil
	case t.Kind == wit.Char && kind == reflect.Int32:
		return charPlan, nil
	case t.IsBytes() && kind == reflect.String:
		return stringPlan(t), nil
	case t.IsBytes() && isBytes:
		return bytesPlan(t, goType == reflect.TypeFor[View]()), nil
	case (t.Kind == wit.List || t.Kind == wit.Map) && kind == reflect.Slice:
		return listPlan(t, goType, d)
	case t.Kind == wit.Map && kind == reflect.Map:
		return mapPlan(t, goType, d)
	case t.Kind == wit.Array && kind == reflect.Array && goType.Len() == int(t.Len),
		t.Kind == wit.Tuple && kind == reflect.Array && goType.Len() == len(t.Fields),
		(t.Kind == wit.Record || t.Kind == wit.Tuple) && kind == reflect.Struct:
		return recordPlan(t, goType, d)
	case t.Kind == wit.Flags && kind == reflect.Struct:
		return flagsPlan(t, goType)
	case (t.Kind == wit.Flags && int(goType.Size())*8 >= len(t.Fields) || t.Kind == wit.Enum) && isInteger(kind):
		return indexPlan(t, goType)
	case (t.Kind == wit.Enum || t.Kind == wit.Variant) && kind == reflect.String && t.Has&wit.Handles == 0:
		return caseNamePlan(t), nil
	case t.Kind == wit.Option && kind == reflect.Pointer:
		return optionPlan(t, goType, d)
	case (t.Kind == wit.Variant || t.Kind == wit.Result) && kind == reflect.Struct:
		return variantPlan(t, goType, d)
	case (t.Kind == wit.Own || t.Kind == wit.Borrow) && holdsResource(t.Elem, goType):
		return handlePlan(t, goType), nil
	}
	return nil, fmt.Errorf("the Go type %s does not fit %s, which takes %s", goType, t, goTypeFor(t))
}

func goTypeFor(t *wit.Type) string {
	if t.Kind.IsInteger() {
		return "an integer"
	}
	if t.Elem != nil && t.Elem.Resource != nil {
		if m, ok := t.Elem.Resource.Impl.(*Mapping); ok {
			return "a " + m.Type.String()
		}
	}
	return [...]string{
		wit.Bool: "a bool", wit.F32: "a float32", wit.F64: "a float64", wit.Char: "a rune", wit.String: "a string",
		wit.List: "a slice", wit.Map: "a map", wit.Array: "an array of that length",
		wit.Record: "a struct", wit.Tuple: "a struct or an array", wit.Flags: "a struct of bools or an unsigned integer",
		wit.Variant: "a struct with a field for each case", wit.Enum: "a string or an integer", wit.Option: "a pointer",
		wit.Result: "a struct with the fields Ok and Err", wit.Own: "a pointer to a resource", wit.Borrow: "a pointer to a resource",
	}[t.Kind]
}

func isInteger(k reflect.Kind) bool { return k >= reflect.Int && k <= reflect.Uint64 }

func getGo(p unsafe.Pointer, size uint32) uint64 {
	switch size {
	case 1:
		return uint64(*(*uint8)(p))
	case 2:
		return uint64(*(*uint16)(p))
	case 4:
		return uint64(*(*uint32)(p))
	}
	return *(*uint64)(p)
}

func putGo(p unsafe.Pointer, size uint32, v uint64) {
	switch size {
	case 1:
		*(*uint8)(p) = uint8(v)
	case 2:
		*(*uint16)(p) = uint16(v)
	case 4:
		*(*uint32)(p) = uint32(v)
	default:
		*(*uint64)(p) = v
	}
}

func bitsPlan(size uint32) *Plan {
	return &Plan{
		plain: littleEndian, inline: map[uint32]inline{4: inline32, 8: inline64}[size],
		Store: func(im *Image, at int, p unsafe.Pointer) error { im.putUint(at, size, getGo(p, size)); return nil },
		Load:  func(_ *Reader, src []byte, p unsafe.Pointer) error { putGo(p, size, getUint(src, size)); return nil },
	}
}

// integer is the range of an integer type.
type integer struct {
	size   uint32
	signed bool
}

// convert takes the bits of a value of type from, and reports whether to holds it.
func (to integer) convert(v uint64, from integer) (uint64, bool) {
	if from.signed {
		v = uint64(signExtend(v, from.size))
	}
	if from.signed != to.signed && int64(v) < 0 {
		return v, false
	}
	if to.signed {
		return v, uint64(signExtend(v, to.size)) == v
	}
	return v, to.size == 8 || v>>(8*to.size) == 0
}

func (to integer) text(v uint64) string {
	if to.signed {
		return fmt.Sprint(int64(v))
	}
	return fmt.Sprint(v)
}

func integerPlan(t *wit.Type, goType reflect.Type) *Plan {
	guest, host := integer{t.Size, t.Kind.IsSigned()}, integer{uint32(goType.Size()), goType.Kind() <= reflect.Int64}
	if guest == host {
		return bitsPlan(t.Size)
	}
	return &Plan{
		Store: func(im *Image, at int, p unsafe.Pointer) error {
			v, ok := guest.convert(getGo(p, host.size), host)
			if !ok {
				return fmt.Errorf("%s does not fit %s", host.text(v), t)
			}
			im.putUint(at, guest.size, v)
			return nil
		},
		Load: func(_ *Reader, src []byte, p unsafe.Pointer) error {
			v, ok := host.convert(getUint(src, guest.size), guest)
			if !ok {
				return fmt.Errorf("%s does not fit the Go type %s", guest.text(v), goType)
			}
			putGo(p, host.size, v)
			return nil
		},
	}
}

var boolPlan = &Plan{
	Store: bitsPlan(1).Store,
	Load:  func(_ *Reader, src []byte, p unsafe.Pointer) error { *(*bool)(p) = src[0] != 0; return nil },
}

var wideFloatPlan = &Plan{
	Store: func(im *Image, at int, p unsafe.Pointer) error {
		v := *(*float64)(p)
		if math.IsInf(float64(float32(v)), 0) && !math.IsInf(v, 0) {
			return fmt.Errorf("%g does not fit f32", v)
		}
		im.putUint(at, 4, uint64(math.Float32bits(float32(v))))
		return nil
	},
	Load: func(_ *Reader, src []byte, p unsafe.Pointer) error {
		*(*float64)(p) = float64(math.Float32frombits(le.Uint32(src)))
		return nil
	},
}

var charPlan = &Plan{
	Store: func(im *Image, at int, p unsafe.Pointer) error {
		c := *(*rune)(p)
		if !utf8.ValidRune(c) {
			return fmt.Errorf("%#x is no Unicode scalar value", c)
		}
		im.putUint(at, 4, uint64(c))
		return nil
	},
	Load: func(_ *Reader, src []byte, p unsafe.Pointer) (err error) { *(*rune)(p), err = getChar(src); return err },
}

// PutLone stores data at at as the string or list<u8> that t is. The image may refer to data.
func (im *Image) PutLone(at int, t *wit.Type, data []byte) error {
	if t.Kind == wit.String {
		return im.PutText(at, data)
	}
	return im.PutBytes(at, data)
}

func bytesOf(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }

func stringPlan(t *wit.Type) *Plan {
	return &Plan{
		inline: map[wit.Kind]inline{wit.String: inlineString}[t.Kind],
		Store:  func(im *Image, at int, p unsafe.Pointer) error { return im.PutLone(at, t, bytesOf(*(*string)(p))) },
		Load: func(r *Reader, src []byte, p unsafe.Pointer) error {
			data, err := r.Bytes(t, src)
			if err == nil {
				*(*string)(p) = r.Keep(data)
			}
			return err
		},
	}
}

func bytesPlan(t *wit.Type, view bool) *Plan {
	return &Plan{
		Store: func(im *Image, at int, p unsafe.Pointer) error { return im.PutLone(at, t, *(*[]byte)(p)) },
		Load: func(r *Reader, src []byte, p unsafe.Pointer) error {
			data, err := r.Bytes(t, src)
			if err == nil && !view {
				data = Clone(data)
			}
			*(*[]byte)(p) = data
			return err
		},
	}
}

// Clone copies bytes out of a guest. With the copy right after it, make does not clear them, as append would.
func Clone(data []byte) []byte {
	clone := make([]byte, len(data))
	copy(clone, data)
	return clone
}

// indexPlan maps an enum to the index of its case, and flags to their bits.
func indexPlan(t *wit.Type, goType reflect.Type) (*Plan, error) {
	size, limit := uint32(goType.Size()), uint64(len(t.Fields))
	if t.Kind == wit.Flags {
		limit = 1 << limit
	}
	if _, ok := (integer{size, goType.Kind() <= reflect.Int64}).convert(limit-1, integer{8, false}); !ok {
		return nil, fmt.Errorf("the Go type %s is too small for %s", goType, t)
	}
	return &Plan{
		Store: func(im *Image, at int, p unsafe.Pointer) error {
			v := getGo(p, size)
			if v >= limit {
				return fmt.Errorf("%d is no value of %s", v, t)
			}
			im.putUint(at, t.Size, v)
			return nil
		},
		Load: func(_ *Reader, src []byte, p unsafe.Pointer) error {
			if t.Kind == wit.Flags {
				putGo(p, size, getFlags(t, src))
				return nil
			}
			index, _, err := Case(t, src)
			putGo(p, size, uint64(index))
			return err
		},
	}, nil
}

// caseNamePlan maps a case to its name. A payload is zero on the way in, and dropped on the way out.
func caseNamePlan(t *wit.Type) *Plan {
	return &Plan{
		Store: func(im *Image, at int, p unsafe.Pointer) error {
			index, err := findField(t, *(*string)(p))
			if err == nil {
				err = im.putZero(im.PutCase(at, t, index), t.Fields[index].Type)
			}
			return err
		},
		Load: func(_ *Reader, src []byte, p unsafe.Pointer) error {
			index, _, err := Case(t, src)
			*(*string)(p) = t.Fields[index].Name
			return err
		},
	}
}

// putZero completes a value of zero bytes: even an empty string has a block.
func (im *Image) putZero(at int, t *wit.Type) error {
	if t == nil || t.Has&wit.Pointers == 0 {
		return nil
	}
	var r Reader
	r.Begin(nil, wit.UTF8)
	return r.Copy(t, make([]byte, t.Size), t, im, at)
}
