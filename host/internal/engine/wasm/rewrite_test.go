package wasm

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/wrun-dev/wrun/internal/wasmfile"
	"github.com/wrun-dev/wrun/internal/wasmfile/op"
)

// everything has each thing that rewriting treats in its own way.
const everything = `(import "host" "ping" (func $ping))
	(memory 1) (table 1 funcref) (global $g (mut i64) (i64.const 0)) (start $leaf)
	(data (i32.const 0) "active") (data $passive "passive")
	(func $leaf call $ping)
	(func (export "run") (param i32)
		(loop (block (loop (br_if 0 (local.get 0)) (br_if 1 (local.get 0)) (br_if 2 (local.get 0)))) call $leaf)
		(drop (i32.load (i32.add (local.get 0) (i32.const 8))))
		(drop (memory.grow (i32.const 0))) (memory.fill (i32.const 0) (i32.const 0) (i32.const 1))
		(memory.init $passive (i32.const 0) (i32.const 0) (i32.const 1)))`

func TestVersionFollowsTheOutput(t *testing.T) {
	c := mustScan(t, everything)
	plain := slices.Concat(c.WithPollPage(), c.WithCountdown())
	c.GuardsNull, c.Sampled = true, true
	const want = "12 4b076c78c709b1a1"
	if got := fmt.Sprintf("%s %.8x", Version, sha256.Sum256(slices.Concat(plain, c.WithPollPage(), c.WithCountdown()))); got != want {
		t.Errorf("got %q, want %q: other output needs another Version, or caches serve old code", got, want)
	}
}

func TestOnlySmallLeavesGoUnchecked(t *testing.T) {
	c := mustScan(t, everything)
	if leaf, run := len(c.bodies[0].sites), len(c.bodies[1].sites); leaf != 0 || run != 6 {
		t.Errorf("the functions have %d and %d sites, want 0 and 6", leaf, run)
	}
	if c = mustScan(t, "(func "+strings.Repeat("nop ", maxUnchecked)+")"); len(c.bodies[0].sites) != 1 {
		t.Error("a large leaf has no check")
	}
}

func TestRoundsOfAShortLoopShareACheck(t *testing.T) {
	const marker = 123456789
	c := mustScan(t, fmt.Sprintf(`(func (loop (br_if 0 (i32.const %d))))`, marker))
	for name, rewritten := range map[string]struct{ module, check []byte }{
		"poll page": {c.WithPollPage(), []byte{op.PrefixAtomic, op.AtomicI32Load}},
		"countdown": {c.WithCountdown(), []byte{op.I32Sub, op.GlobalSet}},
	} {
		rounds, checks := bytes.Count(rewritten.module, wasmfile.AppendInt(nil, marker)), bytes.Count(rewritten.module, rewritten.check)
		if rounds != maxRounds || checks != 1 {
			t.Errorf("%s: %d checks for %d rounds", name, checks, rounds)
		}
	}
}

func TestOnlyLoopsBetweenCallsGetCopies(t *testing.T) {
	const loop, search = `(loop (drop (local.get $float)))`, `(loop (br_if 0 (local.get $int)))`
	for code, want := range map[string]int{
		loop:                                      0,
		`call 1 ` + loop + loop:                   2,
		`call 1 (loop ` + loop + loop + `)`:       1,
		`(loop call 1 ` + loop + loop + `)`:       2,
		`call 1 ` + search:                        0,
		`call 1 (loop ` + search + `)`:            1,
		`(block call 1 unreachable)` + loop:       0,
		`(loop call 1 (drop (local.get $float)))`: 0,
		`call 1 (loop (local.set $float (f32.const 1)) (drop (local.get $float)))`: 0,
	} {
		rewritten := mustScan(t, `(func (param $int i32) (param $float f32) `+code+`) (func)`).WithPollPage()
		if got := bytes.Count(rewritten, []byte{op.LocalGet, 2, op.I32Or}); got != want {
			t.Errorf("%s has %d copies, want %d", code, got, want)
		}
	}
}

func TestMovable(t *testing.T) {
	for text, want := range map[string]bool{
		everything:                                   true,
		`(global funcref (ref.null func))`:           true,
		`(global (mut funcref) (ref.null func))`:     false,
		`(global (mut v128) (v128.const i64x2 0 0))`: false,
		`(table 1 funcref) (func (table.set 0 (i32.const 0) (ref.null func)))`:         false,
		`(table 1 funcref) (func (drop (table.grow 0 (ref.null func) (i32.const 1))))`: false,
		`(memory 1) (data "x") (func (data.drop 0))`:                                   false,
	} {
		if got := mustScan(t, text).Movable(); got != want {
			t.Errorf("Movable is %v for %s", got, text)
		}
	}
}
