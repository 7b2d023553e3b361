package host

import (
	"context"
	"errors"

	"github.com/wrun-dev/wrun/host/internal/checkpoint"
)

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
