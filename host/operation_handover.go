package host

import (
	"context"
	"fmt"
	"slices"

	"github.com/wrun-dev/wrun/abi"
)

// handover puts new instances in the place of old ones, all or none. Its user
// holds their seats.
type handover struct {
	rt         *Runtime
	successors []*instance
	notes      []string // for the user, once the handover is certain
	// retired has the instances to free once the seats are released.
	retired []*instance
}

// prepare starts a new instance from the origin that from finds for its seat.
// Nothing changes until commit.
func (h *handover) prepare(c frame, next *instance, from func(*seat, frame) (origin, error)) error {
	h.successors = append(h.successors, next)
	o, err := from(next.seat, c)
	if err != nil {
		return err
	}
	next.phase, c.limit = succeeding, next.seen.settings.reloadTime
	dropped, err := next.start(c, o)
	if err != nil {
		return fmt.Errorf("%s%w", rankPrefix(next.scope.rank), err)
	}
	for _, note := range []string{o.note, describeDropped(next.version.component, dropped)} {
		if note != "" && !slices.Contains(h.notes, note) {
			h.notes = append(h.notes, note)
		}
	}
	return nil
}

// succession is the state of the seat's instance, for a new version to go on from.
func (s *seat) succession(c frame) (origin, error) {
	old := s.instance
	if old == nil || old.dead != nil {
		return s.recovery(c)
	}
	values, err := old.snapshot(c.ctx, c.caller)
	return origin{why: abi.StartReloaded, values: values}, err
}

// recovery is what a seat starts from without the state of its instance. If that was
// lost, it is the last checkpoint, so that the next does not overwrite it with less.
func (s *seat) recovery(frame) (origin, error) {
	if s.lost == nil {
		return origin{why: abi.StartFresh}, nil
	}
	name := s.slot.component.name
	o, path, err := s.slot.scope.lastCheckpointOf(name)
	if o.note = name + " lost its state, and starts afresh"; o.why == abi.StartRestored {
		o.note = name + " lost its state, and starts from the checkpoint " + path
	}
	return o, err
}

// commit seats the successors.
func (h *handover) commit(ctx context.Context) {
	for _, next := range h.successors {
		h.retire(ctx, next.seat.slot)
		next.seat.instance, next.seat.started = next, true
	}
	h.successors = nil
	for _, note := range h.notes {
		h.rt.warnf("%s", note)
	}
}

// retire stops the instances of a slot and empties its seats.
func (h *handover) retire(ctx context.Context, slot *slot) {
	for _, seat := range slot.all() {
		if old := seat.instance; old != nil {
			old.phase = succeeding
			h.rt.warnIf(seat.stop(context.WithoutCancel(ctx)))
			old.scope.releaseMemory(old)
			h.retired = append(h.retired, old)
		}
		seat.instance, seat.lost = nil, nil
	}
}

// finish frees the instances that are not seated.
func (h *handover) finish() {
	for _, in := range slices.Concat(h.successors, h.retired) {
		in.close()
	}
}

// checkIdle returns a busyError if a request points into an instance of the slots.
func checkIdle(slots []*slot) error {
	for _, slot := range slots {
		for _, seat := range slot.all() {
			if in := seat.instance; in != nil && in.dead == nil {
				if request := in.scope.activeRequest(&in.env); request != "" {
					return busyf("%s%s has an active request: %s", rankPrefix(in.scope.rank), slot.component.name, request)
				}
			}
		}
	}
	return nil
}
