package param

import (
	"maps"
	"slices"
	"strings"
)

// Param is a declared param with the value that is in force.
type Param struct {
	*Spec
	Name    string // the full name, as it was declared
	Owner   string
	Index   int // in its owner's Group
	Value   Value
	Default Value  // the Spec's, unless the Default layer has another
	Source  string // "default", "-p", "file params.conf:3", "environment WRUN_A_B", ...
}

func (o *owner) param(i int) Param {
	spec := &o.Specs[i]
	return Param{
		Spec: spec, Name: fullName(o.Owner, spec.Name), Owner: o.Owner, Index: i,
		Value: o.Values[i], Default: o.defaults[i], Source: o.sources[i],
	}
}

// Of returns an owner's params, or nil if it has not declared.
func (s *Set) Of(name string) *Group {
	if o := s.owners[name]; o != nil {
		return o.Group
	}
	return nil
}

// Lookup finds a param by any spelling of its full name.
func (s *Set) Lookup(name string) (Param, bool) {
	at, ok := s.places[key(name)]
	if !ok {
		return Param{}, false
	}
	return s.owners[at.owner].param(at.index), true
}

// All lists the params by owner's name, and then in the order of declaration.
func (s *Set) All() []Param {
	all := make([]Param, 0, len(s.places))
	for _, name := range slices.Sorted(maps.Keys(s.owners)) {
		o := s.owners[name]
		for i := range o.Specs {
			all = append(all, o.param(i))
		}
	}
	return all
}

// Diff lists the params that old has too, but with another value, and those that
// an open owner has gained.
func (s *Set) Diff(old *Set) []Param {
	return slices.DeleteFunc(s.All(), func(p Param) bool {
		before, ok := old.Lookup(p.Name)
		return !ok && !p.open || ok && before.Value == p.Value
	})
}

// Changes lists what a checkpoint holds for the Checkpoint layer of a later
// run: the values in force that a change set, in this run or an earlier one.
// Secrets are left out.
func (s *Set) Changes() []Assignment {
	var list []Assignment
	for _, p := range s.All() {
		changed := p.Source == Changed.source(Assignment{}) || p.Source == Checkpoint.source(Assignment{})
		if changed && !p.Secret {
			list = append(list, Assignment{Name: p.Name, Text: Format(p.Type, p.Value)})
		}
	}
	return list
}

// NotFound returns the error for a name that Lookup does not know.
func (s *Set) NotFound(name string) *Error {
	return &Error{Name: name, Nearest: s.nearest(name), Err: ErrUnknown}
}

func (s *Set) nearest(name string) string {
	var names []string
	for _, p := range s.All() {
		names = append(names, p.Name)
	}
	return Nearest(name, names)
}

// Unknown is an assignment that names no param.
type Unknown struct {
	Err   *Error
	Layer Layer
	Fatal bool // an error, and not a mere warning
}

// Unknown lists the assignments that name no param. Those of -p, --params and
// WithParams are fatal. Others are listed only if their owner has declared,
// and never a change, whose param can only have been dropped by a reload.
func (s *Set) Unknown() []Unknown {
	const suggestions = 10 // each one costs a pass over all names
	var list []Unknown
	for _, l := range slices.Backward(s.layers) {
		for _, a := range l.list {
			k := key(a.Name)
			if _, known := s.places[k]; known || l.Kind == Changed || !l.Kind.deliberate() && !s.hasOwnerOf(k) {
				continue
			}
			err := l.Kind.fault(a, a.Name, ErrUnknown)
			if len(list) < suggestions {
				err.Nearest = s.nearest(a.Name)
			}
			list = append(list, Unknown{Err: err, Layer: l.Layer, Fatal: l.Kind.deliberate()})
		}
	}
	return list
}

// hasOwnerOf reports whether a key lies under the name of a declared owner. An
// owner whose one param bears its name is a framework, and the keys under that
// belong to members, which may not be loaded.
func (s *Set) hasOwnerOf(k string) bool {
	for _, o := range s.owners {
		framework := len(o.Specs) == 1 && o.Specs[0].Name == ""
		if !framework && strings.HasPrefix(k, o.prefix) {
			return true
		}
	}
	return false
}
