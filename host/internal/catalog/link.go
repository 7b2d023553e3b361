package catalog

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/wrun-dev/wrun/host/internal/component"
	"github.com/wrun-dev/wrun/host/internal/component/canon"
	"github.com/wrun-dev/wrun/host/internal/component/wit"
	"github.com/wrun-dev/wrun/host/internal/errs"
	"github.com/wrun-dev/wrun/host/internal/guest"
	"github.com/wrun-dev/wrun/host/internal/names"
)

// Link is the function that serves an import of a standard component.
type Link struct {
	// Name is its full name.
	Name string
	// Provided or else Func is set.
	Provided *Provided
	Func     *guest.Func
	// wraps says that the function's component also imports the interface that it exports.
	wraps bool
}

// Link finds what serves one of the Imports of v, and checks its grant and its type. That
// is the component that exports the import, or else a function that is named after it.
func (c *Catalog) Link(v *Version, imported *component.Signature) (Link, error) {
	found := c.exporters(v, imported)
	if found == nil {
		found = c.namesakes(v, imported)
	}
	what := fmt.Sprintf("%s imports %s", v.Component.Name, imported)
	granted := slices.DeleteFunc(slices.Clone(found), func(l Link) bool { return !v.Options.MayCall(l.Name) })
	for _, l := range granted {
		if l.wraps {
			granted = []Link{l} // The last to be loaded is the outermost.
		}
	}
	switch {
	case len(found) == 0:
		return Link{}, errs.Because(errs.ErrNotFound, "%s, which nothing provides%s", what, c.otherVersions(v, imported))
	case len(granted) == 0:
		return Link{}, errs.Because(errs.ErrDenied, "%s, which is %s; grant that with host.AllowCalls", what, found[0].Name)
	case len(granted) > 1:
		return Link{}, fmt.Errorf("%s, which both %s and %s provide; load or grant only one", what, granted[0].Name, granted[1].Name)
	}
	if err := granted[0].Check(imported.Type); err != nil {
		return Link{}, fmt.Errorf("%s, which %s does not fit: %w", what, granted[0].Name, err)
	}
	return granted[0], nil
}

// Check refuses a link whose function cannot be called with that type.
func (l Link) Check(t *wit.Func) (err error) {
	switch {
	case l.Func != nil && l.Func.Export != nil:
		return l.Func.Export.Type.Match(t, component.SameResource)
	case l.Provided != nil && l.Provided.Typed != nil:
		_, err = l.Provided.Typed(t)
	case t.Has()&wit.Handles != 0:
		err = errors.New("it takes bytes, which cannot hold a resource")
	}
	return err
}

// find lists the functions of the components beside v that match.
func (c *Catalog) find(v *Version, matches func(*Version, *guest.Func) bool) (found []Link) {
	for _, other := range c.Versions {
		for _, f := range other.Funcs {
			if other.Component != v.Component && !other.Component.Private && matches(other, f) {
				found = append(found, Link{Name: other.Component.Name + "." + f.Name, Func: f})
			}
		}
	}
	return found
}

// exporters lists the functions that are exported as v imports them. If v exports that function
// too, it leaves out the wrappers that were loaded after v, since those wrap v.
func (c *Catalog) exporters(v *Version, imported *component.Signature) (found []Link) {
	exported := func(f *guest.Func) bool { return f.Export != nil && f.Export.Is(imported.Interface, imported.Name) }
	sameInterface := func(s *component.Signature) bool {
		return s.Is(imported.Interface, s.Name) && (s.Interface != "" || s.Name == imported.Name)
	}
	afterWrapper := false
	for _, other := range c.Versions {
		at, wraps := slices.IndexFunc(other.Funcs, exported), slices.ContainsFunc(other.Imports, sameInterface)
		if other.Component == v.Component {
			afterWrapper = slices.ContainsFunc(v.Funcs, exported)
		} else if at >= 0 && !other.Component.Private && (!wraps || !afterWrapper) {
			found = append(found, Link{Name: other.Component.Name + "." + other.Funcs[at].Name, Func: other.Funcs[at], wraps: wraps})
		}
	}
	return found
}

// namedAfter returns the test of whether OWNER.NAME is named after an item of an interface. That
// is users.get for get of any interface users, and OWNER.get for one outside any interface.
func namedAfter(iface, item string) func(owner, name string) bool {
	iface, _ = wit.SplitVersion(iface)
	iface, item = canon.Fold(iface[strings.LastIndexByte(iface, '/')+1:]), canon.Fold(item)
	return func(owner, name string) bool {
		return canon.Fold(name) == item && (iface == "" || canon.Fold(owner) == iface)
	}
}

// namesakes finds the functions that are named after an import.
func (c *Catalog) namesakes(v *Version, imported *component.Signature) []Link {
	matches := namedAfter(imported.Interface, imported.ShortName())
	found := c.find(v, func(other *Version, f *guest.Func) bool {
		return f.Export == nil && !other.Component.Builtin && matches(other.Component.Name, f.Name)
	})
	for _, name := range slices.Sorted(maps.Keys(c.provided)) {
		if matches(names.Split(name)) {
			found = append(found, Link{Name: name, Provided: c.provided[name]})
		}
	}
	return found
}

// otherVersions says which versions of an import's interface are there.
func (c *Catalog) otherVersions(v *Version, imported *component.Signature) string {
	want, _ := wit.SplitVersion(imported.Interface)
	var others []string
	for _, l := range c.find(v, func(_ *Version, f *guest.Func) bool { return f.Export != nil && want != "" }) {
		if iface, _ := wit.SplitVersion(l.Func.Export.Interface); iface == want {
			owner, _ := names.Split(l.Name)
			others = append(others, owner+" exports "+l.Func.Export.Interface)
		}
	}
	if others == nil {
		return ""
	}
	return " (" + strings.Join(slices.Compact(others), ", ") + ")"
}

// checkImports says which imports of v cannot be linked, with one error for each interface.
func (c *Catalog) checkImports(v *Version) error {
	var faults []error
	failed := make(map[string]bool)
	for _, imported := range v.Imports {
		if failed[imported.Interface] {
			continue
		}
		if _, err := c.Link(v, imported); err != nil && (!v.Options.Stubs || !errors.Is(err, errs.ErrNotFound)) {
			faults, failed[imported.Interface] = append(faults, err), imported.Interface != ""
		}
	}
	return errors.Join(faults...)
}

// Binding is a use of a function by the embedder's Go code, which reloads must not break.
type Binding struct {
	// Name is the function's full name, and Types stands for the Go types that it is called with.
	Name  string
	Types any
}

// Bind checks a function, and has each later version of it pass the same check.
func (c *Catalog) Bind(b Binding, check func(*guest.Func) error) (*Catalog, error) {
	if err := c.checkBinding(b, check); err != nil {
		return nil, err
	}
	if c.bound[b] != nil {
		return c, nil
	}
	next := *c
	next.bound = map[Binding]func(*guest.Func) error{b: check}
	maps.Copy(next.bound, c.bound)
	return &next, nil
}

// TypeOf returns the type of the function of that full name, or nil if it has none.
func (c *Catalog) TypeOf(name string) *wit.Func {
	if funcs := c.targets(name); len(funcs) > 0 && funcs[0].Export != nil {
		return funcs[0].Export.Type
	}
	return nil
}

// targets lists the functions of components that a call of that full name could reach.
func (c *Catalog) targets(name string) (funcs []*guest.Func) {
	owner, last := names.Split(name)
	for _, v := range append(c.Members(owner), c.byName[owner]) {
		if v != nil && v.Func(last) != nil {
			funcs = append(funcs, v.Func(last))
		}
	}
	return funcs
}

func (c *Catalog) checkBinding(b Binding, check func(*guest.Func) error) error {
	if !c.Has(b.Name) {
		return c.ErrNoFunc(b.Name)
	}
	for _, f := range c.targets(b.Name) {
		if err := check(f); err != nil {
			return fmt.Errorf("%s: %w", b.Name, err)
		}
	}
	return nil
}

// checkImporters refuses a catalog in which an import fails that worked in before.
func (c *Catalog) checkImporters(before *Catalog) error {
	for _, v := range c.Versions {
		if len(v.Imports) == 0 || before.VersionOf(v.Component) != v || before.checkImports(v) != nil {
			continue
		}
		if err := c.checkImports(v); err != nil {
			return fmt.Errorf("it would break another component: %w", err)
		}
	}
	return nil
}

// checkUsers is checkImporters for bindings too.
func (c *Catalog) checkUsers(before *Catalog) error {
	if err := c.checkImporters(before); err != nil {
		return err
	}
	for b, check := range c.bound {
		if err := c.checkBinding(b, check); err != nil && before.checkBinding(b, check) == nil {
			return fmt.Errorf("it would break a function that the program has bound: %w", err)
		}
	}
	return nil
}

// unbound returns the bindings but for those to a component.
func (c *Catalog) unbound(component *Component) map[Binding]func(*guest.Func) error {
	bound := maps.Clone(c.bound)
	maps.DeleteFunc(bound, func(b Binding, _ func(*guest.Func) error) bool {
		owner, _ := names.Split(b.Name)
		return owner == component.Name
	})
	return bound
}
