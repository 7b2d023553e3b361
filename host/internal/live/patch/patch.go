package patch

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/wrun-dev/wrun/host/internal/live/linked"
	"github.com/wrun-dev/wrun/internal/liveabi"
)

// Patch takes a running program from one Image to the next.
type Patch struct {
	// Module has to be instantiated on the base, whose exports it imports. It is nil if no code changes.
	Module []byte
	// Number counts the patches that have a Module, from 1.
	Number int
	Next   *Image
	// Edited names the functions whose source has changed, and Initial the variables whose initial
	// values have. Both are sorted.
	Edited, Initial []string
	// Constructors is how many will run.
	Constructors int

	before *Image
	data   []chunk
	// resigned has the refusal for each old key whose function has another signature now.
	resigned map[string]error
	edited   map[sourceName]string // the new hashes
}

type chunk struct {
	address uint32
	bytes   []byte
}

// Diff returns the patch to another build of the program. An error says why that build cannot
// take over the program's data.
func (im *Image) Diff(module []byte) (*Patch, error) {
	next := im.successor()
	p, err := readProgram(module, next.aliases)
	if err != nil {
		return nil, err
	}
	next.last = p.summary()
	patch := &Patch{Next: next, before: im, resigned: map[string]error{}, edited: map[sourceName]string{}}
	if next.types, err = im.types.Merge(p.layout.Types); err != nil {
		return nil, err
	}
	if err := patch.compareVariables(p); err != nil {
		return nil, err
	}
	if err := patch.compareFunctions(); err != nil {
		return nil, err
	}
	if err := patch.compareSources(); err != nil {
		return nil, err
	}

	w := newWriter(next, p)
	constructors := next.newConstructors(p)
	if patch.Module, err = w.writePatch(constructors); err != nil {
		return nil, err
	}
	if next.patches > maxPatches {
		return nil, fmt.Errorf("a job takes at most %d edits", maxPatches)
	}
	patch.Number, patch.data, patch.Constructors = next.patches, w.data, len(constructors)
	return patch, nil
}

// Deliver writes the patch's data to the memory of a program that has instantiated its Module, and
// has that program apply it. The program must be in a call of the host.
func (p *Patch) Deliver(memory []byte) {
	for _, c := range p.data {
		copy(memory[c.address:], c.bytes)
	}
	memory[p.Next.pending] = 1
}

func (p *Patch) compareVariables(later *program) error {
	gone := map[string]bool{}
	for key := range p.before.last.initial {
		if v := p.before.variables[key]; later.byKey[key] == nil && v.typ != "" {
			gone[v.name] = true
		}
	}
	for _, s := range later.symbols {
		if s.Kind != linked.Variable {
			continue
		}
		now := later.describe(s)
		was, known := p.before.variables[s.key]
		switch initial, had := p.before.last.initial[s.key]; {
		case !known && gone[now.name] && now.typ != "":
			return fmt.Errorf("the variable %s has moved, or its name is used anew, so it is not known which has the old value", now.name)
		case !known:
		case was.typ != now.typ && was.typ != "" && now.typ != "":
			return fmt.Errorf("the type of %s was %s and is now %s, and old data would be misread", now.name, brief(was.typ), brief(now.typ))
		case was.size != now.size:
			return fmt.Errorf("%s was %d bytes and is now %d, and old data would be misread", now.name, was.size, now.size)
		case had && initial != now.initial && was.initial != now.initial && now.typ != "":
			p.Initial = append(p.Initial, now.name)
		}
	}
	return nil
}

func brief(typ string) string {
	if strings.Contains(typ, "{") {
		return "an unnamed type of " + strings.TrimRight(strings.Fields(typ[strings.Index(typ, "{")+1:])[0], ";}") + " bytes"
	}
	return typ
}

func (p *Patch) compareFunctions() error {
	before, after := p.before.last.functions, p.Next.last.functions
	added := map[string]bool{}
	for key, f := range after {
		if _, known := before[key]; !known && f.editable {
			added[readable(f.name)] = true
		}
	}
	for _, key := range slices.Sorted(maps.Keys(before)) {
		was := before[key]
		now, stays := after[key]
		switch {
		case stays && was.fixed != now.fixed && was.fixed != 0 && now.fixed != 0:
			return fmt.Errorf("%s has changed, but its file was not compiled with --live, so its types are not known", readable(was.name))
		case !was.editable || stays && !reordered(was.params, now.params):
			continue
		case !stays && !added[readable(was.name)] && slices.Equal(p.before.last.lambdas[was.lambdasOf], p.Next.last.lambdas[was.lambdasOf]):
			continue // Old code may go on calling it.
		}
		change := "the signature or linkage of " + readable(was.name) + " has changed"
		if was.lambdasOf != "" {
			change = "the lambdas of " + readable(was.lambdasOf) + " have changed in number, captures or signature"
		}
		switch slot, has := p.before.slots[key]; {
		case slot.escapes:
			return errors.New(change + ", and old data may point to the old code")
		case stays && has:
			// Both versions would share the element, and ranks that are not parked may yet enter an old caller.
			return fmt.Errorf("the parameters of %s have changed places, and old code may call it", readable(was.name))
		}
		p.resigned[key] = errors.New(change + ", and code that is running calls the old one")
	}
	return nil
}

// reordered reports whether a parameter has moved, which its type need not show.
func reordered(before, after []string) bool {
	for i, name := range before {
		if at := slices.Index(after, name); name != "" && at >= 0 && i < len(after) && after[i] != name {
			return true
		}
	}
	return false
}

// registers begins the names of the constructors that the macros of wrun.h define.
const registers = "wrun_register_"

func (p *Patch) compareSources() error {
	for name, hash := range p.Next.last.hashes {
		was, known := p.before.last.hashes[name]
		variable, constructs := strings.CutPrefix(name.symbol, liveabi.Init)
		_, exists := p.before.variables[variable]
		switch {
		case was == hash || strings.HasPrefix(name.symbol, "_GLOBAL__") || strings.HasPrefix(name.symbol, liveabi.Destroy):
		case strings.HasPrefix(readable(name.symbol), registers):
			return errors.New("its params, kept values, functions or hooks have changed, and a program registers those only when it starts")
		case constructs && exists:
			p.Initial = append(p.Initial, readable(variable))
		case known && !constructs:
			p.edited[name], p.Edited = hash, append(p.Edited, readable(name.symbol))
		}
	}
	p.Edited, p.Initial = slices.Compact(slices.Sorted(slices.Values(p.Edited))), slices.Compact(slices.Sorted(slices.Values(p.Initial)))
	return nil
}

// newConstructors lists those that have to run: first what the libraries and the program have
// newly asked for, and then those of new variables, in the order of the source.
func (im *Image) newConstructors(p *program) (all []*symbol) {
	for _, f := range p.constructors() {
		// A file's own function calls those of all its variables, old or new.
		ofVariables := f.editable() && (strings.HasPrefix(f.Name, "_GLOBAL__") || strings.HasPrefix(f.Name, liveabi.Init))
		if !im.constructed[f.key] && !ofVariables {
			im.constructed[f.key], all = true, append(all, f)
		}
	}
	for _, f := range p.funcs {
		variable, constructs := strings.CutPrefix(f.Name, liveabi.Init)
		// The linker drops a variable that is only there for what its constructor does.
		unused := variable != "" && !strings.HasSuffix(variable, ".") && !im.constructed[f.Name]
		if _, exists := im.variables[variable]; constructs && !exists && (p.byKey[variable] != nil || unused) {
			all = append(all, f)
		}
	}
	im.noteVariablesConstructed(p)
	return all
}

func (im *Image) noteVariablesConstructed(p *program) {
	for name := range p.sources {
		if strings.HasPrefix(name.symbol, liveabi.Init) {
			im.constructed[strings.Clone(name.symbol)] = true
		}
	}
}

// Check takes the numbers of the functions that are running. It returns those of Edited whose old
// code they go on using, or an error if the patch must not be applied under them.
func (p *Patch) Check(running []uint32) (held []string, _ error) {
	var copies []*codeCopy
	var sources []*source
	for _, number := range running {
		copies = append(copies, p.before.copies[number])
	}
	for seen := map[*codeCopy]bool{nil: true}; len(copies) > 0; copies = copies[1:] {
		c := copies[0]
		if seen[c] {
			continue
		}
		seen[c], sources, copies = true, append(sources, c.source), append(copies, c.direct...)
		for _, key := range c.switched {
			if err := p.resigned[key]; err != nil {
				return nil, err
			}
			if _, stays := p.Next.last.functions[key]; !stays {
				copies = append(copies, p.before.slots[key].holds)
			}
		}
	}
	for seen := map[*source]bool{nil: true}; len(sources) > 0; sources = sources[1:] {
		if s := sources[0]; !seen[s] {
			if seen[s], sources = true, append(sources, s.holds...); p.edited[s.sourceName] != "" && p.edited[s.sourceName] != s.hash {
				held = append(held, readable(s.symbol))
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(held))), nil
}
