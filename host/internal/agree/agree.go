// Package agree brings the ranks of jobs to one point, does some work while they wait
// there, and lets them go. Reloads, changes of params, checkpoints and restores are all
// such work. It knows nothing of wasm, and reaches other processes only through [Peers].
//
// An attempt has one deadline, which runs from the moment at which it first holds anybody
// up. When that passes, the attempt lets everybody go, and [Run] tries again later. So an
// agreement can be late, but never deadlocks a program.
//
// Lock order: the Groups of an attempt in the order of its plan, then Group.barrier.mu.
package agree

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/wrun-dev/wrun/host/internal/errs"
)

// Patience is how long a first attempt may hold some up while it waits for others, and
// how long a proposal waits before it says so.
const Patience = time.Second

// backgroundRest keeps the attempts of a background proposal to 2% of the ranks' time.
const backgroundRest = 50

// Proposal is work that needs ranks, or calls, to stand still.
type Proposal struct {
	// What names the work in messages.
	What string
	// Plan lists the groups that take part, always in one order. Its answer may change;
	// an attempt that no longer matches it is given up. A nil Plan has no groups.
	Plan func() []Part
	// Order, if it is set, is called in each attempt once that has its groups to itself.
	// The result tells their other processes what is proposed.
	Order func() any
	// Prepare, if it is set, runs in each attempt before any rank parks. The order has gone out by
	// then, so all processes prepare at the same time.
	Prepare func(context.Context) error
	// Work runs once the ranks are parked. It may return an [*errs.BusyError] to be tried again.
	Work func(context.Context, *Attempt) error
	// Background marks a proposal that nobody waits for. It lets all others go first, says
	// nothing of long steps, and rests for longer between attempts.
	Background bool
	// Say, if it is set, hears what the proposal is waiting for.
	Say func(message string)
}

// Part is a group's role in a proposal. Without Park its processes only vote.
type Part struct {
	Group *Group
	Park  bool
}

// Runner is [Run] or, in a process that follows an order, the runner of [Group.Follow].
type Runner func(context.Context, Proposal) error

// Run makes attempts until one is not busy, or ctx ends.
func Run(ctx context.Context, p Proposal) error {
	began, said := time.Now(), map[string]bool{}
	waiting := func(why string) {
		const mostReasons = 4
		if p.Say != nil && time.Since(began) >= Patience && !said[why] && len(said) < mostReasons {
			said[why] = true
			p.Say(p.What + " is waiting" + why)
		}
	}
	if prepare := p.Prepare; prepare != nil {
		p.Prepare = func(ctx context.Context) error {
			waited := time.Since(began)
			defer func() { began = time.Now().Add(-waited) }() // To prepare is not to wait.
			return prepare(ctx)
		}
	}
	a := &Attempt{limit: Patience}
	for delay := time.Millisecond; ; delay = min(2*delay, Patience/4) {
		a = &Attempt{proposal: p, limit: a.limit, slowest: a.slowest, waiting: waiting}
		err := a.lead(ctx)
		busy, ok := errors.AsType[*errs.BusyError](err)
		if !ok {
			return err
		}
		if busy != errGaveWay {
			waiting(": " + busy.Why)
		}
		if a.heldRanks && a.late() {
			// Ranks that were held in vain get as long to run. But a rank that is catching
			// up would fall behind again meanwhile.
			if !a.votes.gaining {
				delay = a.limit
			}
			a.limit = 2*a.limit + Patience // Steps of very uneven length are caught in the end.
		}
		if p.Background && a.heldRanks && !a.votes.gaining {
			delay = max(delay, min(backgroundRest*a.Held(), time.Minute))
		}
		select {
		case <-time.After(delay):
		case <-ctx.Done():
			return fmt.Errorf("%w while %s", context.Cause(ctx), busy.Why)
		}
	}
}

// Try makes one attempt, which holds others up for at most limit before its work begins.
func Try(ctx context.Context, p Proposal, limit time.Duration) error {
	return (&Attempt{proposal: p, limit: limit, waiting: func(string) {}}).lead(ctx)
}

var (
	errEnding  = &errs.BusyError{Why: "a job is ending"}
	errGaveWay = &errs.BusyError{Why: "another change goes first"}
)

// Attempt is one try at a proposal.
type Attempt struct {
	proposal Proposal
	parts    []Part
	// follower says that another process has the clock and the plan.
	follower bool
	waiting  func(why string)

	limit time.Duration
	// since is when the attempt first held somebody up, and zero until then.
	since     time.Time
	heldRanks bool
	votes     tally // of the group that it last waited for
	// slowest is the group that the last attempt was waiting for. It is parked first,
	// so that a group that never reaches a point holds up no other.
	slowest *Group
}

// Deadline is when Work should stop waiting for whatever else has to stand still.
func (a *Attempt) Deadline() time.Time { return a.since.Add(a.limit) }

// Parked reports whether the attempt has parked the group.
func (a *Attempt) Parked(g *Group) bool { return slices.Contains(a.parts, Part{g, true}) }

// Held returns for how long the attempt has held others up.
func (a *Attempt) Held() time.Duration { return time.Since(a.since) }

// ParkedFor returns the longest time for which a rank of this process has been parked. Work may call it.
func (a *Attempt) ParkedFor() (longest time.Duration) {
	for _, part := range a.parts {
		longest = max(longest, part.Group.barrier.parkedFor())
	}
	return longest
}

func (a *Attempt) startClock() {
	if a.since.IsZero() {
		a.since = time.Now()
	}
}

func (a *Attempt) late() bool { return !a.since.IsZero() && !time.Now().Before(a.Deadline()) }

// Outdated reports whether the proposal's plan has changed since the attempt began.
func (a *Attempt) Outdated() bool {
	return !a.follower && a.proposal.Plan != nil && !slices.Equal(a.parts, a.proposal.Plan())
}

// Sum adds up a number over the processes. All must call it at the same place in Work.
func (a *Attempt) Sum(n int64) (int64, error) {
	for _, part := range a.parts {
		sum, err := part.Group.gather(Ballot{Sum: n})
		if n = sum.Sum; err != nil {
			return 0, err
		}
	}
	return n, nil
}

// Vote fails unless every process has come this far. Work calls it once, at the last
// moment at which it can back out.
func (a *Attempt) Vote() error {
	_, err := a.Sum(0)
	for _, part := range a.parts {
		part.Group.settled = true
	}
	return err
}

// lead makes the attempt in the process that proposes it.
func (a *Attempt) lead(ctx context.Context) (err error) {
	if a.proposal.Plan != nil {
		a.parts = a.proposal.Plan()
	}
	// Waiting for the first group holds up nobody, but waiting for the others does.
	bounded := ctx
	for i, part := range a.parts {
		g := part.Group
		if err := g.lockFor(bounded, part.Park, a.proposal.Background); err != nil {
			if ctx.Err() == nil && bounded.Err() != nil {
				return errGaveWay
			}
			return err
		}
		defer g.Unlock()
		if i == 0 && len(a.parts) > 1 {
			var cancel context.CancelFunc
			bounded, cancel = context.WithTimeout(ctx, Patience)
			defer cancel()
		}
	}
	var order any
	if a.proposal.Order != nil {
		order = a.proposal.Order()
	}
	for _, part := range a.parts {
		if err := part.Group.config.Peers.Invite(a.proposal.What, order, part.Park); err != nil {
			return err
		}
		defer func() { part.Group.endRound(err) }()
	}
	return a.carryOut(ctx)
}

// carryOut parks the ranks and does the work. The caller has locked the groups.
func (a *Attempt) carryOut(ctx context.Context) error {
	if prepare := a.proposal.Prepare; prepare != nil {
		if err := prepare(ctx); err != nil {
			return err
		}
	}
	// No rank parks while another process is still preparing.
	if _, err := a.Sum(0); err != nil {
		return err
	}
	var groups []*Group
	for _, part := range a.parts {
		if part.Park && part.Group == a.slowest {
			groups = slices.Insert(groups, 0, part.Group)
		} else if part.Park {
			groups = append(groups, part.Group)
		}
	}
	for _, g := range groups {
		defer g.barrier.open()
		if err := a.park(ctx, g); err != nil {
			a.slowest = g
			return err
		}
	}
	for _, g := range groups {
		g.parked.Store(true)
		defer g.parked.Store(false)
	}
	a.startClock()
	err := a.proposal.Work(ctx, a)
	if err != nil && a.anyStopped() {
		return errEnding // The work has met instances that were stopped, and is not at fault.
	}
	return err
}

func (a *Attempt) anyStopped() bool {
	return slices.ContainsFunc(a.parts, func(part Part) bool { return part.Group.stopped() })
}

// park waits until every rank of a group is parked. The caller opens the barrier.
func (a *Attempt) park(ctx context.Context, g *Group) error {
	if err := g.closeBarrier(); err != nil {
		return err
	}
	a.votes = tally{}
	for began := time.Now(); ; {
		mine := g.barrier.count()
		mine.Moving = mine.Running > 0 && !g.config.Stalled(mine.Parked)
		if !a.follower {
			// While nobody is parked, changes that wait for the same ranks take turns.
			turnOver := a.since.IsZero() && (a.proposal.Background || time.Since(began) > Patience/2)
			mine.Late = a.late()
			mine.GiveWay = a.Outdated() || slices.ContainsFunc(a.parts, func(part Part) bool { return part.Group.wanted(turnOver) })
		}
		sum, err := g.gather(mine)
		if err != nil {
			return err
		}
		poll := 20 * time.Millisecond
		if sum.Parked > 0 {
			a.heldRanks, poll = true, time.Millisecond
			a.startClock()
		}
		done, err := a.votes.decide(sum)
		if g.settled = err != nil; done {
			return err
		}
		if sum.Parked == 0 && !a.proposal.Background {
			a.waiting(" for " + g.config.Point)
		}
		select {
		case <-g.barrier.news:
		case <-time.After(poll):
		case <-g.config.Running.Done():
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		if a.anyStopped() {
			return errEnding
		}
	}
}
