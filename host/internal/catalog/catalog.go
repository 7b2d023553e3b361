// Package catalog says what a runtime has loaded at one moment: components with their
// versions, provided functions and params. It runs no guest.
//
// A Catalog never changes. Each method that would alter it returns another, so calls
// read the [Current] one without a lock, and a change of many things is one store of a pointer.
package catalog

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/wrun-dev/wrun/abi"
	"github.com/wrun-dev/wrun/host/internal/component"
	"github.com/wrun-dev/wrun/host/internal/errs"
	"github.com/wrun-dev/wrun/host/internal/guest"
	"github.com/wrun-dev/wrun/host/internal/names"
	"github.com/wrun-dev/wrun/host/internal/param"
)

// Catalog is what a runtime has at one moment. Its fields are for reading.
type Catalog struct {
	Params   *param.Set
	Settings Settings
	// Versions are in the order of loading, and Tools are those among them that are tools.
	Versions, Tools []*Version
	// Types has the embedder's resource types.
	Types []*component.ProvidedType

	byName   map[string]*Version
	provided map[string]*Provided
	bound    map[Binding]func(*guest.Func) error
}

// Named returns the version of the component of that name, or nil.
func (c *Catalog) Named(name string) *Version { return c.byName[name] }

// VersionOf returns the version of a component, or nil if that is not loaded.
func (c *Catalog) VersionOf(component *Component) *Version {
	if v := c.byName[component.Name]; v != nil && v.Component == component {
		return v
	}
	return nil
}

// OptionsOf returns the options of a component's version, or its first ones if it is not loaded.
func (c *Catalog) OptionsOf(component *Component) *Options {
	if v := c.VersionOf(component); v != nil {
		return v.Options
	}
	return component.First
}

// Provided returns the embedder's function of that name, or nil.
func (c *Catalog) Provided(name string) *Provided { return c.provided[name] }

// with returns a catalog with other params and versions, unless err is set.
func (c *Catalog) with(versions []*Version, params *param.Set, err error) (*Catalog, error) {
	if err != nil {
		return nil, err
	}
	next := &Catalog{Params: params, Settings: c.Settings, Versions: versions, byName: make(map[string]*Version, len(versions)), Types: c.Types, provided: c.provided, bound: c.bound}
	if params.Of(names.Host) != c.Params.Of(names.Host) {
		next.Settings = readSettings(params)
	}
	for _, v := range versions {
		if next.byName[v.Component.Name] = v; v.Tool {
			next.Tools = append(next.Tools, v)
		}
	}
	return next, nil
}

// Add brings in a component's first version.
func (c *Catalog) Add(v *Version) (*Catalog, error) {
	component := v.Component
	if other := c.byName[component.Name]; other != nil {
		if component.Path != "" && component.Path == other.Component.Path {
			return nil, fmt.Errorf("%s is loaded already; a second one needs a name of its own (in Go, host.As)", component.Path)
		}
		return nil, fmt.Errorf("%s and %s are both named %s", other.Component.Label(), component.Label(), component.Name)
	}
	err := c.checkOwner(component.Name, ownerOf(component.Name))
	params := c.Params
	if framework, _ := names.Split(component.Name); err == nil && Selects(framework) && params.Of(framework) == nil {
		doc := "the members of " + framework + " that may be selected, or after ^ those that may not"
		params, err = params.Declare(framework, []param.Spec{{Doc: doc, Type: abi.ParamString}})
	}
	if err == nil {
		params, err = v.declare(params)
	}
	next, err := c.with(append(slices.Clip(c.Versions), v), params, err)
	if err == nil {
		err = next.checkImporters(c)
	}
	return next, err
}

// Replace brings in a later version of a component.
func (c *Catalog) Replace(v *Version) (*Catalog, error) {
	at := slices.Index(c.Versions, c.VersionOf(v.Component))
	if at < 0 {
		return nil, v.Component.ErrUnloaded()
	}
	params, err := v.declare(c.Params)
	next, err := c.with(slices.Replace(slices.Clone(c.Versions), at, at+1, v), params, err)
	if err == nil {
		err = next.checkUsers(c)
	}
	return next, err
}

// Remove takes a component out, with its params.
func (c *Catalog) Remove(component *Component) *Catalog {
	params := c.Params.Remove(component.Name)
	if framework, _ := names.Split(component.Name); len(c.Members(framework)) == 1 {
		params = params.Remove(framework)
	}
	next, _ := c.with(slices.DeleteFunc(slices.Clone(c.Versions), func(v *Version) bool { return v.Component == component }), params, nil)
	next.bound = c.unbound(component)
	return next
}

// Provide brings in a function of the embedder's.
func (c *Catalog) Provide(p *Provided) (*Catalog, error) {
	if c.provided[p.Name] != nil {
		return nil, fmt.Errorf("%s is provided twice", p.Name)
	}
	if err := c.checkOwner(p.Name, ownedByEmbedder); err != nil {
		return nil, err
	}
	next := *c
	next.provided = map[string]*Provided{p.Name: p}
	maps.Copy(next.provided, c.provided)
	return &next, nil
}

// The kinds of owner that the first part of a name can have.
const (
	ownedByComponent = "a component"
	ownedByFramework = "a framework"
	ownedByEmbedder  = "the embedding program"
)

func ownerOf(component string) string {
	if strings.Contains(component, ".") {
		return ownedByFramework
	}
	return ownedByComponent
}

// checkOwner refuses a name whose first part belongs to another kind of owner.
func (c *Catalog) checkOwner(name, kind string) error {
	first := names.First(name)
	if strings.EqualFold(first, names.Host) {
		return fmt.Errorf("the name %s is taken: %s is wrun's own", name, names.Host)
	}
	taken := func(other, owner string) error {
		return fmt.Errorf("the name %s is taken: %s belongs to %s (%s)", name, first, owner, other)
	}
	for _, v := range c.Versions {
		if other := v.Component.Name; names.First(other) == first && ownerOf(other) != kind {
			return taken(other, ownerOf(other))
		}
	}
	provided := slices.Collect(maps.Keys(c.provided))
	for _, p := range c.Types {
		provided = append(provided, p.Name)
	}
	for _, other := range provided {
		if names.First(other) == first && kind != ownedByEmbedder {
			return taken(other, ownedByEmbedder)
		}
	}
	return nil
}

// Has reports whether a call of that full name could reach a function.
func (c *Catalog) Has(name string) bool {
	owner, last := names.Split(name)
	if v := c.byName[owner]; v != nil {
		return v.Func(last) != nil
	}
	return c.provided[name] != nil || slices.ContainsFunc(c.Members(owner), func(v *Version) bool { return v.Func(last) != nil })
}

// Funcs returns the doc of every function, by its full name.
func (c *Catalog) Funcs() map[string]string {
	docs := map[string]string{}
	for _, v := range c.Versions {
		for _, f := range v.Funcs {
			docs[v.Component.Name+"."+f.Name] = f.Doc
		}
	}
	for _, p := range c.provided {
		docs[p.Name] = p.Doc
	}
	return docs
}

// ErrNoFunc returns the error for a function that is not there.
func (c *Catalog) ErrNoFunc(name string) error {
	if nearest := param.Nearest(name, slices.Sorted(maps.Keys(c.Funcs()))); nearest != "" {
		return errs.Because(errs.ErrNotFound, "%s: no such function; did you mean %s?", name, nearest)
	}
	return errs.Because(errs.ErrNotFound, "%s: no such function", name)
}

// CheckNeeds says which of the functions that v needs are missing or not granted.
func (c *Catalog) CheckNeeds(v *Version) error {
	var missing, denied []string
	for _, name := range v.Needs {
		if !c.Has(name) {
			missing = append(missing, name)
		} else if !v.Options.MayCall(name) {
			denied = append(denied, name)
		}
	}
	var err error
	if missing != nil {
		err = errs.Because(errs.ErrNotFound, "%s needs functions that are not there: %s", v.Component.Name, strings.Join(missing, ", "))
	}
	if denied != nil {
		err = errors.Join(err, errs.Because(errs.ErrDenied, "%s needs to call %s; grant that with host.AllowCalls",
			v.Component.Name, strings.Join(denied, ", ")))
	}
	return errors.Join(err, c.checkImports(v))
}
