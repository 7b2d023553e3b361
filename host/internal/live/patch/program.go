package patch

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/fnv"
	"slices"
	"strings"

	"github.com/wrun-dev/wrun/host/internal/errs"
	"github.com/wrun-dev/wrun/host/internal/live/layout"
	"github.com/wrun-dev/wrun/host/internal/live/linked"
	"github.com/wrun-dev/wrun/internal/linetable"
	"github.com/wrun-dev/wrun/internal/liveabi"
	"github.com/wrun-dev/wrun/internal/wasmfile"
	"github.com/wrun-dev/wrun/internal/wasmfile/op"
)

// ErrUnreadable marks the error for a module that is no whole build for live editing.
var ErrUnreadable = errors.New("unreadable")

var errNotLive = errors.New(`it was not built for --live: give wrun its C or C++ source, ` +
	`or compile and link it with "wrun cc --live" or "wrun c++ --live"`)

// program is one build, with what the patcher has worked out about it.
type program struct {
	*linked.Module
	layout  *layout.Info
	debug   map[string][]byte // the custom sections
	sources sources
	lambdas lambdas
	// funcs is by index, and symbols has those and the data.
	funcs, symbols []*symbol
	of             map[*linked.Symbol]*symbol
	byKey          map[string]*symbol
}

// symbol is a function or a piece of data of a program.
type symbol struct {
	*linked.Symbol
	// key is the same for this symbol in every build, and for no other. That of a function
	// includes its signature, and that of a constant its value.
	key string
	// debug has no File unless the symbol is a function of a source that was compiled with --live.
	debug layout.Function
	// lambdasOf names the function whose lambdas it is made for, if any.
	lambdasOf string
	// pauses says that the function can call the host, and so be running when a patch comes.
	pauses, exported bool
	// version is the same for functions that do the same, with all that they call directly.
	version uint64
}

func (s *symbol) editable() bool { return s.debug.File != "" }

// traps reports whether the function is that of a failed assert. It calls the host, but its callers
// never go on, so no patch can harm them.
func (s *symbol) traps() bool { return s.Name == "__assert_fail" && !s.editable() }

// readProgram reads a build. It adds to the aliases, which come from the earlier ones.
func readProgram(file []byte, aliases map[string]string) (*program, error) {
	m, err := readModule(file)
	if err != nil {
		return nil, errs.Because(ErrUnreadable, "%w", err)
	}
	debug := map[string][]byte{}
	for _, s := range m.Sections {
		debug[s.Name] = s.Content
	}
	p := &program{Module: m, debug: debug, of: map[*linked.Symbol]*symbol{}, byKey: map[string]*symbol{}}
	if p.layout, err = layout.Read(debug); err != nil {
		return nil, err
	}
	p.sources = readSources(string(debug[liveabi.Section]))
	for _, s := range slices.Concat(m.Funcs, m.Data) {
		p.of[s] = &symbol{Symbol: s}
		if p.symbols = append(p.symbols, p.of[s]); s.Kind == linked.Function {
			p.of[s].debug = p.layout.Functions[s.Place]
		}
	}
	p.funcs = p.symbols[:len(m.Funcs)]
	for _, e := range m.Exports {
		if e.Kind == linked.KindFunc && int(e.Index) < len(p.funcs) {
			p.funcs[e.Index].exported = true
		}
	}
	p.giveKeys(aliases)
	p.findPauses()
	p.giveVersions()
	return p, nil
}

func readModule(file []byte) (*linked.Module, error) {
	sections, err := wasmfile.Split(file)
	relocatable := slices.ContainsFunc(sections, func(s wasmfile.Section) bool { return s.Name == "linking" })
	switch {
	case len(file) == 0, err != nil && len(sections) > 0:
		return nil, wasmfile.ErrDamaged
	case !relocatable:
		return nil, errNotLive
	case sections[len(sections)-1].Name != liveabi.Section:
		return nil, fmt.Errorf("%w; or else %w", wasmfile.ErrDamaged, errNotLive)
	}
	return linked.Read(file)
}

// target returns what a Call or a Pointer refers to, and nil for other refs.
func (p *program) target(ref linked.Ref) *symbol {
	if s := p.of[ref.Target]; s != nil || ref.Target == nil {
		return s
	}
	return &symbol{Symbol: ref.Target, key: nullKey}
}

const nullKey = "null"

func callsPointer(f *symbol, ref linked.Ref) bool {
	return ref.Use == linked.TypeIndex && f.Bytes[ref.At-1] == op.CallIndirect
}

func (p *program) findPauses() {
	callers := map[*symbol][]*symbol{}
	var found []*symbol
	for _, f := range p.funcs {
		for _, ref := range f.Refs {
			if f.pauses = f.pauses || callsPointer(f, ref); ref.Use == linked.Call && !p.target(ref).traps() {
				callers[p.target(ref)] = append(callers[p.target(ref)], f)
			}
		}
		if f.pauses = f.pauses || f.Kind == linked.Import; f.pauses {
			found = append(found, f)
		}
	}
	for i := 0; i < len(found); i++ {
		for _, f := range callers[found[i]] {
			if !f.pauses {
				f.pauses, found = true, append(found, f)
			}
		}
	}
}

// switches reports whether a call goes through the table, to the latest version of its callee. It
// has to if the caller may be running when a patch comes, and it may if the compiler has assumed
// nothing about the callee. Any other call stays with the version that its caller was built with.
func (p *program) switches(caller *symbol, ref linked.Ref) bool {
	callee := p.target(ref)
	return ref.Use == linked.Call && caller.pauses && callee.editable() && caller.Bytes[ref.At-1] == op.Call &&
		(ref.Opaque || callee.Binding == linked.Weak || callee.debug.File != caller.debug.File)
}

// direct lists the functions that a function is bound to.
func (p *program) direct(f *symbol) (callees []*symbol) {
	for _, ref := range f.Refs {
		if ref.Use == linked.Call && !p.switches(f, ref) {
			callees = append(callees, p.target(ref))
		}
	}
	return callees
}

func (p *program) giveVersions() {
	own := func(f *symbol) uint64 {
		return p.digest(f, fmt.Sprint(f.key, f.pauses, f.exported), func(ref linked.Ref) string {
			callee := p.target(ref)
			if ref.Use == linked.Call && p.switches(f, ref) {
				return callee.key + " through the table"
			}
			return callee.key
		})
	}
	for f, sum := range sumReachable(p.funcs, own, p.direct) {
		f.version = sum
	}
}

// digest sums up a label and a symbol's bytes, with what each ref stands for in place of its number.
func (p *program) digest(s *symbol, label string, name func(linked.Ref) string) uint64 {
	text, done := []byte(label), 0
	for _, ref := range s.Refs {
		text, done = append(text, s.Bytes[done:ref.At]...), min(len(s.Bytes), ref.At+ref.Size())
		switch text = binary.AppendVarint(append(text, byte(ref.Use)), int64(ref.Addend)); ref.Use {
		case linked.TypeIndex:
			text = append(text, p.Types[ref.Index]...)
		case linked.GlobalIndex:
			text = append(text, p.Globals[ref.Index].Name...)
		case linked.TagIndex:
			text = append(text, p.Tags[ref.Index].Name...)
		default:
			text = wasmfile.AppendSized(text, name(ref))
		}
	}
	h := fnv.New64a()
	h.Write(text)
	h.Write(s.Bytes[done:])
	return h.Sum64()
}

// sumReachable returns for each node a hash of its own and of those of all that it leads to,
// which may include itself.
func sumReachable(nodes []*symbol, own func(*symbol) uint64, next func(*symbol) []*symbol) map[*symbol]uint64 {
	type node struct {
		own     uint64
		next    []*node
		visitor *node
	}
	graph := make(map[*symbol]*node, len(nodes))
	for _, s := range nodes {
		graph[s] = &node{own: own(s)}
	}
	for s, n := range graph {
		for _, target := range next(s) {
			n.next = append(n.next, graph[target])
		}
	}
	sums := make(map[*symbol]uint64, len(nodes))
	var stack []*node
	for s, root := range graph {
		sum := root.own * 2 // so that the members of a cycle differ
		for stack, root.visitor = append(stack, root), root; len(stack) > 0; {
			n := stack[len(stack)-1]
			stack, sum = stack[:len(stack)-1], sum+n.own
			for _, target := range n.next {
				if target.visitor != root {
					stack, target.visitor = append(stack, target), root
				}
			}
		}
		sums[s] = sum
	}
	return sums
}

// readable returns a symbol's name as the source has it.
func readable(name string) string {
	name, _, _ = strings.Cut(name, liveabi.Static)
	return cmp.Or(linetable.Readable(sourceSymbol(name)), "a function without a name")
}

// sourceSymbol undoes the compiler's renaming of main.
func sourceSymbol(name string) string {
	if name == "__main_argc_argv" || name == "__main_void" || name == "__original_main" {
		return "main"
	}
	return name
}
