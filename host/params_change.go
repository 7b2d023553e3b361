package host

import (
	"cmp"
	"context"
	"errors"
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
	changes  []change
	outcomes []chan error
	// subjects are what the changes replace. A later change of one must not come earlier.
	subjects []string
	// sealed says that no more changes can join. It is guarded by rt.mu.
	sealed bool
	done   chan struct{}

	errs    []error
	differs bool // a value has changed
}

// subjects names what the change replaces: its file, or the params that it sets.
func (c change) subjects(r *registry) []string {
	if c.Layer.Kind != param.Changed {
		return []string{"file " + c.Layer.Name}
	}
	var names []string
	for _, a := range c.Assignments {
		p, _ := r.params.Lookup(a.Name)
		names = append(names, p.Name)
	}
	return names
}

// enqueue puts a change in a batch, or returns nil if it can be made now. The
// caller holds rt.mu.
func (rt *Runtime) enqueue(c change, before, after *registry) <-chan error {
	subjects := c.subjects(after)
	earlier := slices.DeleteFunc(slices.Clone(rt.batches), func(b *batch) bool {
		return !slices.ContainsFunc(subjects, func(subject string) bool { return slices.Contains(b.subjects, subject) })
	})
	if len(earlier) == 0 && !slices.ContainsFunc(rt.jobs, func(j *job) bool { return j.takesChange(before, after) }) {
		return nil
	}
	outcome := make(chan error, 1)
	// Joining keeps the queue short when a param is set more often than the ranks agree.
	if n := len(earlier); n > 0 && !earlier[n-1].sealed && slices.Equal(earlier[n-1].subjects, subjects) {
		b := earlier[n-1]
		b.changes, b.outcomes = append(b.changes, c), append(b.outcomes, outcome)
		return outcome
	}
	b := &batch{changes: []change{c}, outcomes: []chan error{outcome}, subjects: subjects, done: make(chan struct{})}
	rt.batches = append(rt.batches, b)
	rt.background.Go(func() { rt.runBatch(b, earlier) })
	return outcome
}

func (rt *Runtime) runBatch(b *batch, earlier []*batch) {
	for _, other := range earlier {
		<-other.done
	}
	rt.mu.Lock()
	b.sealed = true
	rt.mu.Unlock()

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

// applyTo returns what the batch makes of r, and the error of each change. The
// caller holds rt.mu.
func (b *batch) applyTo(rt *Runtime, r *registry) (_ *registry, errs []error) {
	for _, c := range b.changes {
		next, err := rt.withChange(r, c)
		r, errs = cmp.Or(next, r), append(errs, err)
	}
	return r, errs
}

// changeOperation makes a batch of changes while the jobs that take them are parked.
func (rt *Runtime) changeOperation(b *batch) operation {
	op := operation{what: "the change of params", order: &message{Kind: doChange, Changes: b.changes}}
	op.concerns = func(j *job) bool {
		r := rt.registry.Load()
		next, _ := b.applyTo(rt, r)
		return j.takesChange(r, next)
	}
	op.parks = func(j *job) bool { return !j.takesChangesAtCalls() }
	op.attempt = func(_ context.Context, vote func() error) error {
		if err := vote(); err != nil {
			return err
		}
		before, after, err := rt.publish(func(r *registry) (next *registry, _ error) {
			if slices.ContainsFunc(rt.jobs, func(j *job) bool { return !j.parked.Load() && op.parks(j) && op.concerns(j) }) {
				return nil, busyf("a job has just begun to read them")
			}
			next, b.errs = b.applyTo(rt, r)
			return next, nil
		})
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
