package host

import (
	"errors"
	"fmt"

	"github.com/wrun-dev/wrun/abi"
	"github.com/wrun-dev/wrun/host/internal/checkpoint"
)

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

// restored returns the kept values that the component is to start from.
func (s *Scope) restored(c *Component) ([]keptValue, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	values, ok := s.pending[c.name]
	return values, ok
}

func (s *Scope) forgetRestored(c *Component) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.pending, c.name)
}

// blameCheckpoint makes a refusal of the error of a start, if a stored value did not fit.
func blameCheckpoint(path string, err error) error {
	if _, misfit := errors.AsType[*fitError](err); misfit {
		return &LoadError{path, err}
	}
	return err
}
