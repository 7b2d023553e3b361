//go:build cgo && (linux || darwin) && (amd64 || arm64)

package wasmtime

// #include "bridge.h"
import "C"

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"syscall"
	"unsafe"

	"github.com/wrun-dev/wrun/abi"
	"github.com/wrun-dev/wrun/host/internal/engine"
	"github.com/wrun-dev/wrun/host/internal/engine/vmem"
	"github.com/wrun-dev/wrun/host/internal/engine/wasm"
	"github.com/wrun-dev/wrun/internal/lazy"
)

var reasons = map[C.uint8_t]string{
	C.WASMTIME_TRAP_CODE_STACK_OVERFLOW:            engine.ReasonStackOverflow,
	C.WASMTIME_TRAP_CODE_MEMORY_OUT_OF_BOUNDS:      engine.ReasonMemory,
	C.WASMTIME_TRAP_CODE_TABLE_OUT_OF_BOUNDS:       engine.ReasonTable,
	C.WASMTIME_TRAP_CODE_INDIRECT_CALL_TO_NULL:     engine.ReasonTable,
	C.WASMTIME_TRAP_CODE_BAD_SIGNATURE:             engine.ReasonSignature,
	C.WASMTIME_TRAP_CODE_INTEGER_OVERFLOW:          engine.ReasonOverflow,
	C.WASMTIME_TRAP_CODE_INTEGER_DIVISION_BY_ZERO:  engine.ReasonDivideByZero,
	C.WASMTIME_TRAP_CODE_BAD_CONVERSION_TO_INTEGER: engine.ReasonConversion,
	C.WASMTIME_TRAP_CODE_UNREACHABLE_CODE_REACHED:  engine.ReasonUnreachable,
}

// faultAddress finds what wasmtime's message says of a bad access.
var faultAddress = lazy.Regexp(`memory fault at wasm address (0x[0-9a-f]+) in linear memory of size (0x[0-9a-f]+)`)

// trap explains the call that has just failed.
func (in *instance) trap() *engine.Trap {
	trap, frames := in.takeFailure()
	cause := in.cause
	in.cause = nil
	if C.wrun_drop_exception(in.shared.context) {
		trap.Reason = engine.ReasonException
	}
	address, touched := in.takeNullAccess()
	stopped := in.stopped.Load()
	if len(frames) > 0 && cause == nil && !touched && !stopped {
		frames[0].Fault = trap.Reason
	}
	trap.Stack, trap.Resolve = in.module.program.Stack(frames, wasm.PollPage)
	trap.OutOfMemory = in.takeRefusal()
	switch {
	case touched:
		trap.Reason, trap.Detail = engine.ReasonMemory, nullDetail(address)
	case cause != nil:
		return trap.EndedBy(cause)
	case stopped:
		return trap.EndedBy(engine.ErrStopped)
	}
	return trap
}

// takeRefusal reports whether the last memory.grow of some member has failed, and forgets that.
func (in *instance) takeRefusal() (refused bool) {
	for member := range in.store.made {
		growth, ok := export[C.wasmtime_global_t](&in.store, wasm.Source{Member: member, Name: wasm.GrowthGlobal})
		if !ok {
			continue
		}
		var value C.wasmtime_val_t
		C.wasmtime_global_get(in.store.context, &growth, &value)
		refused, value.of.i64 = refused || int32(value.of.i64) == -1, 0
		C.wasmtime_global_set(in.store.context, &growth, &value) // fails only for another type
	}
	return refused
}

// describeAccess returns the Detail of a bad access, or "" if wasmtime's message has no address.
func (in *instance) describeAccess(message string) string {
	found := faultAddress().FindStringSubmatch(message)
	if found == nil {
		return ""
	}
	address, _ := strconv.ParseUint(found[1], 0, 64) // as the pattern has checked
	// A constant that has become an offset no longer makes its address wrap.
	if wrapped := address % wasm.MaxMemory; in.module.program.GuardsNull && wrapped < abi.NullGuardSize {
		return nullDetail(wrapped)
	}
	return fmt.Sprintf("address %s, and the memory ends at %s", found[1], found[2])
}

// takeFailure frees wasmtime's trap or error, and returns what it says and its stack.
func (in *instance) takeFailure() (_ *engine.Trap, functions []wasm.Frame) {
	trap, failure := in.shared.trap, in.shared.error
	in.shared.trap, in.shared.error = nil, nil
	if trap == nil && failure == nil { // The guest has returned since the host touched its guard.
		return &engine.Trap{Reason: engine.ReasonMemory}, nil
	}
	var frames C.wasm_frame_vec_t
	if trap == nil {
		C.wasmtime_error_wasm_trace(failure, &frames)
		functions = takeFrames(&frames) // before the error that they point into
		err := takeError(failure)
		if strings.HasSuffix(err.Error(), fmt.Sprintf("(os error %d)", syscall.ENOMEM)) {
			err = vmem.Exhausted("a stack", syscall.ENOMEM) // all that wasmtime maps for an instance
		}
		return &engine.Trap{Reason: err.Error()}, functions
	}
	defer C.wasm_trap_delete(trap)
	C.wasm_trap_trace(trap, &frames)
	functions = takeFrames(&frames)
	var code C.uint8_t
	known := bool(C.wasmtime_trap_code(trap, &code)) && reasons[code] != ""
	if known && reasons[code] != engine.ReasonMemory {
		return &engine.Trap{Reason: reasons[code]}, functions
	}
	var message C.wasm_byte_vec_t
	if C.wasm_trap_message(trap, &message); known {
		return &engine.Trap{Reason: engine.ReasonMemory, Detail: in.describeAccess(takeMessage(&message))}, functions
	}
	return &engine.Trap{Reason: takeMessage(&message)}, functions
}

func takeFrames(frames *C.wasm_frame_vec_t) []wasm.Frame {
	defer C.wasm_frame_vec_delete(frames)
	var functions []wasm.Frame
	for _, frame := range unsafe.Slice(frames.data, min(frames.size, 2*engine.MaxStack)) { // rewriting adds some
		f := wasm.Frame{Function: uint32(C.wasm_frame_func_index(frame)), Offset: max(0, int(C.wasm_frame_module_offset(frame)))} // -1 for none
		if name := C.wasmtime_frame_module_name(frame); name != nil {
			f.Module = C.GoStringN(name.data, C.int(name.size))
		}
		functions = append(functions, f)
	}
	return functions
}

// takeError frees an error of wasmtime, which may be nil, and returns it as Go's.
func takeError(err *C.wasmtime_error_t) error {
	if err == nil {
		return nil
	}
	defer C.wasmtime_error_delete(err)
	var message C.wasm_byte_vec_t
	C.wasmtime_error_message(err, &message)
	return errors.New(takeMessage(&message))
}

// takeMessage frees a message, and returns it and its causes on one line.
func takeMessage(message *C.wasm_byte_vec_t) string {
	defer C.wasm_byte_vec_delete(message)
	text := strings.TrimSuffix(C.GoStringN(message.data, C.int(message.size)), "\x00")
	text, _, _ = strings.Cut(text, "\n\nStack backtrace:") // Rust's, under RUST_BACKTRACE
	return strings.Join(strings.Fields(strings.ReplaceAll(text, "\n\nCaused by:", ":")), " ")
}
