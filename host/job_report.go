package host

import (
	"errors"
	"fmt"
	"time"

	"github.com/wrun-dev/wrun/host/internal/engine"
	"github.com/wrun-dev/wrun/host/internal/imports"
)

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
