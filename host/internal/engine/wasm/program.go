package wasm

import (
	"crypto/sha256"
	"fmt"

	"github.com/wrun-dev/wrun/host/internal/engine"
	"github.com/wrun-dev/wrun/internal/wasmfile"
)

// Program is what an engine needs, beside compiled code, to make an instance of
// one module or of a graph. It shares no memory with the binaries.
//
// Only the first member imports from the host. In a graph it is a generated
// module, the root, which exports the host's functions to the others.
type Program struct {
	// HostFuncs holds the type of each function of the host.
	HostFuncs []engine.Signature
	// HostImports holds the index in HostFuncs of each import of the first member.
	HostImports []int
	Members     []Member
	// Memories lists those that the members define.
	Memories []Memory
	// Visible holds the index in Memories of each that the host may ask for.
	Visible []int
	// Funcs holds the functions that the host may call, and Exports their types.
	// Only the latter has [engine.StartExport].
	Funcs   map[string]Source
	Exports map[string]engine.Signature

	// GuardsNull says that an access to the first [abi.NullGuardSize] bytes of its only memory may trap.
	GuardsNull bool
	// Sampled says that there is a profile, for which WithCountdown makes other code. ForDebugger has
	// WithPollPage keep DWARF true where it can. An engine sets them before it compiles.
	Sampled, ForDebugger bool

	tags    int64              // how many the members define
	names   map[string]*names  // by Frame.Module
	sources map[string]*source // likewise

	extensions *extensions // nil unless it can have any
}

// Member is a core instance of a Program.
type Member struct {
	// Name is what a Frame calls its module.
	Name string
	// Imports is empty for the first member.
	Imports []Source
	// Defines holds the index in Program.Memories of each memory that it does not import.
	Defines []int
	// Data holds what it writes to each memory, by that index.
	Data map[int]*Data
	// Starts says that it exports [engine.StartExport].
	Starts bool

	// tags has a number for each of its tags, which is the same in all members that share one.
	tags []int64
}

// Source is an export of a member.
type Source struct {
	Member int
	Name   string
}

// Memory holds the size in bytes of a memory at its start, and the greatest.
type Memory struct{ Min, Max uint64 }

// Unit is a member's module, to be compiled.
type Unit struct {
	*Binary
	program *Program
	member  int
	digest  []byte
}

// Load reads a module that stands alone, and matches its imports with the host's.
func Load(data []byte, offered *Offer) (*Program, Unit, error) {
	b, err := read(data, false)
	if err != nil {
		return nil, Unit{}, err
	}
	l := newLinker(offered.types)
	if l.HostImports, err = offered.match(b); err != nil {
		return nil, Unit{}, err
	}
	if err := l.add(b, b.hash(), nil); err != nil {
		return nil, Unit{}, err
	}
	l.allowExtensions(b)
	l.names[""], l.sources[""] = b.names, newSource(l.units[0])
	for _, e := range b.exports {
		if e.kind == KindFunc && e.name != engine.StartExport && onlyNumbers(b.signature(e.index)) {
			l.Funcs[e.name], l.Exports[e.name] = Source{0, e.name}, b.signature(e.index)
		}
	}
	if len(l.Memories) > 0 {
		l.Visible, l.GuardsNull = []int{0}, b.guardsNull && l.Members[0].Data[0].leavesRoom()
	}
	return l.Program, l.units[0], nil
}

// hash sums up what compiled code depends on. That leaves out the active data
// and the size of the memory, in which the snapshots of one interpreter differ.
func (b *Binary) hash() []byte {
	h := sha256.New()
	fmt.Fprint(h, b.linked, len(b.memories))
	for _, id := range sectionOrder {
		content := b.section(id)
		switch id {
		case wasmfile.Memory:
			continue
		case wasmfile.Data:
			content = b.passiveData()
		}
		fmt.Fprint(h, " ", len(content), ":")
		h.Write(content)
	}
	return h.Sum(nil)
}
