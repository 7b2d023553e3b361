package engines_test

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tetratelabs/wazero"
	"pgregory.net/rapid"

	"github.com/wrun-dev/wrun/abi"
	"github.com/wrun-dev/wrun/host/internal/engine"
	"github.com/wrun-dev/wrun/host/internal/engine/engines"
	"github.com/wrun-dev/wrun/host/internal/engine/enginetest"
	"github.com/wrun-dev/wrun/host/internal/engine/wasm"
	"github.com/wrun-dev/wrun/internal/wasmfile"
)

// guarded marks a module as wrun cc does, which has wasmtime's code tuned.
func guarded(module []byte) []byte {
	return wasmfile.AppendCustom(slices.Clone(module), abi.NullGuardSection, nil)
}

// highData lies above a stack, without which a module gets no guard.
const highData = `(memory (export "memory") 17) (data (i32.const 0x100000) "x")`

func isTuned(t *rapid.T, module []byte) bool {
	rewritten := func(module []byte) []byte {
		offer, _ := wasm.NewOffer(nil)
		_, unit, err := wasm.Load(module, offer)
		if err != nil {
			t.Fatal(err)
		}
		code, _ := unit.Scan()
		return unit.WithPollPage(code)
	}
	return !bytes.Equal(rewritten(module), rewritten(guarded(module)))
}

// checkTuning compares the result and the memory after drawn modules with an interpreter's. Some must be tuned.
func checkTuning(outer *testing.T, draw func(t *rapid.T) string) {
	ctx := outer.Context()
	if !slices.Contains(engines.Names(), "wasmtime") {
		outer.Skip("only wasmtime's code is tuned")
	}
	reference := wazero.NewRuntimeWithConfig(ctx, wazero.NewRuntimeConfigInterpreter())
	defer reference.Close(ctx)
	tuned := 0
	rapid.Check(outer, func(t *rapid.T) {
		module := enginetest.WAT(outer, highData+draw(t))
		if isTuned(t, module) {
			tuned++
		}
		original, err := reference.Instantiate(ctx, module)
		if err != nil {
			t.Fatal(err)
		}
		defer original.Close(ctx)
		in := setup{engine: "wasmtime"}.start(outer, guarded(module), nil)
		memory, _ := original.Memory().Read(abi.NullGuardSize, 2*wasm.PageSize)
		for at := uint32(0); at < uint32(len(memory)); at += 8 {
			original.Memory().WriteFloat64Le(abi.NullGuardSize+at, 1/float64(3+at%1000))
		}
		copy(in.Memory()[abi.NullGuardSize:], memory)
		for seed := range uint64(10) {
			want, err := original.ExportedFunction("run").Call(ctx, seed<<15)
			if got := enginetest.Call(outer, in, "run", seed<<15); err != nil || got != int32(want[0]) {
				t.Fatalf("the result is %d, and the original's %v, %v", got, want, err)
			}
			if !bytes.Equal(in.Memory()[abi.NullGuardSize:][:len(memory)], memory) {
				t.Fatal("the memory differs from the original's")
			}
		}
	})
	if tuned < 10 {
		outer.Fatalf("only %d modules were tuned", tuned)
	}
}

func TestFoldingKeepsAddresses(t *testing.T) {
	var uses []string
	for _, p := range []string{"$p", "$q"} {
		uses = append(uses,
			`(local.set `+p+` (i32.or (i32.and (local.get $path) (i32.const 0xfff)) (i32.const 0x11000)))`,
			`(local.set `+p+` (i32.add (local.get $p) (i32.const 12)))`,
			`(local.set `+p+` (i32.add (i32.const -4) (local.get $q)))`,
			`(i32.store offset=3 (local.tee `+p+` (i32.add (i32.const 20) (local.get $q))) (local.get $path))`,
			`(v128.store (i32.add (local.get `+p+`) (i32.const 40)) (v128.load (local.tee `+p+` (i32.add (local.get $p) (i32.const 1)))))`,
			`(local.set $path (i32.add (local.get $path) (i32.load offset=1 (local.get `+p+`))))`)
	}
	const readBoth = `(local.set $path (i32.xor (i32.load (local.get $p)) (i32.add (local.get $path) (i32.load (local.get $q)))))`
	for _, use := range uses {
		uses = append(uses, readBoth+use)
	}
	checkTuning(t, func(t *rapid.T) string {
		return `(func $nothing) (func (export "run") (param $path i32) (result i32) (local $fuel i32) (local $p i32) (local $q i32)
			(local.set $fuel (i32.const 50))` + uses[0] + uses[6] + `(block $out ` + statements(t, uses, 1) + `)` + readBoth + `(local.get $path))`
	})
}

func TestAnAddressThatWrapsIsANullPointer(t *testing.T) {
	if !slices.Contains(engines.Names(), "wasmtime") {
		t.Skip("only wasmtime guards null")
	}
	module := guarded(enginetest.WAT(t, highData+`
		(func (export "near") (param i32) (result i32) (i32.load offset=4 (i32.add (local.get 0) (i32.const 24))))
		(func (export "far") (param i32) (result i32) (i32.load offset=32 (i32.add (local.get 0) (i32.const 65520))))`))
	in := setup{engine: "wasmtime"}.start(t, module, nil)
	const minus8 = 1<<32 - 8
	if trap := enginetest.Trap(t, in, "near", minus8); trap.Reason != engine.ReasonMemory || trap.Detail != "a null pointer, at address 0x14" {
		t.Errorf("the trap is %q, %q", trap.Reason, trap.Detail)
	}
	in.Memory()[abi.NullGuardSize+8] = 7
	if got := enginetest.Call(t, in, "far", minus8); got != 7 {
		t.Errorf("an address that wraps past the guard reads %d, want 7", got)
	}
}

// sums draws a product of matrices as LLVM writes it: one sum after another, each keeping the terms that it loads first.
// An address comes from $p and a constant by the instruction plus.
func sums(t *rapid.T, plus string) string {
	typ := rapid.SampledFrom([]struct{ value, ops string }{{"f64", "f64"}, {"v128", "f64x2"}}).Draw(t, "type")
	rows, length := rapid.IntRange(2, 4).Draw(t, "rows"), rapid.IntRange(6, 9).Draw(t, "length")
	var locals, code strings.Builder
	loaded := map[int]bool{}
	term := func(i int) string {
		if loaded[i] {
			return fmt.Sprintf(`(local.get $t%d)`, i)
		}
		loaded[i] = true
		fmt.Fprintf(&locals, `(local $t%d %s)`, i, typ.value)
		return fmt.Sprintf(`(local.tee $t%d (%s.load (PLUS (local.get $p) (i32.const %d))))`, i, typ.value, 8*i)
	}
	for sum := range rows * rows {
		for k := range length {
			fmt.Fprintf(&code, `(%s.mul %s %s)`, typ.ops, term(sum/rows+rows*k), term(100+sum%rows+rows*k))
		}
		code.WriteString(`(local.get $a)` + strings.Repeat(" "+typ.ops+".add ", length))
		code.WriteString(rapid.SampledFrom([]string{
			`(local.get $b) O.sub (local.set $b)`,
			`(local.get $b) O.add (local.set $b)`,
			`(local.get $b) O.sub (local.set $b) (local.get $b) (local.get $c) (local.set $b) (local.set $c)`,
			`(local.get $c) O.add (local.set $c) (local.set $p (PLUS (local.get $p) (i32.const 8)))`,
			`drop`,
		}).Draw(t, "use"))
		if code.WriteByte(' '); rapid.IntRange(0, 11).Draw(t, "store") == 11 {
			fmt.Fprintf(&code, `(V.store offset=%d (local.get $p) (O.div (local.get $a) (O.add (local.get $a) (O.abs (local.get $b)))))`, 8*rapid.IntRange(0, 20).Draw(t, "at"))
		}
	}
	return strings.NewReplacer("O.", typ.ops+".", "V", typ.value, "PLUS", plus).Replace(`(func (export "run") (param $p i32) (result i32)
		(local $a V) (local $b V) (local $c V) (local $round i32)` + locals.String() + `
		(local.set $p (i32.add (i32.shr_u (local.get $p) (i32.const 12)) (i32.const 0x10000)))
		(local.set $a (V.load (local.get $p)))
		(loop (i32.const 0x20000)` + code.String() + `(local.get $b) (call $store)
			(br_if 0 (i32.lt_u (local.tee $round (i32.add (local.get $round) (i32.const 1))) (i32.const 3))))
		(call $store (i32.const 0x20010) (local.get $c)) (local.get $p))
		(func $store (param i32 V) (V.store (local.get 0) (local.get 1)))`)
}

func TestSchedulingKeepsResults(t *testing.T) {
	// Without a constant to fold, only scheduling can tune a module.
	checkTuning(t, func(t *rapid.T) string { return sums(t, "i32.xor") })
	checkTuning(t, func(t *rapid.T) string { return sums(t, "i32.add") })
}
