package scope

import (
	"context"
	"sync"

	"github.com/wrun-dev/wrun/abi"
	"github.com/wrun-dev/wrun/host/internal/imports"
	"github.com/wrun-dev/wrun/host/internal/mpi/comm"
	"github.com/wrun-dev/wrun/host/internal/mpi/file"
	"github.com/wrun-dev/wrun/host/internal/names"
)

// lazyMPI is a set of MPI handles. Unless it is given a rank, it is the only rank of a
// world that is made when it is first used.
type lazyMPI struct {
	mu    sync.Mutex
	rank  *imports.Rank
	world *comm.World // nil if the rank was given
}

func (m *lazyMPI) get() *imports.Rank {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.rank == nil {
		m.world = comm.NewWorld(comm.Config{Ranks: 1})
		m.rank = imports.NewRank(m.world, 0)
	}
	return m.rank
}

// current returns nil if the handles have not been used.
func (m *lazyMPI) current() *imports.Rank {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.rank
}

func (m *lazyMPI) close() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.rank != nil {
		m.rank.Close()
	}
	if m.world != nil {
		m.world.Close()
	}
	m.rank, m.world = nil, nil
}

// Rank returns the handles that the running call may use.
func (sv *services) Rank() *imports.Rank {
	if (*instance)(sv).plans() {
		return sv.scope.plannersMPI.get()
	}
	sv.communicates = true
	return sv.scope.mpi.get()
}

func (sv *services) MayCommunicate() error {
	switch sv.phase {
	case registering:
		return errRegistering
	case swapping:
		return abi.Errorf(abi.ErrOther, "a start hook cannot communicate on a reload, since that could not be undone")
	}
	return nil
}

// activeRequest names a request that points into an instance, or with nil into any.
func (s *Scope) activeRequest(env *imports.Env) string {
	if rank := s.mpi.current(); rank != nil {
		return rank.ActiveRequest(env)
	}
	return ""
}

// leaveMPI makes sure that no communication touches the instance again.
func (in *instance) leaveMPI(freeHandles bool) {
	for _, m := range []*lazyMPI{&in.scope.mpi, &in.scope.plannersMPI} {
		// A planner ends while the rank waits for it, so it must not wait for the rank.
		if rank := m.current(); rank != nil && (in.communicates || m == &in.scope.plannersMPI) {
			if rank.Release(&in.env); freeHandles {
				rank.FreeHandles(in.env.Account, 0)
			}
		}
	}
}

// planningKey marks the context of the calls that plan a collective read or write.
type planningKey struct{}

func isPlanning(ctx context.Context) bool { return ctx.Value(planningKey{}) != nil }

// plans reports whether the instance is a planner, or has been called for one. The
// rank may be running meanwhile, so it must not touch the rank's handles or points.
// To MPI it is the only rank of a world of its own.
func (in *instance) plans() bool {
	return names.First(in.version.Component.Name) == file.Framework || isPlanning(in.ctx)
}

func (sv *services) Select(ctx context.Context, framework string, request []byte) (string, error) {
	// A first compile may take long, but the members' bids may not.
	if err := sv.set.Runtime.LoadBuiltins(ctx, framework); err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(context.WithValue(ctx, planningKey{}, true), file.PlanTime)
	defer cancel()
	return sv.scope.Select(ctx, framework, request)
}

func (sv *services) CallByName(ctx context.Context, name string, input []byte) ([]byte, error) {
	return sv.scope.hostFunc(name).Call(context.WithValue(ctx, planningKey{}, true), nil, input)
}
