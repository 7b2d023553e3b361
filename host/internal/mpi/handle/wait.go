package handle

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/wrun-dev/wrun/abi"
	"github.com/wrun-dev/wrun/host/internal/mpi/collective"
	"github.com/wrun-dev/wrun/host/internal/mpi/comm"
	"github.com/wrun-dev/wrun/host/internal/mpi/progress"
)

// Statuses is an array of statuses as the ABI lays them out, or nil if they are ignored.
type Statuses []int32

// Put writes one of the statuses.
func (a Statuses) Put(i int, s *comm.Status) {
	if a == nil {
		return
	}
	words := a[i*abi.StatusWords:][:abi.StatusWords]
	words[abi.StatusSource], words[abi.StatusTag] = s.Source, s.Tag
	words[abi.StatusBytesLow], words[abi.StatusBytesHigh] = int32(s.Bytes), int32(s.Bytes>>32)
	if words[abi.StatusCancelled] = 0; s.Cancelled {
		words[abi.StatusCancelled] = 1
	}
}

// Wait is one call that waits for requests or tests them.
type Wait struct {
	// Kind is from WaitOne to WaitSome.
	Kind int32
	// Keep leaves the requests that are over to a later call.
	Keep     bool
	Handles  []int32
	Statuses Statuses
	Indices  []int32
	// Requests is set by [Set.Resolve]. It has nil for a null handle.
	Requests []*comm.Request
}

// Resolve finds the requests of a wait, and reports whether there are any.
func (s *Set) Resolve(w *Wait) (active bool, err error) {
	s.awaited = slices.Grow(s.awaited[:0], len(w.Handles))[:len(w.Handles)]
	for i, handle := range w.Handles {
		q, ok := s.Requests.Get(handle)
		if s.awaited[i] = q; ok {
			active = true
		} else if handle != abi.RequestNull {
			_, err = s.Requests.Find(handle)
			return false, err
		}
	}
	w.Requests = s.awaited
	return active, nil
}

// Finish gives the results of the requests that are over, and returns the count for the
// guest. If one is a reduction that the guest has yet to apply, it returns only that.
func (s *Set) Finish(w *Wait) (count int32, fold *collective.GuestFold, failure error) {
	if w.Kind <= abi.WaitAll && allSucceeded(w.Requests) {
		for i := range w.Requests {
			s.take(w, i, i)
		}
		return 1, nil, nil
	}
	// Requests go on ending meanwhile, so those that count are fixed first.
	taken, several := 0, w.Kind == abi.WaitAll || w.Kind == abi.WaitSome
	for i, q := range w.Requests {
		if q == nil || !q.Over() || w.Kind == abi.WaitAny && taken > 0 {
			w.Requests[i] = nil
			continue
		}
		taken++
		if q.Collective {
			if fold := collective.TakeFold(q); fold != nil {
				return 0, fold, nil
			}
		}
		if err := q.Failure(); err != nil && failure == nil {
			s.Failed, failure = q.Comm, fmt.Errorf("%v: %w", q, err)
			if several {
				failure = abi.Errorf(abi.ErrInStatus, "%v, at index %d: %w", q, i, err)
			}
		}
	}
	results := 0
	for i, q := range w.Requests {
		if q == nil && w.Kind >= abi.WaitAny {
			continue
		}
		if failure != nil && several && w.Statuses != nil {
			w.Statuses[results*abi.StatusWords+abi.StatusError] = int32(abi.OK)
			if q != nil {
				w.Statuses[results*abi.StatusWords+abi.StatusError] = int32(abi.ClassOf(q.Err))
			}
		}
		s.take(w, i, results)
		if w.Indices != nil {
			w.Indices[results] = int32(i)
		}
		results++
	}
	switch {
	case w.Kind == abi.WaitSome:
		return int32(cmp.Or(results, abi.Undefined)), nil, failure
	case w.Kind == abi.WaitAny && results == 0:
		w.Statuses.Put(0, &emptyStatus)
	}
	return 1, nil, failure
}

// allSucceeded reports whether the requests are all messages that have ended well.
func allSucceeded(requests []*comm.Request) bool {
	for _, q := range requests {
		if q != nil && !q.Succeeded() {
			return false
		}
	}
	return true
}

var emptyStatus = progress.EmptyStatus()

// take gives the status of a request, and frees it unless it is to be kept.
func (s *Set) take(w *Wait, i, result int) {
	q, handle := w.Requests[i], w.Handles[i]
	// A handle that was given twice has been freed the first time.
	if now, _ := s.Requests.Get(handle); q == nil || now != q {
		w.Statuses.Put(result, &emptyStatus)
		return
	}
	if w.Statuses.Put(result, &q.Status); !w.Keep {
		s.Requests.Remove(handle)
		w.Handles[i] = abi.RequestNull
		q.Free()
	}
}
