package component

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/wrun-dev/wrun/host/internal/component/canon"
	"github.com/wrun-dev/wrun/host/internal/component/decode"
	"github.com/wrun-dev/wrun/host/internal/component/wit"
)

// resolveImports finds the arguments of the outermost component.
func (f *frame) resolveImports(imports []decode.Extern) error {
	for _, e := range imports {
		f.Imports = append(f.Imports, e.Name)
		var err error
		if e.Sort == decode.Instance {
			name := cmp.Or(e.Implements, e.Name)
			f.args[e.Name], err = f.resolveInterface(name, f.findInterface(name), e.Type.(*decode.InstanceType))
		} else {
			f.args[e.Name], err = f.resolve("", nil, e)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (l *linker) findInterface(name string) *Interface {
	name = wit.Canonical(name)
	for _, library := range l.libraries {
		for _, i := range library.interfaces {
			if slices.ContainsFunc(i.names, func(n string) bool { return wit.Canonical(n) == name }) {
				return i
			}
		}
	}
	return nil
}

// checkLinkable refuses an interface that no library has, if it is one of theirs at another version.
func (l *linker) checkLinkable(name string) error {
	unversioned, _ := wit.SplitVersion(name)
	var versions []string
	for _, library := range l.libraries {
		for _, i := range library.interfaces {
			for _, n := range i.names {
				if other, version := wit.SplitVersion(n); other == unversioned {
					versions = append(versions, version)
				}
			}
		}
	}
	if versions == nil {
		return nil
	}
	return fmt.Errorf("it imports %s, and wrun has that interface only at %s, and at versions compatible with that", name, strings.Join(versions, " and "))
}

// resolveInterface makes the instance for an import. Without an Interface its functions become Needs.
func (f *frame) resolveInterface(name string, from *Interface, t *decode.InstanceType) (bundle, error) {
	items := make(bundle)
	for _, e := range t.Exports.List {
		if from == nil && e.Sort == decode.Func {
			if err := f.checkLinkable(name); err != nil {
				return nil, err
			}
		}
		var err error
		if items[e.Name], err = f.resolve(name, from, e); err != nil {
			return nil, err
		}
	}
	return items, nil
}

func (f *frame) resolve(iface string, from *Interface, e decode.Extern) (any, error) {
	if err := f.checkLimits(); err != nil {
		return nil, err
	}
	s := &Signature{Interface: iface, Name: e.Name}
	var item any
	var err error
	switch e.Sort {
	case decode.Func:
		s.Type = f.concrete(e.Type.(*wit.Func))
		item, err = f.resolveFunc(s, from)
	case decode.Type:
		item, err = f.resolveType(iface, e, from)
	case decode.Instance:
		return f.resolveInterface(iface+"/"+e.Name, nil, e.Type.(*decode.InstanceType))
	default:
		err = fmt.Errorf("wrun gives a component only functions, types and interfaces, and no %s", e.Sort)
	}
	if err != nil {
		return nil, fmt.Errorf("it imports %s: %w", s, err)
	}
	return item, nil
}

func (f *frame) resolveType(iface string, e decode.Extern, from *Interface) (*wit.Resource, error) {
	t, ok := e.Type.(*wit.Type)
	if !ok || t.Resource == nil {
		return nil, nil
	}
	r := f.resources[t.Resource]
	switch {
	case r != nil:
	case from == nil:
		r = &wit.Resource{Impl: linkedResource, Interface: iface, Name: e.Name}
	case from.resources[e.Name] != nil:
		r = from.resources[e.Name]
	case from.refusal != nil:
		r = &wit.Resource{Impl: new(canon.HostResource)}
	default:
		return nil, fmt.Errorf("wrun's %s has no such resource type", from.names[0])
	}
	f.resources[t.Resource] = r
	return r, nil
}

var errNoLinks = errors.New("nothing provides it")

func (l *linker) resolveFunc(s *Signature, from *Interface) (*imported, error) {
	resolved := &imported{name: s.String(), typ: s.Type}
	if from == nil {
		need := len(l.Needs)
		l.Needs = append(l.Needs, s)
		resolved.call = func(in *Instance, c *Call) error {
			if in.config.Links == nil {
				return fmt.Errorf("%s: %w", s, errNoLinks)
			}
			return in.config.Links.Call(need, c)
		}
		return resolved, nil
	}
	fn, ok := from.funcs[s.Name]
	if !ok {
		if from.refusal == nil {
			return nil, fmt.Errorf("wrun's %s has no such function", from.names[0])
		}
		resolved.call = func(*Instance, *Call) error { return fmt.Errorf("%s: %w", s, from.refusal) }
		return resolved, nil
	}
	l.steps += s.Type.Params.Nodes()
	matched, err := newGoFunc(fn, from.library.state, s.Type)
	if err != nil {
		return nil, fmt.Errorf("%s is not its type in wrun's %s: %w", s.Type, from.names[0], err)
	}
	if matched.state != nil && !slices.Contains(l.states, matched.state) {
		l.states = append(l.states, matched.state)
	}
	resolved.matched, matched.index = matched, l.goFuncs
	l.goFuncs++
	return resolved, nil
}
