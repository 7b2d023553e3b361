package scope

import (
	"context"
	"encoding/binary"

	"github.com/wrun-dev/wrun/abi"
	"github.com/wrun-dev/wrun/host/internal/errs"
)

// Step runs one step of the scope's program, and reports whether that was the last.
func (s *Scope) Step(ctx context.Context) (done bool, err error) {
	err = s.withInstance(ctx, nil, s.config.Program, func(in *instance) error {
		reply, err := in.runHook(frame{ctx: ctx}, abi.HookStep, nil)
		done = len(reply) > 0
		return err
	})
	if err == nil && !done && len(s.set.Catalog.Load().Tools) > 0 {
		s.tellTools(ctx, nil)
	}
	return done, err
}

// Main runs the main of the scope's program. Its status is an [*errs.ExitError].
func (s *Scope) Main(ctx context.Context) error {
	return s.withInstance(ctx, nil, s.config.Program, func(in *instance) error {
		in.phase = inMain
		reply, err := in.runHook(frame{ctx: ctx}, abi.HookMain, nil)
		if in.phase = serving; err == nil && len(reply) == 4 {
			return &errs.ExitError{Code: int(int32(binary.LittleEndian.Uint32(reply))), Rank: s.Rank()}
		}
		return err
	})
}

// ReachPoint counts a point of a main, and reports whether changes wait for it.
func (sv *services) ReachPoint() (waiting bool) {
	in := (*instance)(sv)
	points := in.scope.config.Points
	if points == nil || in.phase == swapping || in.phase != inMain && in.plans() {
		return false
	}
	if points.Count(); in.phase != inMain {
		return false // The rank parks when this component returns to the main.
	}
	return points.MayPark() || in.set.Catalog.Load() != in.seen
}

// TakeChanges is where a main parks, and sees new params.
func (sv *services) TakeChanges() (changed bool, err error) {
	in := (*instance)(sv)
	if config := &in.scope.config; config.Points.MayPark() {
		config.Points.Park(config.Task.HandOff)
	}
	if cat := in.set.Catalog.Load(); cat != in.seen {
		return in.adopt(cat), context.Cause(in.life)
	}
	return false, nil
}
