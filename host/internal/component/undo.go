package component

import (
	"errors"
	"slices"
	"strings"

	"github.com/wrun-dev/wrun/host/internal/component/canon"
	"github.com/wrun-dev/wrun/host/internal/component/wit"
)

// journal holds what Rollback needs to put the handles back. Package replay does that
// for the guest's own state, and does not run this package's code again.
type journal struct {
	// call counts the calls of Begin. While it is 0, nothing is noted.
	call    uint64
	changes []change
	// movedIn has the resources of the guest that it has taken back from outside.
	movedIn []*Held
}

// change is an entry as it was before the running call first changed it.
type change struct {
	table *table
	index uint32
	was   entry
}

// change returns an entry that is about to be changed.
func (h *handles) change(t *table, index uint32) *entry {
	e := &t.entries[index]
	if e.changedIn != h.call {
		h.changes = append(h.changes, change{t, index, *e})
		e.changedIn = h.call
	}
	return e
}

// Started says that the instance has run what every new one does.
func (in *Instance) Started() { in.log.Started() }

// Begin marks the point to which Rollback returns. No call may be running.
func (in *Instance) Begin() {
	if in.log == nil {
		return
	}
	in.beginJournal()
	in.log.Begin()
}

func (in *Instance) beginJournal() {
	if in.call++; len(in.changes)+len(in.movedIn) > 0 {
		clear(in.changes)
		clear(in.movedIn)
		in.changes, in.movedIn = in.changes[:0], in.movedIn[:0]
	}
}

// BeginDiscarded is Begin for calls that will be rolled back however they end. They are not recorded.
func (in *Instance) BeginDiscarded() {
	in.log.BeginDiscarded()
	in.beginJournal()
}

// Rollback puts the instance back as it was at the last Begin, however the calls since have
// ended, and undoes Stop. The host's resources that they acquired are dropped, and those that
// they dropped stay closed. After an error the instance can only be closed.
func (in *Instance) Rollback() error {
	if in.log == nil {
		return errors.New("the calls of the instance are not recorded")
	}
	for in.depth > 0 { // A panic in the host leaves crossings behind, and a frame in use.
		in.pop(in.crossings[in.depth-1])
		in.frames = nil
	}
	in.confined = false
	clear(in.running)
	for i := range in.changes {
		c := &in.changes[i]
		e := &c.table.entries[c.index]
		in.discard(e)
		*e = c.was
		e.released = e.resource != nil
	}
	for i := range in.tables {
		in.tables[i].listFree()
	}
	for _, held := range in.movedIn {
		held.closed.Store(false)
	}
	in.changes, in.movedIn = in.changes[:0], in.movedIn[:0]
	return in.log.Rollback()
}

// StartHeap has the guest allocate one byte for good, with the realloc that it gives to the
// interfaces whose names have that prefix. That is rolled back unless it has made a memory grow.
func (in *Instance) StartHeap(prefix string) error {
	at := slices.IndexFunc(in.module.hostFuncs, func(f hostFunc) bool {
		return f.op == nil && f.realloc != none && strings.HasPrefix(f.name, prefix)
	})
	if at < 0 {
		return nil
	}
	size := in.MemorySize()
	in.BeginDiscarded()
	if in.callConfined(in.module.hostFuncs[at].realloc, []uint64{0, 0, 1, 1}) != nil || in.MemorySize() == size {
		return in.Rollback()
	}
	return nil
}

// MayDiffer reports whether a Rollback may have left something changed: the guest has a handle for a
// resource from outside that is gone, or for one of a type that calls can change.
func (in *Instance) MayDiffer(changes func(*wit.Resource) bool) bool {
	for _, t := range in.tables {
		for i := range t.entries {
			if e := &t.entries[i]; e.resource != nil {
				if _, outside := e.resource.Impl.(*canon.HostResource); outside && (e.released || changes(e.resource)) {
					return true
				}
			}
		}
	}
	return false
}

func (t *table) listFree() {
	t.free = t.free[:0]
	for index := len(t.entries) - 1; index > 0; index-- {
		if t.entries[index].resource == nil {
			t.free = append(t.free, uint32(index))
		}
	}
}
