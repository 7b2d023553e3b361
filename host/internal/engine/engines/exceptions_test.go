//go:build cgo && (linux || darwin) && (amd64 || arm64)

package engines_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	wasmtime "github.com/bytecodealliance/wasmtime-go/v48"
	"pgregory.net/rapid"

	"github.com/wrun-dev/wrun/host/internal/engine"
	"github.com/wrun-dev/wrun/host/internal/engine/enginetest"
)

// withExceptions assembles a module with try_table, which Debian's wat2wasm does not know.
func withExceptions(t interface{ Fatal(...any) }, text string) []byte {
	binary, err := wasmtime.Wat2Wasm("(module " + text + ")")
	if err != nil {
		t.Fatal(err)
	}
	return binary
}

const thrower = ping + `(memory 1) (tag $a (export "tag") (param i32)) (tag $b) (table funcref (elem $throw))
	(global $kept (mut exnref) (ref.null exn))
	(func $throw (export "throw") (param i32) (result f64)
		(if (i32.eq (local.get 0) (i32.const 1)) (then (throw $b)))
		(if (local.get 0) (then (throw $a (local.get 0))))
		(f64.const 0))
	(func $cleanup (param i32) (local $e exnref)
		(local.set $e (block $caught (result exnref)
			(local.get 0)
			(try_table (param i32) (result f64) (catch_all_ref $caught) (call_indirect (param i32) (result f64) (i32.const 0)))
			(return)))
		(call $ping)
		(global.set $kept (local.get $e))
		(throw_ref (local.get $e)))
	(func (export "catch") (param i32) (result i32)
		(block $other (return (block $value (result i32)
			(try_table (catch $a $value) (catch $b $other) (call $cleanup (local.get 0)))
			(i32.const 100))))
		(i32.const 200))
	(func (export "again") (result i32) (try_table (catch $a 0) (throw_ref (global.get $kept))) (unreachable))
	(func (export "many") (param $n i32)
		(loop $next (if (local.tee $n (i32.sub (local.get $n) (i32.const 1))) (then (try_table (catch_all $next) (throw $a (local.get $n)))))))
	(func (export "spin") (block (try_table (catch_all 0) (loop br 0))))
	(func (export "retry") (loop $again (try_table (catch_all $again) (throw $b))))
	(func (export "trap") (block (try_table (catch_all 0) (unreachable))))
	(func (export "import") (block (try_table (catch_all 0) (call $ping))))`

func TestExceptions(t *testing.T) {
	eachSetup(t, func(t *testing.T, s setup) {
		var cleanups int
		var failure error
		in := s.start(t, withExceptions(t, thrower), func(int, []uint64) error { cleanups++; return failure })
		if trap := enginetest.Trap(t, in, "throw", 5); trap.Reason != engine.ReasonException {
			t.Errorf("got %v", trap)
		}
		for _, c := range []struct{ throw, want int32 }{{0, 100}, {1, 200}, {-7, -7}} {
			if got := enginetest.Call(t, in, "catch", uint64(c.throw)); got != c.want {
				t.Errorf("%+v: got %d", c, got)
			}
		}
		if err := in.Snapshot(); err != nil || cleanups != 2 {
			t.Fatalf("got %v after %d cleanups", err, cleanups)
		}
		enginetest.Call(t, in, "catch", 9)
		enginetest.Call(t, in, "many", 1_000_000) // more than the heap could hold
		if cleanups != 3 {
			t.Errorf("the import ran %d times", cleanups)
		}
		if trap := enginetest.Trap(t, in, "trap"); trap.Reason != engine.ReasonUnreachable {
			t.Errorf("got %v", trap)
		}
		if failure = errors.New("from the host"); !errors.Is(enginetest.Trap(t, in, "import"), failure) {
			t.Error("an import's error was lost")
		}
		for _, name := range []string{"spin", "retry"} {
			time.AfterFunc(time.Millisecond, in.Stop)
			if trap := enginetest.Trap(t, in, name); !errors.Is(trap, engine.ErrStopped) || in.Restore() != nil {
				t.Errorf("%s ends with %v", name, trap)
			}
		}
		if got := enginetest.Call(t, in, "again"); got != -7 {
			t.Errorf("the kept exception has %d", got)
		}
	})
}

func TestWazeroRefusesOtherExceptions(t *testing.T) {
	_, err := setup{engine: "wazero"}.open(t, "").Compile(t.Context(), withExceptions(t, `(tag (param f64))`))
	wantError(t, err, "host.engine=wasmtime")
}

// throwing is statements, with exceptions around and within them.
func throwing(t *rapid.T, labels int) string {
	var code strings.Builder
	for range rapid.IntRange(1, 3).Draw(t, "parts") {
		label := func() int { return rapid.IntRange(0, labels-1).Draw(t, "label") }
		// A catch may branch to a loop, so each throw uses fuel.
		const spend = `(br_if $out (i32.eqz (local.tee $fuel (i32.sub (local.get $fuel) (i32.const 1)))))`
		switch kind := rapid.IntRange(0, 4).Draw(t, "part"); {
		case kind == 0:
			fmt.Fprintf(&code, `%s (if (i32.and (local.get $path) (i32.const 0x40000)) (then (throw $b)))`, spend)
		case kind == 1:
			fmt.Fprintf(&code, `%s (call $maybe (local.get $path))`, spend)
		case kind == 2 || labels > 3:
			code.WriteString(statements(t, others, labels))
		case kind == 3:
			fmt.Fprintf(&code, `(loop %s %s)`, spend, throwing(t, labels+1))
		default:
			catch := rapid.SampledFrom([]string{"catch $a", "catch $b", "catch_all"})
			fmt.Fprintf(&code, `(try_table (%s %d) (%s %d) %s)`,
				catch.Draw(t, "catch"), label(), catch.Draw(t, "catch"), label(), throwing(t, labels+1))
		}
	}
	return code.String()
}

func TestRewritingKeepsExceptions(outer *testing.T) {
	config := wasmtime.NewConfig()
	config.SetGCSupport(true)
	reference := wasmtime.NewEngineWithConfig(config)
	defer reference.Close()
	rapid.Check(outer, func(t *rapid.T) {
		binary := withExceptions(t, `(tag $a) (tag $b)
			(func $maybe (param i32) (if (i32.and (local.get 0) (i32.const 0x80000)) (then (throw $a))))
			`+opening+`
				(block $uncaught (try_table (catch_all $uncaught) (block $out `+throwing(t, 1)+`)) (return (local.get $path)))
				(i32.xor (local.get $path) (i32.const -1)))`)
		store := wasmtime.NewStore(reference)
		defer store.Close()
		module, err := wasmtime.NewModule(reference, binary)
		if err != nil {
			t.Fatal(err)
		}
		defer module.Close()
		original, err := wasmtime.NewInstance(store, module, nil)
		if err != nil {
			t.Fatal(err)
		}
		for _, name := range []string{"wasmtime", "wazero"} {
			in := setup{engine: name}.start(outer, binary, nil)
			for seed := range int32(32) {
				want, err := original.GetFunc(store, "run").Call(store, seed<<15)
				if got := enginetest.Call(outer, in, "run", uint64(seed<<15)); err != nil || got != want {
					t.Fatalf("%s takes the path %d, and the original %v, %v", name, got, want, err)
				}
			}
		}
	})
}
