package wasm

import (
	"slices"

	"github.com/wrun-dev/wrun/host/internal/engine"
)

// Version changes whenever rewriting gives other bytes, and so belongs in the
// key of anything cached.
const Version = "5"

// rewrite holds the sections that differ from the original's; nil drops one.
//
// Every rewrite only appends to the module's index spaces, so indices keep their
// meaning. That is also why the original must have been validated: an index that
// was out of range would reach what is appended.
type rewrite struct {
	*Code
	changed map[byte][]byte
	// standIns is the index of the function that is used in place of the first
	// import. Those for the others follow it.
	standIns uint32
}

// newRewrite makes the changes that every engine needs: no code runs and no
// data is written on instantiation, and tables have a greatest size.
func (c *Code) newRewrite(standIns uint32) *rewrite {
	r := &rewrite{Code: c, standIns: standIns, changed: map[byte][]byte{sectionStart: nil, sectionTable: nil, sectionData: nil}}
	for _, id := range []byte{sectionGlobal, sectionExport, sectionElement} {
		r.changed[id] = r.appendOriginal(nil, c.sections[id])
	}
	if c.has(sectionStart) {
		entry := append(appendSized(nil, []byte(engine.StartExport)), kindFunc)
		r.add(sectionExport, r.appendOriginal(entry, c.sections[sectionStart]))
	}
	for _, t := range c.tables {
		r.add(sectionTable, appendU32(appendU32([]byte{t.element, limitsMax}, t.min), min(t.max, maxTableSize)))
	}
	// Only with this section can instructions refer to segments. To them an
	// active segment, once written, is the same as an empty passive one.
	if c.has(sectionDataCount) {
		data := appendU32(nil, uint32(len(c.segments)))
		for _, s := range c.segments {
			if s == nil {
				s = []byte{1, 0}
			}
			data = append(data, s...)
		}
		r.changed[sectionData] = data
	}
	return r
}

// appendOriginal appends a part of the original, with stand-ins for the imports.
func (r *rewrite) appendOriginal(out []byte, part span) []byte {
	d := decoder{data: r.data, pos: part.from}
	first, _ := slices.BinarySearch(r.importUses, part.from)
	for _, use := range r.importUses[first:] {
		if use >= part.to {
			break
		}
		out, d.pos = append(out, r.data[d.pos:use]...), use
		out = appendU32(out, r.standIns+d.u32())
	}
	return append(out, r.data[d.pos:part.to]...)
}

// add appends entries to a section that is a vector.
func (r *rewrite) add(id byte, entries ...[]byte) {
	content, ok := r.changed[id]
	if !ok {
		content = r.section(id)
	}
	d := decoder{data: content}
	n := d.u32() // zero for a section that is absent
	r.changed[id] = slices.Concat(appendU32(nil, n+uint32(len(entries))), content[d.pos:], slices.Concat(entries...))
}

func (r *rewrite) export(name string, kind byte, index uint32) {
	r.add(sectionExport, exportEntry(name, kind, index))
}

func exportEntry(name string, kind byte, index uint32) []byte {
	return appendU32(append(appendSized(nil, []byte(name)), kind), index)
}

// insertChecks has check append its code at each site of each function.
func (r *rewrite) insertChecks(check func(code []byte, function uint32, s site) []byte) {
	section := appendU32(make([]byte, 0, r.CodeSize()*5/4), uint32(len(r.bodies)))
	var code []byte
	for i, f := range r.bodies {
		code = code[:0]
		function, pos := uint32(len(r.Imports)+i), f.from
		for _, s := range f.sites {
			code = r.appendOriginal(code, span{pos, s.pos})
			pos = s.pos + s.short
			if s.short > 0 {
				code = appendUnrolled(code, check(nil, function, s), r.data[s.pos:pos])
			} else {
				code = check(code, function, s)
			}
		}
		code = r.appendOriginal(code, span{pos, f.to})
		section = appendSized(section, code)
	}
	r.changed[sectionCode] = section
}

func (b *Binary) assemble(changed map[byte][]byte) []byte {
	out := append(make([]byte, 0, len(b.data)), header...)
	for _, id := range sectionOrder {
		content, ok := changed[id]
		if !ok {
			content = b.section(id)
		}
		if len(content) > 0 {
			out = appendSized(append(out, id), content)
		}
	}
	return out
}
