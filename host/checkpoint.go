package host

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/wrun-dev/wrun/abi"

	"github.com/wrun-dev/wrun/host/internal/checkpoint"
	"github.com/wrun-dev/wrun/host/internal/param"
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

// storedParams lists the params that go into a checkpoint.
func storedParams(params *param.Set) []checkpoint.Param {
	changed := map[string]bool{}
	for _, assignment := range params.Changes() {
		changed[assignment.Name] = true
	}
	var list []checkpoint.Param
	for _, p := range params.All() {
		if !p.Secret && (p.Owner != hostName || changed[p.Name]) {
			list = append(list, checkpoint.Param{Name: p.Name, Value: formatParam(p), Changed: changed[p.Name]})
		}
	}
	return list
}

// storedChanges lists the params that were set while running. The built-ins that they
// are for have to be loaded, so that the next checkpoint has them too.
func storedChanges(stored *checkpoint.Checkpoint) []param.Assignment {
	var changes []param.Assignment
	for _, p := range stored.Params {
		if p.Changed {
			changes = append(changes, param.Assignment{Name: p.Name, Text: p.Value})
		}
	}
	return changes
}

// restoredLayer holds the changes that the checkpoint of a program has brought.
func restoredLayer(program string) param.Layer {
	return param.Layer{Kind: param.Checkpoint, Name: program}
}

// restoreParams brings a checkpoint's changes into r, and reports whether any
// param now differs from what it was.
func restoreParams(r *registry, stored *checkpoint.Checkpoint) (differs bool, err error) {
	if r.params, err = r.params.WithLayer(restoredLayer(stored.Program), storedChanges(stored)); err != nil {
		return false, err
	}
	for _, was := range stored.Params {
		p, ok := r.params.Lookup(was.Name)
		if !ok || p.Secret || p.Owner == hostName || formatParam(p) == was.Value {
			continue
		}
		if p.ReadOnly {
			return false, fmt.Errorf("%s is read-only, and was %s when the checkpoint was written; it is now %s",
				p.Name, was.Value, formatParam(p))
		}
		differs = true
	}
	return differs, nil
}

// checkStored refuses a checkpoint that was not written by what now runs in the scope.
func (s *Scope) checkStored(stored *checkpoint.Checkpoint, program string, ranks int) error {
	if stored.Program != program {
		return errOtherProgram(stored, program)
	}
	if len(stored.Ranks) != ranks {
		return fmt.Errorf("the checkpoint is of %d ranks, and the job has %d", len(stored.Ranks), ranks)
	}
	r := s.rt.registry.Load()
	for _, rank := range stored.Ranks {
		for _, component := range rank.Components {
			if v := r.byName[component.Name]; v == nil || !s.sees(v.component) {
				return fmt.Errorf("the checkpoint holds the state of %s, which is not loaded", component.Name)
			}
		}
	}
	return nil
}

func errOtherProgram(stored *checkpoint.Checkpoint, program string) error {
	describe := func(program string) string {
		if program == "" {
			return "components that are called"
		}
		return "a job of " + program
	}
	return fmt.Errorf("the checkpoint is of %s, not of %s", describe(stored.Program), describe(program))
}

// startFrom has the scope's instances start from a rank of a checkpoint.
func (s *Scope) startFrom(rank checkpoint.Rank) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pending = map[string][]keptValue{}
	for _, component := range rank.Components {
		s.pending[component.Name] = component.Values
	}
}

// originIn returns what a rank of a checkpoint has for a component to start from.
func originIn(rank checkpoint.Rank, name string) origin {
	for _, c := range rank.Components {
		if c.Name == name {
			return origin{why: abi.StartRestored, values: c.Values}
		}
	}
	return origin{why: abi.StartFresh}
}
