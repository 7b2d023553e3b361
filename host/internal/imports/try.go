package imports

import (
	"slices"

	"github.com/wrun-dev/wrun/abi"
	"github.com/wrun-dev/wrun/host/internal/engine"
	"github.com/wrun-dev/wrun/host/internal/mpi/comm"
)

// triable says by index which imports have [abi.Import.Tried] set.
var triable = func() []bool {
	set := make([]bool, len(bindings))
	for _, group := range abi.Groups() {
		for _, f := range group.Imports {
			if f.Tried {
				set[slices.IndexFunc(bindings, func(b binding) bool { return b.module == group.Module && b.name == f.Name })] = true
			}
		}
	}
	return set
}()

// started is a blocking import that has started its request.
type started struct {
	request *comm.Request
	status  uint32
	agreed  bool // it is a collective that all ranks pass
}

// Try implements [engine.Host].
func (e *Env) Try(index int, stack []uint64) error {
	if index >= len(triable) || !triable[index] || e.Observe != nil {
		return engine.ErrWouldBlock
	}
	b := &bindings[index]
	e.trying = true
	err := b.call(e, stack)
	e.trying = false
	if err == engine.ErrWouldBlock { //nolint:errorlint // It is never wrapped.
		return err
	}
	return e.answer(b, stack, err)
}

// resume is the rest of an import that Try has started.
func (e *Env) resume() error {
	r, err := e.enter()
	if err != nil {
		return err // Release withdraws the request.
	}
	s := e.started
	e.started.request = nil
	return e.exitAgreeing(r, s.agreed, e.conclude(r, s))
}
