//go:build cgo && (linux || darwin) && (amd64 || arm64)

package wasmtime

// #include <stdlib.h>
// #include "bridge.h"
import "C"

import (
	"runtime"
	"unsafe"

	"github.com/wrun-dev/wrun/host/internal/engine"
	"github.com/wrun-dev/wrun/host/internal/engine/vmem"
)

type function struct {
	instance        *instance
	shared          *C.wrun_func
	params, results int
	raw             []C.wasmtime_val_raw_t
	values          []C.wasmtime_val_t
}

func (in *instance) Func(name string) engine.Func {
	if f, ok := in.funcs[name]; ok {
		return f
	}
	sig, ok := in.module.info.Exports[name]
	if !ok {
		return nil
	}
	f := &function{instance: in, shared: allocate[C.wrun_func](1), params: len(sig.Params), results: len(sig.Results)}
	*f.shared = C.wrun_func{
		instance: in.shared, _func: export[C.wasmtime_func_t](in.store, name),
		params: C.size_t(f.params), results: C.size_t(f.results),
	}
	if in.fiber {
		f.shared.values = allocate[C.wasmtime_val_t](f.params + f.results)
		f.values = unsafe.Slice(f.shared.values, f.params+f.results)
		for i, t := range sig.Params {
			f.values[i].kind = kind(t)
		}
	} else {
		f.shared.raw = allocate[C.wasmtime_val_raw_t](sig.Slots())
		f.raw = unsafe.Slice(f.shared.raw, sig.Slots())
	}
	in.funcs[name] = f
	return f
}

func (f *function) free() {
	C.free(unsafe.Pointer(f.shared.raw))
	C.free(unsafe.Pointer(f.shared.values))
	C.free(unsafe.Pointer(f.shared))
}

func (f *function) Call(stack []uint64) error {
	in := f.instance
	if in.stopped.Load() {
		return engine.Unwound(engine.ErrStopped, nil)
	}
	if in.drafted {
		if final := in.module.final.Load(); final != nil {
			in.leaveDraft(final)
		}
	}
	if in.fiber {
		return f.callOnFiber(stack)
	}
	for i := range f.params {
		f.raw[i].i64 = C.int64_t(stack[i])
	}
	if C.wrun_call(address(f.shared)) != C.WRUN_RETURNED {
		return in.trap()
	}
	for i := range f.results {
		stack[i] = uint64(f.raw[i].i64)
	}
	return nil
}

// callOnFiber serves each import between two calls of C, so one that blocks
// holds no thread.
func (f *function) callOnFiber(stack []uint64) error {
	in := f.instance
	if !in.called && in.region.Limited {
		if err := vmem.Probe(C.WRUN_GUEST_STACK); err != nil {
			return &engine.Trap{Reason: vmem.Exhausted("a stack", err).Error()}
		}
	}
	in.called = true
	for i := range f.params {
		f.values[i].of.i64 = C.int64_t(stack[i])
	}
	progress := C.wrun_start(address(f.shared))
	for progress == C.WRUN_IN_IMPORT {
		progress = C.wrun_resume(address(in.shared), C.bool(!in.serve(false)))
	}
	if progress != C.WRUN_RETURNED {
		return in.trap()
	}
	for i := range f.results {
		stack[i] = uint64(f.values[f.params+i].of.i64)
	}
	return nil
}

func address[T any](p *T) C.uintptr_t { return C.uintptr_t(uintptr(unsafe.Pointer(p))) }

//export wrunServeImport
func wrunServeImport(owner unsafe.Pointer) C.bool { return C.bool((*instance)(owner).serve(true)) }

// serve runs the import that the guest is in, and reports whether it may go on.
func (in *instance) serve(calledByC bool) bool {
	returned := false
	defer func() {
		if returned {
			return
		}
		if value := recover(); value != nil {
			in.cause = engine.Recovered(value)
		} else if calledByC {
			// runtime.Goexit will skip wasmtime's frames, to which the thread still
			// points. Locked, the thread ends with the goroutine.
			runtime.LockOSThread()
		}
	}()
	index, try := in.imports[in.call.Number], calledByC && in.fiber
	var err error
	if try {
		err = in.host.Try(index, in.call.Stack[:])
	} else {
		err = in.host.Import(index, in.call.Stack[:])
	}
	returned, in.call.Blocks = true, 0
	if try && err == engine.ErrWouldBlock { //nolint:errorlint // It is never wrapped.
		in.call.Blocks = 1
		return true
	}
	if err == nil && in.stopped.Load() {
		err = engine.ErrStopped
	}
	if err != nil {
		in.cause = err
	}
	return err == nil
}
