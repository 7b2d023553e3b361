package engines_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/tetratelabs/wazero"
	"pgregory.net/rapid"

	"github.com/wrun-dev/wrun/host/internal/engine"
	"github.com/wrun-dev/wrun/host/internal/engine/engines"
	"github.com/wrun-dev/wrun/host/internal/engine/enginetest"
)

// others has, for a local of each type, code that mixes its bits into $path, and code that sets it from $path.
var others = []string{
	`(local.set $path (i32.xor (local.get $path) (i32.wrap_i64 (i64.rotr (local.get $i64) (i64.const 16)))))`,
	`(local.set $i64 (i64.mul (i64.extend_i32_u (local.get $path)) (i64.const 0x123456789)))`,
	`(local.set $path (i32.xor (local.get $path) (i32.reinterpret_f32 (local.get $f32))))`,
	`(local.set $f32 (f32.convert_i32_s (local.get $path)))`,
	`(local.set $path (i32.xor (local.get $path) (i32.wrap_i64 (i64.rotr (i64.reinterpret_f64 (local.get $f64)) (i64.const 24)))))`,
	`(local.set $f64 (f64.convert_i32_s (local.get $path)))`,
	`(local.set $path (i32.xor (local.get $path) (i32x4.extract_lane 3 (local.get $v128))))`,
	`(local.set $v128 (i32x4.splat (local.get $path)))`,
}

// opening begins the function that statements go into.
var opening = `(func $nothing) (func (export "run") (param $path i32) (result i32)
	(local $fuel i32) (local $i64 i64) (local $f32 f32) (local $f64 f64) (local $v128 v128)
	(call $nothing) (local.set $fuel (i32.const 100))` + strings.Join(others, "")

// statements draws code within that many labels. Each statement stirs $path, on
// which branches depend, and each loop uses up $fuel.
func statements(t *rapid.T, others []string, labels int) string {
	var code strings.Builder
	for range rapid.IntRange(1, 3).Draw(t, "statements") {
		fmt.Fprintf(&code, `(local.set $path (i32.add (i32.mul (local.get $path) (i32.const 1103515245)) (i32.const %d)))`,
			rapid.Int32().Draw(t, "salt"))
		code.WriteString(rapid.SampledFrom(others).Draw(t, "other"))
		const chance = `(i32.and (local.get $path) (i32.const 0x30000))`
		label := func() int { return rapid.IntRange(0, labels-1).Draw(t, "label") }
		kinds := []string{"br_if", "br_if", "br", "br_table", "block", "if", "loop", "loop", "call"}
		if labels > 4 {
			kinds = kinds[:3]
		}
		switch rapid.SampledFrom(kinds).Draw(t, "kind") {
		case "br_if":
			fmt.Fprintf(&code, `(br_if %d %s)`, label(), chance)
		case "br":
			fmt.Fprintf(&code, `(if (i32.eqz %s) (then (br %d)))`, chance, label()+1)
		case "br_table":
			fmt.Fprintf(&code, `(br_table %d %d %s)`, label(), label(), chance)
		case "call":
			code.WriteString(`(call $nothing)`)
		case "block":
			fmt.Fprintf(&code, `(block %s)`, statements(t, others, labels+1))
		case "if":
			fmt.Fprintf(&code, `(if %s (then %s) (else %s))`, chance, statements(t, others, labels+1), statements(t, others, labels+1))
		case "loop":
			fmt.Fprintf(&code, `(loop (br_if $out (i32.eqz (local.tee $fuel (i32.sub (local.get $fuel) (i32.const 1))))) %s (br_if 0 %s))`,
				statements(t, others, labels+1), chance)
		}
	}
	return code.String()
}

func TestRewritingKeepsControlFlow(outer *testing.T) {
	ctx := outer.Context()
	reference := wazero.NewRuntimeWithConfig(ctx, wazero.NewRuntimeConfigInterpreter())
	defer reference.Close(ctx)
	rapid.Check(outer, func(t *rapid.T) {
		wasm := enginetest.WAT(outer, opening+` (block $out `+statements(t, others, 1)+`) (local.get $path))`)
		original, err := reference.Instantiate(ctx, wasm)
		if err != nil {
			t.Fatal(err)
		}
		defer original.Close(ctx)
		for _, name := range engines.Names() {
			in := setup{engine: name}.start(outer, wasm, nil)
			for seed := range uint64(20) {
				want, err := original.ExportedFunction("run").Call(ctx, seed<<15)
				if got := enginetest.Call(outer, in, "run", seed<<15); err != nil || got != int32(want[0]) {
					t.Fatalf("%s takes the path %d, and the original %v, %v", name, got, want, err)
				}
			}
		}
	})
}

// FuzzCompile checks that any bytes are refused for what they are, or else give
// a module that runs and can be stopped.
func FuzzCompile(f *testing.F) {
	for _, text := range []string{calls, growing, descend, callTree(), stateful, `
		(memory 1) (table 2 funcref) (elem (i32.const 0) $f) (data "passive") (global (mut f32) (f32.const 1)) (start $g)
		(func $g (loop (block (br_if 1 (i32.load (i32.const 4))) (drop (v128.load8_lane 1 (i32.const 0) (v128.const i64x2 1 2))))))
		(func $f (export "f") (param i32) (result i32)
			(memory.init 0 (i32.const 0) (i32.const 0) (i32.const 1))
			(loop (result i32) (br_table 0 1 (i32.const 7) (local.get 0)))
			(return_call_indirect (param i32) (result i32) (i32.const 0)))`} {
		f.Add(enginetest.WAT(f, text))
	}
	f.Fuzz(func(t *testing.T, wasm []byte) {
		for _, name := range engines.Names() {
			m, err := setup{engine: name}.open(t, "").Compile(context.Background(), wasm)
			if err != nil {
				if strings.HasPrefix(err.Error(), "cannot compile") {
					t.Errorf("%s: a valid module was rewritten into another: %v", name, err)
				}
				continue
			}
			t.Cleanup(m.Close)
			for export, sig := range m.Exports() {
				in, err := m.Instantiate(enginetest.Host(nil), engine.InstanceConfig{MemoryLimit: 1 << 20})
				if err != nil {
					break
				}
				timer := time.AfterFunc(time.Millisecond, in.Stop)
				_ = in.Func(export).Call(make([]uint64, sig.Slots())) // it only has to end
				timer.Stop()
				in.Close()
			}
		}
	})
}
