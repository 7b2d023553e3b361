package host

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"

	"github.com/wrun-dev/wrun/host/internal/checkpoint"
	"github.com/wrun-dev/wrun/host/internal/link/cluster"
)

// leader is the process that watches files, keeps the checkpoint and decides.
const leader = 0

// crew is the processes that share a job. The zero value is one process alone.
type crew struct{ cluster *cluster.Cluster }

func (c crew) several() bool { return c.cluster != nil }
func (c crew) follows() bool { return c.index() != leader }

func (c crew) index() int {
	if c.cluster == nil {
		return leader
	}
	return c.cluster.Index()
}

func (c crew) count() int {
	if c.cluster == nil {
		return 1
	}
	return c.cluster.Count()
}

// Process returns the number of this process among those that [Config.Join] has
// joined, and how many they are. Only process 0 can change or checkpoint their job.
func (rt *Runtime) Process() (index, count int) { return rt.crew.index(), rt.crew.count() }

// messageKind says what one process wants of another.
type messageKind int

const (
	// The leader orders operations.
	doChange messageKind = iota + 1
	doReload
	doCheckpoint
	doEnd
	// The others ask for some.
	askChange
	askStop
	// Anyone tells these.
	tellExit
	tellFinished
	tellFailure
	tellState
)

type message struct {
	Kind      messageKind
	Changes   []change
	Component string
	Wasm      string
	Failure   *failure
	State     *checkpoint.Checkpoint
}

func (c crew) send(to int, m message) error {
	data, err := encodeGob(m)
	if err == nil {
		c.cluster.Send(to, data)
	}
	return err
}

func (c crew) broadcast(m message) error {
	data, err := encodeGob(m)
	for to := range c.count() {
		if err == nil && to != c.index() {
			c.cluster.Send(to, data)
		}
	}
	return err
}

var errLeft = errors.New("has left the job")

func (c crew) receive(ctx context.Context) (from int, m message, err error) {
	received, err := c.cluster.Receive(ctx)
	if err != nil {
		return 0, m, err
	}
	if received.Left {
		return 0, m, fmt.Errorf("process %d %w", received.From, errLeft)
	}
	return received.From, m, gob.NewDecoder(bytes.NewReader(received.Data)).Decode(&m)
}

// allgather returns what each process passes to it.
func allgather[T any](ctx context.Context, c crew, mine T) ([]T, error) {
	if !c.several() {
		return []T{mine}, nil
	}
	data, err := encodeGob(mine)
	if err != nil {
		return nil, err
	}
	encoded, err := c.cluster.Allgather(ctx, data)
	if err != nil {
		return nil, err
	}
	all := make([]T, len(encoded))
	for i := range all {
		if err := gob.NewDecoder(bytes.NewReader(encoded[i])).Decode(&all[i]); err != nil {
			return nil, fmt.Errorf("process %d runs another version of wrun: %w", i, err)
		}
	}
	return all, nil
}

func encodeGob(value any) ([]byte, error) {
	var data bytes.Buffer
	err := gob.NewEncoder(&data).Encode(value)
	return data.Bytes(), err
}

// round is one attempt at an operation, as a series of gathers that every process
// makes. One that fails between two gathers says so in the next, and that ends the
// round for all. So they stay in step without knowing where another can fail.
type round struct {
	job  *job
	over bool
}

// ballot is what a process says in a gather, or the sum of what all say.
type ballot struct {
	Failure         *failure
	Point           uint64
	Parked, Running int
	// Messages counts those that are on their way.
	Messages          int64
	Moving, Impatient bool
}

func (r *round) gather(mine ballot) (sum ballot, err error) {
	all, err := allgather(r.job.talk, r.job.rt.crew, mine)
	if err != nil {
		return sum, r.abandon(errJobEnding)
	}
	for process, b := range all {
		if b.Failure != nil {
			return sum, r.abandon(fmt.Errorf("process %d: %w", process, b.Failure.err()))
		}
		sum.Point, sum.Messages = max(sum.Point, b.Point), sum.Messages+b.Messages
		sum.Parked, sum.Running = sum.Parked+b.Parked, sum.Running+b.Running
		sum.Moving, sum.Impatient = sum.Moving || b.Moving, sum.Impatient || b.Impatient
	}
	return sum, nil
}

// vote is the last gather of a round that goes well.
func (r *round) vote() error {
	_, err := r.gather(ballot{})
	return r.abandon(err)
}

// abandon ends the round for a reason that every process knows.
func (r *round) abandon(err error) error {
	r.over = true
	return err
}

// end tells the others if this process has left the round early.
func (r *round) end(err error) {
	if !r.over {
		_, _ = r.gather(ballot{Failure: newFailure(err)}) // They know all that it could return.
	}
	r.over = true
}

// ErrElsewhere marks the error of a job that another of its processes ended. That
// process has the details.
var ErrElsewhere = errors.New("in another process")

// failure is an error on its way to another process, with what callers tell errors by.
type failure struct {
	Text     string
	Sentinel int // in sentinels, from 1
	Busy     bool
	Exit     *ExitError
	Trap     *TrapError
	Refused  bool
	Status   int // see exitCoder
}

// exitCoder is an error that asks for an exit status, as the cause of a context's
// end may. Every process of the job then gets an error that asks for the same.
type exitCoder interface {
	error
	ExitCode() int
}

type remoteStatus int

func (s remoteStatus) Error() string { return fmt.Sprint("exit status ", int(s)) }
func (s remoteStatus) ExitCode() int { return int(s) }

func sentinels() []error {
	return []error{context.DeadlineExceeded, context.Canceled, ErrDeadlock, ErrStateLost, ErrCallTime}
}

func newFailure(err error) *failure {
	if err == nil {
		return nil
	}
	f := &failure{Text: err.Error()}
	for i, sentinel := range sentinels() {
		if f.Sentinel == 0 && errors.Is(err, sentinel) {
			f.Sentinel = i + 1
		}
	}
	_, f.Busy = errors.AsType[*busyError](err)
	_, refused := errors.AsType[*LoadError](err)
	_, badParam := errors.AsType[*ParamError](err)
	f.Refused = refused || badParam
	if coder, ok := errors.AsType[exitCoder](err); ok {
		f.Status = coder.ExitCode()
	}
	f.Exit, _ = errors.AsType[*ExitError](err)
	f.Trap, _ = errors.AsType[*TrapError](err)
	return f
}

func (f *failure) err() error {
	var cause error
	switch {
	case f.Status != 0:
		cause = remoteStatus(f.Status)
	case f.Busy:
		cause = &busyError{why: f.Text}
	case f.Refused:
		cause = &LoadError{Err: errors.New(f.Text)}
	case f.Exit != nil:
		cause = f.Exit
	case f.Trap != nil:
		cause = f.Trap
	case f.Sentinel > 0 && f.Sentinel <= len(sentinels()):
		cause = sentinels()[f.Sentinel-1]
	default:
		return errors.New(f.Text)
	}
	return because(cause, "%s", f.Text)
}
