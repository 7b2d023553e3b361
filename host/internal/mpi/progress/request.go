package progress

import (
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/wrun-dev/wrun/abi"
)

// Status says what a request came to.
type Status struct {
	Source, Tag int32
	Bytes       int64
	Cancelled   bool
}

// EmptyStatus returns the status of a request that has received nothing.
func EmptyStatus() Status { return Status{Source: abi.AnySource, Tag: abi.AnyTag} }

// ErrWithdrawn ends a request that was withdrawn, and those that depended on it.
var ErrWithdrawn = abi.Errorf(abi.ErrProcAborted, "a rank that took part was stopped")

// The states of a request.
const (
	pending uint32 = iota
	watched        // pending, and its rank may be asleep until it ends
	over
)

const (
	// maxRequests is how many requests a rank may have open.
	maxRequests = 1 << 21
	// linkGrace is how long a link may hold on to memory that is about to go away.
	linkGrace = time.Second
)

// Driver is the operation that a request stands for. The rank's own thread calls its methods.
type Driver interface {
	// Cancel ends the operation, as cancelled, if nothing has matched it.
	Cancel()
	// TakeBack ends the operation unless its memory is in use. Overdue says that it has been
	// in use for too long, and that links which hold it are to be dropped.
	TakeBack(overdue bool)
	// Missing returns the number in the job of a rank that has left and without which the
	// operation cannot end, or -1.
	Missing() int
	// Describe returns what follows the call's name in reports.
	Describe() string
	// Recycle frees the driver, with the request inside it.
	Recycle()
}

// Request is an operation that has been started. It lies inside its driver. Whoever ends it
// writes its result first and its state last, and does not touch it again.
type Request struct {
	state      atomic.Uint32
	Outside    bool // another process can end it
	Collective bool
	Status     Status
	Err        error
	Rank       *Rank
	parent     *Compound
	Driver     Driver
	Name       string
	Comm       fmt.Stringer // its communicator, or nil
	owner      Caller
}

// Init readies a zero request.
func (q *Request) Init(r *Rank, d Driver, name string, comm fmt.Stringer) {
	r.open++
	q.Rank, q.Driver, q.Name, q.Comm, q.owner = r, d, name, comm, r.caller
	q.Status.Source, q.Status.Tag = abi.AnySource, abi.AnyTag
}

// Open returns the number of requests that the rank has open.
func (r *Rank) Open() int { return r.open }

// Room returns an error if the rank may not leave another request open.
func (r *Rank) Room() error {
	if r.open >= maxRequests {
		return abi.Errorf(abi.ErrNoMem, "the rank has %d requests open, which is the limit", maxRequests)
	}
	return nil
}

// Complete ends the request. Any goroutine may call it, once.
func (q *Request) Complete(err error) {
	r, parent := q.Rank, q.parent
	if err != nil {
		q.Err = err
	}
	if q.state.Swap(over) == watched && r.need.Add(-1) == 0 {
		r.wake()
	}
	if parent != nil {
		parent.Seal()
	}
}

// Over reports whether the request has ended.
func (q *Request) Over() bool { return q.state.Load() == over }

// Succeeded reports whether the request is that of one message, and has ended well.
func (q *Request) Succeeded() bool {
	_, compound := q.Driver.(*Compound)
	return q.Over() && q.Err == nil && !q.Collective && !compound
}

// Owner returns the caller into whose memory the request points, or nil.
func (q *Request) Owner() Caller { return q.owner }

// Disown says that the request points into no caller's memory.
func (q *Request) Disown() { q.owner = nil }

// String describes the request, such as "MPI_Irecv from rank 1, tag 41 on halo".
func (q *Request) String() string {
	text := q.Name
	if !q.Collective {
		text += q.Driver.Describe()
	}
	if q.Comm != nil && (q.Collective || q.Comm.String() != "MPI_COMM_WORLD") {
		text += " on " + q.Comm.String()
	}
	return text
}

func (q *Request) missing() int {
	if q.Over() {
		return -1
	}
	return q.Driver.Missing()
}

// Failure returns the error of a request that is over. After it, Status is final.
func (q *Request) Failure() error {
	if c, ok := q.Driver.(*Compound); ok {
		c.collect()
	}
	// The failure may be only a consequence of the abort.
	if q.Err != nil && q.Rank.Process.aborted.Load() != nil {
		q.Rank.waiting = q.String()
		return q.Rank.Process.aborted.Load()
	}
	return q.Err
}

// Finish returns what a request that is over came to, and frees it.
func (q *Request) Finish() (Status, error) {
	err := q.Failure()
	status := q.Status
	q.recycle()
	return status, err
}

func (q *Request) recycle() {
	q.Rank.open--
	q.Driver.Recycle()
}

// Cancel takes back a send or a receive that nothing has matched.
func (q *Request) Cancel() { q.Driver.Cancel() }

// Withdraw ends the request by whatever means, so that nobody touches its memory again.
func (q *Request) Withdraw() {
	for began := time.Now(); !q.Over(); {
		// What cannot be taken back is being copied, and will be over soon.
		if q.Driver.TakeBack(time.Since(began) > linkGrace); !q.Over() {
			time.Sleep(50 * time.Microsecond)
		}
	}
	q.owner = nil
}

// Free lets the request go on with nobody waiting for it.
func (q *Request) Free() {
	r := q.Rank
	if q.Over() {
		q.recycle()
		return
	}
	if len(r.orphans) >= r.sweepAt {
		r.Sweep()
	}
	r.orphans = append(r.orphans, q)
}

// Orphans returns the requests that were freed and may not be over.
func (r *Rank) Orphans() []*Request { return r.orphans }

// Sweep recycles the orphans that are over.
func (r *Rank) Sweep() {
	r.orphans = Sweep(r.orphans)
	r.sweepAt = 2*len(r.orphans) + 8
}

// Sweep recycles the requests that are over, and returns the others.
func Sweep(requests []*Request) []*Request {
	return slices.DeleteFunc(requests, func(q *Request) bool {
		over := q.Over()
		if over {
			q.recycle()
		}
		return over
	})
}

// FreeList keeps a few values for reuse. The zero value is empty.
type FreeList[T any] []*T

// Get returns a value that was put, or a new one.
func (l *FreeList[T]) Get() (value *T) {
	last := len(*l) - 1
	if last < 0 {
		return new(T)
	}
	value, *l = (*l)[last], (*l)[:last]
	return value
}

// Put keeps a value, unless there are enough.
func (l *FreeList[T]) Put(value *T) {
	if len(*l) < 256 {
		*l = append(*l, value)
	}
}
