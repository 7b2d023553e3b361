package linetable

import "github.com/wrun-dev/wrun/internal/wasmfile"

// Compact returns the module with a [Section] in place of its DWARF. The section has the lines of
// the files that are wanted, and code that was inlined from others counts as part of its caller.
// Anything but a core module with DWARF is returned as it is.
func Compact(module []byte, wanted func(file string) bool) []byte {
	sections, err := wasmfile.Split(module)
	debug := customSections(sections)
	if err != nil || debug[".debug_line"] == nil {
		return module
	}
	size := len(codeOf(sections))
	table := readDWARF(debug, size, allOf(size)).only(wanted)
	if len(table.names) == 0 {
		return withLines(sections, nil)
	}
	return withLines(sections, table.encode())
}

// only returns the table without the files that are not wanted.
func (t *Table) only(wanted func(file string) bool) *Table {
	var b builder
	files, calls := map[uint32]bool{0: false}, make(map[call]uint32)
	var convert func(place) place
	converted := make(map[place]place)
	convert = func(from place) place {
		to, known := converted[from]
		if known {
			return to
		}
		if _, asked := files[from.file]; !asked {
			files[from.file] = wanted(t.name(from.file))
		}
		if from.call > 0 {
			to = convert(t.calls[from.call-1].place)
		}
		if files[from.file] {
			site := to
			if to = (place{file: b.number(t.name(from.file)), line: from.line}); from.call > 0 {
				c := call{site, b.number(t.name(t.calls[from.call-1].function))}
				if calls[c] == 0 {
					b.calls = append(b.calls, c)
					calls[c] = uint32(len(b.calls))
				}
				to.call = calls[c]
			}
		}
		converted[from] = to
		return to
	}
	for _, r := range t.rows {
		b.rows = append(b.rows, row{convert(r.place), r.offset})
	}
	return b.finish()
}
