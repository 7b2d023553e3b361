package host_test

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/wrun-dev/wrun/abi"
	"github.com/wrun-dev/wrun/host"
	"github.com/wrun-dev/wrun/host/internal/engine"
	"github.com/wrun-dev/wrun/host/internal/engine/enginetest"
	"github.com/wrun-dev/wrun/host/internal/imports"
)

const probeMemory = 64 << 10

// everyImport is a module that offers each import as a function. Its one page of
// memory lies between guard pages, so that a stray access ends the test.
func everyImport() string {
	names := map[engine.ValueType]string{engine.I32: " i32", engine.I64: " i64"}
	var declarations, exports strings.Builder
	for i, imp := range imports.List() {
		var params, results, arguments string
		for at, t := range imp.Params {
			params, arguments = params+names[t], arguments+fmt.Sprintf(" (local.get %d)", at)
		}
		for _, t := range imp.Results {
			results += names[t]
		}
		signature := fmt.Sprintf("(param%s) (result%s)", params, results)
		fmt.Fprintf(&declarations, "(import %q %q (func %s))\n", imp.Module, imp.Name, signature)
		fmt.Fprintf(&exports, "(func (export %q) %s (call %d%s))\n", imp.Name, signature, i, arguments)
	}
	return "(module\n" + declarations.String() + exports.String() + `(memory (export "memory") 1 1)
		(func (export "peek") (param i32) (result i32) (i32.load (local.get 0)))
		(func (export "poke") (param i32 i32) (i32.store (local.get 0) (local.get 1))))`
}

// The kinds of handle, with those that are there from the start.
var handleKinds = map[string][]int64{
	"comm": {int64(abi.CommWorld), int64(abi.CommSelf)}, "group": {int64(abi.GroupEmpty)}, "info": {int64(abi.InfoNull)},
	"type": {int64(abi.TypeByte), int64(abi.TypeDouble)}, "request": {0}, "file": {0}, "fd": {3, 4}, "op": {int64(abi.OpSum)},
}

// kindOf guesses the kind of handle that an import's argument is.
func kindOf(imp abi.Import, arg string) string {
	if slices.Contains([]string{"a", "b", "handle", "made", "original"}, arg) {
		arg, _, _ = strings.Cut(imp.Name, "_")
	}
	for kind := range handleKinds {
		if strings.HasSuffix(strings.TrimSuffix(arg, "s"), kind) {
			return kind
		}
	}
	return ""
}

// monkey calls imports with arguments that are often good, so that it gets past
// their first checks.
type monkey struct {
	*rig
	*rand.Rand
	scope   *host.Scope
	handles map[string][]int64 // that imports have given
}

func (m *monkey) pick(values ...int64) int64 { return values[m.IntN(len(values))] }

func (m *monkey) address() int64 {
	if m.IntN(16) == 0 {
		return m.pick(0, 1, probeMemory-3, probeMemory, math.MaxInt32, -4, -1)
	}
	return 16 + 4*m.Int64N(64)
}

func (m *monkey) number(kind string) int64 {
	switch {
	case m.IntN(16) == 0:
		return m.pick(-1, -2, -3, 1000, probeMemory, math.MaxInt32, math.MinInt32, math.MaxInt64, math.MinInt64, 1<<32, m.Int64())
	case kind != "":
		return m.pick(slices.Concat(handleKinds[kind], m.handles[kind])...)
	}
	return m.pick(0, 0, 0, 1, 1, 2, 3, 4, 5, 8, m.Int64N(40))
}

// call returns the result of a function of the module, or -1 if it ended the guest.
func (m *monkey) call(name string, args ...int64) int64 {
	out, err := callIn(m.Context(), m.scope, "m."+name, strings.Trim(fmt.Sprint(args), "[]"))
	if _, exited := errors.AsType[*host.ExitError](err); exited || errors.Is(err, host.ErrCallTime) {
		return -1
	} else if err != nil {
		m.Fatalf("%s%v: %v", name, args, err)
	}
	result, _ := strconv.ParseInt(out, 10, 64)
	return result
}

// begin starts over in a new scope, with a file that is open both ways.
func (m *monkey) begin() {
	var err error
	m.scope, err = m.NewScope(m.Context())
	m.ok(err)
	const name, result, create = 512, 516, 1
	m.call("poke", name, 'f')
	m.call("path_open", 3, 0, name, 1, create, -1, -1, 0, result)
	m.call("file_open", int64(abi.CommWorld), name, 1, int64(abi.ModeReadWrite), int64(abi.InfoNull), result)
	m.handles = map[string][]int64{"file": {m.call("peek", result)}}
}

// play calls an import, and reports whether it succeeded.
func (m *monkey) play(imp abi.Import) bool {
	var args []int64
	add := func(n int64) { args = append(args, int64(int32(n))) }
	outputs := map[int64]string{}
	for arg := range strings.SplitSeq(imp.Args, ", ") {
		switch name, passing, _ := strings.Cut(arg, " "); passing {
		case "":
		case "i64", "u64":
			args = append(args, m.number(""))
		case "i32", "u32":
			add(m.number(kindOf(imp, name)))
		default:
			address, kind := m.address(), kindOf(imp, name)
			if add(address); address >= 0 && address <= probeMemory-4 {
				outputs[address] = kind
				m.call("poke", address, int64(int32(m.number(kind))))
			}
			if passing != "addr" && !strings.ContainsAny(passing[:1], "*?") {
				add(m.number(""))
			}
		}
	}
	if m.call(imp.Name, args...) != 0 {
		return false
	}
	for _, address := range slices.Sorted(maps.Keys(outputs)) {
		m.handles[outputs[address]] = append(m.handles[outputs[address]], m.call("peek", address))
	}
	return true
}

// TestImportsTakeAnything runs on the seed in WRUN_TEST_SEED, or else on 0.
func TestImportsTakeAnything(t *testing.T) {
	seed, _ := strconv.ParseUint(os.Getenv("WRUN_TEST_SEED"), 10, 64)
	var all []abi.Import
	for _, group := range abi.Groups() {
		all = append(all, group.Imports...)
	}
	// These end the guest, or can fill the disk.
	all = slices.DeleteFunc(all, func(imp abi.Import) bool { return imp.NoReturn || strings.HasSuffix(imp.Name, "allocate") })
	onEngines(t, func(r *rig) {
		r.load(enginetest.WAT(r.T, everyImport()), host.As("m"),
			host.AllowDir(r.TempDir(), "/"), host.WithMemoryLimit(probeMemory), host.WithCallTime(20*time.Millisecond))
		m := &monkey{rig: r, Rand: rand.New(rand.NewPCG(seed, 0))}
		succeeded := map[string]bool{}
		for range 100 {
			m.begin()
			for range 200 {
				if imp := all[m.IntN(len(all))]; m.play(imp) {
					succeeded[imp.Name] = true
				}
			}
			r.ok(m.scope.Close())
		}
		if len(succeeded) < len(all)/3 {
			r.Errorf("only %d of %d imports ever succeeded: %v", len(succeeded), len(all), slices.Sorted(maps.Keys(succeeded)))
		}
	})
}
