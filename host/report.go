package host

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/wrun-dev/wrun/host/internal/engine"
	"github.com/wrun-dev/wrun/host/internal/imports"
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

// authorsFrames drops the frames of libraries from the inner end of a stack.
func authorsFrames(stack []string) []string {
	// The helpers of MPI's functions can have any name, but do not lie deep.
	const depth = 8
	last := -1
	for i, frame := range stack {
		has := func(prefix string) bool { return strings.HasPrefix(frame, prefix) }
		if i < depth && (has("MPI_") || has("PMPI_")) || i == last+1 && slices.ContainsFunc(libraryFrames, has) {
			last = i
		}
	}
	return stack[last+1:]
}

// rankReport is what is known of the end of a rank.
type rankReport struct {
	stack    []string
	trapped  bool
	finished bool
	exit     *ExitError
}

// trapped hears that a call in the job has been unwound.
func (j *job) trapped(in *instance, trap *engine.Trap, err error) {
	j.mu.Lock()
	if report := &j.reports[in.scope.rank-j.world.First()]; j.stopped() && !report.trapped {
		report.trapped, report.stack = true, trap.Stack
	}
	j.mu.Unlock()
	exit, exited := errors.AsType[*ExitError](err)
	ownExit := exited && !exit.Aborted && in.version.component == j.program
	if !ownExit && !in.forHost && in.phase != succeeding && !j.stopped() {
		j.fail(err)
	}
}

func (j *job) noteExit(index int, exit *ExitError) {
	if exit.Code == 0 {
		return
	}
	j.mu.Lock()
	j.reports[index].exit = exit
	j.mu.Unlock()
	if j.settle(exit) && j.rt.crew.several() {
		// The others need it as the cause, should their ranks wait for this one.
		j.rt.warnIf(j.rt.crew.broadcast(message{Kind: tellExit, Failure: newFailure(exit)}))
	}
	if j.ranks[index].mpi.rank.Finalized() {
		return
	}
	// The others get a moment to give up too, since one of them may have the reason to print.
	j.helpers.Go(func() {
		select {
		case <-time.After(closeGrace):
			j.fail(&ExitError{Code: exit.Code, Rank: exit.Rank, Reason: "the other ranks are stopped"})
		case <-j.running.Done():
		}
	})
}

// settle makes an exit the job's outcome, and reports whether it is the first.
func (j *job) settle(exit error) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.outcome != nil {
		return false
	}
	j.outcome = exit
	return true
}

func (j *job) noteFinished(index int) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.reports[index].finished = true
}

// communicationFailed hears that the ranks cannot go on.
func (j *job) communicationFailed(err error) {
	j.fail(&StopError{Err: because(ErrDeadlock, "%w", err)})
}

// explain completes the reason for which the job failed, once its ranks have stopped.
func (j *job) explain(reason error) error {
	var where string
	if stop, ok := reason.(*StopError); ok { //nolint:errorlint // Only one of this process's own is to be filled in.
		stop = &StopError{stop.Err, j.rankStates()}
		reason, where = stop, stop.Where()
	}
	// A rank that gave up is the cause of the others' waiting, and its status counts.
	if exit, ok := errors.AsType[*ExitError](j.outcome); ok && errors.Is(reason, ErrDeadlock) {
		failed := &ExitError{Code: exit.Code, Rank: exit.Rank, Reason: "others still wait for it" + where}
		if where == "" {
			return because(ErrElsewhere, "%w", failed)
		}
		return failed
	}
	return reason
}

func (j *job) rankStates() []RankState {
	var states []RankState
	for i, report := range j.reports {
		state := RankState{Rank: j.ranks[i].rank, Doing: j.ranks[i].mpi.rank.Waiting(), Stack: report.stack}
		switch {
		case report.exit != nil:
			state.Doing = fmt.Sprintf("exited with status %d", report.exit.Code)
		case report.finished:
			state.Doing = "finished"
		case state.Doing != "":
		case report.trapped || j.main:
			state.Doing = "running"
		default:
			state.Doing = "between steps"
		}
		states = append(states, state)
	}
	return states
}

func abortError(abort imports.Abort, rank int, stack []string) error {
	err := &ExitError{Code: abort.Code, Rank: rank, Aborted: true}
	if err.Code%256 == 0 {
		err.Code = 1
	}
	if abort.Message != "" {
		err.Reason = abort.Message + formatStack(authorsFrames(stack))
	}
	return err
}
