package handle

import (
	"fmt"
	"iter"

	"github.com/wrun-dev/wrun/abi"
)

// A handle is an index in a table and, above that, how often the index has been used,
// from 1 to 255. So a handle that was freed is not soon valid again.
const (
	indexBits   = 22
	maxHandles  = 1 << indexBits
	generations = 255
)

// Table has the handles of one kind of object.
type Table[T any] struct {
	kind  string
	null  int32
	class abi.Class // of the error for a handle that is not valid

	entries []entry[T]
	free    []uint32 // the next handles of the entries that are not in use
}

type entry[T any] struct {
	handle int32 // 0 if the entry is free
	value  T
	charge charge
}

// Len returns the number of handles in use.
func (t *Table[T]) Len() int { return len(t.entries) - len(t.free) }

// Room returns an error if the table is full, or the owner is at its limit.
func (t *Table[T]) Room(o Owner) error {
	if t.Len() == maxHandles {
		return abi.Errorf(abi.ErrNoMem, "a rank can hold %d %ss; free some", maxHandles, t.kind)
	}
	return o.afford(0)
}

// Add returns a new handle for a value that takes so many bytes. It follows a call of Room.
func (t *Table[T]) Add(o Owner, value T, bytes int64) int32 {
	handle := uint32(len(t.entries)) + maxHandles
	if last := len(t.free) - 1; last >= 0 {
		handle, t.free = t.free[last], t.free[:last]
	} else if len(t.entries) == maxHandles {
		return 0 // never valid
	} else {
		t.entries = append(t.entries, entry[T]{})
	}
	e := &t.entries[handle%maxHandles]
	e.handle, e.value = int32(handle), value
	e.charge.open(o.Account, bytes)
	return int32(handle)
}

// Resize notes that the value of a valid handle now takes so many bytes.
func (t *Table[T]) Resize(handle int32, bytes int64) { t.entries[handle%maxHandles].charge.set(bytes) }

// Get returns the value of a handle, and whether the handle is valid.
func (t *Table[T]) Get(handle int32) (value T, ok bool) {
	if index := int(handle & (maxHandles - 1)); handle != 0 && index < len(t.entries) && t.entries[index].handle == handle {
		return t.entries[index].value, true
	}
	return value, false
}

// Find is Get with an error for the guest.
func (t *Table[T]) Find(handle int32) (T, error) {
	value, ok := t.Get(handle)
	if ok {
		return value, nil
	}
	fault := fmt.Sprintf("%#x is not valid, or has been freed", uint32(handle))
	if handle == t.null {
		fault = "is null"
	}
	return value, abi.Errorf(t.class, "the %s %s", t.kind, fault)
}

// Remove frees a handle that is valid.
func (t *Table[T]) Remove(handle int32) {
	e, next := &t.entries[uint32(handle)%maxHandles], uint32(handle)+maxHandles
	if next >= (generations+1)*maxHandles {
		next -= generations * maxHandles
	}
	e.charge.set(0)
	*e = entry[T]{}
	t.free = append(t.free, next)
}

func (t *Table[T]) all() iter.Seq[T] {
	return func(yield func(T) bool) {
		for i := range t.entries {
			if e := &t.entries[i]; e.handle != 0 && !yield(e.value) {
				return
			}
		}
	}
}

// removeIf frees the handles whose charge is selected, and passes their values to release.
func (t *Table[T]) removeIf(selected func(*charge) bool, release func(T)) {
	for i := range t.entries {
		if e := &t.entries[i]; e.handle != 0 && selected(&e.charge) {
			release(e.value)
			t.Remove(e.handle)
		}
	}
}
