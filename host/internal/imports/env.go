// Package imports is the host's side of the ABI: the one place that reads guest
// pointers and checks handles. It does not know how instances are run or reloaded.
package imports

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/wrun-dev/wrun/abi"
	"github.com/wrun-dev/wrun/host/internal/engine"
	"github.com/wrun-dev/wrun/host/internal/meter"
	"github.com/wrun-dev/wrun/host/internal/param"
	"github.com/wrun-dev/wrun/host/internal/replay"
	"github.com/wrun-dev/wrun/host/internal/sched"
	"github.com/wrun-dev/wrun/host/internal/state/kept"
	"github.com/wrun-dev/wrun/host/internal/state/store"
	"github.com/wrun-dev/wrun/host/internal/wasi"
	"github.com/wrun-dev/wrun/host/internal/wasi/outbound"
)

// Host is what imports ask of the runtime on behalf of one instance.
type Host interface {
	// Waits returns a context that ends when the running call is cancelled or the
	// instance is stopped. It may allocate, so ask for it only when about to block.
	// OnRank says that the call runs on the goroutine of a job's rank, with only guests above it.
	Waits() (ctx context.Context, onRank bool)
	// Outlives reports whether the guest goes on although that context has ended with
	// that cause. The import that waited then fails, where it would have halted.
	Outlives(cause error) bool
	// Rank returns the MPI handles that the running call may use.
	Rank() *Rank
	// MayCommunicate says why the instance cannot communicate now, or returns nil.
	MayCommunicate() error
	// ReachPoint counts a point that every rank of the job passes in the same order. It never
	// blocks. If it reports that changes are waiting, TakeChanges must follow in the same import.
	ReachPoint() (waiting bool)
	// TakeChanges may block, and reports whether the instance's params have changed.
	TakeChanges() (changed bool, err error)

	// Param returns a param of the instance's own, as it crosses the ABI.
	Param(index int) ([]byte, error)
	// ReadParam returns as text a param that the instance may see.
	ReadParam(name string) (string, error)
	// WriteParam changes a param that the instance may see.
	WriteParam(name, value string) error
	// HostParam returns one of the host's own params in the same 64 bits as Param.
	HostParam(name string) uint64

	// Lookup returns a handle for the function of that name.
	Lookup(name string) (int32, error)
	// Call calls a function for the guest, and appends its reply to dst.
	Call(handle int32, dst, in []byte) (reply []byte, changed bool, err error)
	// SelectMember is Select for the guest, which needs a grant for it.
	SelectMember(framework string, request []byte) (string, error)

	// Select returns the name of the framework's member that wins the request. It
	// and CallByName serve the host's own purposes: any goroutine may use them, they
	// need no grant, they always stop when ctx ends, and a trap does not end the job.
	Select(ctx context.Context, framework string, request []byte) (string, error)
	// CallByName calls a function in the instance's scope.
	CallByName(ctx context.Context, name string, in []byte) ([]byte, error)

	// HTTP returns the client for the component's requests, and Params its own params.
	// Either may be nil while it registers.
	HTTP() *outbound.Client
	Params() *param.Group

	// Log writes to the runtime's log in the component's name.
	Log(level slog.Level, message string)
}

// Env is one instance's view of the host. It implements [engine.Host].
type Env struct {
	Host Host
	// Instance must be set before the guest runs.
	Instance engine.Instance
	// Instantiate, if it is set, makes Instance in place of the module's own method.
	Instantiate func(engine.Module, engine.Host, engine.InstanceConfig) (engine.Instance, error)
	// Log is Instance if its calls can be undone, and otherwise nil.
	Log *replay.Instance
	// Task runs the instance's rank, if that shares a core.
	Task *sched.Task
	// System has the descriptors of the component in its scope.
	System *wasi.System
	// Network is the component's grant to connect and accept.
	Network Network
	// Account pays for the MPI handles that the instance makes. Without one they have no limit.
	Account *Account
	// Manifest takes the registrations. It is nil once they are over.
	Manifest *Manifest
	// Kept holds the kept values, by number, while they are saved or restored.
	Kept []kept.Slot
	// Store is the component's. It is nil while the instance registers.
	Store store.Store
	// Observe, if it is set, hears of each import.
	Observe func(Event)
	// Meter is paused during each import that may wait.
	Meter meter.Meter

	memory    []byte // see memoryUpTo
	rank      *Rank  // of the running call, once it has asked
	pending   []byte // what the result import gives
	event     Event  // of the running import
	trying    bool   // see Try
	atPoint   bool   // Try has done all of an import but takeChanges
	started   started
	recording recording
	http      httpRequests
}

// Network says which ports a component may use.
type Network struct {
	// Dir holds the ports and names on this machine. Without it there are none.
	Dir string
	// Addresses are the HOST or HOST:PORT to listen on or to dial.
	Addresses []string
}

// Event describes a finished import.
type Event struct {
	Call     string
	Peer     int // -1 for none
	Bytes    int64
	Result   int32
	Start    time.Time
	Duration time.Duration
}

// Exit is the cause of a trap by which a guest ends itself.
type Exit struct{ Code int }

func (e Exit) Error() string { return fmt.Sprintf("exited with status %d", e.Code) }

// Abort is the cause of a trap by which a guest ends its whole job.
type Abort struct {
	Code int
	// Message is empty unless an error handler aborts.
	Message string
}

func (a Abort) Error() string { return fmt.Sprintf("aborted with code %d", a.Code) }

// Halt returns an error that unwinds the guest, where any other is returned to it.
func Halt(cause error) error { return halt{cause} }

type halt struct{ error }

// binding is an import with the stub that checks its pointers.
type binding struct {
	module, name string
	params       string
	// status turns a handler's error into the result. It is nil if there is none.
	status func(error) int32
	call   func(e *Env, stack []uint64) error
}

// viewBindings are the imports that write to a guest only while they run, and only through
// the views of memory.go. Those of MPI keep addresses, and let other ranks write.
var viewBindings = slices.Concat(coreBindings, wasiBindings, posixBindings, httpBindings)

var bindings = slices.Concat(viewBindings, commBindings, datatypeBindings, portBindings, fileBindings)

func classOf(err error) int32 { return int32(abi.ClassOf(err)) }

// List returns the imports in the order by which [Env.Import] numbers them.
func List() []engine.Import {
	types := map[string]engine.ValueType{"i32": engine.I32, "i64": engine.I64}
	list := make([]engine.Import, len(bindings))
	for i, b := range bindings {
		list[i] = engine.Import{Module: b.module, Name: b.name}
		for name := range strings.FieldsSeq(b.params) {
			list[i].Params = append(list[i].Params, types[name])
		}
		if b.status != nil {
			list[i].Results = []engine.ValueType{engine.I32}
		}
	}
	return list
}

// Import implements [engine.Host].
func (e *Env) Import(index int, stack []uint64) (err error) {
	e.Meter.Pause()
	switch {
	case index >= len(bindings):
		err = e.callExtern(index-len(bindings), stack)
	case e.Log != nil:
		err = e.logged(index, stack)
	default:
		err = e.serve(index, stack)
	}
	e.Meter.Resume()
	return err
}

func (e *Env) serve(index int, stack []uint64) error {
	b := &bindings[index]
	if e.Task != nil && b.module != abi.Module {
		e.Task.EnterBlocking() // WASI makes system calls.
		defer e.Task.ExitBlocking()
	}
	switch {
	case e.atPoint:
		return e.answer(b, stack, e.takeChanges())
	case e.started.request != nil:
		return e.answer(b, stack, e.resume())
	case e.Observe != nil:
		return e.observed(b, stack)
	}
	return e.answer(b, stack, b.call(e, stack))
}

func (e *Env) answer(b *binding, stack []uint64, err error) error {
	if err != nil {
		return e.fail(b, stack, err)
	}
	stack[0] = 0
	return nil
}

func (e *Env) observed(b *binding, stack []uint64) error {
	e.event = Event{Call: b.name, Peer: -1, Start: time.Now()}
	err := b.call(e, stack)
	e.event.Duration = time.Since(e.event.Start)
	if err = e.answer(b, stack, err); err != nil {
		return err
	}
	e.event.Result = int32(stack[0])
	e.Observe(e.event)
	return nil
}

// fail hands a handler's error to the guest, or returns it if it ends the guest.
func (e *Env) fail(b *binding, stack []uint64, err error) error {
	if h, ok := errors.AsType[halt](err); ok {
		if b.status == nil || !e.Host.Outlives(h.error) {
			return h.error
		}
		// Go's runtime repeats an interrupted wait at once, and without this pause would spin.
		time.Sleep(time.Millisecond)
		err = fmt.Errorf("%w: %w", syscall.EINTR, h.error)
	}
	if b.status == nil {
		return err
	}
	stack[0] = uint64(uint32(b.status(err)))
	// A bare class has nothing to say, and may come with a result that is pending.
	if _, bare := err.(abi.Class); !bare && b.module == abi.Module { //nolint:errorlint // A wrapped class has text.
		e.pending = []byte(err.Error())
	}
	return nil
}

// give hands over bytes of a length that the guest could not know. Nothing else may write to out.
func (e *Env) give(data, out []byte, length *uint32) {
	if len(data) <= len(out) {
		copy(out, data)
	} else {
		e.pending = data
	}
	e.recording.narrow(out, min(len(data), len(out)))
	*length = uint32(len(data))
}

func (e *Env) result(out []byte, length *uint32) error {
	e.give(e.pending, out, length)
	return nil
}

// note tells tools more about the running import. An empty call keeps its name.
func (e *Env) note(call string, peer int, bytes int64) {
	if e.Observe == nil {
		return
	}
	if call != "" {
		e.event.Call = call
	}
	e.event.Peer, e.event.Bytes = peer, bytes
}

// Context is for an import that is about to block in something other than communication.
func (e *Env) Context() context.Context {
	e.Task.HandOff()
	ctx, _ := e.Host.Waits()
	return ctx
}

// Waits implements [comm.Caller].
func (e *Env) Waits() (ctx context.Context, steady bool) {
	ctx, onRank := e.Host.Waits()
	return ctx, onRank && !e.trying
}

// Rank is [Host.Rank], which it asks once in a call.
func (e *Env) Rank() *Rank {
	if e.rank == nil {
		e.rank = e.Host.Rank()
	}
	return e.rank
}

// ForgetRank follows a call, since the next may have another.
func (e *Env) ForgetRank() { e.rank = nil }

func (e *Env) mayCommunicate() error { return e.Host.MayCommunicate() }

// agree ends an import that every rank of the job makes in the same order.
func (e *Env) agree() error {
	if !e.Host.ReachPoint() {
		return nil
	}
	if e.trying {
		e.atPoint = true
		return engine.ErrWouldBlock
	}
	return e.takeChanges()
}

func (e *Env) takeChanges() error {
	e.atPoint = false
	changed, err := e.Host.TakeChanges()
	if err != nil {
		return Halt(err)
	}
	if changed {
		return abi.Changed
	}
	return nil
}
