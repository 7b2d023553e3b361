// Package origin leads from rewritten code back to the original. It knows nothing of instructions.
package origin

import (
	"slices"
	"sort"

	"github.com/wrun-dev/wrun/internal/wasmfile"
)

// A Map is made only when a trap needs it, by rewriting once more. A nil one records nothing.
type Map struct {
	marks []mark
	body  int // the first mark of the function that is being written
}

// A mark says where the code from an offset up to the next mark comes from.
type mark struct {
	offset   uint32 // in the new code section, after the count of functions
	position uint32 // in the original module
	added    bool   // all of that code stands for the one position
}

// Copied says that the code from an offset within the function that is being written is a copy of the original's.
func (m *Map) Copied(offset, position int) {
	if m != nil {
		m.marks = append(m.marks, mark{uint32(offset), uint32(position), false})
	}
}

// Inserted says that the code from such an offset stands for one position.
func (m *Map) Inserted(offset, position int) {
	if m != nil {
		m.marks = append(m.marks, mark{uint32(offset), uint32(position), true})
	}
}

// Mover returns a function by which a second rewrite of that function replaces its marks, in the order of the new offsets.
func (m *Map) Mover() func(to, from int) {
	var before Map
	return func(to, from int) {
		if m != nil && before.marks == nil {
			before.marks, m.marks = slices.Clone(m.marks[m.body:]), m.marks[:m.body]
		}
		m.Inserted(to, before.at(from))
	}
}

// AppendBody appends that function to the others.
func (m *Map) AppendBody(bodies, code []byte) []byte {
	bodies = wasmfile.AppendSized(bodies, code)
	for ; m != nil && m.body < len(m.marks); m.body++ {
		m.marks[m.body].offset += uint32(len(bodies) - len(code))
	}
	return bodies
}

// Position translates an offset in a rewritten code section.
func (m *Map) Position(section []byte, offset int) int {
	r := wasmfile.NewReader(section)
	r.Uint()
	return m.at(offset - r.Pos())
}

func (m *Map) at(offset int) int {
	i := sort.Search(len(m.marks), func(i int) bool { return int(m.marks[i].offset) > offset }) - 1
	if i < 0 {
		return 0
	}
	found := m.marks[i]
	if found.added {
		return int(found.position)
	}
	return int(found.position) + offset - int(found.offset)
}
