package component

import (
	"encoding/binary"
	"errors"

	"github.com/wrun-dev/wrun/host/internal/component/adapter"
	"github.com/wrun-dev/wrun/host/internal/component/canon"
	"github.com/wrun-dev/wrun/host/internal/component/wit"
	"github.com/wrun-dev/wrun/host/internal/engine"
)

// Exchange is the caller's side of a call.
type Exchange interface {
	// PutArgs stores the parameters at [canon.Root], as a record.
	PutArgs(im *canon.Image) error
	// TakeResult reads the result, if the function has one.
	TakeResult(r *canon.Reader, src []byte) error
}

// BadInput is an error in the arguments of a call, which the guest has not seen.
type BadInput struct{ Cause error }

func (e *BadInput) Error() string { return "bad input: " + e.Cause.Error() }
func (e *BadInput) Unwrap() error { return e.Cause }

// Call calls an export. It returns an [*engine.Trap] if the guest was unwound or broke
// the canonical ABI, a [*BadInput], or what TakeResult returned.
func (in *Instance) Call(e *Export, exchange Exchange) error {
	return in.invoke(e.lifted, e.entered, e.adapter, true, exchange)
}

func (in *Instance) invoke(f *lifted, entered []int, adapted int, outside bool, exchange Exchange) error {
	x := in.push(&f.options, outside)
	err := x.invoke(f, entered, adapted, exchange)
	if in.given = nil; len(x.taken) > 0 {
		x.settleResult(err)
	}
	in.pop(x)
	return err
}

func (x *crossing) invoke(f *lifted, entered []int, adapted int, exchange Exchange) error {
	in, t := x.in, f.typ
	if adapted != none {
		x.image.Home, x.image.HomeBlock = in.stage, in.module.maxCopied
	}
	x.image.Begin(t.Params, x.encoding)
	err := exchange.PutArgs(&x.image)
	if err == nil && x.outside && t.Params.Has&wit.Handles != 0 {
		err = x.checkHandles()
	}
	if err != nil {
		if x.outside {
			return &BadInput{err}
		}
		return err
	}
	if err = in.enter(entered); err == nil && t.Params.Has&wit.Handles != 0 {
		err = x.image.LowerHandles(x.lowerHandle)
	}
	if err != nil {
		return asTrap(err)
	}
	progress, err := x.run(f, adapted)
	if err != nil {
		return asTrap(err)
	}
	outcome := x.takeResult(t, progress, exchange)
	if err := x.finish(progress, outcome); err != nil {
		return asTrap(err)
	}
	in.leave(entered)
	if outcome != nil {
		for _, e := range x.taken {
			if err := in.destroy(&e, nil); err != nil {
				return asTrap(err)
			}
		}
	}
	return outcome
}

// run places the arguments and calls the core function, whose result it leaves in x.stack.
func (x *crossing) run(f *lifted, adapted int) (adapter.Progress, error) {
	if adapted != none {
		if first, end, ok := x.image.Stage(f.typ); ok {
			from := canon.ImageFlat
			if canon.TakesBytes(f.typ, f.encoding) {
				from = first
			}
			return x.runAdapter(adapted, x.in.stage[from:end], first, end)
		}
	}
	value, address, err := x.image.Place(x, f.typ.ParamsInMemory())
	if err != nil {
		return 0, err
	}
	if x.stack[0] = uint64(address); !f.typ.ParamsInMemory() {
		canon.Flatten(f.typ.Params, value, x.stack[:])
	}
	return adapter.Returned, x.in.coreFunc(f.core).Call(x.stack[:])
}

func (x *crossing) runAdapter(adapted int, written []byte, first, end int) (adapter.Progress, error) {
	stage := x.in.stage
	x.stack[0], x.stack[1] = uint64(first), uint64(end)
	if err := x.in.log.CallWith(x.in.coreFunc(adapted), written, (*[2]uint64)(x.stack[:])); err != nil {
		return 0, x.in.explainAdapter(err)
	}
	progress := adapter.Progress(uint32(x.stack[0]))
	x.stack[0] = binary.LittleEndian.Uint64(stage[adapter.CoreResult:])
	return progress, nil
}

// explainAdapter returns the trap for an adapter that has been unwound.
func (in *Instance) explainAdapter(err error) error {
	if trap := err.(*engine.Trap); trap.Cause == nil && in.stage[adapter.Phase] == adapter.Copying { //nolint:errorlint // It is never wrapped.
		return asTrap(canon.Fault("realloc returned a pointer that is not aligned, or not in memory"))
	}
	return err
}

func (x *crossing) takeResult(t *wit.Func, progress adapter.Progress, exchange Exchange) error {
	if t.Result == nil {
		return nil
	}
	src, err := x.result(t, progress)
	if err != nil {
		return err
	}
	return exchange.TakeResult(&x.reader, src)
}

// result readies the reader for the result of a call.
func (x *crossing) result(t *wit.Func, progress adapter.Progress) (src []byte, err error) {
	if progress == adapter.Fetched {
		x.reader.Begin(x.in.stage, x.encoding)
		return x.in.stage[adapter.FetchedResult:], nil
	}
	return x.receive(t.Result, x.stack[:], t.ResultInMemory())
}

var errBorrowKept = errors.New("the guest returned without dropping a handle that it had borrowed")

// finish ends a call whose result has been read, with that outcome.
func (x *crossing) finish(progress adapter.Progress, outcome error) error {
	switch {
	case outcome != nil && isFault(outcome):
		return outcome
	case x.borrows > 0:
		return errBorrowKept
	case progress == adapter.Returned && x.postReturn != none:
		return x.in.callConfined(x.postReturn, x.stack[:])
	}
	return nil
}

// addAdapters adds an adapter for each export that it saves an entry into the engine,
// and that has the same memory and realloc as the others, as all do that a toolchain makes.
func (l *linker) addAdapters(direct bool) {
	var adapted []*Export
	var funcs []adapter.Func
	memory, realloc := none, none
	ref := func(number int) *engine.Ref {
		if number == none {
			return nil
		}
		return new(l.graph.Funcs[coreFuncName(number)])
	}
	for _, e := range l.Exports {
		allocates := e.typ.Params.Has&wit.Pointers != 0
		if e.memory == none || !allocates && e.postReturn == none || len(funcs) == adapter.MaxFuncs ||
			memory != none && e.memory != memory || realloc != none && e.realloc != none && e.realloc != realloc {
			continue
		}
		memory, realloc = e.memory, max(realloc, e.realloc)
		adapted = append(adapted, e)
		funcs = append(funcs, adapter.Func{Name: e.String(), Type: e.typ, Encoding: e.encoding, Core: *ref(e.core), PostReturn: ref(e.postReturn)})
	}
	if funcs == nil {
		return
	}
	stage, entries := adapter.Add(&l.graph, direct, l.graph.Memories[memory], ref(realloc), funcs)
	l.stage, l.maxCopied = l.numberMemory(stage), adapter.MaxCopied(direct)
	for i, e := range adapted {
		e.adapter, e.plain = l.numberFunc(entries[i]), plainType(e.lifted)
	}
}
