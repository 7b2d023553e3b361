package component_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/wrun-dev/wrun/host/internal/component"
	"github.com/wrun-dev/wrun/host/internal/component/canon"
	"github.com/wrun-dev/wrun/host/internal/engine"
)

const plainMemory = 2 << 16

func TestBytesOfEveryLength(t *testing.T) {
	lengths := []int{255, 256, 257, 1024, 1025, 4095, 4096, 4097, 9000}
	for n := range 70 {
		lengths = append(lengths, n)
	}
	onEngines(t, func(t *testing.T, e engine.Engine) {
		g, random := start(t, compile(t, e, readText(t, "plain.wat"))), rand.New(rand.NewPCG(1, 2))
		asBytes, asText := bind[string, []byte](t, g, "", "echo"), bind[[]byte, string](t, g, "", "echo")
		for _, n := range lengths {
			input := make([]byte, n)
			for i := range input {
				input[i] = byte(random.IntN(128))
			}
			for _, at := range []int{65, plainMemory - n} {
				g.want(t, "place", fmt.Sprint(at), "")
				data, err := asBytes(string(input))
				text, textErr := asText(input)
				g.want(t, "echo", string(input), string(input))
				if err := errors.Join(err, textErr); err != nil || string(data) != string(input) || text != string(input) {
					t.Fatalf("%d bytes at %d: got %.80q, %.80q, %v", n, at, data, text, err)
				}
			}
			g.want(t, "place", fmt.Sprint(plainMemory-n+1), "")
			_, err := g.call("echo", string(input))
			wantTrap(t, err, "realloc returned")
			if err := g.Rollback(); err != nil {
				t.Fatal(err)
			}
		}
		g.want(t, "freed", "", fmt.Sprint(6*len(lengths)))
	})
}

func TestBytesThatFail(t *testing.T) {
	onEngines(t, func(t *testing.T, e engine.Engine) {
		g := start(t, compile(t, e, readText(t, "plain.wat")))
		g.want(t, "ask", "0yes", "yes")
		g.want(t, "ask", "8", strings.Repeat("\x00", 5000))
		if _, err := bind[string, string](t, g, "", "ask")("1no"); !errors.Is(err, canon.Failure("no")) {
			t.Errorf("got %v, want the function's own error", err)
		}
		if _, err := g.call("echo", "\xff"); !errors.As(err, new(*component.BadInput)) {
			t.Errorf("got %v, want bad input", err)
		}
		for input, want := range map[string]string{"0\xff": "not UTF-8", "1\xff": "not UTF-8", "2": "the discriminant 2"} {
			_, err := g.call("ask", input)
			wantTrap(t, err, want)
			if err := g.Rollback(); err != nil {
				t.Fatal(err)
			}
		}
		g.want(t, "freed", "", "3")
	})
}

func TestIsTextAgreesWithPackageUTF8(t *testing.T) {
	for length := range 80 {
		for at := range length {
			for _, part := range []string{"a", "\x80", "é", "\xc3"} {
				text := []byte(strings.Repeat("x", length))
				copy(text[at:], part)
				if got := canon.IsText(text); got != utf8.Valid(text) {
					t.Errorf("IsText(%q) = %v", text, got)
				}
			}
		}
	}
}

// The calls are too many to be timed one by one, and too quick to be worth a snapshot before the trap.
func TestRollbackRepeatsFrequentCalls(t *testing.T) {
	const summing = `(component (;libc;)
		(core module $M
			(import "libc" "memory" (memory 1))
			(import "libc" "reset" (func $reset))
			(global $sum (mut i32) (i32.const 0))
			(func (export "add") (param $at i32) (param $n i32) (result i32)
				(if (i32.eqz (local.get $n)) (then unreachable))
				(call $reset)
				(global.set $sum (i32.add (global.get $sum) (i32.load8_u (i32.add (local.get $at) (i32.sub (local.get $n) (i32.const 1))))))
				(global.get $sum)))
		(core instance $m (instantiate $M (with "libc" (instance $libc))))
		(func (export "add") (param "text" string) (result u32) (canon lift (core func $m "add") (;options;))))`
	onEngines(t, func(t *testing.T, e engine.Engine) {
		g := start(t, compile(t, e, summing))
		add, want := bind[string, int](t, g, "", "add"), 0
		for i := 1; i <= 3000; i++ {
			want += i % 128
			if got, err := add(strings.Repeat("x", i%20) + string(rune(i%128))); got != want || err != nil {
				t.Fatalf("call %d: got %d, %v, want %d", i, got, err, want)
			}
			if i%300 == 0 {
				_, err := add("")
				wantTrap(t, err, "unreachable")
				if err := g.Rollback(); err != nil {
					t.Fatal(err)
				}
			}
		}
	})
}
