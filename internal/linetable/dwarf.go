package linetable

import (
	"cmp"
	"debug/dwarf"
	"path"
	"slices"
	"sort"
)

// workPerByte bounds the rows, calls and ranges that DWARF may have for each byte of code.
// Compilers stay far below it, but a few bytes of DWARF can describe any number.
const workPerByte = 64

// dwarfReader builds a table, one compilation unit at a time.
type dwarfReader struct {
	builder
	data      *dwarf.Data
	codeSize  uint64
	budget    int
	folder    string // in which the unit was compiled
	files     map[*dwarf.LineFile]uint32
	functions map[dwarf.Offset]uint32 // the name of each abstract function
	inlined   []inlinedCode           // a caller's comes before its callee's
	wanted    []Function              // by offset
}

// Function is a part of the code section.
type Function struct {
	Offset, Size uint32
	// Entry is where DWARF describes it, or 0. Without that, all of its source file has to be read.
	Entry dwarf.Offset
}

func allOf(codeSize int) []Function { return []Function{{Size: uint32(codeSize)}} }

// ReadFunctions is [Read] for a caller that asks only about those functions, and is quicker if they are few.
func ReadFunctions(sections map[string][]byte, codeSize int, functions []Function) *Table {
	if compact := sections[Section]; compact != nil {
		return decode(compact, codeSize)
	}
	return readDWARF(sections, codeSize, slices.SortedFunc(slices.Values(functions), func(a, b Function) int { return cmp.Compare(a.Offset, b.Offset) }))
}

type inlinedCode struct {
	from, to uint64
	call     uint32
}

func readDWARF(sections map[string][]byte, codeSize int, wanted []Function) *Table {
	r := &dwarfReader{
		codeSize: uint64(codeSize), budget: workPerByte * codeSize, wanted: wanted,
		files: make(map[*dwarf.LineFile]uint32), functions: make(map[dwarf.Offset]uint32),
	}
	r.readUnits(sections)
	r.sortRows()
	// Code without a line may pass into or out of an inlined function within one row.
	var splits []row
	for _, code := range r.inlined {
		for _, offset := range []uint64{code.from, code.to} {
			if i := r.rowsUpTo(offset); i > 0 && uint64(r.rows[i-1].offset) != offset {
				splits = append(splits, row{r.rows[i-1].place, uint32(offset)})
			}
		}
	}
	r.rows = append(r.rows, splits...)
	r.sortRows()
	for _, code := range r.inlined {
		rows := r.rows[r.rowsUpTo(code.from-1):r.rowsUpTo(code.to-1)]
		if r.budget -= len(rows); r.budget < 0 {
			break
		}
		for i := range rows {
			rows[i].call = code.call
		}
	}
	return r.finish()
}

func (r *dwarfReader) readUnits(sections map[string][]byte) {
	defer func() { _ = recover() }() // Package dwarf is not hardened against damaged input.
	s := func(name string) []byte { return sections[".debug_"+name] }
	var err error
	if r.data, err = dwarf.New(s("abbrev"), nil, nil, s("info"), s("line"), nil, s("ranges"), s("str")); err != nil {
		return
	}
	for _, name := range []string{"addr", "line_str", "str_offsets", "rnglists"} {
		_ = r.data.AddSection(".debug_"+name, s(name)) // it cannot fail
	}
	entries := r.data.Reader()
	for unit, _ := entries.Next(); unit != nil && r.budget > 0; unit, _ = entries.Next() {
		if unit.Tag == dwarf.TagCompileUnit {
			r.readUnit(unit)
		}
		entries.SkipChildren()
	}
}

func (r *dwarfReader) readUnit(unit *dwarf.Entry) {
	var roots []dwarf.Offset
	for _, span := range r.ranges(unit) {
		for _, f := range r.wantedIn(span[0], span[1]) {
			roots = append(roots, f.Entry)
		}
	}
	if len(roots) == 0 {
		return
	}
	if slices.Contains(roots, 0) {
		roots = []dwarf.Offset{unit.Offset}
	}
	if lines, _ := r.data.LineReader(unit); lines != nil {
		r.folder, _ = unit.Val(dwarf.AttrCompDir).(string)
		r.readRows(lines)
		for _, root := range roots {
			r.readCalls(root, lines.Files())
		}
	}
}

// wantedIn returns the wanted functions that have code in a range.
func (r *dwarfReader) wantedIn(from, to uint64) []Function {
	rest := r.wanted[sort.Search(len(r.wanted), func(i int) bool { return uint64(r.wanted[i].Offset)+uint64(r.wanted[i].Size) > from }):]
	return rest[:sort.Search(len(rest), func(i int) bool { return uint64(rest[i].Offset) >= to })]
}

// ranges leaves out those of code that the linker has dropped, which begin at 0 or past the end.
func (r *dwarfReader) ranges(e *dwarf.Entry) [][2]uint64 {
	ranges, _ := r.data.Ranges(e) // A damaged list covers nothing.
	r.budget -= len(ranges)
	return slices.DeleteFunc(ranges, func(span [2]uint64) bool { return span[0] == 0 || span[0] >= span[1] || span[1] > r.codeSize })
}

func (r *dwarfReader) readRows(lines *dwarf.LineReader) {
	var dropped bool
	first := true
	for line := (dwarf.LineEntry{}); r.budget > 0 && lines.Next(&line) == nil; first = line.EndSequence {
		if first {
			dropped = line.Address == 0 || line.Address > r.codeSize
		}
		// The row that ends a function lies behind it.
		if dropped || line.Address > r.codeSize || len(r.wantedIn(line.Address-1, line.Address+1)) == 0 {
			continue
		}
		next := row{offset: uint32(line.Address)}
		if !line.EndSequence && line.File != nil {
			next.place = place{file: r.file(line.File), line: uint32(line.Line)}
		}
		r.rows = append(r.rows, next)
		r.budget--
	}
}

// file returns the number of a file's path. From DWARF 5 on, package dwarf may leave that relative.
func (r *dwarfReader) file(f *dwarf.LineFile) uint32 {
	if r.files[f] == 0 {
		name := f.Name
		if !path.IsAbs(name) && path.IsAbs(r.folder) {
			name = path.Join(r.folder, name)
		}
		r.files[f] = r.number(name)
	}
	return r.files[f]
}

// readCalls reads the entries below that of a unit or a function.
func (r *dwarfReader) readCalls(root dwarf.Offset, files []*dwarf.LineFile) {
	var within []uint32 // the innermost call of each entry whose children are being read
	entries := r.data.Reader()
	entries.Seek(root)
	if e, _ := entries.Next(); e != nil && e.Children {
		within = []uint32{0}
	}
	for len(within) > 0 && r.budget > 0 {
		e, _ := entries.Next()
		if e == nil {
			return
		}
		current := within[len(within)-1]
		switch e.Tag { //nolint:exhaustive // Others only enclose these.
		case 0:
			within = within[:len(within)-1]
		case dwarf.TagSubprogram:
			current = 0
		case dwarf.TagInlinedSubroutine:
			current = r.addCall(e, current, files)
		}
		if e.Children {
			within = append(within, current)
		}
	}
}

// addCall returns the number of the call, or that of its caller if it has no code.
func (r *dwarfReader) addCall(e *dwarf.Entry, caller uint32, files []*dwarf.LineFile) uint32 {
	ranges := r.ranges(e)
	if len(ranges) == 0 {
		return caller
	}
	origin, _ := e.Val(dwarf.AttrAbstractOrigin).(dwarf.Offset)
	if r.functions[origin] == 0 {
		r.functions[origin] = r.number(r.functionName(origin))
	}
	c := call{place{call: caller}, r.functions[origin]}
	if i, ok := e.Val(dwarf.AttrCallFile).(int64); ok && uint64(i) < uint64(len(files)) && files[i] != nil {
		line, _ := e.Val(dwarf.AttrCallLine).(int64)
		c.file, c.line = r.file(files[i]), uint32(line)
	}
	r.calls = append(r.calls, c)
	for _, span := range ranges {
		r.inlined = append(r.inlined, inlinedCode{span[0], span[1], uint32(len(r.calls))})
	}
	return uint32(len(r.calls))
}

// functionName follows a function's entry to its declaration.
func (r *dwarfReader) functionName(at dwarf.Offset) string {
	const longestChain = 4
	name, entries := "an inlined function", r.data.Reader()
	for i := 0; i < longestChain && at != 0; i++ {
		entries.Seek(at)
		e, _ := entries.Next()
		if e == nil {
			break
		}
		if mangled, ok := e.Val(dwarf.AttrLinkageName).(string); ok {
			return Readable(mangled)
		}
		if plain, _ := e.Val(dwarf.AttrName).(string); plain != "" {
			name = plain
		}
		if at, _ = e.Val(dwarf.AttrAbstractOrigin).(dwarf.Offset); at == 0 {
			at, _ = e.Val(dwarf.AttrSpecification).(dwarf.Offset)
		}
	}
	return name
}
