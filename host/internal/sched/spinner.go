package sched

import "time"

const (
	// BusyPolls is how many cheap polls take a few microseconds.
	BusyPolls = 1000
	// maxSpin is how long a thread polls before it sleeps.
	maxSpin = 2 * time.Millisecond
	// switchTime is more than a yield takes unless another thread runs meanwhile, and turnTime
	// more than that thread takes if it only answers and then polls in its turn.
	switchTime = 2 * time.Microsecond
	turnTime   = 200 * time.Microsecond
)

// A Spinner paces a thread that polls before it sleeps, since to be woken takes longer
// than most waits do. It polls without a pause at first, and then yields between polls.
type Spinner struct {
	// Polls is how many polls have no pause between them.
	Polls int

	left      int       // of those polls
	spun      bool      // one of them has found nothing
	began     time.Time // the first yield
	displaced int       // yields in a row that went to another thread that polls
}

// Start begins a wait, or begins it anew after a poll that found something.
func (s *Spinner) Start() {
	if s.spun && s.left > 0 {
		s.displaced = 0 // Another thread has answered while this one had the core.
	}
	s.left, s.spun, s.began = s.scaled(s.Polls), false, time.Time{}
}

// Loads returns how often to load a word that another thread may be about to store,
// before a wait proper.
func (s *Spinner) Loads() int { return s.scaled(8 * BusyPolls) }

// scaled cuts polls short while the thread shares its core, perhaps with the one that it
// waits for. Without this, the benchmark sharing/2-ranks takes a quarter longer.
func (s *Spinner) scaled(polls int) int {
	// One displacement is more likely the runtime's monitor than another spinner.
	if s.displaced > 2 {
		return polls / 16
	}
	return polls
}

// Spin follows a poll that found nothing, and reports whether to poll again at once.
func (s *Spinner) Spin() bool {
	s.left, s.spun = s.left-1, true
	return s.left > 0
}

// Yield follows a Spin that said no. It offers the core to other threads and reports
// true, or reports false if it is time to sleep.
func (s *Spinner) Yield() bool {
	now := time.Now()
	if s.began.IsZero() {
		s.began = now
	}
	if now.Sub(s.began) > maxSpin {
		return false
	}
	YieldCore()
	s.noteYield(time.Since(now))
	return true
}

func (s *Spinner) noteYield(took time.Duration) {
	if s.displaced++; took < switchTime || took > turnTime {
		s.displaced = 0
	}
}
