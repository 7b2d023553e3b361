package host

import (
	"context"
	"errors"
)

// openProgram finds or loads a job's program. The caller must close it.
func (rt *Runtime) openProgram(ctx context.Context, spec Job) (*Component, error) {
	rt.programs.Lock()
	defer rt.programs.Unlock()
	for _, v := range rt.registry.Load().versions {
		c := v.component
		if c.path != spec.Program && c.name != spec.Program || c.private && (c.granted || len(spec.Options) > 0) {
			continue // Jobs that share a program would share its grants.
		}
		if len(spec.Options) > 0 {
			return nil, &LoadError{spec.Program, errors.New("it is loaded already, so the job cannot give it options")}
		}
		c.runs++
		return c, nil
	}
	c := rt.newComponent(spec.Program, gather(spec.Options))
	c.private, c.granted, c.runs = true, len(spec.Options) > 0, 1
	return rt.loadPath(ctx, c)
}

// closeProgram unloads a program that only jobs used, after the last of them.
func (rt *Runtime) closeProgram(c *Component) {
	rt.programs.Lock()
	defer rt.programs.Unlock()
	if c.runs--; c.runs == 0 && c.private {
		if err := c.Unload(context.Background()); !errors.Is(err, ErrClosed) {
			rt.warnIf(err)
		}
	}
}

// checkRunnable refuses a new version that the running jobs or the state file
// could not go on with.
func (rt *Runtime) checkRunnable(old, next *version) error {
	c := old.component
	for _, j := range rt.jobsWhere(c.isIn) {
		switch {
		case j.program == c && old.step && !next.step:
			return errors.New("it no longer has the step that its job runs")
		case j.program == c && !next.step && !next.main:
			return errors.New("it no longer has the main that its job runs")
		}
	}
	return rt.checkCheckpointable(next)
}
