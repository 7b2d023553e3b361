//go:build cgo && (linux || darwin) && (amd64 || arm64)

package wasmtime

// #include <stdlib.h>
// #include "bridge.h"
// #ifdef __GLIBC__
// #include <malloc.h>
// static void wrun_trim_heap(void) { malloc_trim(0); }
// #else
// static void wrun_trim_heap(void) {}
// #endif
import "C"

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"unsafe"

	_ "github.com/bytecodealliance/wasmtime-go/v48" // links the library
	"golang.org/x/sys/unix"

	"github.com/wrun-dev/wrun/host/internal/engine/wasm"
)

// guardSize follows a memory's 4 GiB. An access with a constant offset below it,
// which is how C reaches its static arrays, needs no bounds check.
const guardSize = 2 << 30

// codeFile holds the compiled module in an entry of the cache.
const codeFile = "module.cwasm"

// tier is a way to compile.
type tier int

const (
	optimising tier = iota // Cranelift, on all cores
	baseline               // Winch: far quicker, and its code slower
	background             // Cranelift on one core, to stay out of the way
	debugging              // Cranelift without optimising, with DWARF and with wasmtime's own checks for a stop
)

// newCompiler returns one of wasmtime's engines, which take microseconds to make.
// Its code relies on guard pages or, if addresses are scarce, checks each access.
func newCompiler(t tier, scarce bool) *C.wasm_engine_t {
	c := C.wasm_config_new()
	if t == baseline {
		C.wasmtime_config_strategy_set(c, C.WASMTIME_STRATEGY_WINCH)
	}
	if t == debugging {
		C.wasmtime_config_cranelift_opt_level_set(c, C.WASMTIME_OPT_LEVEL_NONE)
		C.wasmtime_config_debug_info_set(c, true)
		C.wasmtime_config_epoch_interruption_set(c, true)
	}
	// Each thread takes addresses for a heap, and wasmtime aborts if one cannot start.
	C.wasmtime_config_parallel_compilation_set(c, C.bool(t != background && !scarce && !threadsAreScarce()))

	C.wasmtime_config_wasm_threads_set(c, true) // for the checks' atomic load alone
	C.wasmtime_config_wasm_component_model_set(c, false)
	// Exceptions need the collector, but only an instance that uses them gets a heap. Winch has neither.
	C.wasmtime_config_wasm_exceptions_set(c, t != baseline)
	C.wasmtime_config_gc_support_set(c, t != baseline)
	C.wasmtime_config_wasm_function_references_set(c, false)
	C.wasmtime_config_wasm_gc_set(c, false)
	C.wasmtime_config_wasm_memory64_set(c, false)
	C.wasmtime_config_wasm_relaxed_simd_set(c, false)

	C.wasmtime_config_max_wasm_stack_set(c, C.WRUN_GUEST_STACK)
	C.wasmtime_config_async_stack_size_set(c, C.WRUN_GUEST_STACK+C.WRUN_SPARE_STACK)
	C.wasmtime_config_native_unwind_info_set(c, t == debugging)
	C.wasmtime_config_macos_use_mach_ports_set(c, false)

	C.wrun_use_own_memories(c)
	C.wasmtime_config_memory_init_cow_set(c, false)
	C.wasmtime_config_memory_may_move_set(c, C.bool(scarce)) // none does, but otherwise none could outgrow its reservation
	if scarce {
		C.wasmtime_config_memory_reservation_set(c, 0)
		C.wasmtime_config_memory_guard_size_set(c, 0)
	} else {
		C.wasmtime_config_memory_reservation_set(c, wasm.MaxMemory)
		C.wasmtime_config_memory_guard_size_set(c, guardSize)
	}
	return C.wasm_engine_new_with_config(c)
}

// threadsAreScarce reports whether ulimit -u may leave no room for a thread of the
// compiler on each core, beside Go's own and those of the user's other programs.
func threadsAreScarce() bool {
	var limit unix.Rlimit
	return unix.Getrlimit(unix.RLIMIT_NPROC, &limit) == nil && limit.Cur <= uint64(16+4*runtime.NumCPU())
}

func validate(data []byte, scarce bool) error {
	c := newCompiler(optimising, scarce)
	defer C.wasm_engine_delete(c)
	if err := takeError(C.wasmtime_module_validate(c, (*C.uint8_t)(&data[0]), C.size_t(len(data)))); err != nil {
		return wasm.Invalid(err.Error())
	}
	return nil
}

// compile adds the code of a rewritten module.
func (n *native) compile(key string, data []byte) error {
	if len(data) >= largeModule && n.tier != baseline {
		// glibc would keep what the compiler has freed, many times the module's size.
		// A draft is in a hurry, and leaves this to the compilation that follows it.
		defer trimHeap()
	}
	var module *C.wasmtime_module_t
	if err := takeError(C.wasmtime_module_new(n.compiler, (*C.uint8_t)(&data[0]), C.size_t(len(data)), &module)); err != nil {
		return fmt.Errorf("cannot compile the module: %w", err)
	}
	n.modules[key] = module
	return nil
}

func trimHeap() { C.wrun_trim_heap() }

// load adds the code that save wrote to dir. It maps the file if it may and can. One on a
// noexec mount cannot be mapped as code, but a copy of it can.
func (n *native) load(key, dir string, mayMap bool) error {
	file := filepath.Join(dir, codeFile)
	path := C.CString(file)
	defer C.free(unsafe.Pointer(path))
	var module *C.wasmtime_module_t
	if !mayMap || takeError(C.wasmtime_module_deserialize_file(n.compiler, path, &module)) != nil {
		image, err := os.ReadFile(file)
		if err == nil {
			err = takeError(C.wasmtime_module_deserialize(n.compiler, (*C.uint8_t)(unsafe.SliceData(image)), C.size_t(len(image)), &module))
		}
		if err != nil {
			return err
		}
	}
	n.modules[key] = module
	return nil
}

func (n *native) save(key, dir string) error {
	var image C.wasm_byte_vec_t
	if err := takeError(C.wasmtime_module_serialize(n.modules[key], &image)); err != nil {
		return err
	}
	defer C.wasm_byte_vec_delete(&image)
	return os.WriteFile(filepath.Join(dir, codeFile), unsafe.Slice((*byte)(unsafe.Pointer(image.data)), image.size), 0o600)
}
