package host

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// Reload reads the component's path again and swaps the new code in, in every
// scope, with its kept values. It is all or nothing: after an error the old
// version goes on with its state. No call is lost, and none sees two versions.
//
// If a running job uses the component (see [Job]), Reload waits until its ranks
// agree on a point to switch at. A job whose program is this component, and is a
// plain main, starts again.
func (c *Component) Reload(ctx context.Context) error {
	if c.path == "" {
		return fmt.Errorf("%s was loaded from bytes; use ReloadBytes", c.name)
	}
	return c.reloadFrom(ctx, c.readAgain)
}

// ReloadBytes is [Component.Reload] from a module in memory.
func (c *Component) ReloadBytes(ctx context.Context, wasm []byte) error {
	return c.reloadFrom(ctx, func(context.Context) (reading, error) { return reading{wasm: wasm, began: time.Now()}, nil })
}

var errUnchanged = errors.New("the module has not changed")

// sourcesChanged is the watcher's callback for the component's files.
func (c *Component) sourcesChanged() {
	err := c.reloadFrom(c.rt.life, func(ctx context.Context) (reading, error) {
		src, err := c.readAgain(ctx)
		if err == nil && string(src.wasm) == c.current().module.key.wasm {
			err = errUnchanged
		}
		return src, err
	})
	if !errors.Is(err, errUnchanged) {
		c.rt.warnUnlessClosed(err)
	}
}

// readAgain reads the component's path, and follows the files that it now depends on.
func (c *Component) readAgain(ctx context.Context) (reading, error) {
	src, err := c.read(ctx)
	if len(src.files) > 0 {
		c.rt.protected.SetSources(c, src.files)
		if c.watch != nil {
			c.watch.Set(src.files, src.began)
		}
	}
	return src, err
}

// reloadFrom tells of the new version once the next reload is free to begin.
func (c *Component) reloadFrom(ctx context.Context, read func(context.Context) (reading, error)) error {
	err := c.exclusively(ctx, func(ctx context.Context) error {
		src, err := read(ctx)
		if err == nil {
			err = c.reload(ctx, src, c.rt.perform)
		}
		if err != nil {
			return &LoadError{c.name, &reloadError{c.current(), err}}
		}
		return nil
	})
	if err == nil {
		c.rt.notify()
	}
	return err
}

// reloadError says why an old version goes on.
type reloadError struct {
	old *version
	err error
}

func (e *reloadError) Unwrap() error { return e.err }

func (e *reloadError) Error() string {
	reason, details := firstLine(e.err.Error())
	return fmt.Sprintf("%s not reloaded: %s; %s goes on%s", e.old.component.name, reason, e.old.describe(), details)
}

func (c *Component) reload(ctx context.Context, src reading, perform performer) error {
	rt := c.rt
	old := c.current()
	next, err := c.compile(ctx, src.wasm, !c.ranAsMain.Load())
	if err != nil {
		return err
	}
	if err := c.switchTo(ctx, old, next, perform); err != nil {
		next.module.release()
		return err
	}
	old.module.release()
	took := roughly(time.Since(src.began))
	if next.version == "" {
		rt.announce("%s reloaded in %v", c.name, took)
	} else {
		rt.announce("%s reloaded as version %s in %v", c.name, next.version, took)
	}
	return nil
}

func (c *Component) switchTo(ctx context.Context, old, next *version, perform performer) error {
	rt := c.rt
	if name := c.nameFor(next.name); name != c.name {
		return fmt.Errorf("it is now named %s, and a reload cannot rename a component", name)
	}
	draft, err := rt.registry.Load().edited(func(r *registry) error { return r.replace(next) })
	if err == nil {
		err = errors.Join(c.checkGrants(next), draft.checkNeeds(next), rt.checkRunnable(old, next))
	}
	if err != nil {
		return err
	}
	s := &swap{next: next, spares: map[*slot]*instance{}}
	defer s.finish()
	if err := s.warmUp(ctx, draft); err != nil {
		return err
	}
	return perform(ctx, operation{
		what:     "the reload of " + c.name,
		concerns: c.usedBy,
		parks:    func(j *job) bool { return !s.restarts(j) && !j.takesChangesAtCalls() },
		order:    &message{Kind: doReload, Component: c.name, Wasm: next.module.key.wasm},
		attempt:  s.attempt,
	})
}
