package wazero

// wazero keeps each module that has imported a table for as long as that table, and has no call to
// take one out. This file does so through wazero's private fields.
//
// Invariant: a module is taken out only if its guest holds no address in it. wazero's code holds plain
// addresses, which Go's collector does not see, and would otherwise run what has been freed. An extension
// has no table or global of its own, so they can lie only in the first member's tables and globals, on
// the stack, and in saved registers. Any word there counts as an address.

import (
	"context"
	"encoding/binary"
	"reflect"
	"slices"
	"unsafe"

	"github.com/tetratelabs/wazero/api"
)

// dropIfUnreachable closes an extension's member, and leaves it to the collector. running is the
// call that waits for the host, or nil. With a wazero whose fields differ, it does nothing.
func dropIfUnreachable(member, first api.Module, running api.Function) bool {
	holders, memory, ok := unreachable(member, first, running)
	if !ok {
		return false
	}
	memory.SetZero()                       // Close would take the allocator from the memory, which is the first member's.
	_ = member.Close(context.Background()) // as in module.Close
	for _, list := range holders {
		others := reflect.Zero(list.Type())
		for _, holder := range list.Seq2() {
			if holder.Interface() != member {
				others = reflect.Append(others, holder)
			}
		}
		list.Set(others)
	}
	return true
}

// unreachable changes nothing. It returns the lists that keep the member, and its field for the memory.
func unreachable(member, first api.Module, running api.Function) (holders []reflect.Value, memory reflect.Value, ok bool) {
	defer func() { _ = recover() }() // Package reflect panics on a field that is missing.
	parts := partsOf(member)
	for _, table := range field(first, "Tables").Seq2() {
		if slices.ContainsFunc(field(table.Interface(), "References").Interface().([]uintptr), parts.contain) {
			return nil, memory, false
		}
		holders = append(holders, field(table.Interface(), "involvingModuleInstances"))
	}
	roots := [][]byte{field(first, "Engine", "opaque").Bytes()}
	if running != nil {
		stack, registers := field(running, "stack").Bytes(), field(running, "execCtx", "savedRegisters")
		unused := field(running, "execCtx", "stackPointerBeforeGoCall").Pointer() - address(stack)
		roots = append(roots, stack[unused:], unsafe.Slice((*byte)(registers.Addr().UnsafePointer()), registers.Type().Size()))
	}
	return holders, field(member, "MemoryInstance"), !slices.ContainsFunc(roots, parts.areNamedIn)
}

// field follows a path of fields from a pointer. The result may be read and set.
func field(pointer any, path ...string) reflect.Value {
	v := reflect.ValueOf(pointer)
	for _, name := range path {
		for v.Kind() != reflect.Struct {
			v = v.Elem()
		}
		v = v.FieldByName(name)
	}
	return reflect.NewAt(v.Type(), v.Addr().UnsafePointer()).Elem()
}

func address(bytes []byte) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(bytes))) }

// parts is what a guest can point to in a member.
type parts struct {
	// context also has the references to the functions that the member imports.
	code, context []byte
	// functions has the references to its own.
	functions map[uintptr]bool
}

func partsOf(member api.Module) parts {
	p := parts{field(member, "Engine", "parent", "executable").Bytes(), field(member, "Engine", "opaque").Bytes(), map[uintptr]bool{}}
	for _, f := range field(member, "Engine", "localFunctionInstances").Seq2() {
		p.functions[f.Pointer()] = true
	}
	return p
}

func (p parts) contain(at uintptr) bool {
	// A return address may be the end of the code.
	return at != 0 && (at-address(p.code) <= uintptr(len(p.code)) || at-address(p.context) < uintptr(len(p.context)) || p.functions[at])
}

// areNamedIn looks at words of 64 bits, as wazero compiles for no others. It aligns them to only half of that.
func (p parts) areNamedIn(memory []byte) bool {
	const word = 8
	for ; len(memory) >= word; memory = memory[word/2:] {
		if p.contain(uintptr(binary.NativeEndian.Uint64(memory))) {
			return true
		}
	}
	return false
}
