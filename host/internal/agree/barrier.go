package agree

import (
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/cpu"
)

// barrier parks the ranks of one process at one point.
//
// Each rank counts the points that it passes, which a correct program passes in one order
// everywhere. To close the barrier, an attempt sets closed and then reads the counts. A
// rank adds to its count and then reads closed. So a rank either is counted or sees closed,
// and none can pass the largest count plus one unnoticed.
type barrier struct {
	ranks  []Rank
	closed atomic.Bool
	news   chan struct{} // holds a token after a rank has parked or finished

	mu     sync.Mutex
	target uint64
	opened chan struct{}
	parked int
	since  time.Time // when the first rank parked
	// delay is the longest that a rank has waited to hear the target.
	delay time.Duration
}

// Rank is one rank's side of agreement. While no attempt waits, a point costs it one
// atomic addition.
type Rank struct {
	barrier *barrier
	points  atomic.Uint64
	done    bool // guarded by barrier.mu
	_       cpu.CacheLinePad
}

// Count says that the rank has reached its next point.
func (r *Rank) Count() { r.points.Add(1) }

// Points returns how many points the rank has reached.
func (r *Rank) Points() uint64 { return r.points.Load() }

// MayPark reports whether Park could block.
func (r *Rank) MayPark() bool { return r.barrier.closed.Load() }

// Park blocks a rank that has reached the agreed point, until the attempt ends. It
// calls blocking first.
func (r *Rank) Park(blocking func()) {
	b := r.barrier
	if !b.closed.Load() {
		return
	}
	arrived := time.Now()
	b.mu.Lock()
	if b.delay = max(b.delay, time.Since(arrived)); !b.closed.Load() || r.Points() < b.target {
		b.mu.Unlock()
		return
	}
	if b.parked++; b.parked == 1 {
		b.since = time.Now()
	}
	opened := b.opened
	b.mu.Unlock()
	b.tell()
	blocking()
	<-opened
}

// Finish says that the rank will reach no more points.
func (r *Rank) Finish() {
	b := r.barrier
	b.mu.Lock()
	r.done = true
	b.mu.Unlock()
	b.tell()
}

// Finished reports whether Finish has been called.
func (r *Rank) Finished() bool {
	r.barrier.mu.Lock()
	defer r.barrier.mu.Unlock()
	return r.done
}

func (b *barrier) tell() {
	select {
	case b.news <- struct{}{}:
	default:
	}
}

// close has ranks park at the point that pick chooses, given the last that any has
// reached. Until pick returns, no rank gets past Park.
func (b *barrier) close(pick func(reached uint64) uint64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.opened, b.delay = make(chan struct{}), 0
	b.closed.Store(true)
	var reached uint64
	for i := range b.ranks {
		reached = max(reached, b.ranks[i].Points())
	}
	b.target = pick(reached)
}

func (b *barrier) open() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.closed.Swap(false) {
		b.parked = 0
		close(b.opened)
	}
}

func (b *barrier) parkedFor() time.Duration {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.parked == 0 {
		return 0
	}
	return b.delay + time.Since(b.since)
}

func (b *barrier) count() Ballot {
	b.mu.Lock()
	defer b.mu.Unlock()
	ballot := Ballot{Parked: b.parked, Running: -b.parked}
	for i := range b.ranks {
		if r := &b.ranks[i]; !r.done {
			ballot.Running++
			ballot.Behind = max(ballot.Behind, b.target-min(b.target, r.Points()))
		}
	}
	return ballot
}
