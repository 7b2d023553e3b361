package wasm

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/wrun-dev/wrun/host/internal/engine"
	"github.com/wrun-dev/wrun/internal/wasmfile"
)

// extensions is what a Program that can be extended knows beyond others.
type extensions struct {
	// exports are those of its only member.
	exports map[string]definition
	count   atomic.Int64
	// programs holds the result of each call of Extend, by the name of its last member.
	programs sync.Map
}

// allowExtensions follows the loading of a module that stands alone.
func (l *linker) allowExtensions(b *Binary) {
	if slices.ContainsFunc(b.exports, func(e exported) bool { return strings.HasPrefix(e.name, engine.ExtensionPrefix) }) {
		l.extensions = &extensions{exports: l.exports[0]}
	}
}

// Extensible reports whether [Program.Extend] can succeed.
func (p *Program) Extensible() bool { return p.extensions != nil }

// Extension is a second member for the instances of a Program.
type Extension struct {
	Member
	// PollPageImports is what it imports after WithPollPage.
	PollPageImports []Source

	of *Program
}

// Extend reads a module for [engine.Extensible], and checks its imports. The Program's stacks
// name its functions until Forget.
func (p *Program) Extend(data []byte) (*Extension, Unit, error) {
	if p.extensions == nil {
		return nil, Unit{}, errors.New("the module has no exports for extensions")
	}
	b, err := read(data, true)
	if err != nil {
		return nil, Unit{}, err
	}
	if slices.ContainsFunc([]byte{wasmfile.Table, wasmfile.Memory, wasmfile.Tag, wasmfile.Global, wasmfile.Data, wasmfile.Start}, b.has) {
		return nil, Unit{}, errors.New("an extension may define only functions and elements")
	}
	var given []engine.Ref
	for _, imp := range b.imports {
		given = append(given, engine.Export(-1, imp.name)) // A Ref does not count the first member.
	}
	extended := *p
	extended.Members, extended.names, extended.sources = slices.Clip(p.Members), map[string]*names{}, map[string]*source{}
	l := &linker{Program: &extended, units: make([]Unit, 1), exports: []map[string]definition{p.extensions.exports}}
	digest := sha256.Sum256(fmt.Append(b.hash(), p.extensions.count.Add(1))) // Equal code may have other lines.
	if err := l.add(b, digest[:], given); err != nil {
		return nil, Unit{}, err
	}
	e := &Extension{extended.Members[1], extended.PollPageImports(1), p}
	p.extensions.programs.Store(e.Name, &extended)
	return e, l.units[1], nil
}

// Forget frees the extension's names and lines, unless a profile will need them when it is written.
func (e *Extension) Forget() {
	if !e.of.Sampled {
		e.of.extensions.programs.Delete(e.Name)
	}
}

// owner returns the Program that has the names and lines of a frame's module.
func (p *Program) owner(f Frame) *Program {
	if p.extensions != nil {
		if extended, ok := p.extensions.programs.Load(f.Module); ok {
			return extended.(*Program)
		}
	}
	return p
}
