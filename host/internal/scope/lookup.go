package scope

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/wrun-dev/wrun/abi"
	"github.com/wrun-dev/wrun/host/internal/catalog"
	"github.com/wrun-dev/wrun/host/internal/errs"
	"github.com/wrun-dev/wrun/host/internal/imports"
	"github.com/wrun-dev/wrun/host/internal/names"
)

// maxLookups bounds the names that one component can have handles for in a scope.
const maxLookups = 1 << 16

// lookups are the functions that a component's instances have looked up. A handle
// is a place in the list, from 1.
type lookups struct {
	list atomic.Pointer[[]*lookup]

	mu      sync.Mutex
	handles map[string]int32
}

type lookup struct {
	*Func
	// granted has the options that were last found to allow the call.
	granted atomic.Pointer[catalog.Options]
}

func (sv *services) Lookup(name string) (int32, error) {
	l := &sv.pool.lookups
	l.mu.Lock()
	defer l.mu.Unlock()
	if handle, ok := l.handles[name]; ok {
		return handle, nil
	}
	if len(l.handles) >= maxLookups || len(name) > 3*names.MaxLength {
		return 0, abi.Errorf(abi.ErrArg, "the name is too long, or %d have been looked up", maxLookups)
	}
	var list []*lookup
	if l.handles == nil {
		l.handles = map[string]int32{}
	} else {
		list = *l.list.Load()
	}
	// Readers never look past their own length, so appending in place is safe.
	list = append(list, &lookup{Func: &Func{scope: sv.scope, name: name}})
	l.list.Store(&list)
	l.handles[name] = int32(len(list))
	return int32(len(list)), nil
}

func (sv *services) mayCall(name string) error {
	if sv.version.Options.MayCall(name) {
		return nil
	}
	return errs.Because(errs.ErrDenied, "%s may not call %s; grant that with host.AllowCalls", sv.version.Component.Name, name)
}

func (sv *services) Call(handle int32, dst, input []byte) (reply []byte, changed bool, err error) {
	if sv.phase == registering {
		return nil, false, errRegistering
	}
	list := sv.pool.lookups.list.Load()
	if list == nil || handle < 1 || int(handle) > len(*list) {
		return nil, false, abi.Errorf(abi.ErrArg, "%d is not a handle that lookup gave", handle)
	}
	target := (*list)[handle-1]
	if options := sv.version.Options; target.granted.Load() != options {
		if err := sv.mayCall(target.name); err != nil {
			return nil, false, sv.callFailed(err)
		}
		target.granted.Store(options)
	}
	if reply, err = target.call(sv.ctx, (*instance)(sv), dst, input, nil); err != nil {
		return nil, false, sv.callFailed(err)
	}
	if sv.phase == inMain {
		if changed, err = sv.TakeChanges(); err != nil {
			return nil, false, imports.Halt(err)
		}
	}
	return reply, changed, nil
}

// callFailed turns the error of a call that the guest made into the import's.
func (sv *services) callFailed(err error) error {
	if sv.life.Err() != nil {
		return imports.Halt(context.Cause(sv.life))
	}
	sv.nestedErr = err
	class := abi.ErrFailed
	switch {
	case errs.Has[*errs.CallError](err):
	case errors.Is(err, errs.ErrNotFound):
		class = abi.ErrNotFound
	case errors.Is(err, errs.ErrDenied):
		class = abi.ErrAccess
		sv.set.Log.WarnOnce("calls "+sv.version.Component.Name, "%v", err)
	}
	return abi.Errorf(class, "%s", guestText(err))
}

func (sv *services) SelectMember(framework string, request []byte) (string, error) {
	if sv.phase == registering {
		return "", errRegistering
	}
	err := sv.mayCall(framework + "." + catalog.FuncQuery)
	var winner string
	if err == nil {
		winner, err = sv.scope.choose(sv.ctx, (*instance)(sv), framework, request)
	}
	if err != nil {
		return "", sv.callFailed(err)
	}
	return winner, nil
}
