//go:build cgo && (linux || darwin) && (amd64 || arm64)

package wasmtime

// #include <stdlib.h>
// #include "bridge.h"
import "C"

import (
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/wrun-dev/wrun/host/internal/engine"
	"github.com/wrun-dev/wrun/host/internal/engine/vmem"
	"github.com/wrun-dev/wrun/host/internal/engine/wasm"
)

type instance struct {
	shared  *C.wrun_instance
	host    engine.Host
	imports []int // the host's index of each of the module's
	// call is in the half of the tail that Stop leaves open.
	call    *wasm.ImportCall
	stopped atomic.Bool
	fiber   bool
	called  bool  // wasmtime has mapped its fiber's stack
	drafted bool  // it runs the module's draft
	cause   error // why the import that is unwinding the guest does so

	module *module
	store  store
	funcs  map[string]*function
	pinner runtime.Pinner

	mu sync.Mutex // keeps Stop from a region that Close frees
	// region holds the memory, and its tail the one that rewriting adds. wasmtime believes
	// that each memory is followed by gigabytes of its own, and insists that a
	// faulting address belongs to only one, so the small one has to come last.
	region *vmem.Region
}

// store is wasmtime's side of an instance.
type store struct {
	ptr      *C.wasmtime_store_t
	context  *C.wasmtime_context_t
	instance C.wasmtime_instance_t
}

func (m *module) Instantiate(host engine.Host, config engine.InstanceConfig) (engine.Instance, error) {
	in := &instance{
		shared:  allocate[C.wrun_instance](1),
		host:    host,
		imports: m.info.Imports,
		fiber:   config.Crowded || m.factory.cramped,
		module:  m,
		funcs:   make(map[string]*function),
	}
	in.pinner.Pin(in)
	in.shared.owner = unsafe.Pointer(in)
	code := m.final.Load()
	if code == nil {
		code, in.drafted = m.draft, true
	}
	err := in.mapMemory(config.MemoryLimit)
	if err == nil {
		in.store, err = in.newStore(code)
	}
	if err != nil {
		in.Close()
		return nil, err
	}
	return in, nil
}

func threadsHaveRoom() bool { return bool(C.wrun_threads_have_room()) }

// allocate returns n zeroed values that C may keep pointers to. They have their
// cache lines to themselves, since instances run on different cores.
func allocate[T any](n int) *T {
	var value T
	const line = 128
	size := (max(n, 1)*int(unsafe.Sizeof(value)) + line - 1) &^ (line - 1)
	p := C.aligned_alloc(line, C.size_t(size))
	if p == nil {
		panic("wasmtime: out of memory")
	}
	clear(unsafe.Slice((*byte)(p), size))
	return (*T)(p)
}

func (in *instance) mapMemory(limit uint64) (err error) {
	spec := in.module.info.Memory
	var span, size uint64
	if spec != nil {
		if limit, err = spec.Limit(limit); err != nil {
			return err
		}
		span, size = wasm.MaxMemory+guardSize, spec.Min
	}
	if in.region, err = in.module.regions.Get(span, size); err != nil {
		return err
	}
	reserved := C.bool(in.region.Reserved)
	if spec != nil {
		spec.Fill(in.region.Bytes())
		in.shared.memory = C.wrun_memory{
			base: (*C.uint8_t)(in.region.Base), size: C.size_t(size), limit: C.size_t(limit),
			huge_from: vmem.HugeFrom, headroom: vmem.Headroom, reserved: reserved, limited: C.bool(in.region.Limited),
		}
	}
	in.shared.poll_page = C.wrun_memory{
		base: (*C.uint8_t)(in.region.Tail), size: vmem.TailSize, limit: vmem.TailSize, reserved: reserved,
	}
	in.call = (*wasm.ImportCall)(unsafe.Add(in.region.Tail, wasm.ImportCallAt))
	if err := in.region.OpenTail(); err != nil {
		return vmem.Exhausted("a page", err)
	}
	return nil
}

// newStore instantiates code on the instance's memory, which it leaves as it is.
func (in *instance) newStore(code *native) (store, error) {
	linked, err := code.link(in.fiber)
	if err != nil {
		return store{}, err
	}
	ptr := C.wasmtime_store_new(code.compiler, unsafe.Pointer(in.shared), nil)
	context := C.wasmtime_store_context(ptr)
	var made C.wasmtime_instance_t
	in.shared.context = context
	if C.wrun_instantiate(in.shared, linked, C.bool(in.fiber), &made) != C.WRUN_RETURNED {
		reason, _ := in.takeFailure()
		C.wasmtime_store_delete(ptr)
		in.shared.context = in.store.context
		return store{}, fmt.Errorf("cannot instantiate the module: %s", reason)
	}
	return store{ptr, context, made}, nil
}

// export returns an export that the module is known to have. T is the member of
// the union that its kind selects.
func export[T any](s store, name string) T {
	var item C.wasmtime_extern_t
	handle := s.instance
	C.wasmtime_instance_export_get(s.context, &handle, chars(name), C.size_t(len(name)), &item)
	return *(*T)(unsafe.Pointer(&item.of))
}

// leaveDraft moves an idle instance to the final code. The memory stays in
// place, and the only other state of a module with a draft is its globals.
func (in *instance) leaveDraft(final *native) {
	in.drafted = false
	next, err := in.newStore(final)
	if err != nil {
		return // the draft does the same work
	}
	for _, name := range in.module.globals {
		var value C.wasmtime_val_t
		from, to := export[C.wasmtime_global_t](in.store, name), export[C.wasmtime_global_t](next, name)
		C.wasmtime_global_get(in.store.context, &from, &value)
		C.wasmtime_global_set(next.context, &to, &value) // fails only for another type
	}
	for name, f := range in.funcs {
		f.shared._func = export[C.wasmtime_func_t](next, name)
	}
	C.wasmtime_store_delete(in.store.ptr)
	in.store = next
}

func (in *instance) Memory() []byte {
	if in.shared == nil {
		return nil
	}
	return unsafe.Slice((*byte)(in.shared.memory.base), in.shared.memory.size)
}

func (in *instance) Stop() {
	in.stopped.Store(true)
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.region != nil {
		_ = in.region.ShutTail() // it is a mapping of its own, so this needs no resources
	}
}

func (in *instance) Close() {
	in.stopped.Store(true)
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.shared == nil {
		return
	}
	if in.shared.future != nil { // an import ended its goroutine
		C.wasmtime_call_future_delete(in.shared.future)
	}
	if in.store.ptr != nil {
		C.wasmtime_store_delete(in.store.ptr)
	}
	if in.region != nil {
		in.region.Size = uint64(in.shared.memory.size)
		in.module.regions.Put(in.region)
	}
	for _, f := range in.funcs {
		f.free()
	}
	C.free(unsafe.Pointer(in.shared))
	in.shared, in.region = nil, nil
	in.pinner.Unpin()
}
