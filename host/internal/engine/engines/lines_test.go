package engines_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/wrun-dev/wrun/host/internal/engine"
	"github.com/wrun-dev/wrun/host/internal/engine/enginetest"
)

// crash goes wrong in an inlined function, in a round of a loop that is unrolled, after imports.
const crash = `__attribute__((import_module("host"), import_name("ping"))) void ping(void);
static inline int get(volatile int *at) {
    return *at;
}
__attribute__((noinline)) static int sum(volatile int *from, int n) {
    int total = 0;
    for (int i = 0; i < n; i++)
        total += get(from + i);
    return total;
}
static void leave(int *guard) { ping(); }
__attribute__((export_name("run"))) int run(int back) {
    __attribute__((cleanup(leave))) int guard = (ping(), 0);
    int total = sum((int *)(__builtin_wasm_memory_size(0) << 16) - back, 100 + back);
    ping();
    return total;
}
__attribute__((used)) int data = 1;
`

func withDWARF(t *testing.T, flags ...string) []byte {
	t.Helper()
	const clang = "clang-22" // for exceptions
	if _, err := exec.LookPath(clang); err != nil && os.Getenv("CI") != "true" {
		t.Skip("clang-22 is missing: install it and lld-22")
	}
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "crash.c"), []byte(crash), 0o600); err != nil {
		t.Fatal(err)
	}
	// Linking by itself has no -O, with which clang would run wasm-opt.
	for _, args := range [][]string{append(flags, "-c", "crash.c"), {"-nostdlib", "-Wl,--no-entry,--unresolved-symbols=ignore-all,-z,stack-size=1048576,--stack-first", "crash.o", "-o", "crash.wasm"}} {
		cmd := exec.CommandContext(t.Context(), clang, append([]string{"--target=wasm32"}, args...)...)
		cmd.Dir = dir
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
	}
	binary, err := os.ReadFile(filepath.Join(dir, "crash.wasm"))
	if err != nil {
		t.Fatal(err)
	}
	return binary
}

func lines(trap *engine.Trap) []string {
	stack, lines := trap.Source()
	for i, line := range lines {
		stack[i] += " " + filepath.Base(line)
	}
	return stack
}

func TestTrapsHaveSourceLines(t *testing.T) {
	want := []string{"get crash.c:3", "sum crash.c:8", "run crash.c:14"}
	for _, flags := range [][]string{
		{"-O0", "-gdwarf-4"}, {"-O1", "-gdwarf-4"}, {"-O1", "-gdwarf-5"},
		{"-O1", "-g", "-xc++", "-fwasm-exceptions", "-mllvm", "-wasm-use-legacy-eh=false"},
	} {
		binary := withDWARF(t, flags...)
		eachEngine(t, func(t *testing.T, s setup) {
			dir := t.TempDir() + "/code"
			for _, binary := range [][]byte{binary, binary, guarded(binary)} { // the second from the cache, the third tuned
				in := enginetest.Instantiate(t, s.compile(t, binary, dir), nil, s.config)
				for back := range uint64(5) {
					if got := lines(enginetest.Trap(t, in, "run", back)); !slices.Equal(got, want) {
						t.Errorf("with %v, round %d has %q", flags, back, got)
					}
				}
			}
		})
	}
}

func TestDamagedDWARFCostsOnlyLines(outer *testing.T) {
	binary := withDWARF(outer, "-O1", "-g")
	dir, from := outer.TempDir()+"/code", bytes.Index(binary, []byte(".debug_"))
	rapid.Check(outer, func(t *rapid.T) {
		damaged := bytes.Clone(binary)
		for range 3 {
			damaged[rapid.IntRange(from, len(binary)-1).Draw(t, "at")] = rapid.Byte().Draw(t, "to")
		}
		m, err := setup{}.open(outer, dir).Compile(t.Context(), damaged)
		if err != nil {
			return // the damage was to a section's size or name
		}
		outer.Cleanup(m.Close)
		if trap := enginetest.Trap(outer, enginetest.Instantiate(outer, m, nil, engine.InstanceConfig{}), "run", 0); len(lines(trap)) < 2 {
			t.Errorf("the stack is %q", lines(trap))
		}
	})
}
