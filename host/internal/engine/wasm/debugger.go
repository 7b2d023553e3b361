package wasm

import (
	"bytes"
	"encoding/binary"
	"maps"
	"slices"

	"github.com/wrun-dev/wrun/internal/wasmfile"
	"github.com/wrun-dev/wrun/internal/wasmfile/op"
)

// DWARF names each instruction by its offset in the code section. So that it stays true,
// code for a debugger gets no checks, and its other changes take no room. That works because a
// linker leaves five bytes for the index of each function that is called.

// keepOffsets rewrites the code in that way, and reports whether it could.
func (r *rewrite) keepOffsets() bool {
	if r.debug[".debug_info"] == nil || len(r.bodies) == 0 || len(r.dropped) > 0 {
		return false
	}
	section := r.sections[wasmfile.Code]
	code := bytes.Clone(r.section(wasmfile.Code))
	for _, use := range r.importUses {
		if section.from <= use && use < section.to {
			index, size := binary.Uvarint(code[use-section.from:])
			if !putPadded(code[use-section.from:][:size], uint32(index)+r.standIns) {
				return false
			}
		}
	}
	// The count of the functions may need one more byte. It takes that from the first call, so that
	// only the code before that moves.
	total := uint32(len(r.bodies) + len(r.added[wasmfile.Code]))
	_, size := binary.Uvarint(code)
	if !putPadded(code[:size], total) {
		if code = r.shortenFirstCall(code); code == nil {
			return false
		}
		code = append(wasmfile.AppendUint(nil, total), code[size:]...)
	}
	_, size = binary.Uvarint(code)
	r.offsets.Copied(0, section.from+size)
	r.replaced[wasmfile.Code] = append(code, slices.Concat(r.added[wasmfile.Code]...)...)
	delete(r.added, wasmfile.Code)
	return true
}

// shortenFirstCall takes a byte out of the first call that can spare one. It returns nil if none can.
func (r *rewrite) shortenFirstCall(code []byte) []byte {
	base := r.sections[wasmfile.Code].from
	_, lastEnd := binary.Uvarint(code)
	for _, f := range r.bodies {
		d := &decoder{data: code[:f.to-base], pos: f.from - base}
		for d.skipLocals(); d.more(); {
			opcode := d.byte()
			if opcode != op.Call {
				d.skip(opcode)
				continue
			}
			from := d.pos
			if index := d.u32(); putPadded(code[from:d.pos-1], index) {
				putPadded(code[lastEnd:f.from-base], uint32(f.to-f.from-1))
				return slices.Delete(code, d.pos-1, d.pos)
			}
		}
		lastEnd = f.to - base
	}
	return nil
}

// putPadded writes a number so that it fills the room, unless it is too long for that.
func putPadded(room []byte, n uint32) bool {
	if len(wasmfile.AppendUint(nil, n)) > len(room) {
		return false
	}
	for i := range room {
		room[i], n = byte(n)|0x80, n>>7
	}
	room[len(room)-1] &^= 0x80
	return true
}

// finishWithDWARF is finish with what a debugger reads.
func (r *rewrite) finishWithDWARF() []byte {
	module := r.finish()
	for _, name := range slices.Sorted(maps.Keys(r.debug)) {
		module = wasmfile.AppendCustom(module, name, r.debug[name])
	}
	if r.name == "" {
		names := r.names.section
		const moduleName = 0 // It comes first, and a [Frame] must not have it.
		if d := (&decoder{data: names}); d.byte() == moduleName {
			d.bytes(d.u32())
			names = names[d.pos:]
		}
		module = wasmfile.AppendCustom(module, "name", names)
	}
	return module
}
