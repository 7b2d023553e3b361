package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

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
