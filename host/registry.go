package host

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/wrun-dev/wrun/abi"
	"github.com/wrun-dev/wrun/host/internal/param"
)

// registry is what a runtime has at one moment: components, provided functions
// and params. A published registry never changes, so calls read it without a
// lock, and a change of many things is one store of a pointer.
type registry struct {
	params   *param.Set
	settings settings
	versions []*version // in the order of loading
	byName   map[string]*version
	provided map[string]*provided
	tools    []*version
}

// version is a component's code between two reloads.
type version struct {
	*manifest
	component *Component
	module    *module
}

// describe names the version in a message.
func (v *version) describe() string {
	if v.version == "" {
		return "the old version"
	}
	return "version " + v.version
}

// publish replaces the registry by what next makes of it. next runs with rt.mu held.
func (rt *Runtime) publish(next func(*registry) (*registry, error)) (before, after *registry, err error) {
	rt.mu.Lock()
	defer rt.mu.Unlock()
	if rt.closed {
		return nil, nil, errRuntimeClosed
	}
	before = rt.registry.Load()
	if after, err = next(before); err == nil {
		rt.registry.Store(after)
	}
	return before, after, err
}

// update publishes what edit makes of a copy of the registry.
func (rt *Runtime) update(edit func(r *registry) error) error {
	_, _, err := rt.publish(func(r *registry) (*registry, error) { return r.edited(edit) })
	return err
}

// edited returns what edit makes of a copy of r. The copy shares r's slices and
// maps, which its methods replace rather than alter.
func (r *registry) edited(edit func(r *registry) error) (*registry, error) {
	next := *r
	if err := edit(&next); err != nil {
		return nil, err
	}
	if next.params.Of(hostName) != r.params.Of(hostName) {
		next.settings = readSettings(next.params)
	}
	return &next, nil
}

// versionOf returns the current version of c, or nil if it is not loaded.
func (r *registry) versionOf(c *Component) *version {
	if v := r.byName[c.name]; v != nil && v.component == c {
		return v
	}
	return nil
}

// add brings in a component's first version.
func (r *registry) add(v *version) (err error) {
	c := v.component
	if other := r.byName[c.name]; other != nil {
		if c.path != "" && c.path == other.component.path {
			return fmt.Errorf("%s is loaded already; a second one needs a name of its own (in Go, host.As)", c.path)
		}
		return fmt.Errorf("%s and %s are both named %s", other.component.label(), c.label(), c.name)
	}
	framework, _ := splitName(c.name)
	if err := r.checkOwner(c.name, ownerKind(framework)); err != nil {
		return err
	}
	if selects(framework) && r.params.Of(framework) == nil {
		doc := "the members of " + framework + " that may be selected, or after ^ those that may not"
		if r.params, err = r.params.Declare(framework, []param.Spec{{Doc: doc, Type: abi.ParamString}}); err != nil {
			return err
		}
	}
	if len(c.options.params) > 0 {
		layer := param.Layer{Kind: param.Option, Name: c.name}
		if r.params, err = r.params.WithLayer(layer, c.options.assignments(c.name)); err != nil {
			return err
		}
	}
	r.setVersions(append(slices.Clone(r.versions), v))
	r.params, err = r.params.Declare(c.name, v.params)
	return err
}

// replace brings in a later version of a component.
func (r *registry) replace(v *version) (err error) {
	at := slices.Index(r.versions, r.versionOf(v.component))
	if at < 0 {
		return v.component.errUnloaded()
	}
	r.setVersions(slices.Replace(slices.Clone(r.versions), at, at+1, v))
	r.params, err = r.params.Declare(v.component.name, v.params)
	return err
}

func (r *registry) remove(c *Component) {
	r.setVersions(slices.DeleteFunc(slices.Clone(r.versions), func(v *version) bool { return v.component == c }))
	r.params = r.params.Remove(c.name)
	if framework, _ := splitName(c.name); selects(framework) && len(r.members(framework)) == 0 {
		r.params = r.params.Remove(framework)
	}
}

func (r *registry) setVersions(versions []*version) {
	r.versions, r.byName, r.tools = versions, make(map[string]*version, len(versions)), nil
	for _, v := range versions {
		r.byName[v.component.name] = v
		if v.tool {
			r.tools = append(r.tools, v)
		}
	}
}

func (r *registry) provide(p *provided) error {
	if r.provided[p.name] != nil {
		return fmt.Errorf("%s is provided twice", p.name)
	}
	if err := r.checkOwner(p.name, ownedByEmbedder); err != nil {
		return err
	}
	provided := map[string]*provided{p.name: p}
	maps.Copy(provided, r.provided)
	r.provided = provided
	return nil
}

// has reports whether a call of that name could reach a function.
func (r *registry) has(name string) bool {
	owner, last := splitName(name)
	if v := r.byName[owner]; v != nil {
		return v.funcByName[last] != nil
	}
	return r.provided[name] != nil ||
		slices.ContainsFunc(r.members(owner), func(v *version) bool { return v.funcByName[last] != nil })
}

// funcs lists the functions by name.
func (r *registry) funcs() []FuncInfo {
	var list []FuncInfo
	for _, v := range r.versions {
		list = append(list, v.funcInfos()...)
	}
	for _, p := range r.provided {
		list = append(list, FuncInfo{p.name, p.doc})
	}
	slices.SortFunc(list, func(a, b FuncInfo) int { return strings.Compare(a.Name, b.Name) })
	return list
}

func (r *registry) errNoFunc(name string) error {
	var names []string
	for _, f := range r.funcs() {
		names = append(names, f.Name)
	}
	if nearest := param.Nearest(name, names); nearest != "" {
		return because(ErrNotFound, "%s: no such function; did you mean %s?", name, nearest)
	}
	return because(ErrNotFound, "%s: no such function", name)
}

// checkNeeds says which of the functions that v needs are missing or not granted.
func (r *registry) checkNeeds(v *version) error {
	var missing, denied []string
	for _, name := range v.needs {
		if !r.has(name) {
			missing = append(missing, name)
		} else if !v.component.options.mayCall(name) {
			denied = append(denied, name)
		}
	}
	var errs []error
	if missing != nil {
		errs = append(errs, because(ErrNotFound, "%s needs functions that are not there: %s",
			v.component.name, strings.Join(missing, ", ")))
	}
	if denied != nil {
		errs = append(errs, because(ErrDenied, "%s needs to call %s; grant that with host.AllowCalls",
			v.component.name, strings.Join(denied, ", ")))
	}
	return errors.Join(errs...)
}
