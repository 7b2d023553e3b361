package host

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/wrun-dev/wrun/host/internal/checkpoint"
)

// piece is the ranks of one process, on their way into the leader's checkpoint.
type piece struct {
	process int
	state   *checkpoint.Checkpoint
}

// checkReady refuses a job that cannot be checkpointed.
func (j *job) checkReady() error {
	if j.main {
		return &LoadError{j.program.label(), fmt.Errorf(
			"%s cannot be checkpointed: it is a plain main, whose stack cannot be saved; give it a step", j.program.name)}
	}
	return j.ranks[0].checkReady()
}

// checkpoint writes the job's state between two steps. If then is set, it is
// called before the ranks go on.
func (j *job) checkpoint(ctx context.Context, f *stateFile, then func()) error {
	return j.rt.perform(ctx, j.checkpointOperation(f, then))
}

func (j *job) checkpointOperation(f *stateFile, then func()) operation {
	return operation{
		what:     "the checkpoint",
		concerns: j.is,
		parks:    anyJob,
		order:    &message{Kind: doCheckpoint},
		attempt: func(_ context.Context, vote func() error) error {
			if j.stopped() {
				return errors.New("the job has ended")
			}
			all, err := j.round.gather(ballot{Messages: j.world.Balance()})
			if err != nil {
				return err
			}
			if all.Messages != 0 || j.world.InFlight() {
				return busyf("a message has been sent and not yet received")
			}
			err = j.writeCheckpoint(f, vote)
			if err == nil && then != nil {
				then()
			}
			return err
		},
	}
}

// writeCheckpoint saves the ranks, which are parked or have finished. The leader
// writes those of all processes to f.
func (j *job) writeCheckpoint(f *stateFile, vote func() error) error {
	crew := j.rt.crew
	own := &checkpoint.Checkpoint{Program: j.program.name, Params: storedParams(j.rt.registry.Load().params)}
	for i, rank := range j.ranks {
		saved, err := j.saveRank(i)
		if err != nil {
			return err
		}
		own.Ranks, own.Step = append(own.Ranks, saved), max(own.Step, rank.points.Load())
	}
	if err := vote(); err != nil {
		return err
	}
	if crew.follows() {
		return crew.send(leader, message{Kind: tellState, State: own})
	}
	parts := make([][]checkpoint.Rank, crew.count())
	parts[leader] = own.Ranks
	for range crew.count() - 1 {
		select {
		case p := <-j.pieces:
			parts[p.process], own.Step = p.state.Ranks, max(own.Step, p.state.Step)
		case <-j.running.Done():
			return context.Cause(j.running)
		}
	}
	own.Ranks = slices.Concat(parts...)
	own.Finished = !slices.ContainsFunc(own.Ranks, func(r checkpoint.Rank) bool { return !r.Done })
	if j.start != nil {
		own.Step += j.start.Step
	}
	return f.write(own)
}

func (j *job) saveRank(index int) (checkpoint.Rank, error) {
	j.mu.Lock()
	final, report := j.final[index], j.reports[index]
	j.mu.Unlock()
	switch {
	case final != nil:
		return *final, nil
	case report.finished:
		return checkpoint.Rank{}, fmt.Errorf("no checkpoint: rank %d exited in a step, where it should have said that it is done", j.ranks[index].rank)
	}
	return j.ranks[index].save(j.talk)
}

// keepFinalState copies the state of a rank whose step is done, before its stop
// hooks take it apart.
func (j *job) keepFinalState(ctx context.Context, index int) error {
	s := j.ranks[index]
	var saved checkpoint.Rank
	var err error
	if j.start == nil || !j.start.Ranks[index].Done {
		s.points.Add(1)
	}
	if saved, err = s.save(ctx); err != nil {
		return err
	}
	saved = cloneRank(saved)
	saved.Done = true
	j.mu.Lock()
	defer j.mu.Unlock()
	j.final[index] = &saved
	return nil
}

// supervise writes the periodic checkpoints, and stops the job when ctx ends.
func (j *job) supervise(ctx context.Context) {
	if j.state != nil {
		j.helpers.Go(func() {
			j.rt.checkpointOften(j.running, func() error { return j.checkpoint(j.running, j.state, nil) })
		})
	}
	select {
	case <-j.running.Done():
		return
	case <-ctx.Done():
	}
	reason := &StopError{Err: context.Cause(ctx)}
	if j.spec.State != "" {
		j.checkpointAndStop(reason)
	}
	j.fail(reason)
}

// checkpointAndStop gives the ranks time to end their step.
func (j *job) checkpointAndStop(reason *StopError) {
	const leastGrace = 5 * time.Second
	grace := leastGrace
	if steps := j.ranks[0].points.Load(); steps > 0 {
		grace = max(grace, 3*time.Since(j.began)/time.Duration(steps))
	}
	if j.rt.crew.follows() {
		if j.rt.crew.send(leader, message{Kind: askStop, Failure: newFailure(reason.Err)}) == nil {
			<-j.running.Done()
		}
		return
	}
	ctx, cancel := context.WithTimeoutCause(j.running, grace, errors.New("the ranks took too long to end their step"))
	defer cancel()
	if err := j.checkpoint(ctx, j.state, func() { j.fail(reason) }); err != nil && !j.stopped() {
		j.rt.warnf("%s is not brought up to date: %v", j.spec.State, err)
	}
}
