package collective

// This file is the Polled path, which costs one cache miss where an operation has twenty. Its
// slots have no pointers, so they can lie in memory that the processes of a machine share.
//
// Either every rank takes it or none does. One that tires of waiting says that it hesitates,
// and looks once more. If a part is still missing, nobody can have seen all parts and no
// hesitation, so it says that it declines, and goes to an operation. If none is, it takes the
// hesitation back. Whoever sees all parts looks again for a rank that hesitates or declines.
//
// A rank's two slots take turns. It comes back to one only after all ranks have published
// their parts of a later call, so nobody reads a slot that is being written.

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/wrun-dev/wrun/host/internal/mpi/group"
	"github.com/wrun-dev/wrun/host/internal/sched"
)

// The state of a slot is four times the number of a call, plus one of these.
const (
	published = iota
	hesitates
	declines
)

// slot fills two cache lines, and the smallest parts need only the first.
type slot struct {
	state  atomic.Uint64
	key    uint64
	size   uint64
	inline [104]byte
}

// slots has those of each member, and their room for parts that are not inline.
type slots struct {
	heads [][2]slot
	rooms [][2][chunkBytes]byte
}

func (all *slots) part(member int, side uint64) []byte {
	s := &all.heads[member][side]
	if s.size <= uint64(len(s.inline)) {
		return s.inline[:s.size]
	}
	return all.rooms[member][side][:s.size]
}

// Sharer returns zeroed memory of that size, which is the same for all processes of a table, or
// nil unless they are on one machine and all their ranks spin.
type Sharer func(t *group.Table, size int) (memory []byte, release func())

// slotMemory is the part of a [Context] that makes its slots, when they are first needed.
type slotMemory struct {
	share   Sharer
	once    sync.Once
	slots   *slots // nil if the path is not for these ranks
	release func()
}

// warmUp is how many blocking calls come before the first that polls. To map memory takes as
// long as that many save, and many communicators never get so far.
const warmUp = 64

// spins reports whether the ranks are one group, and those here have a core each.
func (c *Context) spins() bool {
	return len(c.Members) > 1 && !c.IsInter() && !c.Process.Oversubscribed()
}

func (c *Context) makeSlots() {
	n := len(c.Members)
	if !c.Spans() {
		c.slots = &slots{make([][2]slot, n), make([][2][chunkBytes]byte, n)}
		return
	}
	heads := n * int(unsafe.Sizeof([2]slot{}))
	if memory, release := c.share(c.Table, heads+n*2*chunkBytes); memory != nil {
		c.slots = &slots{
			unsafe.Slice((*[2]slot)(unsafe.Pointer(&memory[0])), n),
			unsafe.Slice((*[2][chunkBytes]byte)(unsafe.Pointer(&memory[heads])), n),
		}
		c.release = sync.OnceFunc(release)
		runtime.AddCleanup(c, func(release func()) { release() }, c.release) // for one that is never freed
	}
}

// Close frees the shared memory of a context that no rank uses any more.
func (c *Context) Close() {
	if c.release != nil {
		c.release()
	}
}

// poller is what a member keeps to itself about the path.
type poller struct {
	slots        *slots
	calls, taken uint64
}

// mayPoll counts a blocking call, and reports whether it is to go to poll.
func (m *Member) mayPoll() bool {
	if m.calls++; m.calls == warmUp && m.context.spins() {
		m.context.once.Do(m.context.makeSlots)
		m.slots = m.context.slots
	}
	return m.slots != nil
}

// poll publishes a blocking call, or that it declines, and reports whether all ranks have
// published calls that match.
func (m *Member) poll(call *Call) bool {
	all, side, state := m.slots.heads, m.taken%2, 4*m.calls
	mine := &all[m.Index][side]
	if call.Path != Polled {
		mine.state.Store(state + declines)
		return false
	}
	// The key is equal for two calls if their signatures are, and the operations before them.
	var s signature
	s.sign(call)
	key := m.sequence<<56 | uint64(s.root+1)<<40 | uint64(s.size+1)<<24 | uint64(s.unit)<<16 | uint64(s.op)<<5 | uint64(s.kind)
	mine.key, mine.size = key, uint64(call.Send.partLen())
	call.Send.appendPart(m.slots.part(m.Index, side)[:0])
	if mine.state.Store(state); !m.agree(mine, side, state) {
		return false
	}
	m.taken++
	for i := range all {
		if all[i][side].key != key {
			return false // The operation says what is wrong.
		}
	}
	return true
}

// polledPart returns a member's part of the last call that all have published.
func (m *Member) polledPart(member int) []byte { return m.slots.part(member, (m.taken-1)%2) }

// agree reports whether every rank takes the path.
func (m *Member) agree(mine *slot, side, state uint64) bool {
	all, polls := m.slots, m.Thread.Spinner.Loads()
	var yieldFor time.Duration
	if m.Process.SharesCores() {
		polls, yieldFor = 1, turnTime
	}
	if !all.full(side, state, polls, yieldFor) {
		if mine.state.Store(state + hesitates); !all.full(side, state, 1, 0) {
			mine.state.Store(state + declines)
			return false
		}
		mine.state.Store(state)
	}
	for i := range all.heads {
		theirs := &all.heads[i][side].state
		for theirs.Load() == state+hesitates {
			if polls--; polls >= 0 {
				continue
			}
			if sched.YieldCore(); m.Process.Context().Err() != nil {
				return false // Its process may have been killed.
			}
		}
		if theirs.Load() > state+hesitates {
			return false
		}
	}
	return true
}

// turnTime is how long a rank whose process shares its core gives way to those that are to come.
const turnTime = 50 * time.Microsecond

// full reports whether every rank has come, and none declines. It polls so often, and then
// goes on for so long with a yield before each poll.
func (all *slots) full(side, state uint64, polls int, yieldFor time.Duration) bool {
	var began time.Time
	for i := 0; i < len(all.heads); {
		switch theirs := all.heads[i][side].state.Load(); {
		case theirs > state+hesitates:
			return false
		case theirs >= state:
			i++
		case polls > 1:
			polls--
		case yieldFor == 0 || !began.IsZero() && time.Since(began) > yieldFor:
			return false
		default:
			if began.IsZero() {
				began = time.Now()
			}
			sched.YieldCore()
		}
	}
	return true
}
