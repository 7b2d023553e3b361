package patch

import (
	"slices"
	"strconv"
	"strings"

	"github.com/wrun-dev/wrun/host/internal/engine"
	"github.com/wrun-dev/wrun/host/internal/live/linked"
	"github.com/wrun-dev/wrun/internal/linetable"
	"github.com/wrun-dev/wrun/internal/liveabi"
	"github.com/wrun-dev/wrun/internal/wasmfile"
	"github.com/wrun-dev/wrun/internal/wasmfile/op"
)

// vector is the contents of a section in the making.
type vector struct {
	count   int
	entries []byte
}

func (v *vector) add(parts ...[]byte) {
	v.count, v.entries = v.count+1, append(v.entries, slices.Concat(parts...)...)
}

func (v *vector) bytes() []byte { return append(wasmfile.AppendUint(nil, v.count), v.entries...) }

func (v *vector) section(id byte) wasmfile.Section {
	return wasmfile.Section{ID: id, Content: v.bytes()}
}

func number[T int | uint32](n T) []byte { return wasmfile.AppendUint(nil, n) }

func offset(n uint32) []byte { return append(appendConst(nil, n), op.End) }

// exportName is the name by which a patch imports something from the base.
func exportName(kind byte, index uint32) string {
	return engine.ExtensionPrefix + strconv.Itoa(int(kind)) + "/" + strconv.Itoa(int(index))
}

// typeSection follows all that names a type.
func (w *writer) typeSection() wasmfile.Section {
	return (&vector{len(w.types), []byte(strings.Join(w.types, ""))}).section(wasmfile.Type)
}

// numberFunctions gives the defined functions the indices from first, and returns their section.
func (w *writer) numberFunctions(first int) *vector {
	var functions vector
	for i, f := range w.defined {
		w.index[f] = uint32(first + i)
		functions.add(number(w.typeOf(f)))
	}
	return &functions
}

func (w *writer) tableType() []byte {
	const hasMost = 1
	return slices.Concat([]byte{typeFuncRef, hasMost}, number(w.im.tableSize), number(w.im.tableSize))
}

// debugSections names the module's functions and their lines. It follows code.
func (w *writer) debugSections() []wasmfile.Section {
	const functionNames = 1
	var names vector
	var functions []linetable.Function
	for _, f := range w.defined {
		functions = append(functions, linetable.Function{Offset: f.Place, Size: uint32(len(f.Bytes)), Entry: f.debug.Entry})
		names.add(number(w.index[f]), wasmfile.AppendSized(nil, sourceSymbol(f.Name)))
	}
	return []wasmfile.Section{
		{Name: "name", Content: wasmfile.AppendSized([]byte{functionNames}, names.bytes())},
		{Name: linetable.Section, Content: linetable.ReadFunctions(w.p.debug, len(w.p.Section(wasmfile.Code, "")), functions).Moved(w.moves)},
	}
}

// writeBase returns the whole program, with room for patches and with exports for them to import.
func (w *writer) writeBase(offered []engine.Import) ([]byte, error) {
	w.isBase, w.types = true, slices.Clone(w.p.Types) // The tags are copied with their indices.
	for _, f := range w.p.funcs {
		if w.need(f); f.Slot != 0 {
			w.slot(f, true)
		}
	}
	imports := w.importAll(offered)
	functions := w.numberFunctions(imports.count)
	for _, f := range w.defined {
		w.im.exports[f.version], w.im.baseCopies[f.version] = w.index[f], w.copies[f]
	}
	var table, memory, elements vector
	table.add(w.tableType())
	if pages := w.p.MemorySize + roomSize/pageSize; w.p.MemoryLimit == 0 {
		memory.add([]byte{0}, number(pages))
	} else {
		memory.add([]byte{1}, number(pages), number(min(w.p.MemoryLimit+roomSize/pageSize, 1<<32/pageSize)))
	}
	slices.SortFunc(w.placed, func(a, b *symbol) int { return int(w.im.slots[a.key].index) - int(w.im.slots[b.key].index) })
	for _, f := range w.placed {
		elements.add([]byte{0}, offset(w.im.slots[f.key].index), []byte{1}, number(w.index[f]))
	}
	code := wasmfile.Section{ID: wasmfile.Code, Content: w.code()}
	sections := []wasmfile.Section{
		w.typeSection(), imports.section(wasmfile.Import), functions.section(wasmfile.Function),
		table.section(wasmfile.Table), memory.section(wasmfile.Memory),
	}
	for _, s := range w.p.Sections {
		if s.ID == wasmfile.Tag || s.ID == wasmfile.Global {
			sections = append(sections, s)
		}
	}
	sections = append(sections, w.exportAll(imports.count+functions.count).section(wasmfile.Export), elements.section(wasmfile.Element),
		code, w.baseData().section(wasmfile.Data))
	for _, s := range w.p.Sections {
		if strings.HasPrefix(s.Name, "wrun.") && s.Name != liveabi.Section && s.Name != linetable.Section {
			sections = append(sections, s)
		}
	}
	return wasmfile.Join(append(sections, w.debugSections()...)), w.err
}

// importAll returns the program's imports, and then the others that the host offers.
func (w *writer) importAll(offered []engine.Import) *vector {
	var imports vector
	add := func(name, typ string) {
		w.im.imports[name+typ] = uint32(imports.count)
		imports.add([]byte(name), []byte{linked.KindFunc}, number(w.typeIndex(typ)))
	}
	for _, f := range w.imported {
		w.index[f] = uint32(imports.count)
		add(f.Name, w.p.Types[f.Type])
	}
	for _, imp := range offered {
		typ := []byte{typeFunc}
		for _, values := range [][]engine.ValueType{imp.Params, imp.Results} {
			typ = wasmfile.AppendUint(typ, len(values))
			for _, value := range values {
				typ = append(typ, byte(value))
			}
		}
		name := linked.ImportName(imp.Module, imp.Name)
		if _, has := w.im.imports[name+string(typ)]; !has {
			add(name, string(typ))
		}
	}
	return &imports
}

func (w *writer) exportAll(functions int) *vector {
	var exports vector
	for _, e := range w.p.Exports {
		if e.Kind == linked.KindFunc && int(e.Index) < len(w.p.funcs) {
			e.Index = w.index[w.p.funcs[e.Index]]
		}
		exports.add(wasmfile.AppendSized(nil, e.Name), []byte{e.Kind}, number(e.Index))
	}
	for kind, count := range []int{
		linked.KindFunc: functions, linked.KindTable: 1, linked.KindMemory: 1, linked.KindGlobal: len(w.im.globals), linked.KindTag: len(w.im.tags),
	} {
		for index := range uint32(count) {
			exports.add(wasmfile.AppendSized(nil, exportName(byte(kind), index)), []byte{byte(kind)}, number(index))
		}
	}
	return &exports
}

// baseData returns the linker's segments, and after them the data that points to the heap, which has moved.
func (w *writer) baseData() *vector {
	var data vector
	for _, s := range w.p.Segments {
		data.add([]byte{0}, offset(s.Address), wasmfile.AppendSized(nil, s.Bytes))
	}
	for _, s := range w.p.symbols[len(w.p.funcs):] {
		if slices.ContainsFunc(s.Refs, func(ref linked.Ref) bool { return strings.HasPrefix(ref.Target.Name, "__heap_") }) {
			data.add([]byte{0}, offset(s.Place), wasmfile.AppendSized(nil, w.relocated(s)))
		}
	}
	return &data
}

// writePatch returns a module with the functions that differ from those in the table, or nil if
// there is nothing to do. Instantiating it only puts its last function, which does the rest, in the table.
func (w *writer) writePatch(constructors []*symbol) ([]byte, error) {
	w.im.patches++
	for _, f := range w.p.funcs {
		if _, has := w.im.slots[f.key]; has {
			w.slot(f, false)
		}
	}
	for _, f := range constructors {
		w.need(f)
	}
	if len(w.placed)+len(constructors) == 0 {
		w.im.patches--
		return nil, w.err
	}
	imports := w.importFromBase()
	functions := w.numberFunctions(len(w.imported))
	apply := number(len(w.imported) + functions.count)
	functions.add(number(w.noValues()))

	const active, declared = 0, 3
	var elements, referred vector
	body := []byte{0} // no locals
	for _, f := range w.placed {
		referred.add(number(w.index[f]))
		body = append(appendOp(appendConst(body, w.im.slots[f.key].index), op.RefFunc, w.index[f]), op.TableSet, 0)
	}
	body = w.im.appendApplied(body)
	for _, f := range constructors {
		body = appendOp(body, op.Call, w.index[f])
		if typ := w.p.Types[f.Type]; typ[len(typ)-1] != 0 {
			body = append(body, op.Drop)
		}
	}
	elements.add([]byte{active}, offset(w.im.applySlot), []byte{1}, apply)
	elements.add([]byte{declared, linked.KindFunc}, referred.bytes())
	code := w.code(append(body, op.End))
	return wasmfile.Join(append([]wasmfile.Section{
		w.typeSection(), imports.section(wasmfile.Import), functions.section(wasmfile.Function),
		elements.section(wasmfile.Element), {ID: wasmfile.Code, Content: code},
	}, w.debugSections()...)), w.err
}

// importFromBase imports the globals and tags in the base's order, so that their indices are the same.
func (w *writer) importFromBase() *vector {
	var imports vector
	add := func(kind byte, index uint32, typ ...[]byte) {
		imports.add([]byte(linked.ImportName("base", exportName(kind, index))), []byte{kind}, slices.Concat(typ...))
	}
	for i, f := range w.imported {
		index, found := w.im.exports[f.version]
		if f.Kind == linked.Import {
			index, found = w.im.imports[f.key]
		}
		if !found {
			name := wasmfile.NewReader([]byte(f.Name))
			w.fail("it imports %q, which wrun does not offer with that type", name.Name()+"."+name.Name())
		}
		w.index[f] = uint32(i)
		add(linked.KindFunc, index, number(w.typeOf(f)))
	}
	add(linked.KindTable, 0, w.tableType())
	add(linked.KindMemory, 0, []byte{0, 0})
	for i, g := range w.im.globals {
		add(linked.KindGlobal, uint32(i), []byte(g.Type))
	}
	for i, tag := range w.im.tags {
		add(linked.KindTag, uint32(i), []byte{0}, number(w.typeIndex(tag.Type)))
	}
	return &imports
}
