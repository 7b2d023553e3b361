package host

import (
	"context"
	"slices"

	"github.com/wrun-dev/wrun/internal/builtin"
)

// Inspect describes the components at the paths, or with none the built-in ones,
// with the params that they would have. It lets each register, with no grants, and
// runs nothing else. It loads none of them.
func (rt *Runtime) Inspect(ctx context.Context, paths ...string) (*Info, error) {
	if len(paths) == 0 {
		paths = builtin.Names()
	}
	ctx, done, err := rt.begin(ctx)
	if err != nil {
		return nil, err
	}
	defer done()
	r := *rt.registry.Load()
	for _, v := range r.versions {
		r.params = r.params.Remove(v.component.name)
	}
	r.setVersions(nil)
	info := new(Info)
	for _, path := range paths {
		if err := rt.inspect(ctx, &r, path); err != nil {
			return nil, err
		}
	}
	named := len(r.versions)
	// The members that a run would load beside them take part in their frameworks.
	for _, name := range builtin.Names() {
		framework := firstPart(name)
		if selects(framework) && r.byName[name] == nil && slices.Contains(r.mentioned(), framework) {
			if err := rt.inspect(ctx, &r, name); err != nil {
				return nil, err
			}
		}
	}
	if err := rt.checkNames(r.params, ""); err != nil {
		return nil, err
	}
	for _, v := range r.versions[:named] {
		info.Components = append(info.Components, r.componentInfo(v))
	}
	info.Params = r.paramInfos(hostName)
	info.Frameworks, err = r.frameworkInfos()
	return info, err
}

// inspect adds a component to a registry that is never published.
func (rt *Runtime) inspect(ctx context.Context, r *registry, path string) error {
	c := rt.newComponent(path, options{})
	src, err := c.read(ctx)
	if err != nil {
		return &LoadError{path, err}
	}
	v, err := c.compile(ctx, src.wasm, false)
	if err != nil {
		return loadError(c, err)
	}
	defer v.module.release()
	c.name = c.nameFor(v.name)
	if err = checkName("component", c.name, 1, 2); err == nil {
		err = r.add(v)
	}
	if err != nil {
		return loadError(c, err)
	}
	return nil
}
