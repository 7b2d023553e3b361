package host

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/wrun-dev/wrun/host/internal/param"
)

// The causes of errors, for [errors.Is]. They also show through a guest that
// passes on the error of a call that it made.
var (
	// ErrNotFound says that there is no such function, framework or member.
	ErrNotFound = errors.New("not found")
	// ErrDenied says that a component lacks a grant.
	ErrDenied = errors.New("not granted")
	// ErrCycle says that a call would have waited for itself.
	ErrCycle = errors.New("cycle of calls")
	// ErrCallTime says that a call ran for longer than host.call_time.
	ErrCallTime = errors.New("call time exceeded")
	// ErrStateLost says that an instance with kept values trapped or was stopped.
	// Calls fail until the component is reset, restored or reloaded.
	ErrStateLost = errors.New("state lost")
	// ErrDeadlock says that ranks wait for what can never come.
	ErrDeadlock = errors.New("deadlock")
	// ErrPending says that a change of params is accepted, but a job has not yet
	// reached a point at which it can take it.
	ErrPending = errors.New("the change is waiting")
	// ErrElsewhere marks the error of a job that another of its processes ended. That
	// process has the details.
	ErrElsewhere = errors.New("in another process")
	// ErrClosed says that the runtime, scope or component has been closed.
	ErrClosed = errors.New("closed")
)

// ParamError is a fault in a param's name or value. Its fields are Name, Source
// (where the value came from), Nearest (the name that was probably meant) and Err.
type ParamError = param.Error

// LoadError says that a module, a checkpoint or a property was refused.
type LoadError struct {
	// Path is the file or, if there is none, the name of the component or property.
	Path string
	Err  error
}

func (e *LoadError) Error() string {
	text := e.Err.Error()
	if first, _, _ := strings.Cut(text, "\n"); mentions(first, e.Path) {
		return text
	}
	return e.Path + ": " + text
}

func (e *LoadError) Unwrap() error { return e.Err }

// mentions reports whether text has path as a word, and not just within one.
func mentions(text, path string) bool {
	found, _ := regexp.MatchString(`(^|[\s"/\\])`+regexp.QuoteMeta(path)+`($|[\s":,;]|'s)`, text) // A path that is not UTF-8 is said again.
	return found || path == ""
}

// CallError is an error that a function or hook returned. Its instance goes on.
type CallError struct {
	// Func is the full name of the function, or describes the hook.
	Func string
	// Message is the text as the function gave it.
	Message string

	cause error
}

func (e *CallError) Error() string { return e.Func + ": " + e.Message }
func (e *CallError) Unwrap() error { return e.cause }

// TrapError says that a guest made a fault that ended its instance.
type TrapError struct {
	// Func is the full name of the function, or describes the hook.
	Func string
	// Rank is -1 outside a job.
	Rank   int
	Reason string
	// Stack names the guest's functions, the innermost first.
	Stack []string
}

func (e *TrapError) Error() string {
	return fmt.Sprintf("%s%s trapped: %s%s", rankPrefix(e.Rank), e.Func, e.Reason, formatStack(e.Stack))
}

// ExitError says that a program ended with a status other than 0, or aborted.
type ExitError struct {
	Code int
	// Rank is -1 outside a job.
	Rank int
	// Aborted says that the rank ended the whole job. Code is then never 0.
	Aborted bool
	// Reason says more, if there is more to say.
	Reason string
}

func (e *ExitError) Error() string {
	text := fmt.Sprintf("%sexited with status %d", rankPrefix(e.Rank), e.Code)
	if e.Aborted {
		text = fmt.Sprintf("%saborted with code %d", rankPrefix(e.Rank), e.Code)
	}
	if e.Reason != "" {
		text += ": " + e.Reason
	}
	return text
}

func rankPrefix(rank int) string {
	if rank < 0 {
		return ""
	}
	return fmt.Sprintf("rank %d: ", rank)
}

func formatStack(stack []string) string {
	const most = 16
	// What the SDK does before it gets to the author's code is of no interest.
	if at := slices.IndexFunc(stack, func(frame string) bool { return frame == "main" || frame == "main.main" }); at >= 0 {
		stack = stack[:at+1]
	}
	var text strings.Builder
	for _, frame := range stack[:min(len(stack), most)] {
		text.WriteString("\n  in " + frame)
	}
	if len(stack) > most {
		text.WriteString("\n  ...")
	}
	return text.String()
}

// because returns an error with the given text that matches cause.
func because(cause error, format string, args ...any) error {
	return &caused{cause, fmt.Errorf(format, args...)}
}

type caused struct{ cause, err error }

func (c *caused) Error() string   { return c.err.Error() }
func (c *caused) Unwrap() []error { return []error{c.cause, c.err} }

// firstLine splits text before its first line break.
func firstLine(text string) (first, rest string) {
	if end := strings.IndexByte(text, '\n'); end >= 0 {
		return strings.TrimSuffix(text[:end], ":"), text[end:]
	}
	return text, ""
}
