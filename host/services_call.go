package host

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/wrun-dev/wrun/abi"
	"github.com/wrun-dev/wrun/host/internal/imports"
)

// maxLookups bounds the names that one component can have handles for in a scope.
const maxLookups = 1 << 16

// lookups are the functions that a component's instances have looked up. A handle
// is a place in the list, from 1.
type lookups struct {
	list atomic.Pointer[[]lookup]

	mu      sync.Mutex
	handles map[string]int32
}

type lookup struct {
	*Func
	denied error
}

func (in *services) Lookup(name string) (int32, error) {
	l := &in.seat.slot.lookups
	l.mu.Lock()
	defer l.mu.Unlock()
	if handle, ok := l.handles[name]; ok {
		return handle, nil
	}
	if len(l.handles) >= maxLookups || len(name) > 3*maxNameLength {
		return 0, abi.Errorf(abi.ErrArg, "the name is too long, or %d have been looked up", maxLookups)
	}
	var list []lookup
	if l.handles == nil {
		l.handles = map[string]int32{}
	} else {
		list = *l.list.Load()
	}
	// Readers never look past their own length, so appending in place is safe.
	list = append(list, lookup{&Func{scope: in.scope, name: name}, in.mayCall(name)})
	l.list.Store(&list)
	l.handles[name] = int32(len(list))
	return int32(len(list)), nil
}

func (in *services) mayCall(name string) error {
	c := in.version.component
	if c.options.mayCall(name) {
		return nil
	}
	return because(ErrDenied, "%s may not call %s; grant that with host.AllowCalls", c.name, name)
}

func (in *services) Call(handle int32, dst, input []byte) (reply []byte, changed bool, err error) {
	if in.phase == registering {
		return nil, false, errRegistering
	}
	list := in.seat.slot.lookups.list.Load()
	if list == nil || handle < 1 || int(handle) > len(*list) {
		return nil, false, abi.Errorf(abi.ErrArg, "%d is not a handle that lookup gave", handle)
	}
	target := (*list)[handle-1]
	if err = target.denied; err == nil {
		reply, err = target.call(in.ctx, (*instance)(in), dst, input)
	}
	if err != nil {
		return nil, false, in.callFailed(err)
	}
	if in.phase == inMain {
		if changed, err = (*instance)(in).takeChanges(); err != nil {
			return nil, false, imports.Halt(err)
		}
	}
	return reply, changed, nil
}

// callFailed turns the error of a call that the guest made into the import's.
func (in *services) callFailed(err error) error {
	if in.life.Err() != nil {
		return imports.Halt(context.Cause(in.life))
	}
	in.nestedErr = err
	class := abi.ErrFailed
	if _, returned := errors.AsType[*CallError](err); !returned {
		switch {
		case errors.Is(err, ErrNotFound):
			class = abi.ErrNotFound
		case errors.Is(err, ErrDenied):
			class = abi.ErrAccess
			in.scope.rt.warnOnce("calls "+in.version.component.name, "%v", err)
		}
	}
	return abi.Errorf(class, "%s", guestText(err))
}

// guestText is an error as a calling guest reads it: a function's own text is
// passed on as it was given.
func guestText(err error) string {
	if returned, ok := err.(*CallError); ok { //nolint:errorlint // One further in is quoted by this one.
		return returned.Message
	}
	return err.Error()
}

func (in *services) SelectMember(framework string, request []byte) (string, error) {
	if in.phase == registering {
		return "", errRegistering
	}
	err := in.mayCall(framework + "." + funcQuery)
	var winner string
	if err == nil {
		winner, err = in.scope.choose(in.ctx, (*instance)(in), framework, request)
	}
	if err != nil {
		return "", in.callFailed(err)
	}
	return winner, nil
}
