package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"time"

	"github.com/wrun-dev/wrun/host/internal/grant"
	"github.com/wrun-dev/wrun/internal/bounded"
	"github.com/wrun-dev/wrun/internal/builtin"
)

// Load loads the component at path, or the built-in of that name, and starts it
// in the default scope. Other scopes that exist start it when they first call it.
//
// A module that is refused gives a [*LoadError], and a failed load leaves
// nothing behind.
func (rt *Runtime) Load(ctx context.Context, path string, options ...Option) (*Component, error) {
	return rt.loadPath(ctx, rt.newComponent(path, gather(options)))
}

// LoadBytes is [Runtime.Load] for a module in memory. One that registers no name
// needs [As].
func (rt *Runtime) LoadBytes(ctx context.Context, wasm []byte, options ...Option) (*Component, error) {
	return rt.load(ctx, rt.newComponent("", gather(options)), reading{wasm: wasm})
}

// reading is a module as it was read.
type reading struct {
	wasm  []byte
	files []string
	began time.Time
}

// read gets the component's module from its path.
func (c *Component) read(ctx context.Context) (reading, error) {
	src := reading{began: time.Now()}
	var err error
	if c.builtin {
		src.wasm, _ = builtin.Read(c.path)
	} else {
		src.wasm, src.files, err = c.rt.config.Source(ctx, c.path)
	}
	return src, err
}

func (rt *Runtime) loadPath(ctx context.Context, c *Component) (*Component, error) {
	src, err := c.read(ctx)
	if err != nil {
		return nil, &LoadError{c.path, err}
	}
	return rt.load(ctx, c, src)
}

func (rt *Runtime) load(ctx context.Context, c *Component, src reading) (*Component, error) {
	ctx, done, err := rt.begin(ctx)
	if err != nil {
		return nil, err
	}
	defer done()
	v, err := c.compile(ctx, src.wasm, false)
	if err != nil {
		return nil, loadError(c, err)
	}
	c.name = c.nameFor(v.name)
	rt.protected.SetSources(c, src.files)
	if rt.watcher != nil && len(src.files) > 0 {
		c.watch = rt.watcher.Add(c.sourcesChanged)
	}
	if err := rt.install(ctx, v); err != nil {
		v.module.release()
		c.free()
		return nil, loadError(c, err)
	}
	if c.watch != nil {
		c.watch.Set(src.files, src.began)
	}
	return c, nil
}

// loadError blames the module, unless the fault is a param's.
func loadError(c *Component, err error) error {
	if fault, ok := errors.AsType[*ParamError](err); ok && fault.Source != "" {
		return err
	}
	return &LoadError{c.label(), err}
}

// nameFor returns the component's name, given the one that its module registers.
func (c *Component) nameFor(registered string) string {
	if name := cmp.Or(c.options.name, registered, c.name); name != "" || c.path == "" {
		return name
	}
	return nameOfFile(c.path)
}

// compile turns a module into a version of the component. The caller must
// release its module.
func (c *Component) compile(ctx context.Context, wasm []byte, draft bool) (*version, error) {
	slow := func() func() bool { return c.rt.saySlow("compiling " + c.label()) }
	m, err := c.rt.cache.compile(ctx, c.rt.registry.Load().settings.engine, wasm, draft, slow)
	if err != nil {
		return nil, err
	}
	manifest := m.manifest.Load()
	if manifest == nil {
		if manifest, err = c.probe(ctx, m); err != nil {
			m.release()
			return nil, err
		}
		m.manifest.Store(manifest)
	}
	return &version{manifest, c, m}, nil
}

// install checks a first version, starts it and publishes it.
func (rt *Runtime) install(ctx context.Context, v *version) error {
	c := v.component
	if err := errors.Join(c.checkName(), c.checkGrants(v), rt.checkCheckpointable(v), c.openFiles()); err != nil {
		return err
	}
	// The built-in gives way only to a version that has come this far.
	replaced := rt.registry.Load().byName[c.name]
	if replaced != nil && (c.builtin || !replaced.component.builtin) {
		replaced = nil
	}
	draft, err := rt.registry.Load().edited(func(r *registry) error {
		if replaced != nil {
			r.remove(replaced.component)
		}
		return r.add(v)
	})
	if err == nil {
		err = rt.checkNames(draft.params, c.name)
	}
	if err != nil {
		return err
	}
	undo, err := rt.defaultScope.startEarly(ctx, draft, v)
	if err != nil {
		return err
	}
	if replaced != nil {
		err = replaced.component.Unload(ctx)
	}
	if err == nil {
		err = rt.update(func(r *registry) error { return r.add(v) })
	}
	if err != nil {
		undo()
	}
	return err
}

func (c *Component) checkName() error {
	if c.name == "" {
		return errors.New("it registers no name; give it one with host.As")
	}
	if !c.builtin && !c.options.replace && slices.Contains(builtin.Names(), c.name) {
		return because(ErrDenied, "%s is the name of a built-in; replace it with host.AllowReplace", c.name)
	}
	return checkName("component", c.name, 1, 2)
}

func (c *Component) checkGrants(v *version) error {
	if v.tool && !c.options.tool {
		return because(ErrDenied, "%s is a tool; let it hear of others' host calls with host.AllowTool", c.name)
	}
	for _, pattern := range c.options.calls {
		if _, err := path.Match(pattern, ""); err != nil {
			return fmt.Errorf("host.AllowCalls(%q): %w", pattern, err)
		}
	}
	return nil
}

func (c *Component) openFiles() (err error) {
	rt := c.rt
	if dir := c.options.network.Dir; dir != "" {
		rt.protected.Set("ports in "+dir, []string{dir})
	}
	c.files, err = grant.Open(c.options.dirs, &rt.protected, c.hintAtGrant)
	return err
}

// hintAtGrant says, once for each reason, why the component was refused a file.
func (c *Component) hintAtGrant(r *grant.Refusal) {
	flag, option, dir := "--ro-dir", "AllowReadDir", "."
	if r.Write {
		flag, option = "--dir", "AllowDir"
	}
	if path.IsAbs(r.Path) {
		dir = path.Dir(r.Path)
	}
	switch r.Reason {
	case grant.IsProtected:
		c.rt.warnOnce("protected "+c.name, "%s may not change %q, which wrun itself reads", c.name, r.Path)
	case grant.LeadsOut:
		c.rt.warnOnce("link "+c.name, "%s was refused %q: a symbolic link must be relative and stay in its granted folder; "+
			"use the path of its target, and grant that folder with %s (in Go, host.%s)", c.name, r.Path, flag, option)
	case grant.ReadOnly:
		c.rt.warnOnce("read-only "+c.name, "%s was refused %q, whose folder is read-only; grant that with --dir (in Go, host.AllowDir)", c.name, r.Path)
	default:
		c.rt.warnOnce("files "+c.name, "%s was refused %q; grant its folder with %s %s (in Go, host.%s)", c.name, r.Path, flag, dir, option)
	}
}

func readModule(_ context.Context, path string) (wasm []byte, files []string, err error) {
	files = []string{path}
	wasm, err = bounded.ReadFile(path, bounded.MaxModuleSize)
	return wasm, files, err
}
