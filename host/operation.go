package host

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

// operation is something that needs running jobs to stand still: a reload, a
// change of params, a checkpoint. Every process of a job performs it in step.
type operation struct {
	what string
	// concerns picks the jobs that have to know, and parks those among them whose
	// ranks have to be parked at one point. concerns is called with rt.mu held.
	concerns, parks func(*job) bool
	// order tells a job's other processes to join in. Without one the operation
	// cannot span processes.
	order *message
	// attempt does the work. It calls vote at the last moment at which it can back
	// out, and does so if that fails: another process has not come as far.
	attempt func(ctx context.Context, vote func() error) error
}

// performer is [Runtime.perform] or, in a process that was given an order, [job.follow].
type performer func(context.Context, operation) error

var (
	errJobStarting = busyf("a job is starting")
	errJobEnding   = busyf("a job is ending")
)

// perform leads attempts at an operation until one is not busy.
func (rt *Runtime) perform(ctx context.Context, op operation) error {
	return rt.retry(ctx, op.what, func() (err error) {
		jobs := rt.jobsWhere(op.concerns)
		for _, j := range jobs {
			if err := j.takeTurn(ctx); err != nil {
				return err
			}
			defer j.turn.Release()
			if err := j.sendOrder(op); err != nil {
				return err
			}
			defer func() { j.round.end(err) }()
		}
		return rt.attempt(ctx, op, jobs)
	})
}

// follow joins in one attempt. The leader decides whether there is another.
func (j *job) follow(ctx context.Context, op operation) error {
	return j.rt.attempt(ctx, op, []*job{j})
}

// attempt brings jobs, whose turn the caller has, to a standstill and does the work.
func (rt *Runtime) attempt(ctx context.Context, op operation, jobs []*job) error {
	vote := func() error { return nil }
	var parked []*job
	for _, j := range jobs {
		vote = j.round.vote // A job that spans processes is the only one.
		if _, err := j.round.gather(ballot{}); err != nil {
			return err
		}
		if op.parks(j) {
			defer j.gate.open()
			if err := j.park(ctx, op); err != nil {
				return err
			}
			parked = append(parked, j)
		}
	}
	if err := rt.admission.Take(ctx); err != nil {
		return err
	}
	defer rt.admission.Release()
	if !slices.Equal(jobs, rt.jobsWhere(op.concerns)) {
		return errJobStarting
	}
	for _, j := range parked {
		j.parked.Store(true)
		defer j.parked.Store(false)
	}
	err := op.attempt(ctx, vote)
	if err != nil && slices.ContainsFunc(jobs, (*job).stopped) {
		return errJobEnding // Its instances were stopped under the attempt, which is not at fault.
	}
	return err
}

// jobsWhere lists running jobs in the order of their start.
func (rt *Runtime) jobsWhere(pick func(*job) bool) []*job {
	rt.mu.Lock()
	defer rt.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(rt.jobs), func(j *job) bool { return !pick(j) })
}

func anyJob(*job) bool { return true }
func noJob(*job) bool  { return false }

// takeTurn makes the caller the only one to operate on the job, in a new round.
func (j *job) takeTurn(ctx context.Context) error {
	if err := j.turn.Take(ctx); err != nil {
		return err
	}
	if j.stopped() {
		j.turn.Release()
		return errJobEnding
	}
	j.round = round{job: j}
	return nil
}

// sendOrder tells the job's other processes to join in an operation.
func (j *job) sendOrder(op operation) error {
	switch crew := j.rt.crew; {
	case !crew.several():
		return nil
	case crew.follows():
		return fmt.Errorf("%s has to be asked of the job's first process", op.what)
	case op.order == nil:
		return because(errors.ErrUnsupported, "%s is not possible while a job spans processes", op.what)
	default:
		return crew.broadcast(*op.order)
	}
}
