package host

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/wrun-dev/wrun/host/internal/grant"
	"github.com/wrun-dev/wrun/host/internal/turn"
	"github.com/wrun-dev/wrun/internal/watch"
)

// Component is a loaded module. It stays the same over reloads.
type Component struct {
	rt      *Runtime
	name    string
	path    string // empty if it was loaded from bytes
	options options
	builtin bool
	files   *grant.FS
	watch   *watch.Watch // nil unless it is watched

	// private says that it was loaded as the program of jobs, which alone have instances of it.
	private bool
	// granted says that such a job gave it options, so that no other may share it.
	granted bool
	runs    int // the jobs that run it; guarded by rt.programs
	// ranAsMain says that its code is worth optimising before it runs.
	ranAsMain atomic.Bool

	// changing is held through a reload or an unload.
	changing turn.Turn
	// door is held to add a slot, so whoever holds it knows them all.
	door turn.Turn

	mu    sync.Mutex
	slots map[*slot]struct{}
}

func (rt *Runtime) newComponent(path string, options options) *Component {
	return &Component{
		rt: rt, path: path, options: options,
		builtin: options.onDemand || namesBuiltin(path), slots: map[*slot]struct{}{},
	}
}

// Name returns the name that its functions and params begin with.
func (c *Component) Name() string { return c.name }

// Version returns the version that its current code registered.
func (c *Component) Version() string {
	if v := c.current(); v != nil {
		return v.version
	}
	return ""
}

// current returns the version that serves, or nil if the component is not loaded.
func (c *Component) current() *version { return c.rt.registry.Load().versionOf(c) }

// Info describes its current code. After [Component.Unload] only the name is left.
func (c *Component) Info() ComponentInfo {
	r := c.rt.registry.Load()
	if v := r.versionOf(c); v != nil {
		return r.componentInfo(v)
	}
	return ComponentInfo{Name: c.name}
}

// Func returns the function of that short name in the default scope.
func (c *Component) Func(name string) (*Func, error) { return c.rt.Func(c.name + "." + name) }

// Reset is [Scope.Reset] in the default scope.
func (c *Component) Reset(ctx context.Context) error { return c.rt.defaultScope.Reset(ctx, c) }

// Unload waits for the calls in progress, runs the stop hooks and frees the
// component in every scope, for which it waits until the running jobs agree on a
// point. Its functions and params are gone afterwards.
func (c *Component) Unload(ctx context.Context) error {
	return c.exclusively(ctx, func(ctx context.Context) error {
		if len(c.rt.jobsWhere(func(j *job) bool { return j.program == c })) > 0 {
			return fmt.Errorf("%s is the program of a running job", c.name)
		}
		return c.rt.perform(ctx, operation{
			what: "the unload of " + c.name, concerns: c.isIn, parks: anyJob,
			attempt: func(ctx context.Context, _ func() error) error { return c.unload(ctx) },
		})
	})
}

// exclusively runs a reload or an unload, one at a time.
func (c *Component) exclusively(ctx context.Context, run func(context.Context) error) error {
	ctx, done, err := c.rt.begin(ctx)
	if err != nil {
		return err
	}
	defer done()
	if err := c.changing.Take(ctx); err != nil {
		return err
	}
	defer c.changing.Release()
	if c.current() == nil {
		return c.errUnloaded()
	}
	return run(ctx)
}

func (c *Component) unload(ctx context.Context) error {
	h, err := c.rt.hold(ctx, []*Component{c}, func(*slot) bool { return true })
	if err != nil {
		return err
	}
	defer h.release()
	if err := checkIdle(h.live()); err != nil {
		return err
	}
	var old *version
	err = c.rt.update(func(r *registry) error {
		old = r.versionOf(c)
		r.remove(c)
		return nil
	})
	if err != nil {
		return err
	}
	for _, slot := range h.live() {
		for _, seat := range slot.all() {
			c.rt.warnIf(seat.stop(h.ctx))
			seat.vacate()
		}
		slot.free()
	}
	old.module.release()
	c.free()
	return nil
}

func (c *Component) allSlots() []*slot {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Collect(maps.Keys(c.slots))
}

// free gives up what the component holds beside its code and instances.
func (c *Component) free() {
	if c.watch != nil {
		c.watch.Close()
	}
	if c.files != nil {
		c.rt.warnIf(c.files.Close())
	}
	c.rt.protected.SetSources(c, nil)
}

// label says in a message where the component came from.
func (c *Component) label() string { return cmp.Or(c.path, c.name, "the module") }

func (c *Component) errUnloaded() error { return because(ErrClosed, "%s is unloaded", c.name) }

// Components lists the loaded components in the order of their loading.
func (rt *Runtime) Components() []*Component {
	var list []*Component
	for _, v := range rt.registry.Load().versions {
		list = append(list, v.component)
	}
	return list
}
