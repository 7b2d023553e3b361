package host

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/wrun-dev/wrun/host/internal/turn"
)

// hold is the turn at every seat of some slots: no call runs in them, and none
// begins, until it is released.
type hold struct {
	// ctx is for the guest code that runs under the hold. It ends with a busyError
	// if that code would wait for a caller that waits for the hold.
	ctx    context.Context
	cancel context.CancelCauseFunc
	slots  []*slot
	// components are those whose doors it holds.
	components []*Component

	mu    sync.Mutex
	seats []*seat
}

// hold takes the slots of the components that want picks. If they are not idle
// within patience, it lets the waiting callers through and returns a busyError.
func (rt *Runtime) hold(ctx context.Context, components []*Component, want func(*slot) bool) (*hold, error) {
	outer := chainOf(ctx, nil)
	h := new(hold)
	h.ctx, h.cancel = context.WithCancelCause(context.WithValue(ctx, chainKey{}, h))
	waiting, stop := context.WithTimeout(h.ctx, patience)
	defer stop()
	fail := func(c *Component) (*hold, error) {
		defer h.release()
		return nil, h.explain(busyf("%s is in a call", c.name))
	}
	for _, c := range components {
		if c.door.Take(waiting) != nil {
			return fail(c)
		}
		h.components = append(h.components, c)
		h.slots = append(h.slots, slices.DeleteFunc(c.allSlots(), func(s *slot) bool { return !want(s) })...)
	}
	slices.SortFunc(h.slots, func(a, b *slot) int { return cmp.Compare(a.scope.rank, b.scope.rank) })
	var doors, seats []*seat
	for _, slot := range h.slots {
		if outer.has(slot) {
			h.release()
			return nil, outer.errCycle(slot.first)
		}
		doors = append(doors, &slot.door)
	}
	if busy := h.take(waiting, doors); busy != nil {
		return fail(busy.slot.component)
	}
	for _, slot := range h.slots {
		seats = append(seats, slot.all()...)
	}
	if busy := h.take(waiting, seats); busy != nil {
		return fail(busy.slot.component)
	}
	return h, nil
}

// take gets the turn at seats, and returns one that it did not get, or nil. It goes
// to the front of all their queues at once, so it waits only for the calls that are
// running, and for all of them together.
func (h *hold) take(ctx context.Context, seats []*seat) (busy *seat) {
	claims := make([]turn.Claim, len(seats))
	for i, seat := range seats {
		claims[i] = seat.turn.Claim()
	}
	claimed := chain{slices.Concat(h.seats, seats), h}
	for i, seat := range seats {
		if seat.slot.scope.rt.waits.await(ctx, &waiter{claimed, seat}, claims[i]) != nil {
			busy = cmp.Or(busy, seat)
			continue
		}
		h.mu.Lock()
		h.seats = append(h.seats, seat)
		h.mu.Unlock()
	}
	return busy
}

// live returns the slots that are not closed.
func (h *hold) live() []*slot {
	return slices.DeleteFunc(slices.Clone(h.slots), func(s *slot) bool { return s.closed.Load() })
}

func (h *hold) chain() chain {
	h.mu.Lock()
	defer h.mu.Unlock()
	return chain{h.seats, h}
}

// yield gives the hold up, since it waits for a call that waits for it.
func (h *hold) yield() {
	h.cancel(&busyError{why: "its calls and those of others wait for each other", entangled: true})
}

// explain returns why the hold was given up if it was, and otherwise err.
func (h *hold) explain(err error) error {
	return cmp.Or(context.Cause(h.ctx), err)
}

func (h *hold) release() {
	h.mu.Lock()
	seats := h.seats
	h.seats = nil
	h.mu.Unlock()
	for _, seat := range seats {
		seat.release()
	}
	for _, c := range h.components {
		c.door.Release()
	}
	h.components = nil
	h.cancel(nil)
}
