package host

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/wrun-dev/wrun/host/internal/param"
)

// change is params that are set while running, or new contents for a params file.
// It is made whole or not at all.
type change struct {
	Layer       param.Layer
	Assignments []param.Assignment
}

// withChange returns what a change makes of r. The caller holds rt.mu.
func (rt *Runtime) withChange(r *registry, c change) (*registry, error) {
	before := r.params
	return r.edited(func(r *registry) (err error) {
		if c.Layer.Kind == param.Changed {
			r.params, err = before.Change(c.Assignments)
		} else {
			r.params, err = before.WithLayer(c.Layer, c.Assignments)
		}
		if err != nil {
			return err
		}
		for _, unknown := range r.params.Unknown() {
			if rt.checked && unknown.Fatal && unknown.Layer == c.Layer {
				return unknown.Err
			}
		}
		return r.checkFields(before)
	})
}

// requestChange checks a change, and makes it at once unless a job has to agree on
// a point first. In that case it returns the channel that tells the outcome.
func (rt *Runtime) requestChange(ctx context.Context, c change) (outcome <-chan error, _ error) {
	if err := rt.loadBuiltinsFor(ctx, c.Assignments...); err != nil {
		return nil, err
	}
	before, after, err := rt.publish(func(r *registry) (*registry, error) {
		next, err := rt.withChange(r, c)
		if err != nil {
			return nil, err
		}
		if len(rt.jobs) > 0 && rt.crew.follows() {
			return r, rt.crew.send(leader, message{Kind: askChange, Changes: []change{c}})
		}
		if outcome = rt.enqueue(c, r, next); outcome != nil {
			return r, nil
		}
		return next, nil
	})
	if err == nil && rt.reportChanges(before, after) {
		rt.notify()
	}
	return outcome, err
}

// batch is changes that wait for jobs, and are made at one point. Each fails or
// succeeds by itself.
type batch struct {
	// These are guarded by rt.mu until sealed is set, after which no change can join.
	changes  []change
	outcomes []chan error
	subjects map[any]bool
	sealed   bool

	errs    []error
	differs bool // a value has changed
	done    chan struct{}
}

// subjectsOf returns what a change is about: its file or its params, and the jobs that
// take it. Changes that share a subject keep their order. The caller holds rt.mu.
func (rt *Runtime) subjectsOf(c change, before, after *registry) (subjects map[any]bool, waits bool) {
	subjects = map[any]bool{}
	if c.Layer.Kind == param.Changed {
		for _, a := range c.Assignments {
			p, _ := after.params.Lookup(a.Name)
			subjects[p.Name] = true
		}
	} else {
		subjects[c.Layer] = true
	}
	owners := changedOwners(before, after)
	for _, j := range rt.jobs {
		if j.takesChangeOf(owners) {
			subjects[j], waits = true, true
		}
	}
	return subjects, waits
}

// changedOwners lists the components and frameworks that have a param that differs.
func changedOwners(before, after *registry) (owners []string) {
	for _, p := range after.params.Diff(before.params) {
		if p.Owner != hostName {
			owners = append(owners, p.Owner)
		}
	}
	return slices.Compact(owners)
}

// lastAbout returns the last of the batches that has one of the subjects, or nil.
func lastAbout(batches []*batch, subjects map[any]bool) *batch {
	for _, b := range slices.Backward(batches) {
		for subject := range subjects {
			if b.subjects[subject] {
				return b
			}
		}
	}
	return nil
}

// enqueue puts a change in a batch, or returns nil if it can be made now. The
// caller holds rt.mu.
func (rt *Runtime) enqueue(c change, before, after *registry) <-chan error {
	subjects, waits := rt.subjectsOf(c, before, after)
	b := lastAbout(rt.batches, subjects)
	if b == nil && !waits {
		return nil
	}
	if b != nil {
		maps.Copy(subjects, b.subjects) // One that undoes b's change is for b's jobs, though it differs from nothing yet.
	}
	// Joining keeps the queue short when params are set more often than the ranks agree.
	if b == nil || b.sealed {
		b = &batch{done: make(chan struct{})}
		rt.batches = append(rt.batches, b)
		rt.background.Go(func() { rt.runBatch(b) })
	}
	outcome := make(chan error, 1)
	b.changes, b.outcomes, b.subjects = append(b.changes, c), append(b.outcomes, outcome), subjects
	return outcome
}

// seal closes a batch to further changes, unless it has to wait for the one that it returns.
func (rt *Runtime) seal(b *batch) (earlier *batch) {
	rt.mu.Lock()
	defer rt.mu.Unlock()
	earlier = lastAbout(rt.batches[:slices.Index(rt.batches, b)], b.subjects)
	b.sealed = earlier == nil
	return earlier
}

func (rt *Runtime) runBatch(b *batch) {
	for earlier := rt.seal(b); earlier != nil; earlier = rt.seal(b) {
		<-earlier.done
	}
	if err := rt.perform(rt.life, rt.changeOperation(b)); err != nil {
		b.errs = slices.Repeat([]error{err}, len(b.changes))
	}
	rt.mu.Lock()
	rt.batches = slices.DeleteFunc(rt.batches, func(other *batch) bool { return other == b })
	rt.mu.Unlock()
	close(b.done)
	for i, err := range b.errs {
		b.outcomes[i] <- err
	}
	if b.differs {
		rt.notify()
	}
}

// changeOperation makes a batch of changes while the jobs that take them are parked.
func (rt *Runtime) changeOperation(b *batch) operation {
	// Which jobs those are shows in an attempt, and can differ from one to the next.
	var owners []string
	op := operation{
		what:     "the change of params",
		concerns: func(j *job) bool { return j.takesChangeOf(owners) },
		parks:    func(j *job) bool { return !j.takesChangesAtCalls() },
		order:    &message{Kind: doChange, Changes: b.changes},
	}
	apply := func(before *registry) (*registry, error) {
		after := before
		b.errs = nil
		for _, c := range b.changes {
			next, err := rt.withChange(after, c)
			after, b.errs = cmp.Or(next, after), append(b.errs, err)
		}
		owners = changedOwners(before, after)
		if slices.ContainsFunc(rt.jobs, func(j *job) bool { return op.concerns(j) && op.parks(j) && !j.parked.Load() }) {
			return nil, busyf("a job that takes it is running")
		}
		return after, nil
	}
	op.attempt = func(_ context.Context, vote func() error) error {
		if err := vote(); err != nil {
			return err
		}
		before, after, err := rt.publish(apply)
		if err != nil {
			return err
		}
		rt.warnIf(errors.Join(b.errs...))
		b.differs = rt.reportChanges(before, after)
		return nil
	}
	return op
}

// reportChanges logs the values that differ, and reports whether there are any.
func (rt *Runtime) reportChanges(before, after *registry) bool {
	changed := after.params.Diff(before.params)
	for _, p := range changed {
		rt.announce("%s = %s", p.Name, p.Show(p.Value))
	}
	return len(changed) > 0
}
