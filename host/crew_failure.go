package host

import (
	"context"
	"errors"
	"fmt"
)

// failure is an error on its way to another process, with what callers tell errors by.
type failure struct {
	Text     string
	Sentinel int // in sentinels, from 1
	Busy     bool
	Exit     *ExitError
	Trap     *TrapError
	Refused  bool
	Status   int // see exitCoder
}

// exitCoder is an error that asks for an exit status, as the cause of a context's
// end may. Every process of the job then gets an error that asks for the same.
type exitCoder interface {
	error
	ExitCode() int
}

type remoteStatus int

func (s remoteStatus) Error() string { return fmt.Sprint("exit status ", int(s)) }
func (s remoteStatus) ExitCode() int { return int(s) }

func sentinels() []error {
	return []error{context.DeadlineExceeded, context.Canceled, ErrDeadlock, ErrStateLost, ErrCallTime}
}

func newFailure(err error) *failure {
	if err == nil {
		return nil
	}
	f := &failure{Text: err.Error()}
	for i, sentinel := range sentinels() {
		if f.Sentinel == 0 && errors.Is(err, sentinel) {
			f.Sentinel = i + 1
		}
	}
	_, f.Busy = errors.AsType[*busyError](err)
	_, refused := errors.AsType[*LoadError](err)
	_, badParam := errors.AsType[*ParamError](err)
	f.Refused = refused || badParam
	if coder, ok := errors.AsType[exitCoder](err); ok {
		f.Status = coder.ExitCode()
	}
	f.Exit, _ = errors.AsType[*ExitError](err)
	f.Trap, _ = errors.AsType[*TrapError](err)
	return f
}

func (f *failure) err() error {
	var cause error
	switch {
	case f.Status != 0:
		cause = remoteStatus(f.Status)
	case f.Busy:
		cause = &busyError{why: f.Text}
	case f.Refused:
		cause = &LoadError{Err: errors.New(f.Text)}
	case f.Exit != nil:
		cause = f.Exit
	case f.Trap != nil:
		cause = f.Trap
	case f.Sentinel > 0 && f.Sentinel <= len(sentinels()):
		cause = sentinels()[f.Sentinel-1]
	default:
		return errors.New(f.Text)
	}
	return because(cause, "%s", f.Text)
}
