package host

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// gate stops a job's ranks at one logical point.
//
// A rank counts the points that it passes: its steps or, in a main, the blocking
// collectives over all ranks, which a correct program makes in one order
// everywhere. To close the gate, the host sets wanted and then reads the counts.
// A rank adds to its count and then reads wanted. So a rank either is counted or
// sees wanted, and none can have passed the largest count plus one unnoticed.
type gate struct {
	wanted atomic.Bool
	// news hears when a rank parks or finishes.
	news chan struct{}
	// extra is added to patience. It grows when parked ranks were let go in vain,
	// so that steps of very uneven length are caught in the end.
	extra time.Duration

	mu       sync.Mutex
	target   uint64
	opened   chan struct{}
	parked   int
	finished int
}

// pass parks a rank that is due, until the gate opens. The rank's components,
// apart from a main, are idle.
func (g *gate) pass(rank *Scope) {
	if !g.wanted.Load() {
		return
	}
	g.mu.Lock()
	if !g.wanted.Load() || rank.points.Load() < g.target {
		g.mu.Unlock()
		return
	}
	g.parked++
	opened := g.opened
	g.mu.Unlock()
	g.tell()
	rank.task.StepAside()
	<-opened
}

func (g *gate) finish() {
	g.mu.Lock()
	g.finished++
	g.mu.Unlock()
	g.tell()
}

func (g *gate) tell() {
	select {
	case g.news <- struct{}{}:
	default:
	}
}

func (g *gate) open() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.wanted.Swap(false) {
		g.parked = 0
		close(g.opened)
	}
}

// pickPoint sets the gate's target to a point that no rank of any process has passed.
func (j *job) pickPoint() error {
	g := &j.gate
	g.mu.Lock()
	defer g.mu.Unlock()
	g.opened = make(chan struct{})
	g.wanted.Store(true)
	var mine ballot
	for _, rank := range j.ranks {
		mine.Point = max(mine.Point, rank.points.Load())
	}
	all, err := j.round.gather(mine)
	g.target = all.Point + 1
	return err
}

// park waits until every rank is parked. If those that are not cannot get there
// without those that are, it returns a busyError. The caller opens the gate.
func (j *job) park(ctx context.Context, op operation) error {
	if err := j.pickPoint(); err != nil {
		return err
	}
	g := &j.gate
	began := time.Now()
	var firstParked time.Time
	for stalls, said := 0, false; ; {
		g.mu.Lock()
		parked, running := g.parked, len(j.ranks)-g.parked-g.finished
		g.mu.Unlock()
		all, err := j.round.gather(ballot{
			Parked: parked, Running: running, Moving: running > 0 && !j.world.Stalled(parked),
			Impatient: !firstParked.IsZero() && time.Since(firstParked) > patience+g.extra,
		})
		if err != nil {
			return err
		}
		poll := 20 * time.Millisecond
		if stalls++; all.Parked == 0 || all.Moving {
			stalls = 0
		}
		switch {
		case all.Running == 0:
			g.extra = 0
			return nil
		case !slices.Contains(j.rt.jobsWhere(op.concerns), j):
			return busyf("a job has started")
		case stalls > 2:
			return j.round.abandon(busyf("some ranks wait for others that have reached the agreed point"))
		case all.Impatient:
			g.extra = 2*g.extra + patience
			return j.round.abandon(busyf("some ranks are slow to reach the agreed point"))
		case all.Parked > 0:
			firstParked, poll = cmp.Or(firstParked, time.Now()), time.Millisecond
		case !said && time.Since(began) > patience:
			said = true
			j.rt.announce("%s is waiting for %s", op.what, j.nextPoint())
		}
		select {
		case <-g.news:
		case <-time.After(poll):
		case <-j.running.Done():
			return errJobEnding
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

func (j *job) nextPoint() string {
	if j.main {
		return "a collective over all ranks, or a call of wrun's sync"
	}
	return "the end of a step"
}

// Agree counts a point of a main, and takes the changes that wait for it.
func (in *services) Agree() (changed bool, err error) {
	if job := in.scope.job; job == nil || !job.main || in.phase == succeeding || in.phase != inMain && (*instance)(in).plans() {
		return false, nil
	}
	in.scope.points.Add(1)
	if in.phase != inMain {
		return false, nil // The rank parks when this component returns to the main.
	}
	return (*instance)(in).takeChanges()
}

func (in *services) Parking() bool { return in.scope.job != nil && in.scope.job.gate.wanted.Load() }

// takeChanges is where a main parks, and sees new params.
func (in *instance) takeChanges() (changed bool, err error) {
	in.scope.job.gate.pass(in.scope)
	if r := in.scope.rt.registry.Load(); r != in.seen {
		return in.adopt(r), context.Cause(in.life)
	}
	return false, nil
}
