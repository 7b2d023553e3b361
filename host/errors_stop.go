package host

import (
	"fmt"
	"slices"
	"strings"
)

// StopError says why a job was stopped, and where each of its ranks was.
type StopError struct {
	// Err matches [ErrDeadlock], or is the cause of the end of the job's context.
	Err error
	// Ranks describes the ranks of this process, in order.
	Ranks []RankState
}

// RankState says where a rank was when its job was stopped.
type RankState struct {
	Rank int
	// Doing is what it waited for, such as "MPI_Recv from rank 1, tag 41", or else
	// "running", "between steps" or "finished".
	Doing string
	// Stack names the guest's functions, the innermost first.
	Stack []string
}

func (e *StopError) Unwrap() error { return e.Err }

func (e *StopError) Error() string { return e.Err.Error() + e.Where() }

// Where lists the ranks, those that were at one place on one line. Each line
// begins with a line break.
func (e *StopError) Where() string {
	const most = 32
	var labels, places []string
	for rest := e.Ranks; len(rest) > 0; {
		place := rest[0].place()
		n := slices.IndexFunc(rest, func(r RankState) bool { return r.place() != place })
		if n < 0 {
			n = len(rest)
		}
		label := fmt.Sprintf("rank %d", rest[0].Rank)
		if n > 1 {
			label = fmt.Sprintf("ranks %d-%d", rest[0].Rank, rest[n-1].Rank)
		}
		if len(labels) == most {
			n, label, place = len(rest), "and more", fmt.Sprintf("up to rank %d", rest[len(rest)-1].Rank)
		}
		labels, places, rest = append(labels, label), append(places, place), rest[n:]
	}
	width := 0
	for _, label := range labels {
		width = max(width, len(label))
	}
	var text strings.Builder
	for i, label := range labels {
		fmt.Fprintf(&text, "\n  %-*s  %s", width, label, places[i])
	}
	return text.String()
}

func (r RankState) place() string {
	if stack := authorsFrames(r.Stack); len(stack) > 0 {
		return r.Doing + ", in " + stack[0]
	}
	return r.Doing
}

// libraryFrames are how the names of the SDKs' functions begin, and those of the
// libraries through which a guest waits.
var libraryFrames = []string{
	"MPI_", "PMPI_", "wrun_", "wrun::", "wrun.", "github.com_wrun_dev_wrun_sdk_",
	"__wasi", "runtime.", "syscall.", "internal_", "os.", "time.",
}

// libcWaits are the whole names of the C library's functions that wait.
var libcWaits = []string{
	"sleep", "usleep", "nanosleep", "clock_nanosleep", "poll", "read", "readv", "__stdio_read", "__uflow", "getchar", "fgets", "fread",
}

// authorsFrames drops the frames of libraries from the inner end of a stack.
func authorsFrames(stack []string) []string {
	// The helpers of MPI's functions can have any name, but do not lie deep.
	const depth = 8
	last := -1
	for i, frame := range stack {
		has := func(prefix string) bool { return strings.HasPrefix(frame, prefix) }
		inLibrary := slices.ContainsFunc(libraryFrames, has) || slices.Contains(libcWaits, frame)
		if i < depth && (has("MPI_") || has("PMPI_")) || i == last+1 && inLibrary {
			last = i
		}
	}
	return stack[last+1:]
}
