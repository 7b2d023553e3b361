// Package enginetest helps the tests of the engines and their parts.
package enginetest

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/wrun-dev/wrun/host/internal/engine"
)

// WAT assembles a module from its text, which it does not validate.
func WAT(t testing.TB, text string) []byte {
	t.Helper()
	cmd := exec.Command("wat2wasm", "--enable-all", "--no-check", "--debug-names", "--output=-", "-")
	var stderr bytes.Buffer
	cmd.Stdin, cmd.Stderr = strings.NewReader(text), &stderr
	module, err := cmd.Output()
	if errors.Is(err, exec.ErrNotFound) && os.Getenv("CI") != "true" {
		t.Skip("wat2wasm is missing: install wabt")
	}
	if err != nil {
		t.Fatalf("wat2wasm: %v\n%s", err, &stderr)
	}
	return module
}

// The indices of Imports.
const (
	Ping = iota
	Mix
)

// Imports returns what the tests' host offers: host.ping, without values, and
// host.mix, with one parameter of each type.
func Imports() []engine.Import {
	return []engine.Import{
		Ping: {Module: "host", Name: "ping"},
		Mix: {Module: "host", Name: "mix", Signature: engine.Signature{
			Params:  []engine.ValueType{engine.I32, engine.I64, engine.F32, engine.F64},
			Results: []engine.ValueType{engine.F64},
		}},
	}
}

// Host is a function that serves imports.
type Host func(index int, stack []uint64) error

// Import calls h, unless it is nil.
func (h Host) Import(index int, stack []uint64) error {
	if h == nil {
		return nil
	}
	return h(index, stack)
}

// Try serves host.mix, and leaves host.ping to Import.
func (h Host) Try(index int, stack []uint64) error {
	if index == Ping {
		return engine.ErrWouldBlock
	}
	return h.Import(index, stack)
}

// Instantiate returns an instance that ends with the test.
func Instantiate(t testing.TB, m engine.Module, host Host, config engine.InstanceConfig) engine.Instance {
	t.Helper()
	in, err := m.Instantiate(host, config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(in.Close)
	return in
}

// withRoom returns a stack that also has room for a result.
func withRoom(args []uint64) []uint64 { return append(args, 0) }

// Call calls an export that must return, and gives its first result as an i32.
func Call(t testing.TB, in engine.Instance, name string, args ...uint64) int32 {
	t.Helper()
	stack := withRoom(args)
	if err := in.Func(name).Call(stack); err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	return int32(stack[0])
}

// Trap calls an export that must not return.
func Trap(t testing.TB, in engine.Instance, name string, args ...uint64) *engine.Trap {
	t.Helper()
	err := in.Func(name).Call(withRoom(args))
	trap, ok := errors.AsType[*engine.Trap](err)
	if !ok {
		t.Fatalf("%s ended with %v, want a trap", name, err)
	}
	return trap
}
