// Package linetable maps the instructions of a module to source lines, inlined calls
// included. A table comes from DWARF, or from a section of wrun's own that says the same
// in a tenth of the bytes. The package knows nothing of rewriting or of compilers, and
// trusts nothing that it reads.
package linetable

import (
	"slices"
	"sort"
	"strings"
)

// Position is a line within a function.
type Position struct {
	// Function is the name of a function that was inlined. It is empty for the one that
	// holds the instruction.
	Function string
	File     string
	// Line is 0 for code that belongs to no line.
	Line int
}

// Table is immutable. The zero value has no lines.
type Table struct {
	names []string // of files and functions
	calls []call   // each comes after its caller
	rows  []row    // by offset
}

// A place is a line of code. Its file and its call count from 1, and 0 is none.
type place struct{ file, line, call uint32 }

// A call is the place at which a function was inlined.
type call struct {
	place
	function uint32
}

// A row is the place of the code from an offset up to the next row.
type row struct {
	place
	offset uint32
}

// IsSection reports whether [Read] has a use for the custom section of that name.
func IsSection(name string) bool { return name == Section || strings.HasPrefix(name, ".debug_") }

// Present reports whether a module with these custom sections has lines.
func Present(sections map[string][]byte) bool {
	return sections[Section] != nil || sections[".debug_line"] != nil
}

// Read returns the table in a module's custom sections, which it does not keep. What is
// damaged is left out. The size of the module's code bounds the work.
func Read(sections map[string][]byte, codeSize int) *Table {
	return ReadFunctions(sections, codeSize, allOf(codeSize))
}

// At returns the positions of an offset in the code section, that of the innermost inlined
// function first. There is at least one, which may be empty.
func (t *Table) At(offset uint64) []Position {
	const deepest = 256
	var at place
	if i := t.rowsUpTo(offset); i > 0 {
		at = t.rows[i-1].place
	}
	var positions []Position
	for ; at.call > 0 && len(positions) < deepest; at = t.calls[at.call-1].place {
		positions = append(positions, Position{t.name(t.calls[at.call-1].function), t.name(at.file), int(at.line)})
	}
	return append(positions, Position{File: t.name(at.file), Line: int(at.line)})
}

// rowsUpTo counts the rows that begin at or before an offset.
func (t *Table) rowsUpTo(offset uint64) int {
	return sort.Search(len(t.rows), func(i int) bool { return uint64(t.rows[i].offset) > offset })
}

func (t *Table) name(number uint32) string {
	if number == 0 {
		return ""
	}
	return t.names[number-1]
}

// builder is a table in the making.
type builder struct {
	Table
	numbers map[string]uint32 // of the names
}

func (b *builder) number(name string) uint32 {
	if name = name[:min(len(name), maxName)]; name != "" && b.numbers[name] == 0 {
		if b.numbers == nil {
			b.numbers = make(map[string]uint32)
		}
		b.names = append(b.names, name)
		b.numbers[name] = uint32(len(b.names))
	}
	return b.numbers[name]
}

// finish drops the rows that repeat the one before.
func (b *builder) finish() *Table {
	return &Table{b.names, b.calls, slices.CompactFunc(b.rows, func(r, s row) bool { return r.place == s.place })}
}

// sortRows orders the rows, and leaves one for each offset. Of several the
// last counts, unless it only ends other code.
func (t *Table) sortRows() {
	slices.SortStableFunc(t.rows, func(a, b row) int { return int(int64(a.offset) - int64(b.offset)) })
	kept := t.rows[:0]
	for _, r := range t.rows {
		if n := len(kept); n == 0 || kept[n-1].offset != r.offset {
			kept = append(kept, r)
		} else if r.file != 0 {
			kept[n-1] = r
		}
	}
	t.rows = kept
}
