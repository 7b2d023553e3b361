package host

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/wrun-dev/wrun/host/internal/turn"
)

// chain is the seats that one caller holds, which stay held while it waits.
type chain struct {
	seats []*seat // the outermost first
	// hold is set if the host holds seats of the chain for a change.
	hold *hold
}

// chainKey finds in a context the chain that the host's Go code acts for: that
// of a guest that called a provided function, or of a reload.
type chainKey struct{}

// chainHolder is the value for chainKey.
type chainHolder interface{ chain() chain }

func chainOf(ctx context.Context, caller *instance) chain {
	var c chain
	if holder, ok := ctx.Value(chainKey{}).(chainHolder); ok {
		c = holder.chain()
	}
	var guests []*seat
	for in := caller; in != nil; in = in.caller {
		guests = append(guests, in.seat)
	}
	slices.Reverse(guests)
	c.seats = slices.Concat(c.seats, guests)
	return c
}

func (c chain) has(slot *slot) bool {
	return slices.ContainsFunc(c.seats, func(s *seat) bool { return s.slot == slot })
}

func (c chain) errCycle(path ...*seat) error {
	var names []string
	for _, s := range slices.Compact(c.seats) {
		names = append(names, s.slot.component.name)
	}
	for _, s := range path {
		names = append(names, s.slot.component.name)
	}
	return fmt.Errorf("%w: %s", ErrCycle, strings.Join(names, " -> "))
}

// waitGraph knows who waits for a seat while holding others, and so which wait
// would never end. A caller that holds nothing can be in no cycle and is not in it.
type waitGraph struct {
	mu      sync.Mutex
	waiters map[*waiter]struct{}
}

type waiter struct {
	chain
	wants *seat
}

// wait takes the turn at a seat that is busy.
func (g *waitGraph) wait(ctx context.Context, caller *instance, wants *seat) error {
	w := &waiter{chainOf(ctx, caller), wants}
	if slices.Contains(w.seats, wants) {
		return w.errCycle(wants)
	}
	if len(w.seats) > 0 {
		if err := g.add(w); err != nil {
			return err
		}
		defer g.remove(w)
	}
	if caller != nil {
		ctx = caller.env.Context()
	}
	if err := wants.turn.Take(ctx); err != nil {
		return fmt.Errorf("waiting for %s: %w", wants.slot.component.name, err)
	}
	return nil
}

// await waits for a seat that a hold has claimed.
func (g *waitGraph) await(ctx context.Context, w *waiter, claim turn.Claim) error {
	if claim != (turn.Claim{}) && ctx.Err() == nil {
		_ = g.add(w) // A cycle has the hold yield, which ends ctx.
		defer g.remove(w)
	}
	return claim.Await(ctx)
}

func (g *waitGraph) add(w *waiter) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if cycle := g.cycle(w, w, map[*waiter]bool{}); cycle != nil {
		// A reload steps back rather than cost a call.
		at := slices.IndexFunc(cycle, func(w *waiter) bool { return w.hold != nil })
		if at < 0 {
			var path []*seat
			for _, next := range cycle {
				path = append(path, next.wants)
			}
			return w.errCycle(path...)
		}
		cycle[at].hold.yield()
	}
	if g.waiters == nil {
		g.waiters = map[*waiter]struct{}{}
	}
	g.waiters[w] = struct{}{}
	return nil
}

// cycle returns the waiters that lead from from to a seat that first holds.
func (g *waitGraph) cycle(first, from *waiter, seen map[*waiter]bool) []*waiter {
	// A hold has claimed the seat that it wants, but that is not yet its to give.
	if from.wants != first.wants && slices.Contains(first.seats, from.wants) {
		return []*waiter{from}
	}
	seen[from] = true
	for next := range g.waiters {
		if !seen[next] && next.wants != from.wants && slices.Contains(next.seats, from.wants) {
			if rest := g.cycle(first, next, seen); rest != nil {
				return append([]*waiter{from}, rest...)
			}
		}
	}
	return nil
}

func (g *waitGraph) remove(w *waiter) {
	g.mu.Lock()
	defer g.mu.Unlock()
	delete(g.waiters, w)
}
