package wasm

import (
	"slices"
	"sync"

	"github.com/wrun-dev/wrun/host/internal/engine"
	"github.com/wrun-dev/wrun/host/internal/engine/wasm/loops"
	"github.com/wrun-dev/wrun/host/internal/engine/wasm/origin"
	"github.com/wrun-dev/wrun/internal/wasmfile"
	"github.com/wrun-dev/wrun/internal/wasmfile/op"
)

// Version changes whenever rewriting gives other bytes, and so belongs in the
// key of anything cached.
const Version = "12"

// rewrite is a module on its way to an engine.
//
// Every rewrite only appends to the module's index spaces, so indices keep their
// meaning. That is also why the original must have been validated: an index that
// was out of range would reach what is appended.
type rewrite struct {
	*Code
	name string // Member.Name
	// replaced holds the sections that differ from the original's; nil drops one.
	replaced map[byte][]byte
	// added holds the entries to append to each section.
	added map[byte][][]byte
	// standIns is the index of the function that is used in place of the first
	// import. Those for the others follow it. With 0, each import stands for itself.
	standIns uint32
	drops    drops
	// checksFollowCopies puts the check of a copy or a fill after it.
	checksFollowCopies bool
	// readZero, if it is set, is code for a zero that no compiler foresees. Loops are then shaped for Cranelift.
	readZero []byte
	patches  loops.Patches // of the function that is being written
	tunes    bool
}

// newRewrite makes the changes that every engine needs: no code runs and no data
// is written on instantiation, and tables have a greatest size. It drops the
// imports and the memory, which each engine declares in its own way.
func (u Unit) newRewrite(c *Code, standIns uint32) *rewrite {
	r := &rewrite{
		Code: c, name: u.program.Members[u.member].Name, standIns: standIns, added: make(map[byte][][]byte),
		replaced: map[byte][]byte{
			wasmfile.Import: nil, wasmfile.Start: nil, wasmfile.Table: nil, wasmfile.Memory: nil, wasmfile.Data: c.passiveData(),
		},
	}
	for _, id := range []byte{wasmfile.Global, wasmfile.Export, wasmfile.Element} {
		r.replaced[id] = r.appendOriginal(nil, c.sections[id], nil)
	}
	if c.has(wasmfile.Start) {
		entry := append(wasmfile.AppendSized(nil, []byte(engine.StartExport)), byte(KindFunc))
		r.add(wasmfile.Export, r.appendOriginal(entry, c.sections[wasmfile.Start], nil))
	}
	for _, t := range c.tables[c.importCount[KindTable]:] {
		r.add(wasmfile.Table, t.append([]byte{typeFuncRef}))
	}
	return r
}

// passiveData returns the data section as instructions see it. They can refer to
// segments only if the module counts them, and to them an active segment, once
// written, is the same as an empty passive one.
func (b *Binary) passiveData() []byte {
	if !b.has(wasmfile.DataCount) {
		return nil
	}
	section := wasmfile.AppendUint(nil, uint32(len(b.segments)))
	for _, s := range b.segments {
		if !s.passive() {
			s.data = nil
		}
		section = wasmfile.AppendSized(append(section, 1), s.data)
	}
	return section
}

// appendOriginal appends a part of the original, with stand-ins for the imports.
func (r *rewrite) appendOriginal(out []byte, part span, offsets *origin.Map) []byte {
	d := decoder{data: r.data, pos: part.from}
	first, _ := slices.BinarySearch(r.importUses, part.from)
	offsets.Copied(len(out), d.pos)
	for _, use := range r.importUses[first:] {
		if use >= part.to {
			break
		}
		out, d.pos = append(out, r.data[d.pos:use]...), use
		out = wasmfile.AppendUint(out, r.standIns+d.u32())
		offsets.Copied(len(out), d.pos)
	}
	return append(out, r.data[d.pos:part.to]...)
}

func (r *rewrite) add(id byte, entry []byte) { r.added[id] = append(r.added[id], entry) }

func (r *rewrite) export(name string, kind Kind, index uint32) {
	r.add(wasmfile.Export, exportEntry(name, kind, index))
}

// addType, addFunc and addGlobal return the index of what they add.
func (r *rewrite) addType(sig engine.Signature) uint32 {
	r.add(wasmfile.Type, functionType(sig))
	return uint32(len(r.types) + len(r.added[wasmfile.Type]) - 1)
}

// addFunc takes the code without locals and without its end.
func (r *rewrite) addFunc(typ uint32, code ...[]byte) uint32 {
	r.add(wasmfile.Function, wasmfile.AppendUint(nil, typ))
	r.add(wasmfile.Code, wasmfile.AppendSized(nil, slices.Concat([]byte{0}, slices.Concat(code...), []byte{op.End})))
	return uint32(len(r.funcs) + len(r.added[wasmfile.Function]) - 1)
}

// addGlobal adds a variable that starts as zero.
func (r *rewrite) addGlobal(typ byte) uint32 {
	r.add(wasmfile.Global, append(appendZero([]byte{typ, 1}, typ), op.End))
	return uint32(len(r.globals) + len(r.added[wasmfile.Global]) - 1)
}

// importAs declares an import of the original under other names. A memory may be
// of any size, since Link has checked that.
func (r *rewrite) importAs(module, name string, it item) {
	entry := importEntry(module, name, it.kind)
	switch it.kind {
	case KindFunc:
		entry = wasmfile.AppendUint(entry, r.funcs[it.index])
	case KindTable:
		entry = r.tables[it.index].append(append(entry, typeFuncRef))
	case KindMemory:
		entry = limits{0, maxPages}.append(entry)
	case KindGlobal:
		var mutable byte
		if r.globals[it.index].mutable {
			mutable = 1
		}
		entry = append(entry, r.globals[it.index].typ, mutable)
	case KindTag:
		entry = wasmfile.AppendUint(append(entry, 0), r.tags[it.index])
	}
	r.add(wasmfile.Import, entry)
}

// insertChecks has check append its code at each site of each function.
func (r *rewrite) insertChecks(check func(code []byte, function uint32, s site) []byte) {
	bodies := make([]byte, 0, r.CodeSize()*5/4)
	var code []byte
	noteGrowth := sync.OnceValue(r.addGrowthNote)
	for i, f := range r.bodies {
		code = code[:0]
		function, pos := uint32(r.importCount[KindFunc]+i), f.from
		if r.patches = nil; r.readZero != nil && len(f.sites) > 0 {
			r.patches = r.instructions().Split(loops.Span{From: f.from, To: f.to}, r.signature(function).Params, r.readZero)
		}
		for _, s := range f.sites {
			code = r.appendPatched(code, loops.Span{From: pos, To: s.pos})
			if r.offsets != nil {
				r.offsets.Inserted(len(code), r.firstWork(span{s.pos, f.to}))
			}
			pos = s.pos + s.short + s.skip
			switch {
			case s.short > 0:
				code = r.appendUnrolled(code, check(nil, function, s), span{s.pos, pos})
			case s.grew:
				code = append(code, noteGrowth()...)
			case s.bulk && s.segment == nil && r.checksFollowCopies:
				d := decoder{data: r.data, pos: s.pos + 1}
				d.misc()
				code, pos = check(append(code, r.data[s.pos:d.pos]...), function, s), d.pos
			case s.skip > 0:
				code = r.drops.appendDrop(code, *s.segment)
			default:
				code = r.drops.appendGuard(check(code, function, s), s.segment)
			}
		}
		code = r.appendPatched(code, loops.Span{From: pos, To: f.to})
		bodies = r.offsets.AppendBody(bodies, r.tuned(function, code))
	}
	r.replaced[wasmfile.Code] = append(wasmfile.AppendUint(nil, uint32(len(r.bodies))), bodies...)
}

// GrowthGlobal is exported by a rewritten module that has a memory.grow. It holds the
// result of the last one, which is -1 if that was refused.
const GrowthGlobal = reserved + "growth"

// addGrowthNote adds that global, and returns the code that follows each memory.grow.
func (r *rewrite) addGrowthNote() []byte {
	growth := r.addGlobal(typeI32)
	r.export(GrowthGlobal, KindGlobal, growth)
	return append(instruction(op.GlobalSet, growth), instruction(op.GlobalGet, growth)...)
}

// finish returns the rewritten module.
func (r *rewrite) finish() []byte {
	for id, entries := range r.added {
		content, ok := r.replaced[id]
		if !ok {
			content = r.section(id)
		}
		d := decoder{data: content}
		n := d.u32() // zero for a section that is absent
		r.replaced[id] = slices.Concat(wasmfile.AppendUint(nil, n+uint32(len(entries))), content[d.pos:], slices.Concat(entries...))
	}
	out := r.assemble(r.replaced)
	if r.name != "" {
		const moduleName = 0
		out = wasmfile.AppendCustom(out, "name", wasmfile.AppendSized([]byte{moduleName}, wasmfile.AppendSized(nil, []byte(r.name))))
	}
	return out
}

func (b *Binary) assemble(replaced map[byte][]byte) []byte {
	out := append(make([]byte, 0, len(b.data)), header...)
	for _, id := range sectionOrder {
		content, ok := replaced[id]
		if !ok {
			content = b.section(id)
		}
		if len(content) > 0 {
			out = wasmfile.AppendSized(append(out, id), content)
		}
	}
	return out
}
