package meter

// Only whoever holds an instance writes to its Meter. Group.Read reads single words of it
// without a lock, which by Go's memory model gives values that were written, if not the last.
// An atomic store would cost each call several nanoseconds.

import "time"

// Two readings of the clock cost half as much as a small call. So a meter that has timed
// burst stretches within burstTime uses its group's coarse clock for coarseTime. A stretch then
// counts for nothing or for a whole tick, which is right on average. Instances that take turns
// on a core divide the burst among them, down to leastBurst.
const (
	burst      = 1024
	leastBurst = 8
	burstTime  = 10 * time.Millisecond
	coarseTime = time.Second
)

// Sizer is an instance.
type Sizer interface{ MemorySize() uint64 }

// Meter counts for one instance. Until a [Group] opens it, it times nothing.
type Meter struct {
	// Neighbors is how many other instances take turns with this one on its core.
	Neighbors int

	group *Group
	// since is when the running stretch of the guest's own code began, or 0.
	since int64
	// coarseUntil is 0 unless the meter uses the coarse clock.
	coarseUntil int64
	calls       uint64

	ran           int64
	memory, state uint64
	// stretches have been timed since burstBegan.
	stretches, burstBegan int64
	guest                 Sizer
	previous, next        *Meter // guarded by group.mu
}

// Called counts a call.
func (m *Meter) Called() { m.calls++ }

// Resume says that the guest's own code begins to run.
func (m *Meter) Resume() {
	if m.coarseUntil != 0 {
		if m.since = m.group.tick.Load(); m.since < m.coarseUntil {
			return
		}
	}
	m.resumeExactly()
}

func (m *Meter) resumeExactly() {
	if m.group == nil {
		return
	}
	t := now()
	if m.stretches++; m.stretches >= leastBurst && m.stretches*int64(m.Neighbors+1) >= burst {
		if t-m.burstBegan < int64(burstTime) {
			t = m.group.keepTicking(coarseTime)
			m.since, m.coarseUntil, m.stretches, m.burstBegan = t, t+int64(coarseTime), 0, t+int64(coarseTime)
			return
		}
		m.stretches, m.burstBegan = 0, t
	}
	m.since, m.coarseUntil = t, 0
}

// Pause says that the guest has returned, or has called the host.
func (m *Meter) Pause() {
	if m.coarseUntil == 0 || m.since != m.group.tick.Load() {
		m.addStretch()
	}
	m.since = 0
}

func (m *Meter) addStretch() {
	began := m.since
	if began == 0 {
		return
	}
	end := m.group.tick.Load()
	if m.coarseUntil == 0 || end == stopped {
		end = now()
	}
	m.since = 0 // first, so that Read does not count it twice
	m.ran += end - began
	m.NoteMemory()
}

// NoteMemory looks at the size of the instance's memory.
func (m *Meter) NoteMemory() { m.memory = m.guest.MemorySize() }

// NoteState says how large the instance's kept values are.
func (m *Meter) NoteState(bytes uint64) { m.state = bytes }

//go:norace
func (m *Meter) addTo(u *Usage, at int64) {
	u.Instances++
	u.Calls += m.calls
	u.Memory += m.memory
	u.State += m.state
	u.Running += time.Duration(m.ran)
	if since := m.since; since != 0 {
		u.Running += time.Duration(max(at-since, 0))
	}
}
