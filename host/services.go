package host

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/wrun-dev/wrun/abi"
)

// services is an instance as its imports see it. It implements [imports.Host].
type services instance

var errRegistering = abi.Errorf(abi.ErrTooEarly, "a component only registers while it is initialised; use its start hook")

func (in *services) Waits() (ctx context.Context, onRank bool) {
	job := in.scope.job
	onRank = job != nil && in.ctx == job.own
	if job != nil && !in.stoppable {
		return in.life, onRank
	}
	if in.blocked == nil {
		in.blocked, in.unblock = join(in.ctx, (*instance)(in).lives()...)
	}
	return in.blocked, onRank
}

func (in *services) Outlives(cause error) bool {
	return in.blocked != nil && errors.Is(cause, context.Cause(in.blocked)) &&
		in.life.Err() == nil && (*instance)(in).leftToFinish()
}

func (in *services) MayCommunicate() error {
	switch in.phase {
	case registering:
		return errRegistering
	case succeeding:
		return abi.Errorf(abi.ErrOther, "a start hook cannot communicate on a reload, since that could not be undone")
	}
	return nil
}

func (in *services) Log(level slog.Level, message string) {
	if in.version.manifest == nil {
		return // A probe's words would be said twice.
	}
	name := in.version.component.name
	attrs := []slog.Attr{slog.String("component", name)}
	if in.scope.rank >= 0 {
		attrs = append(attrs, slog.Int("rank", in.scope.rank))
	}
	in.scope.rt.log.LogAttrs(in.ctx, level, fmt.Sprintf("%s: %s", name, message), attrs...)
}
