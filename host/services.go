package host

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/wrun-dev/wrun/abi"
	"github.com/wrun-dev/wrun/host/internal/imports"
	"github.com/wrun-dev/wrun/host/internal/param"
)

// services is an instance as its imports see it. It implements [imports.Host].
type services instance

var errRegistering = abi.Errorf(abi.ErrTooEarly, "a component only registers while it is initialised; use its start hook")

func (in *services) Context() context.Context {
	if in.scope.job != nil {
		in.scope.mpi.rank.StepAside()
	}
	ctx, _ := in.Waits()
	return ctx
}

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

func (in *services) Param(index int) ([]byte, error) {
	if index < 0 || index >= len(in.registered.Params) {
		return nil, abi.Errorf(abi.ErrArg, "there is no param %d", index)
	}
	if in.version.manifest == nil {
		return in.version.component.probeParam(in.registered, index)
	}
	name := in.registered.Params[index].Name
	at, ok := in.version.paramByName[name]
	if !ok {
		return nil, abi.Errorf(abi.ErrNotFound, "param %s was not there when the module first registered", name)
	}
	return encodeParam(in.params.Specs[at].Type, in.params.Values[at]), nil
}

// visible finds a param that the instance may see.
func (in *services) visible(name string) (param.Param, error) {
	if in.phase == registering {
		return param.Param{}, errRegistering
	}
	c := in.version.component
	if p, ok := in.seen.params.Lookup(name); ok && p.Owner == c.name {
		return p, nil
	}
	if job := in.scope.job; job != nil && job.program == c {
		params := job.registryForOthers(in.seen).params
		p, ok := params.Lookup(name)
		if !ok {
			return p, abi.Errorf(abi.ErrNotFound, "%w", params.NotFound(name))
		}
		if p.Owner != hostName && !p.Secret {
			return p, nil
		}
	}
	return param.Param{}, abi.Errorf(abi.ErrAccess, "%s: %s may not use that param", name, c.name)
}

// registryForOthers returns the registry in which a program, which has seen that one,
// reads the params of other components. From now on, changes of those wait for the job.
func (j *job) registryForOthers(seen *registry) *registry {
	if !j.readsOthers.Load() {
		j.rt.mu.Lock()
		j.readsOthers.Store(true)
		j.rt.mu.Unlock()
	}
	if j.takesChangesAtCalls() {
		return seen
	}
	return j.rt.registry.Load() // Some ranks may not have seen a change that did not wait.
}

func (in *services) ReadParam(name string) (string, error) {
	p, err := in.visible(name)
	if err != nil {
		return "", err
	}
	return formatParam(p), nil
}

func (in *services) WriteParam(name, value string) error {
	p, err := in.visible(name)
	if err != nil {
		return err
	}
	if err := in.scope.rt.Params().Set(p.Name, value); err != nil {
		return abi.Errorf(abi.ErrArg, "%w", err)
	}
	return nil
}

func (in *services) HostParam(name string) uint64 {
	p, _ := in.scope.rt.registry.Load().params.Lookup(name)
	return p.Value.Bits
}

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
