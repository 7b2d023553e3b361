//go:build cgo && (linux || darwin) && (amd64 || arm64)

package wasmtime

// #include "bridge.h"
import "C"

import (
	"bytes"
	"cmp"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"sort"
	"unsafe"

	"github.com/wrun-dev/wrun/host/internal/engine/wasm"
)

// image says where a member's machine code lies. wasmtime keeps that as an ELF file in
// memory, and an image has copied all that it needs from there.
type image struct {
	program    *wasm.Program
	name       string // as in a Frame
	start, end uint64
	functions  []nativeFunction // by address
	offsets    addressMap
}

type nativeFunction struct {
	start, size uint64 // within the image
	index       uint32
}

// imageBytes returns that file, which is read-only, in place.
func imageBytes(module *C.wasmtime_module_t) []byte {
	var start, end unsafe.Pointer
	C.wasmtime_module_image_range(module, &start, &end)
	return unsafe.Slice((*byte)(start), uintptr(end)-uintptr(start))
}

func readImage(module *C.wasmtime_module_t, program *wasm.Program, name string) (*image, error) {
	whole := imageBytes(module)
	file, err := elf.NewFile(bytes.NewReader(whole))
	if err != nil {
		return nil, err
	}
	text, offsets := file.Section(".text"), file.Section(".wasmtime.addrmap")
	if text == nil || offsets == nil {
		return nil, errors.New("wasmtime's code has no map")
	}
	code := &image{program: program, name: name, start: uint64(uintptr(unsafe.Pointer(&whole[0]))) + text.Offset}
	code.end = code.start + text.Size
	if code.offsets, err = offsets.Data(); err != nil {
		return nil, err
	}
	symbols, err := file.Symbols()
	for _, symbol := range symbols {
		f := nativeFunction{start: symbol.Value, size: symbol.Size}
		if _, err := fmt.Sscanf(symbol.Name, "wasm[0]::function[%d]", &f.index); err == nil {
			code.functions = append(code.functions, f)
		}
	}
	slices.SortFunc(code.functions, func(a, b nativeFunction) int { return cmp.Compare(a.start, b.start) })
	return code, err
}

func (code *image) overlaps(other *image) bool {
	return code.start < other.end && other.start < code.end
}

// frameAt reports false for code between the module's functions, such as a trampoline.
func (code *image) frameAt(address uint64) (wasm.Frame, bool) {
	at := address - code.start
	i := sort.Search(len(code.functions), func(i int) bool { return code.functions[i].start > at }) - 1
	if i < 0 || at >= code.functions[i].start+code.functions[i].size {
		return wasm.Frame{}, false
	}
	return wasm.Frame{Module: code.name, Function: code.functions[i].index, Offset: code.offsets.find(code.functions[i].start, at)}, true
}

// addressMap leads from machine code to offsets in the module. wasmtime has no call for that, so
// this reads its section, whose format crates/environ/src/compile/address_map.rs describes.
type addressMap []byte

// find returns the offset for the code at an address in the function at start, or 0. A spill
// or a move has none of its own, and takes that of the code before it.
func (m addressMap) find(start, at uint64) (offset int) {
	const blockSize = 128
	word := func(i int) int { return int(binary.LittleEndian.Uint32(m[4*i:])) }
	entries, blocks := word(0), word(1)
	block := sort.Search(blocks, func(i int) bool { return uint64(word(2+2*i)) > at }) - 1
	if block < 0 {
		return 0
	}
	address, position, rest := uint64(word(2+2*block)), 0, m[4*(2+2*blocks)+word(3+2*block):]
	next := func() (value uint64, bits int) {
		value, size := binary.Uvarint(rest)
		rest = rest[size:]
		return value, 7 * size
	}
	for range min(blockSize, entries-block*blockSize) {
		token, _ := next()
		if address += token >> 1; address > at {
			break
		}
		if token&1 != 0 {
			continue
		}
		if value, bits := next(); position == 0 {
			position = int(value)
		} else {
			position += int(int64(value) << (64 - bits) >> (64 - bits))
		}
		if address >= start {
			offset = position
		}
	}
	return offset
}
