package wasm

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"
	"sync"

	"github.com/wrun-dev/wrun/host/internal/engine"
	"github.com/wrun-dev/wrun/host/internal/engine/wasm/origin"
	"github.com/wrun-dev/wrun/internal/linetable"
	"github.com/wrun-dev/wrun/internal/wasmfile"
)

// Frame is a function on a guest's stack.
type Frame struct {
	// Module is the name that rewriting gave its module. Only members of a graph have one.
	Module   string
	Function uint32
	// Offset is that of its instruction as the engine counts it, or 0: see [Rewriting].
	Offset int
	// Fault is the Reason of a trap in it, if Offset may be that of an instruction with which
	// the compiler has fused the faulty one.
	Fault string
}

// Rewriting says how an engine's modules were made.
type Rewriting int

const (
	// PollPage stands for WithPollPage. Offsets count from the start of the module.
	PollPage Rewriting = iota
	// Countdown stands for WithoutExceptions and WithCountdown. Offsets count from the
	// start of the code section's contents.
	Countdown
)

// Stack returns a trap's Stack and Resolve.
func (p *Program) Stack(frames []Frame, how Rewriting) (names []string, resolve func() (stack, lines []string)) {
	frames = p.original(frames)
	frames = frames[:min(len(frames), engine.MaxStack)]
	for _, f := range frames {
		names = append(names, p.FunctionName(f))
	}
	return names, func() (stack, lines []string) {
		positions := p.Positions(frames, how)
		for _, at := range positions[:min(len(positions), engine.MaxStack)] {
			var line string
			if at.Line > 0 {
				line = at.File + ":" + strconv.Itoa(at.Line)
			}
			stack, lines = append(stack, at.Function), append(lines, line)
		}
		if cmp.Or(lines...) == "" {
			lines = nil
		}
		return stack, lines
	}
}

// Positions returns the function and the line of each frame, after those of the functions that
// were inlined there. It leaves out the functions that rewriting added.
func (p *Program) Positions(frames []Frame, how Rewriting) (positions []linetable.Position) {
	for _, f := range p.original(frames) {
		_, source := p.moduleOf(f)
		for _, at := range source.at(f, how) {
			if at.Function, at.File = printable(at.Function), printable(at.File); at.Function == "" {
				at.Function = p.FunctionName(f)
			}
			positions = append(positions, at)
		}
	}
	return positions
}

// FunctionName returns the name of a frame's function, or "" for one that rewriting added.
func (p *Program) FunctionName(f Frame) string {
	if !p.isOriginal(f) {
		return ""
	}
	names, _ := p.moduleOf(f)
	return names.of(f.Function)
}

func (p *Program) original(frames []Frame) []Frame {
	return slices.DeleteFunc(slices.Clone(frames), func(f Frame) bool { return !p.isOriginal(f) })
}

func (p *Program) isOriginal(f Frame) bool {
	names, _ := p.moduleOf(f)
	return names != nil && f.Function < names.functions
}

// moduleOf returns what is known of a frame's module. Either may be nil.
func (p *Program) moduleOf(f Frame) (*names, *source) {
	p = p.owner(f)
	return p.names[f.Module], p.sources[f.Module]
}

// source finds the lines of a module that has any.
type source struct {
	unit Unit // without its Binary
	data []byte

	mu       sync.Mutex
	original func(Frame) uint64 // in the code section; nil until the first question
	table    *linetable.Table
}

// newSource returns nil for a module without lines.
func newSource(u Unit) *source {
	if !u.hasLines() {
		return nil
	}
	data := bytes.Clone(u.data)
	u.Binary = &Binary{linked: u.linked}
	return &source{unit: u, data: data}
}

func (b *Binary) hasLines() bool { return linetable.Present(b.debug) }

// at returns at least one position, which may be empty.
func (s *source) at(f Frame, how Rewriting) []linetable.Position {
	if s == nil || f.Offset == 0 {
		return []linetable.Position{{}}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.data != nil {
		_ = s.prepare(how) // Without a table there are just no lines.
		s.data = nil
	}
	if s.table == nil {
		return []linetable.Position{{}}
	}
	return s.table.At(s.original(f))
}

// prepare rewrites the module as the engine did, and this time notes where the code goes.
func (s *source) prepare(how Rewriting) error {
	b, err := read(s.data, s.unit.linked)
	if err != nil {
		return err
	}
	scanned, err := b.Scan()
	if err != nil {
		return err
	}
	u, code := s.unit, scanned
	u.Binary = b
	if how == Countdown && u.MeetsExceptions(scanned) {
		scanned.offsets = new(origin.Map)
		if code, err = u.WithoutExceptions(scanned); err != nil {
			return err
		}
	}
	code.offsets = new(origin.Map)
	rewritten := map[Rewriting]func(*Code) []byte{PollPage: u.WithPollPage, Countdown: u.WithCountdown}[how](code)
	section := findSection(rewritten, wasmfile.Code)
	head := bytes.Clone(rewritten[section.from:min(section.to, section.from+8)])
	s.original = func(f Frame) uint64 {
		offset := f.Offset
		if how == PollPage {
			offset -= section.from
		}
		position := code.offsets.Position(head, offset)
		if code != scanned {
			position = scanned.offsets.Position(code.section(wasmfile.Code), position-code.sections[wasmfile.Code].from)
		}
		switch f.Fault {
		case engine.ReasonUnreachable:
			position = b.trapBehind(position)
		case engine.ReasonMemory:
			position = scanned.accessBefore(position)
		}
		return uint64(position - b.sections[wasmfile.Code].from)
	}
	s.table = linetable.Read(b.debug, b.CodeSize())
	return nil
}

func findSection(module []byte, id byte) span {
	for d := (decoder{data: module, pos: len(header)}); d.more(); {
		if found, size := d.byte(), len(d.bytes(d.u32())); found == id {
			return span{d.pos - size, d.pos}
		}
	}
	return span{}
}
