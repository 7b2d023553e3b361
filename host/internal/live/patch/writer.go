package patch

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/wrun-dev/wrun/host/internal/live/linked"
	"github.com/wrun-dev/wrun/internal/linetable"
	"github.com/wrun-dev/wrun/internal/wasmfile"
	"github.com/wrun-dev/wrun/internal/wasmfile/op"
)

// writer puts functions of a program in a module, the base or a patch, and notes in an Image where
// they and their data lie. It keeps its first error, and goes on with zeros.
type writer struct {
	im  *Image
	p   *program
	err error

	// defined lists the module's own functions, and imported those that it takes from the base.
	defined, imported []*symbol
	index             map[*symbol]uint32
	copies            map[*symbol]*codeCopy
	// placed lists the functions that go in the table.
	placed []*symbol
	data   []chunk
	types  []string
	// isBase says that all of the program is in the module, and its data in place.
	isBase bool
	moves  []linetable.Move
}

func newWriter(im *Image, p *program) *writer {
	return &writer{im: im, p: p, index: map[*symbol]uint32{}, copies: map[*symbol]*codeCopy{}}
}

func (w *writer) fail(format string, args ...any) {
	if w.err == nil {
		w.err = fmt.Errorf(format, args...)
	}
}

// typeIndex adds a type to the module, unless that has it. An engine keeps a patch's types for good.
func (w *writer) typeIndex(typ string) uint32 {
	at := slices.Index(w.types, typ)
	if at < 0 {
		at, w.types = len(w.types), append(w.types, typ)
	}
	return uint32(at)
}

func (w *writer) typeOf(f *symbol) uint32 { return w.typeIndex(w.p.Types[f.Type]) }

// noValues returns the type of a function without parameters or results.
func (w *writer) noValues() uint32 { return w.typeIndex(string([]byte{typeFunc, 0, 0})) }

// need sees to it that the module has a function, with all that the function refers to.
func (w *writer) need(f *symbol) {
	if _, has := w.index[f]; has {
		return
	}
	w.index[f] = 0 // until all are known
	if _, inBase := w.im.exports[f.version]; f.Kind == linked.Import || inBase && !w.isBase {
		w.imported, w.copies[f] = append(w.imported, f), w.im.baseCopies[f.version]
		return
	}
	w.defined = append(w.defined, f)
	c := &codeCopy{patch: w.im.patches}
	if f.editable() {
		c.number, c.source, w.im.nextCopy = w.im.nextCopy, w.p.sources.of(f), w.im.nextCopy+1
		w.copies[f], w.im.copies[c.number] = c, c
	}
	for _, ref := range f.Refs {
		switch target := w.p.target(ref); {
		case ref.Use == linked.Pointer:
			w.pointer(target)
		case w.p.switches(f, ref):
			w.slot(target, false)
			c.switched = append(c.switched, target.key)
		case ref.Use == linked.Call:
			if w.need(target); target.editable() {
				c.direct = append(c.direct, w.copies[target])
			}
		}
	}
}

// slot returns a function's element of the table, and sees to it that this version is there.
func (w *writer) slot(f *symbol, escapes bool) uint32 {
	s, known := w.im.slots[f.key]
	switch {
	case known:
	case w.isBase && f.Slot != 0:
		s.index = f.Slot
	case w.im.nextSlot == w.im.tableSize:
		w.fail("there is no room left for new functions; a job has room for %d", spareSlots)
	default:
		s.index, w.im.nextSlot = w.im.nextSlot, w.im.nextSlot+1
	}
	stale := s.version != f.version
	s.version, s.escapes = f.version, s.escapes || escapes
	if w.im.slots[f.key] = s; !stale {
		return s.index
	}
	w.placed = append(w.placed, f)
	w.need(f)
	s = w.im.slots[f.key]
	if s.holds, s.patch = w.copies[f], w.im.patches; slices.Contains(w.imported, f) {
		s.patch = 0
	}
	w.im.slots[f.key] = s
	return s.index
}

// pointer returns the value of a pointer to a symbol. It finds room for data that is new.
func (w *writer) pointer(s *symbol) uint32 {
	switch {
	case s.Kind == linked.Function && s.Slot == 0:
		return 0 // the linker's stand-in for a weak function that nobody defines
	case s.Kind == linked.Function || s.Kind == linked.Import:
		return w.slot(s, true)
	case w.isBase:
		return s.Place
	}
	if address, known := w.im.addresses[s.key]; known {
		return address
	}
	if s.Kind == linked.Address {
		return s.Place
	}
	address := (w.im.nextAddress + s.Align - 1) &^ (s.Align - 1)
	if uint64(address)+uint64(s.Size) > uint64(w.im.roomEnd) {
		w.fail("there is no room left for new constants and variables: %s needs %d bytes, and %d of %d MiB are left",
			dataName(s), s.Size, w.im.roomEnd-w.im.nextAddress, roomSize>>20)
		return 0
	}
	if w.im.addresses[s.key], w.im.nextAddress = address, address+s.Size; s.Kind == linked.Variable {
		w.im.variables[s.key] = w.p.describe(s)
	}
	bytes := w.relocated(s)
	w.data = append(w.data, chunk{address, bytes})
	return address
}

func dataName(s *symbol) string {
	if s.Name == "" || s.Name[0] == '.' {
		return "a literal"
	}
	return readable(s.Name)
}

// relocated returns the bytes of data with the pointers that hold in the running program.
func (w *writer) relocated(s *symbol) []byte {
	var out []byte
	for _, ref := range s.Refs {
		out = append(out, s.Bytes[len(out):ref.At]...)
		out = binary.LittleEndian.AppendUint32(out, w.pointer(w.p.target(ref))+uint32(ref.Addend))
	}
	return append(out, s.Bytes[min(len(out), len(s.Bytes)):]...)
}

// code returns the code section, with the bodies in extra after those of the defined functions.
func (w *writer) code(extra ...[]byte) []byte {
	section := wasmfile.AppendUint(nil, len(w.defined)+len(extra))
	for _, f := range w.defined {
		first := len(w.moves)
		body := w.body(f)
		section = wasmfile.AppendSized(section, body)
		for i := range w.moves[first:] {
			w.moves[first+i].To += uint32(len(section) - len(body))
		}
	}
	for _, body := range extra {
		section = wasmfile.AppendSized(section, body)
	}
	return section
}

// body returns a function with its refs filled in, and with what [Guest] describes.
func (w *writer) body(f *symbol) (code []byte) {
	var done int
	copyUpTo := func(end int) {
		if end > done {
			w.moves = append(w.moves, linetable.Move{From: f.Place + uint32(done), To: uint32(len(code)), Size: uint32(end - done)})
			code, done = append(code, f.Bytes[done:end]...), end
		}
	}
	var depth uint32
	if f.pauses {
		code, depth, done = w.prologue(f)
		w.moves = append(w.moves, linetable.Move{From: f.Place + uint32(done), Size: 1}) // or it would have the line of the function before
	}
	for _, ref := range f.Refs {
		target := w.p.target(ref)
		pauses := ref.Use == linked.Call && target.pauses && !target.traps() || callsPointer(f, ref)
		if pauses {
			copyUpTo(ref.At - 1)
			code = w.im.appendDepth(code, depth)
		}
		if w.p.switches(f, ref) {
			copyUpTo(ref.At - 1)
			code = appendConst(code, w.slot(target, false))
			copyUpTo(ref.At + ref.Size())
			code = append(code, 0) // the table
			code[len(code)-ref.Size()-2] = op.CallIndirect
			fill(code[:len(code)-1], linked.Unsigned, w.typeOf(target))
			continue
		}
		copyUpTo(ref.At + ref.Size())
		if fill(code, ref.Encoding, w.number(ref)); pauses && target != nil && f.editable() && !target.editable() {
			code = w.im.appendPoll(code, w.im.applySlot, w.noValues())
		}
	}
	copyUpTo(len(f.Bytes))
	return code
}

// prologue returns the start of a function with one more local, that local's index, and
// where the original's instructions begin.
func (w *writer) prologue(f *symbol) (code []byte, local uint32, start int) {
	local = wasmfile.NewReader([]byte(w.p.Types[f.Type][1:])).Uint()
	in := wasmfile.NewReader(f.Bytes)
	groups, from := in.Count(), in.Pos()
	for range groups {
		local += in.Uint()
		in.Byte()
	}
	code = append(append(wasmfile.AppendUint(nil, groups+1), f.Bytes[from:in.Pos()]...), 1, typeI32)
	var number uint32
	if f.editable() {
		number = w.copies[f].number
	}
	return w.im.appendEntry(code, local, number, f.exported && !f.editable()), local, in.Pos()
}

// number returns what a ref stands for in the module.
func (w *writer) number(ref linked.Ref) uint32 {
	find := func(have []linked.Item, want linked.Item, what string) uint32 {
		at := slices.Index(have, want)
		if at < 0 {
			w.fail("it needs %s, which the program did not have when it started", what)
		}
		return uint32(at)
	}
	switch ref.Use {
	case linked.Call:
		return w.index[w.p.target(ref)]
	case linked.Pointer:
		return w.pointer(w.p.target(ref)) + uint32(ref.Addend)
	case linked.TypeIndex:
		return w.typeIndex(w.p.Types[ref.Index])
	case linked.GlobalIndex:
		return find(w.im.globals, w.p.Globals[ref.Index], w.p.Globals[ref.Index].Name)
	case linked.TagIndex:
		return find(w.im.tags, w.p.Tags[ref.Index], "setjmp or exceptions")
	}
	return ref.Index
}

// fill writes a number over the last bytes of code.
func fill(code []byte, encoding linked.Encoding, value uint32) {
	const size = 5
	wide := int64(value)
	if encoding != linked.Unsigned {
		wide = int64(int32(value))
	}
	if encoding == linked.Got {
		code[len(code)-size-1] = op.I32Const
	}
	for i := range size {
		code[len(code)-size+i] = byte(wide>>(7*i)) | 0x80
	}
	code[len(code)-1] &^= 0x80
}
