package comm

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/wrun-dev/wrun/abi"
)

// watchDelay is how long after a rank blocks the watchdog looks. No verdict depends on it.
const watchDelay = 25 * time.Millisecond

// watchdog finds deadlocks. It runs only after a change, so an idle job costs nothing.
type watchdog struct {
	armed   atomic.Bool
	recheck atomic.Bool  // a rank has left since sleepers last looked
	busy    atomic.Int32 // work outside the ranks that will end some request

	mu      sync.Mutex
	timer   *time.Timer
	stopped bool
}

// watch has the watchdog look soon.
func (w *World) watch() {
	d := &w.watchdog
	if d.armed.Load() || d.armed.Swap(true) {
		return
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	switch {
	case d.stopped:
	case d.timer == nil:
		d.timer = time.AfterFunc(watchDelay, w.look)
	default:
		d.timer.Reset(watchDelay)
	}
}

func (d *watchdog) stop() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.stopped = true
	if d.timer != nil {
		d.timer.Stop()
	}
}

func (w *World) look() {
	w.watchdog.armed.Store(false)
	if w.watchdog.recheck.Swap(false) {
		w.wakeAll()
		return
	}
	// States count sleeps, so two equal passes show a moment at which all were blocked.
	before := w.sleepers()
	if len(before) == 0 || w.watchdog.busy.Load() > 0 || w.helping.Load() > 0 || !slices.Equal(before, w.sleepers()) {
		return
	}
	if len(before) == len(w.ranks) {
		w.fail(fmt.Errorf("%w: every rank is waiting", ErrDeadlock))
	} else {
		w.fail(fmt.Errorf("%w: every rank is waiting or has ended", ErrDeadlock))
	}
}

// sleepers returns the states of the ranks that have not left, if all are blocked inside.
func (w *World) sleepers() []sleepState {
	var states []sleepState
	for _, r := range w.ranks {
		if r.gone.Load() {
			continue
		}
		s := r.loadState()
		if s.phase() != blockedInside {
			return nil
		}
		states = append(states, s)
	}
	return states
}

// Leave says that the rank's program has ended, so that nobody waits for it in vain.
func (r *Rank) Leave() {
	w := r.world
	w.mu.Lock()
	spaces := slices.Collect(maps.Values(w.spaces))
	w.mu.Unlock()
	r.Inspect(func() {
		for _, s := range spaces {
			if seat, ok := s.seatOf(r.member()); ok {
				collectives := s.seats[seat].comm.sequence
				s.depart(seat, collectives)
				s.announceDeparture(seat, collectives)
			}
		}
	})
	if !r.gone.Swap(true) && r.task == nil {
		w.awake.Add(-1)
	}
	w.watch()
}

// depart notes that the rank in that seat has left after so many collectives.
func (s *space) depart(seat int, collectives uint64) {
	s.mu.Lock()
	if s.departed == nil {
		s.departed = map[int]uint64{}
	}
	s.departed[seat] = collectives
	s.mu.Unlock()
	s.world.departed.Store(true)
	s.world.watchdog.recheck.Store(true)
	s.world.watch()
}

// checkDeparted ends the job if the wait depends on a rank that has left.
func (r *Rank) checkDeparted(a *awaited) {
	var stuck *Request
	var culprit int
	for _, q := range a.requests {
		if q == nil {
			continue
		}
		if number, ok := q.stuckOn(); ok {
			stuck, culprit = q, number
		} else if !a.all {
			return
		}
	}
	if stuck != nil {
		r.world.fail(fmt.Errorf("%w: rank %d has ended, but rank %d waits for it in %v",
			ErrLeftEarly, culprit, r.number(), stuck))
	}
}

// stuckOn returns the number of a rank that has left and without which q cannot end.
func (q *Request) stuckOn() (number int, stuck bool) {
	for _, child := range q.children {
		if number, stuck = child.stuckOn(); stuck {
			return number, true
		}
	}
	if q.Over() || q.comm == nil {
		return 0, false
	}
	s := q.comm.space
	seat, ok := q.missingSeat()
	// Whatever it did before it left has arrived by now, so q's state is final.
	if !ok || !q.unmatched() {
		return 0, false
	}
	return s.world.all.seatOf(s.seats[seat].member)
}

// missingSeat returns the seat of a rank that has left and that q needs.
func (q *Request) missingSeat() (int, bool) {
	c, s := q.comm, q.comm.space
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case q.kind == collectiveRequest:
		first := len(s.seats)
		for seat, collectives := range s.departed {
			if collectives <= q.part.sequence {
				first = min(first, seat)
			}
		}
		return first, first < len(s.seats)
	case q.kind == otherRequest:
		return 0, false
	case q.peer != abi.AnySource:
		_, left := s.departed[c.peers.first+q.peer]
		return c.peers.first + q.peer, left
	}
	last := -1
	for seat := c.peers.first; seat < c.peers.end(); seat++ {
		if _, left := s.departed[seat]; left {
			last = seat
		} else if seat != c.seat {
			return 0, false
		}
	}
	return last, last >= 0
}

// describeWait says what a wait is for, such as "MPI_Wait for MPI_Irecv from rank 1, tag 41".
func describeWait(call string, requests []*Request) string {
	const shown = 3
	var parts []string
	open := 0
	for _, q := range requests {
		if q != nil && !q.Over() {
			if open++; open <= shown {
				parts = append(parts, q.String())
			}
		}
	}
	if open > shown {
		parts = append(parts, fmt.Sprintf("%d more", open-shown))
	}
	what := strings.Join(parts, "; ")
	if call == "" || what == "" {
		return call + what
	}
	return call + " for " + what
}
