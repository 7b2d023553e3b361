package mpi

import (
	"errors"
	"strconv"

	"github.com/wrun-dev/wrun/sdk/internal/guest"
	"github.com/wrun-dev/wrun/sdk/internal/raw"
)

// A Class is one of MPI's kinds of error. Test for one with [errors.Is].
type Class int32

// The classes of errors in communication.
const (
	ErrBuffer      Class = raw.ErrBuffer
	ErrCount       Class = raw.ErrCount
	ErrType        Class = raw.ErrType
	ErrTag         Class = raw.ErrTag
	ErrComm        Class = raw.ErrComm
	ErrRank        Class = raw.ErrRank
	ErrRequest     Class = raw.ErrRequest
	ErrRoot        Class = raw.ErrRoot
	ErrGroup       Class = raw.ErrGroup
	ErrOp          Class = raw.ErrOp
	ErrTopology    Class = raw.ErrTopology
	ErrDims        Class = raw.ErrDims
	ErrArg         Class = raw.ErrArg
	ErrTruncate    Class = raw.ErrTruncate
	ErrOther       Class = raw.ErrOther
	ErrPending     Class = raw.ErrPending
	ErrInStatus    Class = raw.ErrInStatus
	ErrInfo        Class = raw.ErrInfo
	ErrInfoKey     Class = raw.ErrInfoKey
	ErrInfoNoKey   Class = raw.ErrInfoNokey
	ErrInfoValue   Class = raw.ErrInfoValue
	ErrNoMem       Class = raw.ErrNoMem
	ErrProcAborted Class = raw.ErrProcAborted
	ErrUnsupported Class = raw.ErrUnsupportedOperation
)

func (c Class) Error() string { return "MPI error class " + strconv.Itoa(int(c)) }

// Error is the type of the errors that this package returns.
type Error struct {
	// Call names the operation, such as "Send".
	Call  string
	Class Class
	// Message says what was wrong.
	Message string
}

func (e *Error) Error() string { return "mpi." + e.Call + ": " + e.Message }

// Unwrap returns the class.
func (e *Error) Unwrap() error { return e.Class }

// check turns the result of an import into an error.
func check(call string, result int32) error {
	if err := guest.Check(result); err != nil {
		return &Error{call, Class(result), err.Error()}
	}
	return nil
}

// A fault is a mistake that only the SDK can see, since the host does not know
// where a slice ends.
type fault struct {
	class Class
	cause string
}

// in returns the fault as an error of the named call, or nil if there is none.
func (f *fault) in(call string) error {
	if f == nil {
		return nil
	}
	return &Error{call, f.class, f.cause}
}

// faultOf lets the error of one operation become that of another.
func faultOf(err error) *fault {
	if e, ok := errors.AsType[*Error](err); ok {
		return &fault{e.Class, e.Message}
	}
	return nil
}

// faultf puts the numbers in the place of each %d. Package fmt would add a third
// to the size of every guest.
func faultf(class Class, format string, numbers ...int) *fault {
	var cause []byte
	for i := 0; i < len(format); i++ {
		if format[i] != '%' {
			cause = append(cause, format[i])
			continue
		}
		cause = strconv.AppendInt(cause, int64(numbers[0]), 10)
		numbers = numbers[1:]
		i++
	}
	return &fault{class, string(cause)}
}

// Abort ends every rank of the job, which exits with code.
func Abort(code int) { raw.Abort(narrow(code), "") }
