// Package engine is what wrun asks of a WebAssembly engine. It knows nothing of
// components or of what the imports do.
package engine

import (
	"context"
	"errors"
	"fmt"
	"strings"
)

// ValueType is a WebAssembly number type, by its code in the binary format.
type ValueType byte

// The types that cross between host and guest.
const (
	I32 ValueType = 0x7f
	I64 ValueType = 0x7e
	F32 ValueType = 0x7d
	F64 ValueType = 0x7c
)

// String returns the type's name in the text format.
func (t ValueType) String() string {
	switch t {
	case I32:
		return "i32"
	case I64:
		return "i64"
	case F32:
		return "f32"
	case F64:
		return "f64"
	}
	return fmt.Sprintf("type %#x", byte(t))
}

// Signature is the type of a function.
type Signature struct{ Params, Results []ValueType }

// Slots is the length of the stack that a call of such a function needs.
func (s Signature) Slots() int { return max(len(s.Params), len(s.Results)) }

// Text spells the signature as "(i32, i64) -> (f64)".
func (s Signature) Text() string {
	list := func(types []ValueType) string {
		names := make([]string, len(types))
		for i, t := range types {
			names[i] = t.String()
		}
		return "(" + strings.Join(names, ", ") + ")"
	}
	return list(s.Params) + " -> " + list(s.Results)
}

// Import is a function that the host offers to every module. It has at most 32
// parameters and 32 results.
type Import struct {
	Module, Name string
	Signature
}

// Host serves the imports of one instance.
type Host interface {
	// Import runs the function with that index in [Module.HostFuncs], on the
	// goroutine that called into the instance. It may block, and may call the
	// instance's functions. Arguments and results are in stack; the upper half of
	// a 32-bit one is undefined. An error unwinds the guest and becomes the Cause
	// of a Trap, and so does a panic, as a *PanicError. A *Trap stays as it is.
	Import(index int, stack []uint64) error
	// Try is Import on an engine where it costs less if it does not block. It must
	// enter no instance. After ErrWouldBlock the engine always goes on to Import,
	// with the same arguments.
	Try(index int, stack []uint64) error
}

// ErrWouldBlock is how [Host.Try] leaves the rest of an import to [Host.Import].
var ErrWouldBlock = errors.New("the import would block")

// Engine compiles modules. It is safe for concurrent use.
type Engine interface {
	// Compile validates a module, checks its imports and makes it stoppable.
	Compile(ctx context.Context, wasm []byte) (Module, error)
	// Draft is Compile for when somebody waits: it may return sooner, with slower
	// code, and optimise in the background. Instances then change over between
	// two calls, unnoticed. It does not suit a program that is one long call.
	Draft(ctx context.Context, wasm []byte) (Module, error)
	// Link is Compile for modules that import from each other. Each is cached by
	// itself, and without its data.
	Link(ctx context.Context, graph *Graph) (Module, error)
	// SeveralMemories reports whether a module of a Graph may have more than one.
	SeveralMemories() bool
	// Close frees the engine, once its modules are closed.
	Close() error
}

// Module is compiled code. It is safe for concurrent use.
type Module interface {
	// Exports lists the exported functions that take and return only numbers.
	Exports() map[string]Signature
	// HostFuncs lists the types of what a Host serves: the engine's imports, or
	// those of the Graph.
	HostFuncs() []Signature
	// Instantiate makes an instance and runs none of its code: the module's
	// start function, if it has one, becomes the export StartExport.
	Instantiate(host Host, config InstanceConfig) (Instance, error)
	// Close frees the code, once its instances are closed.
	Close()
}

// StartExport is the name under which an instance offers its start function.
// In a Graph it runs that of each member in turn, and makes the next members
// only after it.
const StartExport = "wrun:start"

// InstanceConfig shapes one instance.
type InstanceConfig struct {
	// MemoryLimit is the size in bytes past which the memories together do not
	// grow. Zero stands for all that a guest can address.
	MemoryLimit uint64
	// Crowded says that more instances than cores will block in imports at
	// once, so that a blocked one should not hold a thread.
	Crowded bool
	// Rank labels the instance's samples in a profile, unless it is negative.
	Rank int
}

// Instance is a module with state. One goroutine uses it at a time.
type Instance interface {
	// Func returns an exported function, or nil.
	Func(name string) Func
	// Memory returns the whole of the memory, or nil if there is none. It grows
	// but never moves, so an earlier result stays valid until Close. An import
	// may call it.
	Memory() []byte
	// MemoryAt is Memory for one of [Graph.Memories]. Memory is the first.
	MemoryAt(index int) []byte
	// Stop makes the running call, and each later one until Restore, end with a
	// Trap whose Cause is ErrStopped. Any goroutine may call it, also during or
	// after Close.
	Stop()
	// Snapshot saves the memories, globals, tables and segments, in place of what
	// it saved before. If it fails, Restore fails until one succeeds. No call may
	// be running, and StartExport must have returned.
	Snapshot() error
	// Restore puts back the last snapshot, or without one the state of a new
	// instance, and undoes Stop. Funcs and the addresses of memories stay valid,
	// but a memory may shrink. No call may be running. After an error the instance
	// can only be closed.
	Restore() error
	// TableGrew reports whether a table has grown since the last snapshot. Tables
	// do not shrink, so Restore then fails until the next one.
	TableGrew() bool
	// TablesMayGrow reports, after a snapshot, whether TableGrew can ever be true.
	TablesMayGrow() bool
	// Close stops and frees the instance. No call may be running.
	Close()
}

// Func is an exported function of an instance.
type Func interface {
	// Call takes the arguments from stack and leaves the results there. It
	// allocates nothing. Any error is a *Trap.
	Call(stack []uint64) error
}
