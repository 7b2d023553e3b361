package imports

import (
	"errors"
	"sync/atomic"

	"github.com/wrun-dev/wrun/host/internal/mpi/comm"
	"github.com/wrun-dev/wrun/host/internal/mpi/handle"
	"github.com/wrun-dev/wrun/host/internal/mpi/progress"
)

// Rank is the MPI of one scope. Its imports take turns: see [Env.enter].
type Rank struct {
	handle.Set
	ports     portTable
	finalized atomic.Bool
}

// Account pays for the handles of one component in one scope.
type Account = handle.Account

// NewRank returns the rank with that index among those of the process.
func NewRank(world *comm.World, index int) *Rank {
	r := new(Rank)
	r.Init(world.Rank(index))
	return r
}

// Leave says that the rank's program has ended well.
func (r *Rank) Leave() { r.Core.Leave() }

// Finalized reports whether the rank has been through MPI_Finalize.
func (r *Rank) Finalized() bool { return r.finalized.Load() }

// Waiting describes the wait that an abort has ended, or returns "".
func (r *Rank) Waiting() string { return r.Core.Waiting() }

// ActiveRequest names a request that points into e's memory, or with nil into any.
// It returns "" if there is none.
func (r *Rank) ActiveRequest(e *Env) string {
	if e == nil {
		return r.Set.ActiveRequest(nil)
	}
	return r.Set.ActiveRequest(e)
}

// Release sees to it that nobody touches e's memory again.
func (r *Rank) Release(e *Env) { r.Set.Release(e, e.started.request) }

// FreeHandles is [handle.Set.Free].
func (r *Rank) FreeHandles(a *Account, since uint64) { r.Free(a, since) }

// Close closes the rank's files and ports.
func (r *Rank) Close() {
	r.Set.Close()
	r.ports.Close()
}

func (e *Env) owner() handle.Owner {
	return handle.Owner{Account: e.Account, Memory: int64(len(e.memory))}
}

// enter returns the rank once it is the caller's turn, which lasts until exit.
func (e *Env) enter() (*Rank, error) {
	r := e.Rank()
	if e.holds(r) {
		return r, nil
	}
	return r, commError(r.Core.Enter(e))
}

// holds reports whether the turn is e's already. To compare two interfaces would cost a call.
func (e *Env) holds(r *Rank) bool {
	holder, _ := r.Core.Holder().(*Env)
	return holder == e
}

func (r *Rank) exit() { r.Core.Exit() }

// inTurn runs f in the rank's turn.
func (e *Env) inTurn(f func(*Rank) error) error {
	r, err := e.enter()
	if err != nil {
		return err
	}
	defer r.exit()
	return f(r)
}

// enterWith is enter for an import that looks at a communicator.
func (e *Env) enterWith(handle int32) (*Rank, *comm.Comm, error) {
	r, err := e.enter()
	if err != nil {
		return nil, nil, err
	}
	c, err := r.Comm(handle)
	if err != nil {
		r.exit()
	}
	return r, c, err
}

// enterComm is enter for an import that communicates.
func (e *Env) enterComm(handle int32) (*Rank, *comm.Comm, error) {
	if err := e.mayCommunicate(); err != nil {
		return nil, nil, err
	}
	if r := e.rank; r != nil && e.holds(r) {
		c, err := r.Comm(handle)
		return r, c, err
	}
	return e.enterWith(handle)
}

// commError turns the end of the job or of the call into a halt.
func commError(err error) error {
	if err == nil {
		return nil
	}
	if abort, ok := errors.AsType[*progress.AbortError](err); ok {
		return Halt(abort.Cause)
	}
	return err
}
