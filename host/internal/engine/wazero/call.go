package wazero

import (
	"context"

	"github.com/tetratelabs/wazero/api"

	"github.com/wrun-dev/wrun/host/internal/engine"
	"github.com/wrun-dev/wrun/host/internal/engine/group"
	"github.com/wrun-dev/wrun/host/internal/engine/wasm"
)

type function struct {
	instance   *instance
	source     wasm.Source
	generation int // of the instance when export was found, or 0
	export     api.Function
	// imported is set if the export is one of the host's own functions, which
	// wazero would call without a frame to unwind.
	imported *hostFunction
	running  bool
}

// Export implements [group.Backend].
func (in *instance) Export(source wasm.Source, _ engine.Signature) engine.Func {
	return &function{instance: in, source: source}
}

// Helper implements [group.Backend].
func (in *instance) Helper(source wasm.Source, _ engine.Signature) engine.Func {
	if in.members[source.Member].ExportedFunction(source.Name) == nil {
		return nil
	}
	return helper{&function{instance: in, source: source}}
}

// helper is a function without checks, which can run after Stop.
type helper struct{ *function }

func (h helper) Call(stack []uint64) error { return h.call(stack) }

func (f *function) Call(stack []uint64) error {
	in := f.instance
	switch {
	case in.stopped.Load():
		return engine.Unwound(engine.ErrStopped, nil)
	case in.imports > group.MaxNesting:
		return &engine.Trap{Reason: engine.ReasonStackOverflow}
	case f.running: // Each of wazero's functions has one stack.
		return in.Export(f.source, engine.Signature{}).Call(stack)
	}
	return f.call(stack)
}

func (f *function) call(stack []uint64) error {
	in := f.instance
	if f.generation != in.generation {
		if f.source.Member >= len(in.members) {
			return group.NotMade()
		}
		f.generation, f.export = in.generation, in.members[f.source.Member].ExportedFunction(f.source.Name)
		if index, ok := f.export.Definition().GoFunction().(hostFunction); ok {
			f.imported = &index
		}
	}
	if f.imported != nil {
		if err := in.serve(int(*f.imported), stack); err != nil {
			return engine.Unwound(err, nil)
		}
		return nil
	}
	if f.running = true; in.imports == 0 {
		in.outermost = f.export
	}
	in.skipSample()
	err := f.export.CallWithStack(in, stack)
	f.running = false
	if in.thrown != nil && in.thrown.Get() != 0 {
		if in.thrown.Set(0); err == nil {
			return &engine.Trap{Reason: engine.ReasonException}
		}
	}
	if err != nil {
		return in.trap(err, f.source.Member)
	}
	return nil
}

// hostFunction is the import with that index.
type hostFunction int

func (index hostFunction) Call(ctx context.Context, stack []uint64) {
	in := ctx.(*instance)
	if in.cause = in.serve(int(index), stack); in.cause != nil {
		panic(errUnwind) // wazero's way to unwind a guest
	}
}

func (in *instance) serve(index int, stack []uint64) (err error) {
	in.imports++
	defer func() {
		in.imports--
		in.skipSample()
		if value := recover(); value != nil {
			err = engine.Recovered(value)
		}
	}()
	if err = in.host.Import(index, stack); err == nil && in.stopped.Load() {
		err = engine.ErrStopped
	}
	return err
}
