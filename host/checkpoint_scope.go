package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/wrun-dev/wrun/abi"
	"github.com/wrun-dev/wrun/host/internal/checkpoint"
)

// Checkpoint writes the scope's kept values, and the params, as they are at a
// moment between calls. Every component has to keep values or be stateless. The
// file is replaced atomically, and only if it is a checkpoint.
func (s *Scope) Checkpoint(ctx context.Context, path string) error {
	if s.job != nil || !s.open.Load() {
		return errors.New("nothing is running that could be checkpointed")
	}
	return s.rt.withStateFile(s.stateFile(), path, "", func(f *stateFile) error {
		return s.rt.retry(ctx, "the checkpoint", func() error { return s.writeCheckpoint(ctx, f) })
	})
}

// stateFile returns the scope's own file, or nil.
func (s *Scope) stateFile() *stateFile {
	if s != s.rt.defaultScope {
		return nil
	}
	s.rt.mu.Lock()
	defer s.rt.mu.Unlock()
	return s.rt.state
}

func (s *Scope) components() []*Component {
	var components []*Component
	for _, v := range s.versions(s.rt.registry.Load()) {
		components = append(components, v.component)
	}
	return components
}

func (s *Scope) writeCheckpoint(ctx context.Context, f *stateFile) error {
	if err := s.checkReady(); err != nil {
		return err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	h, err := s.rt.hold(ctx, s.components(), func(slot *slot) bool { return slot.scope == s })
	if err != nil {
		return err
	}
	rank, err := s.save(h.ctx)
	// With a copy, calls need not wait for the disk.
	stored := &checkpoint.Checkpoint{Params: storedParams(s.rt.registry.Load().params), Ranks: []checkpoint.Rank{cloneRank(rank)}}
	h.release()
	if err != nil {
		return err
	}
	return f.write(stored)
}

// Restore is [Scope.Restore] in the default scope.
func (rt *Runtime) Restore(ctx context.Context, path string) error {
	return rt.defaultScope.Restore(ctx, path)
}

// Restore gives every component a new instance that starts from a checkpoint, by
// the rules of a reload. A checkpoint that is refused gives a [*LoadError], and
// changes nothing.
func (s *Scope) Restore(ctx context.Context, path string) error {
	stored, err := checkpoint.Read(path)
	if err == nil {
		err = s.admitStored(ctx, stored)
	}
	if err == nil {
		err = s.renew(ctx, "the restore of "+path, s.components(), paramsFrom(stored),
			func(seat *seat, _ frame) (origin, error) {
				return originIn(stored.Ranks[0], seat.slot.component.name), nil
			})
	}
	if err != nil {
		return &LoadError{path, err}
	}
	return nil
}

// admitStored readies the runtime for a checkpoint of the scope, or refuses it.
func (s *Scope) admitStored(ctx context.Context, stored *checkpoint.Checkpoint) error {
	if err := s.checkStored(stored, "", 1); err != nil {
		return err
	}
	return s.rt.loadBuiltinsFor(ctx, storedChanges(stored)...)
}

func paramsFrom(stored *checkpoint.Checkpoint) func(*registry) error {
	return func(r *registry) error {
		_, err := restoreParams(r, stored)
		return err
	}
}

// startFromState starts the default scope from Config.State, and keeps that current.
func (rt *Runtime) startFromState(ctx context.Context) error {
	s, path := rt.defaultScope, rt.config.State
	if err := s.checkReady(); err != nil {
		return err
	}
	f, stored, err := rt.openStateFile(path)
	if err != nil {
		return err
	}
	if stored != nil {
		if err = s.admitStored(ctx, stored); err == nil {
			err = rt.update(paramsFrom(stored))
		}
		if err != nil {
			f.close()
			return &LoadError{path, err}
		}
		s.startFrom(stored.Ranks[0])
	}
	if err := s.start(ctx, rt.config.Properties); err != nil {
		f.close()
		return blameCheckpoint(path, err)
	}
	rt.mu.Lock()
	defer rt.mu.Unlock()
	if rt.closed {
		f.close()
		return errRuntimeClosed
	}
	rt.state = f
	rt.background.Go(func() { rt.checkpointOften(rt.life, func() error { return s.Checkpoint(rt.life, "") }) })
	return nil
}

// blameCheckpoint makes a refusal of the error of a start, if a stored value did not fit.
func blameCheckpoint(path string, err error) error {
	if _, misfit := errors.AsType[*fitError](err); misfit {
		return &LoadError{path, err}
	}
	return err
}

// lastCallTime is how long the last checkpoint waits for a call that has no limit.
const lastCallTime = 25 * time.Second

// closeState brings Config.State up to date for the last time.
func (rt *Runtime) closeState() error {
	s := rt.defaultScope
	f := s.stateFile()
	if f == nil {
		return nil
	}
	defer f.close()
	s.draining.Store(true) // An answer after the checkpoint would be forgotten.
	ctx, cancel := context.WithTimeoutCause(context.Background(), closeGrace+cmp.Or(rt.registry.Load().settings.callTime, lastCallTime), errors.New("it gave up"))
	defer cancel()
	// A stuck call of one component must not cost the state of the others.
	defer time.AfterFunc(closeGrace, s.stopWhatKeepsNothing).Stop()
	if err := rt.retry(ctx, "the checkpoint", func() error { return s.writeCheckpoint(ctx, f) }); err != nil {
		return fmt.Errorf("%s is not brought up to date: %w", f.path, err)
	}
	return nil
}

func (s *Scope) stopWhatKeepsNothing() {
	for _, v := range s.rt.registry.Load().versions {
		if slot := s.findSlot(v.component); slot != nil && !v.keeps() {
			slot.kill(errScopeClosed)
		}
	}
}

// lastCheckpointOf returns what the scope's state file has for a component.
func (s *Scope) lastCheckpointOf(name string) (o origin, path string, err error) {
	f := s.stateFile()
	if f == nil {
		return origin{why: abi.StartFresh}, "", nil
	}
	stored, err := f.file.Read()
	if err != nil {
		return o, "", &LoadError{f.path, err}
	}
	if stored == nil || len(stored.Ranks) != 1 {
		return origin{why: abi.StartFresh}, "", nil
	}
	return originIn(stored.Ranks[0], name), f.path, nil
}
