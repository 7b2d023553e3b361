package host

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/wrun-dev/wrun/abi"
	"github.com/wrun-dev/wrun/host/internal/engine"
	"github.com/wrun-dev/wrun/host/internal/imports"
)

// frame describes the running call.
type frame struct {
	ctx    context.Context // of the outermost call
	caller *instance       // nil if the host called
	name   string
	// limit is how long the call may take, or 0.
	limit time.Duration
	// forHost marks a call that the host makes for its own purposes.
	forHost bool
	// stoppable says that something other than the end of the scope can stop it.
	stoppable bool
}

// invoke runs a callback. Its reply is valid until the instance is entered again.
func (in *instance) invoke(c frame, id int32, input []byte) ([]byte, error) {
	in.enter(c)
	reply, failed, err := in.exchange(id, input)
	if failed {
		err = in.callError(string(reply))
	}
	if err = in.leave(err); err != nil {
		return nil, err
	}
	return reply, nil
}

func (in *instance) callExport(c frame, name string, stack []uint64) error {
	in.enter(c)
	return in.leave(in.guest.Func(name).Call(stack))
}

// exchange is the call protocol of the ABI.
func (in *instance) exchange(id int32, input []byte) (reply []byte, failed bool, err error) {
	if len(input) > len(in.input) {
		if err := in.growInput(len(input)); err != nil {
			return nil, false, err
		}
	}
	copy(in.input, input)
	in.stack = [2]uint64{uint64(id), uint64(len(input))}
	if err := in.dispatch.Call(in.stack[:]); err != nil {
		return nil, false, err
	}
	address, length := uint32(in.stack[0]>>32), uint32(in.stack[0])
	reply, ok := in.env.Bytes(address, length&^abi.ReplyFailed)
	if !ok {
		return nil, false, &engine.Trap{Reason: "its reply lies outside its memory"}
	}
	return reply, length&abi.ReplyFailed != 0, nil
}

func (in *instance) growInput(size int) error {
	const largest, doubledUpTo = 1<<31 - 1, 1 << 20
	errTooLarge := func() error { return in.callError(fmt.Sprintf("no memory for an input of %d bytes", size)) }
	if size > largest {
		return errTooLarge()
	}
	// A little more than is needed, so that inputs that grow ask seldom.
	want := uint32(min(max(size, len(in.input)+min(len(in.input), doubledUpTo)), largest))
	in.input, in.stack[0] = nil, uint64(want)
	if err := in.buffer.Call(in.stack[:1]); err != nil {
		return err
	}
	if uint32(in.stack[0]) == 0 {
		return errTooLarge()
	}
	var ok bool
	if in.input, ok = in.env.Bytes(uint32(in.stack[0]), want); !ok {
		return &engine.Trap{Reason: "its input buffer lies outside its memory"}
	}
	return nil
}

// callError returns the running call's error. If the text passes on that of a
// call that the guest made, the cause comes along.
func (in *instance) callError(text string) error {
	err := &CallError{Func: in.name, Message: text}
	if in.nestedErr != nil && strings.Contains(text, guestText(in.nestedErr)) {
		err.cause = in.nestedErr
	}
	return err
}

func (in *instance) enter(c frame) {
	c.stoppable = c.limit > 0 || c.ctx.Done() != nil || c.caller != nil && c.caller.stoppable
	in.frame = c
	in.idle.Unlock()
	if c.stoppable && !in.listed.Load() {
		in.scope.rt.watchdog.list(in)
	}
}

func (in *instance) leave(err error) error {
	in.idle.Lock()
	if in.alarm != nil {
		if in.alarm.disarm() && err == nil {
			// The call beat the stop, but the instance did not.
			in.dead = in.explain(&engine.Trap{Cause: engine.ErrStopped})
		}
		in.alarm = nil
	}
	if in.blocked != nil {
		in.unblock()
		in.blocked = nil
	}
	if trap, ok := err.(*engine.Trap); ok { //nolint:errorlint // A trap further in is another instance's.
		err = in.explain(trap)
		in.dead = err
		if job := in.scope.job; job != nil {
			job.trapped(in, trap, err)
		}
	}
	in.ctx, in.caller, in.handles, in.nestedErr = nil, nil, nil, nil
	return err
}

// explain turns the trap that ended the running call into the caller's error.
func (in *instance) explain(trap *engine.Trap) error {
	rank := in.scope.rank
	if exit, ok := errors.AsType[imports.Exit](trap.Cause); ok {
		return &ExitError{Code: exit.Code, Rank: rank}
	}
	if abort, ok := errors.AsType[imports.Abort](trap.Cause); ok {
		return abortError(abort, rank, trap.Stack)
	}
	if in.life.Err() != nil {
		return fmt.Errorf("%s%s was stopped: %w", rankPrefix(rank), in.name, context.Cause(in.life))
	}
	if trap.Cause != nil && errors.Is(trap.Cause, context.Cause(in.ctx)) {
		return fmt.Errorf("%s%s: %w", rankPrefix(rank), in.name, trap.Cause)
	}
	return &TrapError{Func: in.name, Rank: rank, Reason: trap.Reason, Stack: trap.Stack}
}
