// Package patch turns two builds of a C or C++ program into a patch, or a refusal. It knows
// nothing of engines or jobs, and has no locks: an [Image] and a [Patch] never change.
//
// The first build is rewritten into a base. A patch is a small module with the functions that have
// changed, which imports the base's memory, table, globals, tags and other functions. Variables
// keep their addresses, and functions their elements of the table. What is new goes in spare
// elements, and in room below the heap.
//
// A call either goes through the table, or is bound to a callee from the caller's own build. So code
// that is running can only meet new code where the compiler has assumed no more than a signature.
package patch

import (
	"fmt"
	"maps"
	"slices"

	"github.com/wrun-dev/wrun/host/internal/engine"
	"github.com/wrun-dev/wrun/host/internal/live/layout"
	"github.com/wrun-dev/wrun/host/internal/live/linked"
)

const (
	pageSize = 64 << 10
	// roomSize is taken from the start of the heap. Pages that nobody writes to cost nothing.
	roomSize = 16 << 20
	// spareSlots is how many elements the table has for functions that edits add.
	spareSlots = 1 << 14
	// maxPatches is below wasmtime's limit for the instances of a store.
	maxPatches = 9000
)

// Image is what a running program is made of: its base, and the patches so far.
type Image struct {
	*base
	// last is the latest build that was accepted.
	last build

	aliases   map[string]string
	types     layout.Types
	addresses map[string]uint32
	variables map[string]variable
	slots     map[string]slot
	// constructed has the keys of the constructors that have run, or the names of those of variables.
	constructed map[string]bool
	// copies has the editable functions of the base and of the patches that may still run, by the
	// number that each puts on the stack.
	copies map[uint32]*codeCopy

	nextAddress, nextSlot, nextCopy uint32
	patches                         int
}

// base is what no patch changes.
type base struct {
	Guest
	roomEnd, tableSize uint32
	// applySlot is the element of the table in which a patch puts the function that applies it.
	applySlot     uint32
	globals, tags []linked.Item
	// exports has the index of each function by its version, and imports by its key.
	exports    map[uint64]uint32
	imports    map[string]uint32
	baseCopies map[uint64]*codeCopy
}

// build is what has to be remembered of a program, to tell what the next one changes.
type build struct {
	hashes    map[sourceName]string
	functions map[string]function
	lambdas   lambdas
	// initial has a hash of each variable's initial value.
	initial map[string]uint64
}

type function struct {
	name, lambdasOf string
	params          []string
	editable        bool
	// fixed is a hash of a function that must not change, or 0.
	fixed uint64
}

type variable struct {
	name, typ string
	size      uint32
	initial   uint64 // a hash of the value that it started with
}

// slot is an element of the table, and what is in it.
type slot struct {
	index   uint32
	version uint64
	patch   int       // 0 for the base
	holds   *codeCopy // nil unless the function is editable
	// escapes says that the program has taken the function's address.
	escapes bool
}

// codeCopy is one version of an editable function, in the base or in a patch.
type codeCopy struct {
	number uint32
	patch  int // 0 for the base
	source *source
	direct []*codeCopy
	// switched has the keys of the functions that it calls through the table.
	switched []string
}

// Start returns the base for a module that was built with --live, and its Image. The base
// imports all that the host offers, since an edit may call any of it.
func Start(module []byte, offered []engine.Import) (*Image, []byte, error) {
	im := &Image{
		base:    &base{exports: map[uint64]uint32{}, imports: map[string]uint32{}, baseCopies: map[uint64]*codeCopy{}},
		aliases: map[string]string{}, addresses: map[string]uint32{nullKey: 0}, variables: map[string]variable{}, slots: map[string]slot{},
		constructed: map[string]bool{}, copies: map[uint32]*codeCopy{}, nextCopy: 1,
	}
	p, err := readProgram(module, im.aliases)
	if err != nil {
		return nil, nil, err
	}
	im.types, im.last, im.globals, im.tags = p.layout.Types, p.summary(), p.Globals, p.Tags
	room := p.MemorySize * pageSize
	for _, s := range p.symbols[len(p.funcs):] {
		if s.Name == "__heap_base" {
			room = s.Place
		}
		if s.Name == "__heap_base" || s.Name == "__heap_end" {
			s.Place += roomSize
		}
		if im.addresses[s.key] = s.Place; s.Kind == linked.Variable {
			im.variables[s.key] = p.describe(s)
		}
	}
	if uint64(p.MemorySize)*pageSize+roomSize >= 1<<32 {
		return nil, nil, fmt.Errorf("its static data leaves no %d MiB for edits", roomSize>>20)
	}
	im.Guest, im.nextAddress = newGuest(room)
	im.roomEnd, im.applySlot = room+roomSize, max(1, p.TableSize)
	// Each function may need an element, to be called through.
	im.nextSlot, im.tableSize = im.applySlot+1, im.applySlot+1+uint32(len(p.funcs))+spareSlots
	for _, f := range p.constructors() {
		im.constructed[f.key] = true
	}
	im.noteVariablesConstructed(p)
	base, err := newWriter(im, p).writeBase(offered)
	return im, base, err
}

// successor returns a copy that may be changed.
func (im *Image) successor() *Image {
	next := *im
	next.aliases, next.addresses, next.variables = maps.Clone(im.aliases), maps.Clone(im.addresses), maps.Clone(im.variables)
	next.slots, next.constructed, next.copies = maps.Clone(im.slots), maps.Clone(im.constructed), maps.Clone(im.copies)
	return &next
}

// Without returns the image without the patches whose code can never run again, given the
// functions that are running, and reports by its number whether a patch is left.
func (im *Image) Without(running []uint32) (_ *Image, needed func(patch int) bool) {
	used := map[int]bool{0: true, im.patches: true} // The last one's constructors may be running.
	for _, s := range im.slots {
		used[s.patch] = true
	}
	for _, number := range running {
		if c := im.copies[number]; c != nil {
			used[c.patch] = true
		}
	}
	next := *im
	next.copies = maps.Clone(im.copies)
	maps.DeleteFunc(next.copies, func(_ uint32, c *codeCopy) bool { return !used[c.patch] })
	return &next, func(patch int) bool { return used[patch] }
}

func (p *program) describe(v *symbol) variable {
	return variable{readable(v.Name), p.layout.Variables[v.Place].Type, v.Size, p.digest(trimmed(v), "", func(ref linked.Ref) string { return p.target(ref).key })}
}

// constructors lists the functions that run before main, in their order.
func (p *program) constructors() []*symbol {
	at := slices.IndexFunc(p.funcs, func(f *symbol) bool { return f.Name == linked.Constructors })
	if at < 0 {
		return nil
	}
	var all []*symbol
	for _, ref := range p.funcs[at].Refs {
		all = append(all, p.target(ref))
	}
	return all
}

func (p *program) summary() build {
	b := build{map[sourceName]string{}, map[string]function{}, p.lambdas, map[string]uint64{}}
	for name, s := range p.sources {
		b.hashes[name] = s.hash
	}
	for _, s := range p.symbols {
		switch s.Kind {
		case linked.Function:
			f := function{name: s.Name, lambdasOf: s.lambdasOf, params: s.debug.Params, editable: s.editable()}
			if !f.editable && s.Binding != linked.Weak && s.Name != linked.Constructors {
				f.fixed = p.digest(s, "", func(linked.Ref) string { return "" })
			}
			b.functions[s.key] = f
		case linked.Variable:
			b.initial[s.key] = p.describe(s).initial
		}
	}
	return b
}

// trimmed returns data without the last zeros, which the module may or may not have.
func trimmed(s *symbol) *symbol {
	data, end := *s.Symbol, 0
	if n := len(s.Refs); n > 0 {
		end = s.Refs[n-1].At
	}
	for len(data.Bytes) > end && data.Bytes[len(data.Bytes)-1] == 0 {
		data.Bytes = data.Bytes[:len(data.Bytes)-1]
	}
	return &symbol{Symbol: &data}
}
