package engines_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/wrun-dev/wrun/host/internal/engine"
	"github.com/wrun-dev/wrun/host/internal/engine/enginetest"
)

// extensible calls the element 0 of its table, which extensions fill. Some exports first take the
// function out of the table, and then ping.
const extensible = `(module ` + ping + `
	(type $answer (func (result i32)))
	(table $table (export "wrun:live/table") 2 2 funcref)
	(memory (export "wrun:live/memory") 1)
	(global $kept (mut funcref) (ref.null func))
	(func (export "wrun:live/ping") (call $ping))
	(func (export "wrun:live/seven") (result i32) (i32.const 7))
	(func $call (export "call") (result i32) (call_indirect (type $answer) (i32.const 0)))
	(func (export "ping, call") (result i32) (call $ping) (call $call))
	(func $run (param funcref) (result i32)
		(table.set $table (i32.const 0) (local.get 0))
		(call $call))
	(func (export "in table") (result i32)
		(table.set $table (i32.const 1) (table.get $table (i32.const 0)))
		(call $ping)
		(call $run (table.get $table (i32.const 1))))
	(func $keep (global.set $kept (table.get $table (i32.const 0))))
	(func (export "in global") (result i32)
		(call $keep)
		(call $ping)
		(call $run (global.get $kept)))
	(func (export "in local") (result i32) (local $f funcref)
		(local.set $f (table.get $table (i32.const 0)))
		(call $ping)
		(call $run (local.get $f)))
	;; With one more value in use, wazero puts the function in a register that calls keep.
	(func (export "in register") (result i32) (local $f funcref)
		(i32.load (i32.const 0))
		(local.set $f (table.get $table (i32.const 0)))
		(call $ping)
		(call $run (local.get $f))
		(i32.add))
	(func (export "grow") (result i32) (memory.grow (i32.const 1))))`

// extension puts a function in the table: its own $f with that body, or the base's $seven.
func extension(t *testing.T, function, body string) []byte {
	t.Helper()
	return enginetest.WAT(t, fmt.Sprintf(`(module
		(import "" "wrun:live/ping" (func $ping))
		(import "" "wrun:live/seven" (func $seven (result i32)))
		(import "" "wrun:live/table" (table 2 2 funcref))
		(import "" "wrun:live/memory" (memory 0))
		(func $f (result i32) %s)
		(elem (i32.const 0) %s))`, body, function))
}

func attach(t *testing.T, m engine.Module, in engine.Instance, wasm []byte) engine.Extension {
	t.Helper()
	e, err := m.(engine.Extensible).Extend(t.Context(), wasm)
	if err == nil {
		err = e.Attach(in)
	}
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func TestClosedExtensionsHoldNothing(t *testing.T) {
	base := enginetest.WAT(t, extensible)
	large := extension(t, "$f", strings.Repeat("(drop (call $seven))", 500)+"(i32.const 42)")
	eachSetup(t, func(t *testing.T, s setup) {
		m := s.compile(t, base, "")
		var in engine.Instance
		var last engine.Extension
		in = enginetest.Instantiate(t, m, func(int, []uint64) error {
			next := attach(t, m, in, large)
			if last != nil {
				last.Close()
			}
			last = next
			return nil
		}, s.config)
		replace := func(times int) {
			for range times {
				if got := enginetest.Call(t, in, "ping, call"); got != 42 {
					t.Fatalf("got %d", got)
				}
			}
		}
		replace(10)
		before, memory := enginetest.Holds(t), &in.Memory()[0]
		replace(200)
		before.WantGrowth(t, enginetest.Held{Descriptors: 2, Heap: 100 << 10, Code: 100 << 10})
		last.Close()
		if enginetest.Call(t, in, "grow") != 1 || &in.Memory()[0] != memory || len(in.Memory()) != 2<<16 {
			t.Error("the memory has not grown in place")
		}
	})
}

// A guest whose data is damaged can make its host close code that is still in use.
func TestClosedExtensionStillRuns(t *testing.T) {
	base, other := enginetest.WAT(t, extensible), extension(t, "$f", "(i32.const 0)")
	own, imported := extension(t, "$f", "(call $seven)"), extension(t, "$seven", "unreachable")
	for _, c := range []struct {
		name, export string
		wasm         []byte
	}{
		{"running", "call", extension(t, "$f", "(call $ping) (call $seven)")},
		{"in table", "in table", own}, {"import in table", "in table", imported},
		{"in global", "in global", own}, {"in local", "in local", own}, {"import in local", "in local", imported},
		{"in register", "in register", own},
	} {
		t.Run(c.name, func(t *testing.T) {
			eachSetup(t, func(t *testing.T, s setup) {
				m := s.compile(t, base, "")
				var in engine.Instance
				var used engine.Extension
				in = enginetest.Instantiate(t, m, func(int, []uint64) error {
					used.Close()
					for range 5 { // Each takes the last one's place, and has what is free collected.
						attach(t, m, in, other).Close()
						enginetest.Holds(t)
					}
					return nil
				}, s.config)
				used = attach(t, m, in, c.wasm)
				if got := enginetest.Call(t, in, c.export); got != 7 {
					t.Errorf("got %d, want 7", got)
				}
			})
		})
	}
}

func TestExtensionDefinesOnlyFunctions(t *testing.T) {
	base := enginetest.WAT(t, extensible)
	eachEngine(t, func(t *testing.T, s setup) {
		m := s.compile(t, base, "").(engine.Extensible)
		for _, item := range []string{"(table 1 funcref)", "(global (mut funcref) (ref.null func))", "(memory 1)"} {
			_, err := m.Extend(t.Context(), enginetest.WAT(t, "(module "+item+")"))
			wantError(t, err, "only functions and elements")
		}
	})
}
