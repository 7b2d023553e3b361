package group

import (
	"errors"
	"fmt"
	"math"

	"github.com/wrun-dev/wrun/host/internal/engine"
	"github.com/wrun-dev/wrun/host/internal/engine/vmem"
	"github.com/wrun-dev/wrun/host/internal/engine/wasm"
)

var (
	errTableGrew   = errors.New("a table has grown, and cannot shrink")
	errLargeTables = errors.New("the tables are too large to copy")
)

// snapshot holds the memories as they were. The members hold the rest themselves.
type snapshot struct {
	memories                      []vmem.Snapshot
	save, restore, grew, elements []engine.Func
	result                        [1]uint64
	err                           error // why it is not whole
}

func (g *Group) helpers(name string, results ...engine.ValueType) (funcs []engine.Func) {
	for i := range g.program.Members {
		if f := g.backend.Helper(wasm.Source{Member: i, Name: name}, engine.Signature{Results: results}); f != nil {
			funcs = append(funcs, f)
		}
	}
	return funcs
}

// Snapshot implements [engine.Instance].
func (g *Group) Snapshot() error {
	if g.made < len(g.program.Members) {
		return errors.New("the instance has not been started")
	}
	if g.saved == nil {
		g.saved = &snapshot{
			memories: make([]vmem.Snapshot, len(g.program.Memories)),
			save:     g.helpers(wasm.SaveExport),
			restore:  g.helpers(wasm.RestoreExport),
			grew:     g.helpers(wasm.GrewExport, engine.I32),
			elements: g.helpers(wasm.ElementsExport, engine.I32),
		}
	}
	s := g.saved
	if s.err = errLargeTables; s.sum(s.elements) <= wasm.MaxElements { // Many members may each copy one table.
		s.err = callAll(s.save)
	}
	for i := 0; i < len(s.memories) && s.err == nil; i++ {
		s.err = s.memories[i].Take(g.backend.Region(i))
	}
	return s.err
}

func callAll(funcs []engine.Func) error {
	for _, f := range funcs {
		if err := f.Call(nil); err != nil {
			return err
		}
	}
	return nil
}

// sum adds up the results of helpers. One that fails, for want of stack, counts as the most.
func (s *snapshot) sum(funcs []engine.Func) (total uint64) {
	for _, f := range funcs {
		if f.Call(s.result[:]) != nil {
			return math.MaxUint64
		}
		total += uint64(uint32(s.result[0]))
	}
	return total
}

// TableGrew implements [engine.Instance].
func (g *Group) TableGrew() bool { return g.TablesMayGrow() && g.saved.sum(g.saved.grew) != 0 }

// TablesMayGrow implements [engine.Instance].
func (g *Group) TablesMayGrow() bool { return g.saved != nil && g.saved.grew != nil }

// Restore implements [engine.Instance].
func (g *Group) Restore() error {
	if err := g.backend.Resume(); err != nil {
		return err
	}
	s := g.saved
	switch {
	case s == nil:
		return g.remake()
	case s.err != nil:
		return fmt.Errorf("the last snapshot failed: %w", s.err)
	case g.TableGrew():
		return errTableGrew
	}
	for i := range s.memories {
		r := g.backend.Region(i)
		if err := s.memories[i].Restore(r); err != nil {
			return err
		}
		g.backend.Resized(i, r.Size)
	}
	return callAll(s.restore)
}

// remake starts again with new members, on emptied memories.
func (g *Group) remake() error {
	g.Release()
	for i, m := range g.program.Memories {
		r := g.backend.Region(i)
		err := errors.Join(r.Shrink(0), r.Grow(m.Min))
		if g.backend.Resized(i, r.Size); err != nil {
			return vmem.Exhausted("a new memory", err)
		}
	}
	return g.makeMembers()
}

func (s *snapshot) free() {
	for i := range s.memories {
		s.memories[i].Free()
	}
}
