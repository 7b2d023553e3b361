// Package canon is the canonical ABI: it moves values between a guest's memory and
// Go values, JSON or another guest.
//
// Every value is handled in its layout in memory; [Flatten] and [Unflatten] convert
// the few that travel as core parameters. A [Reader] takes values out of a guest. An
// [Image] collects a value on its way in, so that a value which does not fit its type
// is found before the guest has seen any of it.
//
// The package knows nothing of instances or engines, and has no locks.
package canon

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/wrun-dev/wrun/host/internal/component/wit"
)

var le = binary.LittleEndian

// The layout of an image, which generated wasm code also reads. After a prefix come
// blocks, one for each allocation in the guest: a header, and then the contents padded
// to 8 bytes. The first block is the value itself. Until the blocks are placed, a
// pointer holds the offset of the header of its block.
const (
	// ImageFlat is the offset of the core parameters, 8 bytes for each. The 8 bytes
	// before it are the caller's.
	ImageFlat = 8
	// ImageFirst is the offset of the first block.
	ImageFirst = ImageFlat + 8*wit.MaxFlatParams
	// Root is the offset of the value.
	Root = ImageFirst + BlockHeader

	// The offsets within a header, each of a u32.
	BlockSize    = 0
	BlockAlign   = 4
	BlockPointer = 8  // where in the image the pointer to the block is
	BlockAddress = 12 // where in the guest it has been placed
	BlockHeader  = 16
)

const (
	// smallBlock is the size past which bytes go straight from their source to the guest.
	smallBlock = 1024
	maxSpare   = 1 << 20
	maxImage   = math.MaxInt32
)

// Image is a value that is laid out for a guest, but not yet placed in its memory.
// The zero Image is ready for [Image.Begin].
type Image struct {
	// Home, if it is set, holds the image for as long as that fits. It takes blocks of up
	// to HomeBlock bytes even if they are not small.
	Home      []byte
	HomeBlock int

	buf, spare []byte
	encoding   wit.Encoding
	large      []largeData
	handles    []pendingHandle
}

// largeData is the contents of a block that has only its header in the image.
type largeData struct {
	header int
	data   []byte
}

type pendingHandle struct {
	at  int
	t   *wit.Type
	ref Ref
}

// Ref is a resource: the Rep of one that a guest implements, or else a Go Value.
type Ref struct {
	Rep   uint32
	Value any
}

// Target is a guest that takes values.
type Target interface {
	// Allocate calls the guest's realloc.
	Allocate(align, size uint32) (address uint32, err error)
	Memory() []byte
	// Wrote is told of each part of Memory that has been written.
	Wrote(view []byte)
}

// Begin empties the image, and makes room at [Root] for a value of type t.
func (im *Image) Begin(t *wit.Type, encoding wit.Encoding) {
	im.encoding, im.buf = encoding, im.Home[:0]
	if im.Home == nil {
		im.buf = im.spare[:0]
	}
	size := int(t.Size)
	im.extend(Root + padded(size))
	if size <= 8 && size > 0 {
		le.PutUint64(im.buf[Root:], 0) // Clear costs a call.
	} else {
		clear(im.buf[Root:])
	}
	im.putHeader(ImageFirst, ImageFlat, t.Align, size)
}

// Restart forgets what has been stored since Begin.
func (im *Image) Restart(t *wit.Type) {
	im.End()
	im.Begin(t, im.encoding)
}

// End lets go of the Go values that the image refers to.
func (im *Image) End() {
	if len(im.large)+len(im.handles) > 0 {
		for i := range im.handles { // They are too few for clear to be quicker.
			im.handles[i].ref.Value = nil
		}
		clear(im.large)
		im.large, im.handles = im.large[:0], im.handles[:0]
	}
	im.buf = nil
}

func padded(size int) int { return (size + 7) &^ 7 }

func (im *Image) extend(n int) {
	if len(im.buf)+n > cap(im.buf) {
		im.buf = append(slices.Grow(im.spare[:0], max(2*len(im.buf), len(im.buf)+n)), im.buf...)
		if cap(im.buf) <= maxSpare {
			im.spare = im.buf
		}
	}
	im.buf = im.buf[:len(im.buf)+n]
}

func (im *Image) putHeader(header, pointer int, align uint32, size int) {
	h := im.buf[header : header+BlockHeader]
	le.PutUint64(h[BlockSize:], uint64(size)|uint64(align)<<32)
	le.PutUint32(h[BlockPointer:], uint32(pointer))
}

var errTooLarge = errors.New("the value is too large: a string or a list has less than 256 MiB, and all together less than 2 GiB")

// block adds a block of size bytes, of which room lie in the image, and stores its
// pointer and length at at. It returns the offset of the contents.
func (im *Image) block(at int, align uint32, size, room int, length uint32) (int, error) {
	header := len(im.buf)
	if size > wit.MaxBytes || header > maxImage-room-2*BlockHeader {
		return 0, errTooLarge
	}
	im.extend(BlockHeader + padded(room))
	im.putHeader(header, at, align, size)
	le.PutUint64(im.buf[at:], uint64(header)|uint64(length)<<32)
	return header + BlockHeader, nil
}

// list stores at at a list of n elements that are zero, and returns the offset of the first.
func (im *Image) list(at int, elem *wit.Type, n int) (int, error) {
	if n > wit.MaxBytes/int(elem.Size) {
		return 0, errTooLarge
	}
	size := n * int(elem.Size)
	first, err := im.block(at, elem.Align, size, size, uint32(n))
	if err == nil {
		clear(im.buf[first:])
	}
	return first, err
}

// bytes stores at at a list or a string that is laid out already. If data lasts
// until the image is placed, the image may refer to it.
func (im *Image) bytes(at int, align uint32, data []byte, length uint32, lasts bool) error {
	room := len(data)
	if lasts && room > smallBlock && (im.Home == nil || room > im.HomeBlock) {
		im.large, room = append(im.large, largeData{len(im.buf), data}), 0
	}
	first, err := im.block(at, align, len(data), room, length)
	if err == nil {
		copy(im.buf[first:], data[:room])
	}
	return err
}

var errNotUTF8 = errors.New("the text is not UTF-8")

// PutString stores s at at. The image may refer to s.
func (im *Image) PutString(at int, s string) error { return im.PutText(at, bytesOf(s)) }

// PutText is PutString for text in a slice.
func (im *Image) PutText(at int, text []byte) error {
	if im.putShortASCII(at, text) {
		return nil
	}
	if !utf8.Valid(text) {
		return errNotUTF8
	}
	return im.text(at, text, true)
}

// putShortASCII is the common case of PutText. It checks the text as it copies it, a word at a time.
func (im *Image) putShortASCII(at int, text []byte) bool {
	header, n := len(im.buf), len(text)
	if n > shortString || im.encoding != wit.UTF8 || header+BlockHeader+shortString+8 > cap(im.buf) {
		return false
	}
	block := (*[BlockHeader + shortString + 8]byte)(im.buf[header:cap(im.buf)])
	var seen uint64
	if n >= 8 {
		for i := 0; i < n; i += 8 {
			i = min(i, n-8) // The last word overlaps the one before.
			word := le.Uint64(text[i:])
			seen |= word
			le.PutUint64(block[BlockHeader+i:], word)
		}
	} else {
		for i, c := range text {
			seen |= uint64(c) << (8 * i & 63)
		}
		le.PutUint64(block[BlockHeader:], seen)
	}
	if seen&highBits != 0 {
		return false
	}
	le.PutUint64(block[BlockSize:], uint64(n)|1<<32)
	le.PutUint32(block[BlockPointer:], uint32(at))
	le.PutUint64(im.buf[at:], uint64(header)|uint64(n)<<32)
	im.buf = im.buf[:header+BlockHeader+padded(n)]
	return true
}

// PutBytes stores a list<u8> at at. The image may refer to data.
func (im *Image) PutBytes(at int, data []byte) error {
	return im.bytes(at, 1, data, uint32(len(data)), true)
}

// utf16Tag marks the length of a string in latin1+utf16 that is UTF-16.
const utf16Tag = 1 << 31

// text stores valid UTF-8 in the guest's encoding.
func (im *Image) text(at int, text []byte, lasts bool) error {
	if im.encoding == wit.UTF8 {
		return im.bytes(at, 1, text, uint32(len(text)), lasts)
	}
	var encoded []byte
	// In UTF-8, exactly the characters past Latin-1 have a byte from 0xc4 up.
	if im.encoding == wit.Latin1OrUTF16 && !slices.ContainsFunc(text, func(b byte) bool { return b >= 0xc4 }) {
		for _, c := range string(text) {
			encoded = append(encoded, byte(c))
		}
		return im.bytes(at, 2, encoded, uint32(len(encoded)), true)
	}
	var units [2]uint16
	for _, c := range string(text) {
		for _, unit := range utf16.AppendRune(units[:0], c) {
			encoded = le.AppendUint16(encoded, unit)
		}
	}
	length := uint32(len(encoded) / 2)
	if im.encoding == wit.Latin1OrUTF16 {
		length |= utf16Tag
	}
	return im.bytes(at, 2, encoded, length, true)
}

func (im *Image) putUint(at int, size uint32, v uint64) { putUint(im.buf[at:], size, v) }

// PutCase makes the value of type t at at that case, and returns the offset of its payload.
func (im *Image) PutCase(at int, t *wit.Type, index int) int {
	im.putUint(at, t.TagSize, uint64(index))
	return at + int(t.Fields[index].Offset)
}

// LowerHandles gives each resource in the image the index that lower returns for it. It goes
// on after an error, so that lower learns of them all, and returns the first.
func (im *Image) LowerHandles(lower func(t *wit.Type, ref Ref) (uint32, error)) (first error) {
	for _, h := range im.handles {
		index, err := lower(h.t, h.ref)
		if first == nil {
			first = err
		}
		le.PutUint32(im.buf[h.at:], index)
	}
	return first
}

// Place copies the blocks into the guest, and returns the value, whose pointers
// are now the guest's. With root, the value itself is placed too, at address.
func (im *Image) Place(to Target, root bool) (value []byte, address uint32, err error) {
	first := ImageFirst
	if !root {
		first = im.second()
	}
	if first < len(im.buf) {
		if err := im.placeBlocks(to, first); err != nil {
			return nil, 0, err
		}
	}
	return im.buf[Root:][:le.Uint32(im.buf[ImageFirst+BlockSize:])], le.Uint32(im.buf[ImageFlat:]), nil
}

func (im *Image) placeBlocks(to Target, first int) error {
	for header := range im.blocks(first) {
		size, align := le.Uint32(header[BlockSize:]), le.Uint32(header[BlockAlign:])
		address, err := to.Allocate(align, size)
		if err != nil {
			return err
		}
		if _, err := Span(to.Memory(), address, uint64(size), align); err != nil {
			return Fault("realloc returned " + err.Error())
		}
		le.PutUint32(header[BlockAddress:], address)
		le.PutUint32(im.buf[le.Uint32(header[BlockPointer:]):], address)
	}
	for header, contents := range im.blocks(first) {
		view := to.Memory()[le.Uint32(header[BlockAddress:]):]
		to.Wrote(view[:copy(view, contents)])
	}
	return nil
}

func (im *Image) second() int { return Root + padded(int(le.Uint32(im.buf[ImageFirst+BlockSize:]))) }

// blocks yields the header and the contents of each block from that offset on.
func (im *Image) blocks(at int) func(yield func(header, contents []byte) bool) {
	return func(yield func(header, contents []byte) bool) {
		for large := im.large; at < len(im.buf); {
			header, size := im.buf[at:at+BlockHeader], int(le.Uint32(im.buf[at+BlockSize:]))
			var contents []byte
			if len(large) > 0 && large[0].header == at {
				contents, large, size = large[0].data, large[1:], 0
			} else {
				contents = im.buf[at+BlockHeader:][:size]
			}
			if at += BlockHeader + padded(size); !yield(header, contents) {
				return
			}
		}
	}
}

// Stage readies the image of a function's parameters for wasm code that places it: that
// allocates the blocks from first to end in Home, stores each address where its pointer
// is, copies the blocks, and takes the core parameters from ImageFlat. But if f
// [TakesBytes], those bytes are all that lies from first to end. Stage
// reports false if part of the image lies outside Home.
func (im *Image) Stage(f *wit.Func) (first, end int, ok bool) {
	if len(im.buf) > len(im.Home) || len(im.large) > 0 {
		return 0, 0, false
	}
	if f.ParamsInMemory() {
		return ImageFirst, len(im.buf), true
	}
	if TakesBytes(f, im.encoding) {
		first = im.second() + BlockHeader
		return first, first + int(le.Uint32(im.buf[Root+4:])), true
	}
	var flat [wit.MaxFlatParams]uint64
	for pointers := Flatten(f.Params, im.buf[Root:], flat[:]); pointers != 0; pointers &= pointers - 1 {
		slot := bits.TrailingZeros32(pointers)
		le.PutUint32(im.buf[flat[slot]+BlockPointer:], uint32(ImageFlat+8*slot))
	}
	for slot, v := range flat[:len(f.Params.Flat)] {
		le.PutUint64(im.buf[ImageFlat+8*slot:], v)
	}
	return im.second(), len(im.buf), true
}

// TakesBytes reports whether f has a lone parameter that is a list<u8> or UTF-8, which is the most common type.
func TakesBytes(f *wit.Func, encoding wit.Encoding) bool {
	return len(f.Params.Fields) == 1 && f.Params.Fields[0].Type.IsBytes() && encoding == wit.UTF8
}

// Fault is a guest's breach of the canonical ABI, which traps it.
type Fault string

func (f Fault) Error() string { return string(f) }

// Faultf formats a Fault.
func Faultf(format string, args ...any) error { return Fault(fmt.Sprintf(format, args...)) }

// Span returns size bytes of a memory, or a Fault if they are not aligned or not all there.
func Span(memory []byte, address uint32, size uint64, align uint32) ([]byte, error) {
	if end := uint64(address) + size; address&(align-1) == 0 && end <= uint64(len(memory)) {
		return memory[address:end:end], nil
	}
	return nil, badSpan(address, size, align)
}

func badSpan(address uint32, size uint64, align uint32) error {
	if address&(align-1) != 0 {
		return Faultf("a pointer %#x that is not aligned to %d bytes", address, align)
	}
	return Faultf("a pointer %#x to %d bytes that are not all in memory", address, size)
}
