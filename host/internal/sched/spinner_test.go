package sched

import (
	"testing"
	"time"
)

// waitInVain is a wait whose answer comes only during a yield, which takes so long.
func waitInVain(s *Spinner, yield time.Duration) (polls int) {
	for s.Start(); s.Spin(); {
		polls++
	}
	s.noteYield(yield)
	s.Start() // after the poll that finds the answer
	return polls + 1
}

func TestSpinnerPollsLessOnlyWhileItsPeerSharesItsCore(t *testing.T) {
	const polls = 1600
	for name, test := range map[string]struct {
		yield time.Duration
		want  int
	}{
		"a core of its own":          {switchTime / 2, polls},
		"a peer on its core":         {2 * switchTime, polls / 16},
		"a busy program on its core": {2 * turnTime, polls},
	} {
		s := Spinner{Polls: polls}
		for range 5 {
			waitInVain(&s, test.yield)
		}
		if got := waitInVain(&s, test.yield); got != test.want {
			t.Errorf("with %s it polls %d times, want %d", name, got, test.want)
		}
		s.Spin() // The next poll finds an answer, so the peer has moved.
		if got := waitInVain(&s, test.yield); got != polls {
			t.Errorf("with %s and then an answer it polls %d times, want %d", name, got, polls)
		}
	}
}
