package host

import (
	"context"

	"github.com/wrun-dev/wrun/abi"
	"github.com/wrun-dev/wrun/host/internal/checkpoint"
)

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
