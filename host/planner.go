package host

import (
	"context"

	"github.com/wrun-dev/wrun/host/internal/file"
)

// planningKey marks the context of the calls that plan a collective read or write.
type planningKey struct{}

func isPlanning(ctx context.Context) bool { return ctx.Value(planningKey{}) != nil }

// plans reports whether the instance is a planner, or has been called for one. The
// rank may be running meanwhile, so it must not touch the rank's handles or points.
// To MPI it is the only rank of a world of its own.
func (in *instance) plans() bool {
	return firstPart(in.version.component.name) == file.Framework || isPlanning(in.ctx)
}

func (in *services) Select(ctx context.Context, framework string, request []byte) (string, error) {
	// A first compile may take long, but the members' bids may not.
	if err := in.scope.rt.loadBuiltins(ctx, framework); err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(context.WithValue(ctx, planningKey{}, true), file.PlanTime)
	defer cancel()
	return in.scope.Select(ctx, framework, request)
}

func (in *services) CallByName(ctx context.Context, name string, input []byte) ([]byte, error) {
	return in.scope.hostFunc(name).Call(context.WithValue(ctx, planningKey{}, true), input)
}
