// Package param holds typed settings and decides which source of a value wins.
// It reads no file or variable itself, and knows nothing of wasm.
package param

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
)

// Set is the declared params and the layers of assignments to them. It is
// immutable: each method that would alter it returns another, or an error, so
// a change is all or nothing. The zero Set is empty and ready for use.
//
// Errors are of type *Error. A Set keeps the slices that it is given.
type Set struct {
	layers []*layer // weakest first
	owners map[string]*owner
	places map[string]place  // by key
	open   map[string][]Spec // what each open owner has declared; see DeclareOpen
}

// Group is one owner's params, in the order of their declaration. A Set that
// is made from another has the same *Group unless a value differs or the owner
// declared anew.
type Group struct {
	Owner  string
	Specs  []Spec
	Values []Value
}

// owner is a Group with what can change while its values do not.
type owner struct {
	*Group
	prefix   string // of the keys that lie under its name
	keys     []string
	sources  []string
	defaults []Value
}

type place struct {
	owner string
	index int
}

// WithLayer adds a layer, or replaces its assignments. Those that name no param
// wait for one to be declared; see Unknown. It is an error if a read-only param
// that is already declared would change.
func (s *Set) WithLayer(id Layer, assignments []Assignment) (*Set, error) {
	return s.WithStartLayer(id, assignments, func(string) bool { return false })
}

// WithStartLayer is WithLayer that may change the read-only params of the owners that have
// yet to start.
func (s *Set) WithStartLayer(id Layer, assignments []Assignment, starting func(owner string) bool) (*Set, error) {
	next := *s
	fresh := newLayer(id, assignments)
	touched := s.ownersOf(assignments)
	if i := s.find(id); i >= 0 {
		touched = append(touched, s.ownersOf(s.layers[i].list)...)
		next.layers = slices.Clone(s.layers)
		next.layers[i] = fresh
	} else {
		next.layers = append(slices.Clip(s.layers), fresh)
		next.layers = slices.SortedStableFunc(slices.Values(next.layers), func(a, b *layer) int { return int(a.Kind - b.Kind) })
	}
	next.owners = maps.Clone(s.owners)
	slices.Sort(touched)
	for _, name := range slices.Compact(touched) {
		old := s.owners[name]
		now, err := next.resolve(name, old.Specs, old.keys)
		if err != nil {
			return nil, err
		}
		for i, spec := range old.Specs {
			if spec.ReadOnly && now.Values[i] != old.Values[i] && !starting(name) {
				a := Assignment{Origin: id.Name} // stands for one that was taken away
				if at, ok := fresh.byKey[old.keys[i]]; ok {
					a = assignments[at]
				}
				return nil, id.Kind.fault(a, fullName(name, spec.Name), ErrReadOnly)
			}
		}
		if slices.Equal(now.Values, old.Values) {
			now.Group = old.Group
		}
		next.owners[name] = now
	}
	return next.withOpenParams()
}

// Change sets params while running. Each name must be that of a writable param.
func (s *Set) Change(assignments []Assignment) (*Set, error) {
	replaced := make(map[string]bool, len(assignments))
	for _, a := range assignments {
		p, ok := s.Lookup(a.Name)
		switch {
		case !ok && !s.isOpen(a.Name):
			return nil, s.NotFound(a.Name)
		case ok && p.ReadOnly:
			return nil, Changed.fault(a, p.Name, ErrReadOnly)
		case replaced[key(a.Name)]:
			return nil, Changed.fault(a, cmp.Or(p.Name, a.Name), errors.New("set twice in one change"))
		}
		replaced[key(a.Name)] = true
	}
	id := Layer{Kind: Changed}
	var kept []Assignment
	if i := s.find(id); i >= 0 {
		kept = slices.DeleteFunc(slices.Clone(s.layers[i].list), func(a Assignment) bool { return replaced[key(a.Name)] })
	}
	return s.WithLayer(id, append(kept, assignments...))
}

// Declare gives an owner its params, in place of any that it had. Values that
// were set stay set, so it is an error if one does not suit its new Spec.
func (s *Set) Declare(name string, specs []Spec) (*Set, error) {
	return s.redeclare(name, specs, false)
}

func (s *Set) declare(name string, specs []Spec) (*Set, error) {
	next := s.without(name)
	keys := make([]string, len(specs))
	for i := range specs {
		full := fullName(name, specs[i].Name)
		if err := specs[i].validate(); err != nil {
			return nil, &Error{Name: fmt.Sprintf("%.*s", maxFullName, full), Err: err}
		}
		keys[i] = key(full)
		if at, taken := next.places[keys[i]]; taken {
			others := specs
			if at.owner != name {
				others = s.owners[at.owner].Specs
			}
			return nil, collision(full, fullName(at.owner, others[at.index].Name))
		}
		next.places[keys[i]] = place{name, i}
	}
	declared, err := next.resolve(name, specs, keys)
	if err != nil {
		return nil, err
	}
	next.owners[name] = declared
	return next, nil
}

func collision(name, other string) error {
	if name == other {
		return &Error{Name: name, Err: errors.New("the param is declared twice")}
	}
	return &Error{Name: name, Err: fmt.Errorf("collides with the param %s: letter case does not count, and '.', '_' and '-' are alike", other)}
}

// Remove forgets an owner: its params, its Option layer, and the changes that
// were made to its params. Other assignments wait for it to return.
func (s *Set) Remove(name string) *Set {
	next := s.without(name)
	next.layers, next.open = nil, s.openWithout(name)
	for _, l := range s.layers {
		switch {
		case l.Layer == Layer{Option, name}:
			continue
		case l.Kind == Changed:
			l = newLayer(l.Layer, slices.DeleteFunc(slices.Clone(l.list), func(a Assignment) bool {
				return s.places[key(a.Name)].owner == name
			}))
		}
		next.layers = append(next.layers, l)
	}
	return next
}

// without returns a Set that has maps of its own and none of an owner's params.
func (s *Set) without(name string) *Set {
	next := &Set{layers: s.layers, owners: maps.Clone(s.owners), places: maps.Clone(s.places), open: s.open}
	if next.owners == nil {
		next.owners, next.places = map[string]*owner{}, map[string]place{}
	}
	if old := s.owners[name]; old != nil {
		for _, k := range old.keys {
			delete(next.places, k)
		}
		delete(next.owners, name)
	}
	return next
}

// resolve finds the value in force for each of an owner's params.
func (s *Set) resolve(name string, specs []Spec, keys []string) (*owner, error) {
	o := &owner{
		prefix:   key(name) + ".",
		Group:    &Group{Owner: name, Specs: specs, Values: make([]Value, len(specs))},
		keys:     keys,
		sources:  make([]string, len(specs)),
		defaults: make([]Value, len(specs)),
	}
	for i := range specs {
		o.Values[i], o.defaults[i], o.sources[i] = specs[i].Default, specs[i].Default, Default.source(Assignment{})
		won := false
		for _, l := range slices.Backward(s.layers) {
			at, ok := l.byKey[keys[i]]
			// A value that loses is checked only if it was meant for this run:
			// -p must be able to overrule a bad one in the machine's file.
			if !ok || won && !l.Kind.deliberate() && l.Kind != Default {
				continue
			}
			a := l.list[at]
			v, err := specs[i].parse(a.Text)
			if err != nil {
				return nil, l.Kind.fault(a, fullName(name, specs[i].Name), err)
			}
			if l.Kind == Default {
				o.defaults[i] = v
			}
			if !won {
				o.Values[i], o.sources[i], won = v, l.Kind.source(a), true
			}
		}
	}
	return o, nil
}

func (s *Set) find(id Layer) int {
	return slices.IndexFunc(s.layers, func(l *layer) bool { return l.Layer == id })
}

func (s *Set) ownersOf(assignments []Assignment) []string {
	var names []string
	for _, a := range assignments {
		if at, ok := s.places[key(a.Name)]; ok {
			names = append(names, at.owner)
		}
	}
	return names
}
