package comm

import "sync/atomic"

const (
	// pushLimit is the most that the sender always copies alone, since all of it is in
	// its own cache.
	pushLimit = 512 << 10
	// pushesBetweenTries is how often a sender then copies alone before it shares again.
	pushesBetweenTries = 24
)

// pace decides whether a rank's receivers help to copy its large messages. One that
// fetches data makes the sender pay again for each line that it next writes. That is
// cheap if their cores share a cache, which shows in the receiver keeping up with the
// sender. Threads move, so the answer does not last.
type pace struct {
	alone atomic.Int32 // how many more messages the sender copies alone
	late  atomic.Bool  // the last receiver did not keep up
}

// pushes reports whether the sender copies a message of that size alone.
func (p *pace) pushes(size int64) bool {
	return size <= pushLimit || p.alone.Load() > 0 && p.alone.Add(-1) >= 0
}

// pacedParts cuts a message finely enough for the shares to tell.
func pacedParts(size int64) int { return int(min(size/(32<<10), maxParts)) }

// note learns from a message of which one side has copied so many of the parts.
func (p *pace) note(done, parts int, bySender bool) {
	if bySender {
		done = parts - done
	}
	// Once may be an interruption.
	if late := 5*done < 2*parts; p.late.Swap(late) && late {
		p.alone.Store(pushesBetweenTries)
	}
}
