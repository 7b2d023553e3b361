package host

import (
	"context"
	"errors"
	"slices"
)

// fail stops every rank. The first reason counts.
func (j *job) fail(reason error) {
	if j.restarting.Load() {
		reason = errRestart
	}
	j.mu.Lock()
	first := !j.stopped()
	j.halt(reason)
	j.mu.Unlock()
	if !first {
		return
	}
	j.world.Abort(reason)
	if errors.Is(reason, errRestart) {
		return
	}
	j.silence(reason)
	if j.rt.crew.several() && !errors.Is(reason, ErrElsewhere) {
		// If this fails too, the others see that the link is lost.
		_ = j.rt.crew.broadcast(message{Kind: tellFailure, Failure: newFailure(reason)})
	}
}

// ranksFinished reports that this process's ranks have ended by themselves.
func (j *job) ranksFinished() {
	if j.stopped() {
		return
	}
	if !j.rt.crew.follows() {
		j.processFinished()
		return
	}
	if err := j.rt.crew.send(leader, message{Kind: tellFinished}); err != nil {
		j.fail(err)
	}
}

// processFinished has the leader end the job when the last process has finished.
func (j *job) processFinished() {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.unfinished--; j.unfinished > 0 {
		return
	}
	op := j.endOperation(newFailure(j.outcome))
	j.helpers.Go(func() {
		if err := j.rt.perform(j.running, op); err != nil {
			j.fail(err)
		}
	})
}

// endOperation ends a job whose ranks have all finished, with the same outcome in
// every process.
func (j *job) endOperation(outcome *failure) operation {
	return operation{
		what:     "the end of the job",
		concerns: j.is,
		parks:    noJob,
		order:    &message{Kind: doEnd, Failure: outcome},
		attempt: func(_ context.Context, vote func() error) error {
			j.ending.Store(true)
			var err error
			if j.spec.State != "" && outcome == nil {
				err = j.writeCheckpoint(j.state, vote)
			} else {
				err = vote()
			}
			if err != nil {
				return err
			}
			if j.rt.crew.follows() && outcome != nil {
				j.mu.Lock()
				j.outcome = because(ErrElsewhere, "%w", outcome.err())
				j.mu.Unlock()
			}
			j.halt(errFinished)
			return nil
		},
	}
}

// dismantle frees a job whose ranks have stopped, and returns its error.
func (j *job) dismantle() error {
	rt := j.rt
	j.helpers.Wait()
	j.turn.Wait()
	defer j.turn.Release()
	err := context.Cause(j.running)
	switch {
	case errors.Is(err, errFinished):
		err = j.outcome
	case errors.Is(err, errRestart):
		// No process may see its links close before it has stopped its own ranks.
		if _, lost := allgather(j.talk, rt.crew, true); lost != nil {
			err = lost
		}
	default:
		err = j.explain(err)
	}
	j.world.Close()
	for _, rank := range j.ranks {
		rank.free()
	}
	rt.mu.Lock()
	defer rt.mu.Unlock()
	rt.jobs = slices.DeleteFunc(rt.jobs, j.is)
	return err
}
