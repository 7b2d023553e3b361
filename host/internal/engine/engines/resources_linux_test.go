package engines_test

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wrun-dev/wrun/host/internal/engine"
	"github.com/wrun-dev/wrun/host/internal/engine/engines"
	"github.com/wrun-dev/wrun/host/internal/engine/enginetest"
)

// mappings counts each page of code, which the kernel would merge, as one.
func mappings(t *testing.T) (count int) {
	t.Helper()
	maps, err := os.ReadFile("/proc/self/maps")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(maps)) {
		var from, to uint64
		var mode string
		if _, err := fmt.Sscanf(line, "%x-%x %s", &from, &to, &mode); err != nil {
			t.Fatal(err)
		}
		if count++; strings.Contains(mode, "x") {
			count += int(to-from) / os.Getpagesize()
		}
	}
	return count
}

func TestClosingReturnsEverything(t *testing.T) {
	wasm := enginetest.WAT(t, growing)
	eachSetup(t, func(t *testing.T, s setup) {
		const rounds = 200
		dir := t.TempDir() + "/code"
		maps, files := mappings(t), enginetest.Descriptors(t)
		for i := range rounds {
			m, err := s.open(t, []string{"", dir}[i%2]).Compile(t.Context(), wasm)
			if err != nil {
				t.Fatal(err)
			}
			in, err := m.Instantiate(enginetest.Host(nil), s.config)
			if err != nil {
				t.Fatal(err)
			}
			enginetest.Call(t, in, "grow", 1)
			in.Close()
			m.Close()
		}
		// wazero unmaps code in finalizers. New threads take a few mappings too.
		for deadline := time.Now().Add(time.Minute); mappings(t) > maps+rounds/4 || enginetest.Descriptors(t) > files+rounds/4; runtime.GC() {
			if time.Now().After(deadline) {
				t.Fatalf("mappings went from %d to %d, descriptors from %d to %d", maps, mappings(t), files, enginetest.Descriptors(t))
			}
		}
	})
}

func race() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// TestUnderLimits runs other tests in a process that a shell has limited.
func TestUnderLimits(t *testing.T) {
	const deep = "StackOverflow|DeepGuests"
	for limit, tests := range map[string]string{
		"-s 1024":      deep,
		"-s unlimited": deep + "|ImportsNest",
		"-v 4000000":   "Faults|StopEnds|MemoryGrows|MemoryLimit|ShareOneLimit|TestExceptions|RestoreUndoes|ManyInstances|ShareNoMemory|TooLittleMemory",
		"-d 4000000":   "MemoryGrows|TooLittleMemory",
		"-f 0":         "CacheThatCannotGrow",
	} {
		t.Run(limit, func(t *testing.T) {
			if race() && (strings.HasSuffix(limit, " 4000000") || limit == "-s unlimited") {
				t.Skip("the race detector does not start under this limit")
			}
			script := fmt.Sprintf(`ulimit %s || exit 77; exec "$0" -test.run '%s' -rapid.checks 10`, limit, tests)
			cmd := exec.CommandContext(t.Context(), "sh", "-c", script, os.Args[0])
			cmd.Env = append(os.Environ(), limitVariable+"="+limit, "GOMAXPROCS=2", "MALLOC_ARENA_MAX=1")
			out, err := cmd.CombinedOutput()
			if cmd.ProcessState.ExitCode() == 77 {
				t.Skipf("%s", out)
			}
			if err != nil {
				t.Errorf("%v\n%s", err, out)
			}
		})
	}
}

// limitVariable tells a process which limit TestUnderLimits has put on it.
const limitVariable = "WRUN_TEST_ULIMIT"

// needLimit returns the words by which an error names that limit.
func needLimit(t *testing.T) string {
	flag, _, _ := strings.Cut(os.Getenv(limitVariable), " ")
	if flag == "" {
		t.Skip("TestUnderLimits runs this")
	}
	return "ulimit " + flag + " limits"
}

func TestTooLittleMemory(t *testing.T) {
	limit := needLimit(t)
	small, large := enginetest.WAT(t, growing), enginetest.WAT(t, `(memory 65000)`)
	eachEngine(t, func(t *testing.T, s setup) {
		if got := enginetest.Call(t, s.start(t, small, nil), "grow", 65000); got != -1 {
			t.Errorf("growing past the limit gave %d", got)
		}
		_, err := s.compile(t, large, "").Instantiate(enginetest.Host(nil), s.config)
		wantError(t, err, limit)
		wantError(t, err, "to 3906 MiB")

		greedy := s.start(t, small, nil)
		for enginetest.Call(t, greedy, "grow", 16) >= 0 {
			continue
		}
		runtime.KeepAlive(make([]byte, 100<<20)) // fatal, had the guest taken everything
	})
}

func TestTooLittleMemoryForStacks(t *testing.T) {
	limit := needLimit(t)
	s := setup{engines.Names()[0], engine.InstanceConfig{Crowded: true}}
	m := s.compile(t, enginetest.WAT(t, `(memory 64) (func (export "run"))`), "")
	var err error
	var funcs []engine.Func
	for err == nil {
		var in engine.Instance
		if in, err = m.Instantiate(enginetest.Host(nil), s.config); err == nil {
			t.Cleanup(in.Close)
			funcs = append(funcs, in.Func("run"))
		}
	}
	wantError(t, err, limit)
	for _, f := range funcs {
		if err := f.Call(nil); err != nil {
			wantError(t, err, limit)
		}
	}
}

// A limit on the size of files fails writes as a full disk does.
func TestCacheThatCannotGrow(t *testing.T) {
	needLimit(t)
	wasm := enginetest.WAT(t, calls)
	eachEngine(t, func(t *testing.T, s setup) {
		dir := t.TempDir() + "/code"
		enginetest.Call(t, enginetest.Instantiate(t, s.compile(t, wasm, dir), nil, s.config), "ping")
		if left, err := os.ReadDir(dir); err != nil || len(left) > 0 {
			t.Errorf("the cache holds %v, %v", left, err)
		}
	})
}
