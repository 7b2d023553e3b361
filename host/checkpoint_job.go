package host

import (
	"context"
	"errors"
	"fmt"
	"slices"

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

// openState locks the job's state file and readies the ranks to start from it. It
// reports whether the file is of a job that has nothing left to do.
func (j *job) openState(ctx context.Context) (finished bool, err error) {
	rt, path := j.rt, j.spec.State
	if err := j.checkReady(); err != nil {
		return false, err
	}
	var stored *checkpoint.Checkpoint
	if !rt.crew.follows() {
		if j.state, stored, err = rt.openStateFile(path); stored != nil {
			if err = j.ranks[0].checkStored(stored, j.program.name, j.world.Size()); err != nil {
				err = &LoadError{path, err}
			}
		}
	}
	if j.start, err = j.shareState(ctx, stored, err); err != nil || j.start == nil {
		return false, err
	}
	if err := rt.loadBuiltinsFor(ctx, storedChanges(j.start)...); err != nil {
		return false, err
	}
	var differs bool
	err = rt.update(func(r *registry) (err error) {
		differs, err = restoreParams(r, j.start)
		return err
	})
	if err != nil {
		return false, &LoadError{path, err}
	}
	if j.start.Finished && !differs {
		rt.announce("%s is of a job that has finished; change a param to resume it", path)
		return true, nil
	}
	for i, rank := range j.ranks {
		rank.startFrom(j.start.Ranks[i])
		j.start.Ranks[i] = checkpoint.Rank{Done: j.start.Ranks[i].Done && !j.start.Finished}
	}
	rt.announce("%s resumes from %s at step %d", j.program.name, path, j.start.Step)
	return false, nil
}

// closeState unlocks the state file, and takes the changes that came from it out of
// the runtime, since they are this job's alone.
func (j *job) closeState() {
	j.state.close()
	if j.start != nil {
		j.rt.warnUnlessClosed(j.rt.update(func(r *registry) (err error) {
			r.params, err = r.params.WithLayer(restoredLayer(j.program.name), nil)
			return err
		}))
	}
}

// shareState gives each process its ranks of what the leader has read, or its error.
func (j *job) shareState(ctx context.Context, stored *checkpoint.Checkpoint, readErr error) (*checkpoint.Checkpoint, error) {
	crew := j.rt.crew
	counts, err := allgather(ctx, crew, len(j.ranks))
	if err != nil {
		return nil, err
	}
	if crew.follows() {
		_, m, err := crew.receive(ctx)
		if err == nil && m.Failure != nil {
			err = because(ErrElsewhere, "%w", m.Failure.err())
		}
		// No process may go on, and send something else, before all have their part.
		_, lost := allgather(ctx, crew, true)
		return m.State, errors.Join(err, lost)
	}
	var own *checkpoint.Checkpoint
	for process, first := 0, 0; process < len(counts); process, first = process+1, first+counts[process] {
		m := message{Kind: tellState, Failure: newFailure(readErr)}
		if stored != nil && readErr == nil {
			part := *stored
			part.Ranks, m.State = stored.Ranks[first:first+counts[process]], &part
		}
		if process == leader {
			own = m.State
		} else if err := crew.send(process, m); err != nil {
			return nil, err
		}
	}
	if _, err := allgather(ctx, crew, true); readErr == nil {
		return own, err
	}
	return nil, readErr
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
