package canon

import (
	"unicode/utf16"
	"unicode/utf8"
	"unsafe"

	"github.com/wrun-dev/wrun/host/internal/component/wit"
)

// Handles is a guest's table of handles.
type Handles interface {
	// Lift takes or borrows the resource at an index, as t says.
	Lift(t *wit.Type, index uint32) (Ref, error)
}

// Reader takes values out of a guest, and checks them. Its methods take the bytes of a
// value, which lie in the memory or come from [Unflatten], and fail with a [Fault].
type Reader struct {
	Handles Handles

	memory   []byte
	encoding wit.Encoding
	// budget is how many more bytes the value may take in the host. The elements of a
	// list can all point to the same bytes, so the size of the memory is no bound by itself.
	budget int64
	arena  []byte // for short strings, never written twice
}

const (
	baseBudget  = 64 << 20
	arenaSize   = 256
	shortString = 64
	// highBits has the bit of each byte of a word that no ASCII character has.
	highBits = 0x8080808080808080
)

// Begin readies r for one value, or for the arguments of one call.
func (r *Reader) Begin(memory []byte, encoding wit.Encoding) {
	r.memory, r.encoding, r.budget = memory, encoding, baseBudget+2*int64(len(memory))
}

const errBudget = Fault("a value that is many times as large as the memory that it is in")

func (r *Reader) spend(bytes uint64) error {
	if r.budget -= int64(bytes); r.budget < 0 {
		return errBudget
	}
	return nil
}

func (r *Reader) span(address uint32, size uint64, align uint32) ([]byte, error) {
	if size > wit.MaxBytes {
		return nil, Faultf("a string or a list of %d bytes, where the limit is 256 MiB", size)
	}
	data, err := Span(r.memory, address, size, align)
	if err != nil {
		return nil, err
	}
	return data, r.spend(size)
}

// list returns the elements of a list, in the guest's memory, and their number.
func (r *Reader) list(src []byte, elem *wit.Type) ([]byte, int, error) {
	n := le.Uint32(src[4:])
	data, err := r.span(le.Uint32(src), uint64(n)*uint64(elem.Size), elem.Align)
	return data, int(n), err
}

// Bytes returns a string, as UTF-8, or a list<u8>. The result may lie in the guest's memory.
func (r *Reader) Bytes(t *wit.Type, src []byte) ([]byte, error) {
	if t.Kind == wit.String {
		return r.text(src)
	}
	data, _, err := r.list(src, t.Elem)
	return data, err
}

func (r *Reader) text(src []byte) ([]byte, error) {
	address, length := le.Uint32(src), le.Uint32(src[4:])
	switch {
	case r.encoding == wit.UTF8:
		text, err := r.span(address, uint64(length), 1)
		if err == nil && !IsText(text) {
			err = Fault("a string that is not UTF-8")
		}
		return text, err
	case r.encoding == wit.UTF16:
		return r.fromUTF16(address, length)
	case length&utf16Tag != 0:
		return r.fromUTF16(address, length&^utf16Tag)
	}
	latin1, err := r.span(address, uint64(length), 2)
	if err != nil {
		return nil, err
	}
	text := make([]byte, 0, len(latin1))
	for _, c := range latin1 {
		text = utf8.AppendRune(text, rune(c))
	}
	return text, nil
}

// IsText is [utf8.Valid], but quicker for short ASCII.
func IsText(text []byte) bool {
	if len(text) > shortString {
		return utf8.Valid(text)
	}
	var seen uint64
	rest := text
	for ; len(rest) >= 8; rest = rest[8:] {
		seen |= le.Uint64(rest)
	}
	if len(rest) >= 4 {
		seen, rest = seen|uint64(le.Uint32(rest)), rest[4:]
	}
	for _, c := range rest {
		seen |= uint64(c)
	}
	return seen&highBits == 0 || utf8.Valid(text)
}

func (r *Reader) fromUTF16(address, units uint32) ([]byte, error) {
	data, err := r.span(address, 2*uint64(units), 2)
	if err != nil {
		return nil, err
	}
	text := make([]byte, 0, units)
	for ; len(data) > 0; data = data[2:] {
		c := rune(le.Uint16(data))
		if utf16.IsSurrogate(c) {
			var low rune
			if len(data) > 2 {
				data = data[2:]
				low = rune(le.Uint16(data))
			}
			if c = utf16.DecodeRune(c, low); c == utf8.RuneError {
				return nil, Fault("a string that is not UTF-16")
			}
		}
		text = utf8.AppendRune(text, c)
	}
	return text, nil
}

// CopyASCII copies src to dst, and reports whether it is short and only ASCII. Its pieces do not
// overlap, as those of copy do, so that the processor can pass each store on to a load that follows.
func CopyASCII(dst, src []byte) bool {
	n := len(src)
	if n > shortString {
		copy(dst, src)
		return false
	}
	var seen uint64
	at := 0
	for dst = dst[:n]; at+8 <= n; at += 8 {
		word := le.Uint64(src[at:])
		le.PutUint64(dst[at:], word)
		seen |= word
	}
	if at+4 <= n {
		word := le.Uint32(src[at:])
		le.PutUint32(dst[at:], word)
		seen, at = seen|uint64(word), at+4
	}
	for ; at < n; at++ {
		dst[at], seen = src[at], seen|uint64(src[at])
	}
	return seen&highBits == 0
}

// KeepBytes returns a copy of text that may become a string, and what [CopyASCII] says of it.
// Short ones share allocations, which would cost more than all else.
func (r *Reader) KeepBytes(text []byte) (kept []byte, ascii bool) {
	if len(text) > shortString {
		return Clone(text), false
	}
	if len(text) > len(r.arena) {
		r.arena = make([]byte, arenaSize)
	}
	kept, r.arena = r.arena[:len(text)], r.arena[len(text):]
	return kept, CopyASCII(kept, text)
}

// Keep copies text to a string.
func (r *Reader) Keep(text []byte) string {
	kept, _ := r.KeepBytes(text)
	return unsafe.String(unsafe.SliceData(kept), len(kept))
}

// Case returns the index of the case of a value of type t, and its payload.
func Case(t *wit.Type, src []byte) (int, []byte, error) {
	index := getUint(src, t.TagSize)
	if index >= uint64(len(t.Fields)) {
		return 0, nil, badCase(t, index)
	}
	return int(index), src[t.Fields[index].Offset:], nil
}

func getChar(src []byte) (rune, error) {
	c := rune(le.Uint32(src))
	if !utf8.ValidRune(c) {
		return 0, Faultf("the char %#x, which is no Unicode scalar value", uint32(c))
	}
	return c, nil
}

func getFlags(t *wit.Type, src []byte) uint64 { return getUint(src, t.Size) & (1<<len(t.Fields) - 1) }

func isNumber(t *wit.Type) bool { return t.Kind >= wit.S8 && t.Kind <= wit.F64 }

// Copy reads a value of type from, and stores it in im at at as the type to, which
// differs from it only in the identity of resource types.
func (r *Reader) Copy(from *wit.Type, src []byte, to *wit.Type, im *Image, at int) error {
	switch from.Kind {
	case wit.Bool:
		im.buf[at] = min(src[0], 1)
	case wit.Flags:
		im.putUint(at, from.Size, getFlags(from, src))
	case wit.Char:
		c, err := getChar(src)
		im.putUint(at, from.Size, uint64(c))
		return err
	case wit.String:
		text, err := r.text(src)
		if err != nil {
			return err
		}
		return im.text(at, text, false)
	case wit.List, wit.Map:
		data, n, err := r.list(src, from.Elem)
		if err != nil {
			return err
		}
		if isNumber(from.Elem) {
			return im.bytes(at, from.Elem.Align, data, uint32(n), false)
		}
		first, err := im.list(at, to.Elem, n)
		if err != nil {
			return err
		}
		return r.copyEach(from.Elem, data, to.Elem, im, first)
	case wit.Array:
		return r.copyEach(from.Elem, src[:from.Size], to.Elem, im, at)
	case wit.Record, wit.Tuple:
		for i, f := range from.Fields {
			if err := r.Copy(f.Type, src[f.Offset:], to.Fields[i].Type, im, at+int(f.Offset)); err != nil {
				return err
			}
		}
	case wit.Variant, wit.Enum, wit.Option, wit.Result:
		index, payload, err := Case(from, src)
		if err != nil {
			return err
		}
		if at = im.PutCase(at, to, index); to.Fields[index].Type != nil {
			return r.Copy(from.Fields[index].Type, payload, to.Fields[index].Type, im, at)
		}
	case wit.Own, wit.Borrow:
		ref, err := r.Handles.Lift(from, le.Uint32(src))
		im.handles = append(im.handles, pendingHandle{at, to, ref})
		return err
	default:
		copy(im.buf[at:], src[:from.Size])
	}
	return nil
}

func (r *Reader) copyEach(from *wit.Type, data []byte, to *wit.Type, im *Image, first int) error {
	for offset := 0; offset < len(data); offset += int(from.Size) {
		if err := r.Copy(from, data[offset:], to, im, first+offset); err != nil {
			return err
		}
	}
	return nil
}
