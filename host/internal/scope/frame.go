package scope

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/wrun-dev/wrun/abi"
	"github.com/wrun-dev/wrun/host/internal/engine"
	"github.com/wrun-dev/wrun/host/internal/errs"
	"github.com/wrun-dev/wrun/host/internal/guest"
	"github.com/wrun-dev/wrun/host/internal/imports"
)

// frame describes the running call. Every entry into a guest lies between enter and leave.
type frame struct {
	ctx    context.Context // of the outermost call
	caller *instance       // nil if the host called
	// name is for messages. If it is empty, the call is of that hook.
	name string
	hook abi.Hook
	// limit is how long the call may take, or 0.
	limit time.Duration
	// forHost marks a call that the host makes for its own purposes.
	forHost bool
}

// callState is what the host learns of the running call as it goes.
type callState struct {
	// stoppable says that something other than the end of the scope can stop it.
	stoppable bool
	blocked   context.Context // see services.Waits
	unblock   context.CancelFunc
	nestedErr error // of the last call that the guest made
}

var hookNames = [...]string{
	abi.HookParams: "change hook", abi.HookRestore: "restoring of kept values", abi.HookStart: "start hook",
	abi.HookStep: "step", abi.HookMain: "main", abi.HookSave: "saving of kept values",
	abi.HookStop: "stop hook", abi.HookTool: "tool hook",
}

func (in *instance) callName() string {
	switch component := in.version.Component.Name; {
	case in.name != "":
		return in.name
	case in.hook == abi.HookMain && in.version.ABI == 0:
		return component // Its main is all there is to it.
	default:
		return component + "'s " + hookNames[in.hook]
	}
}

func (in *instance) enter(call frame) {
	in.frame = call
	in.enterFrame()
}

// enterFrame is enter for a frame that is in place. To copy one would cost a small call 3%.
func (in *instance) enterFrame() {
	s := in.scope
	in.stoppable = s.config.Interruptible || in.limit > 0 || in.ctx.Done() != nil || in.caller != nil && in.caller.stoppable
	if in.recorded {
		if in.undoable() {
			in.begin()
		}
		if in.hook != abi.HookSave && !s.entered.Load() {
			s.entered.Store(true)
		}
	}
	in.watch.Begin(in.stoppable)
	in.env.Meter.Resume()
}

// leave ends the running call, and turns the guest's error into the caller's.
func (in *instance) leave(err error) error {
	in.env.Meter.Pause()
	// The call may have beaten the stop, but the instance is stopped all the same.
	if in.watch.End() && !errs.Has[*engine.Trap](err) {
		err = &engine.Trap{Cause: engine.ErrStopped}
	}
	if err != nil {
		err = in.failed(err)
	}
	if in.blocked != nil {
		in.unblock()
		in.blocked = nil
	}
	in.ctx, in.caller, in.nestedErr = nil, nil, nil
	in.env.ForgetRank()
	return err
}

func (in *instance) failed(err error) error {
	if trap, ok := errors.AsType[*engine.Trap](err); ok {
		if in.dead = in.explain(trap); in.name != "" || !errs.Has[*errs.ExitError](in.dead) {
			in.env.Meter.Failed(true)
		}
		in.scope.config.Driver.Unwound(Fault{in.version.Component, in.dead, trap, in.forHost || in.phase == swapping})
		return in.survive()
	}
	if errors.Is(err, guest.ErrSpent) {
		if in.version.Stateless { // Any other has state that its other functions need.
			in.dead = err
		}
		return nil
	}
	in.env.Meter.Failed(false)
	failure, ok := errors.AsType[guest.Failure](err)
	if !ok {
		return err
	}
	// Errors cross the ABI as text. A guest passes one on by failing with that very text,
	// or by wrapping it in the usual way, after a colon.
	text, cause := string(failure), in.nestedErr
	if cause != nil && text != guestText(cause) && !strings.HasSuffix(text, ": "+guestText(cause)) {
		cause = nil
	}
	return errs.NewCallError(in.callName(), text, cause)
}

// survive undoes the call that has killed the instance, if it can, and returns the call's error.
func (in *instance) survive() error {
	err := in.dead
	if !in.undoable() || in.pool.life.Err() != nil {
		return err
	}
	if failure := in.undo(); failure != nil {
		in.dead = errs.Because(errs.ErrStateLost, "%w\n%s has lost its state: %v", err, in.version.Component.Name, failure)
		return in.dead
	}
	in.dead = nil
	return err
}

// explain turns the trap that ended the running call into the caller's error.
func (in *instance) explain(trap *engine.Trap) error {
	rank, limit := in.scope.Rank(), in.env.Account.Limit
	if exit, ok := errors.AsType[imports.Exit](trap.Cause); ok {
		return &errs.ExitError{Code: exit.Code, Rank: rank, Reason: errs.WithShortage("", trap.OutOfMemory && exit.Code != 0, limit)}
	}
	if abort, ok := errors.AsType[imports.Abort](trap.Cause); ok {
		stack, lines := trap.Source()
		return errs.Aborted(rank, abort.Code, errs.WithShortage(abort.Message, trap.OutOfMemory, limit), stack, lines...)
	}
	if cause := context.Cause(in.life); cause != nil {
		return fmt.Errorf("%s%s was stopped: %w%s", errs.RankPrefix(rank), in.callName(), cause, errs.WhereIfLate(cause, trap.Source))
	}
	if trap.Cause != nil && errors.Is(trap.Cause, context.Cause(in.ctx)) {
		return fmt.Errorf("%s%s: %w%s", errs.RankPrefix(rank), in.callName(), trap.Cause, errs.WhereIfLate(trap.Cause, trap.Source))
	}
	detail, stack, lines := trap.Describe()
	detail = errs.WithShortage(detail, trap.OutOfMemory, limit)
	return &errs.TrapError{Func: in.callName(), Rank: rank, Reason: trap.Reason, Detail: detail, Stack: stack, Lines: lines}
}

// guestText is an error as a calling guest reads it: a function's own text is
// passed on as it was given.
func guestText(err error) string {
	if returned, ok := err.(*errs.CallError); ok { //nolint:errorlint // One further in is quoted by this one.
		return returned.Message
	}
	return err.Error()
}
