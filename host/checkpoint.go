package host

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/wrun-dev/wrun/host/internal/checkpoint"
)

// Checkpoint writes the kept values and params of the running job or, if there is
// none, of the default scope. An empty path stands for their state file.
func (rt *Runtime) Checkpoint(ctx context.Context, path string) error {
	ctx, done, err := rt.begin(ctx)
	if err != nil {
		return err
	}
	defer done()
	switch jobs := rt.jobsWhere(anyJob); len(jobs) {
	case 0:
		return rt.defaultScope.Checkpoint(ctx, path)
	case 1:
		j := jobs[0]
		if err := j.checkReady(); err != nil {
			return err
		}
		return rt.withStateFile(j.state, path, j.program.name, func(f *stateFile) error { return j.checkpoint(ctx, f, nil) })
	default:
		return errors.New("several jobs are running; give each a state file")
	}
}

// checkpointOften calls write each host.checkpoint_every, until ctx ends.
func (rt *Runtime) checkpointOften(ctx context.Context, write func() error) {
	for last := time.Now(); ; {
		wait := time.Second // The param may change meanwhile.
		if every := rt.registry.Load().settings.checkpointEvery; every > 0 {
			if time.Since(last) >= every {
				if err := write(); err != nil && ctx.Err() == nil {
					rt.warnf("no checkpoint: %v", err)
				}
				last = time.Now()
			}
			wait = min(wait, every-time.Since(last))
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return
		}
	}
}

// checkReady refuses a scope that has a component whose state would be missed.
func (s *Scope) checkReady() error {
	for _, v := range s.versions(s.rt.registry.Load()) {
		if !v.checkpointReady() {
			return &LoadError{v.component.label(), errNotReady(v)}
		}
	}
	return nil
}

// save returns the kept values of the scope's idle instances, as instance.snapshot does.
func (s *Scope) save(ctx context.Context) (checkpoint.Rank, error) {
	var saved checkpoint.Rank
	if request := s.activeRequest(nil); request != "" {
		return saved, busyf("%sa request is open: %s", rankPrefix(s.rank), request)
	}
	for _, v := range s.rt.registry.Load().versions {
		values, pending := s.restored(v.component)
		if slot := s.findSlot(v.component); slot != nil && !pending {
			seat := slot.first
			if seat.lost != nil {
				return saved, seat.errLost()
			}
			// Saving also flushes, which matters only if the instance could still run.
			if in := seat.instance; in != nil && in.dead == nil && (v.keeps() || in.life.Err() == nil) {
				var err error
				if values, err = in.snapshot(ctx, nil); err != nil {
					return saved, err
				}
			}
		}
		if len(values) > 0 {
			saved.Components = append(saved.Components, checkpoint.Component{Name: v.component.name, Version: v.version, Values: values})
		}
	}
	return saved, nil
}

func cloneRank(rank checkpoint.Rank) checkpoint.Rank {
	for i := range rank.Components {
		rank.Components[i].Values = cloneValues(rank.Components[i].Values)
	}
	return rank
}

// checkCheckpointable refuses a version that would keep a state file from being written.
func (rt *Runtime) checkCheckpointable(v *version) error {
	c := v.component
	jobs := rt.jobsWhere(func(j *job) bool { return j.spec.State != "" && c.isIn(j) })
	if v.checkpointReady() || len(jobs) == 0 && (rt.config.State == "" || !rt.defaultScope.sees(c)) {
		return nil
	}
	return errNotReady(v)
}

func errNotReady(v *version) error {
	return fmt.Errorf("%s cannot be checkpointed: it keeps no values and does not say that it is stateless", v.component.name)
}
