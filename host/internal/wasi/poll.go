package wasi

import (
	"io"
	"math"
	"time"

	"github.com/wrun-dev/wrun/host/internal/grant"
)

// Clock names a source of time.
type Clock uint32

// The clocks. A guest shares its process and its threads, so the two that count
// processor time give the age of the [System] instead, less what it has spent in [System.Poll].
const (
	Realtime Clock = iota
	Monotonic
	ProcessTime
	ThreadTime
)

// started is where the monotonic clock of every guest begins. It lies in the
// past because Go's runtime refuses a clock that reads zero.
var started = time.Now().Add(-time.Second)

// realtime costs half as much as [time.Now], which reads both clocks. It learns within a millisecond that the time was set.
func (p *process) realtime() uint64 {
	if last := p.lastRealtime.Load(); last != nil {
		if since := time.Since(*last); since < time.Millisecond {
			return uint64(last.UnixNano() + int64(since))
		}
	}
	now := time.Now()
	p.lastRealtime.Store(&now)
	return uint64(now.UnixNano())
}

// Now reads a clock, in nanoseconds.
func (s *System) Now(clock Clock) (uint64, error) {
	switch clock {
	case Realtime:
		return s.realtime(), nil
	case Monotonic:
		return uint64(time.Since(started)), nil
	case ProcessTime, ThreadTime:
		return uint64(max(0, time.Since(s.created)-time.Duration(s.slept.Load()))), nil
	}
	return 0, ErrInval
}

// EventType is what a subscription waits for.
type EventType uint8

// The types of event.
const (
	Timeout EventType = iota
	Readable
	Writable
)

// A Subscription is one thing to wait for.
type Subscription struct {
	UserData uint64
	Type     EventType
	// Source is a descriptor, or for a Timeout a [Clock].
	Source   uint32
	Time     uint64 // in nanoseconds
	Absolute bool   // Time is a reading of the clock, not a duration
}

// An Event is a subscription that has come true, or failed.
type Event struct {
	UserData uint64
	Type     EventType
	Errno    Errno
	Bytes    uint64 // how many are known to be readable
	Ended    bool   // a stream has no more to read
}

// Poll waits until at least one of the subscriptions has an event.
func (s *System) Poll(c Caller, subscriptions []Subscription) ([]Event, error) {
	if len(subscriptions) == 0 {
		return nil, ErrInval
	}
	for start := time.Now(); ; {
		w := wait{elapsed: time.Since(start), limit: math.MaxInt64}
		var events []Event
		for _, sub := range subscriptions {
			if event, ok := s.check(sub, &w); ok {
				events = append(events, event)
			}
		}
		if len(events) > 0 {
			return events, nil
		}
		ctx, before := c.Context(), time.Now()
		select {
		case <-time.After(w.limit):
		case <-w.arrival:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		s.slept.Add(int64(time.Since(before)))
	}
}

// A wait gathers when it is worth looking at the subscriptions again.
type wait struct {
	elapsed time.Duration // since the poll began
	limit   time.Duration
	arrival <-chan struct{} // only standard input can keep a guest waiting
}

func (s *System) check(sub Subscription, w *wait) (event Event, ready bool) {
	event = Event{UserData: sub.UserData, Type: sub.Type}
	switch sub.Type {
	case Timeout:
		now, err := s.Now(Clock(sub.Source))
		if Clock(sub.Source) >= ProcessTime && sub.Absolute {
			err = ErrInval // it stands still during the wait
		}
		if !sub.Absolute {
			now = uint64(w.elapsed)
		}
		if err == nil && now < sub.Time {
			w.limit = time.Duration(min(uint64(w.limit), sub.Time-now))
			return event, false
		}
		event.Errno = ErrnoOf(err)
	case Readable, Writable:
		d, err := s.get(sub.Source, 0)
		switch {
		case err != nil || sub.Type == Writable:
		case d.in != nil:
			n, arrival := d.in.poll()
			event.Bytes, event.Ended, w.arrival = uint64(n), n == 0, arrival
			return event, arrival == nil
		case d.kind == RegularFile:
			event.Bytes, err = unread(d.file)
		}
		event.Errno = ErrnoOf(err)
	default:
		event.Errno = ErrInval
	}
	return event, true
}

// unread returns how many bytes of a file lie past its offset.
func unread(file grant.File) (uint64, error) {
	info, err := file.Stat()
	if err != nil {
		return 0, err
	}
	offset, err := file.Seek(0, io.SeekCurrent)
	return uint64(max(0, info.Size()-offset)), err
}
