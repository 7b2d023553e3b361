package live_test

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/wrun-dev/wrun/host"
	"github.com/wrun-dev/wrun/host/internal/engine/enginetest"
	"github.com/wrun-dev/wrun/host/internal/live/livetest"
)

// The first edit stays in use, by a frame, a pointer and a virtual table, while 200 others come and go.
func TestManyEditsHoldOnlyLiveCode(t *testing.T) {
	files, build := livetest.Files{"many.cpp": `#include <cstdio>
#include <mpi.h>
#include <unistd.h>
struct Shape { virtual int sides() { return 3; } };
int pointed() { return 1; }
int (*volatile pointer)() = pointed;
Shape *volatile shape = new Shape;
const char *edition() { return "edition-000"; }
int thrower() { throw 5; }
int divide(int n) {
    return n;
}
void step(int version) {
    MPI_Barrier(MPI_COMM_WORLD);
    static const char *said;
    try { thrower(); } catch (int n) {
        n = divide(n);
        if (said != edition()) printf("%s: %d %d %d %d\n", said = edition(), version, pointer(), shape->sides(), n);
    }
    usleep(1000);
}
void loop() {
    step(1);
}
int main() {
    for (MPI_Init(nullptr, nullptr);;) loop();
}`}, livetest.Folder(t)
	first := build(files)
	files = files.Edited(t, "    step(1);", "\n    for (puts(\"loops\");;) step(2);", "return 1;", "return 11;", "return 3;", "return 4;", "throw 5", "throw 6")
	second := build(files)
	last := build(files.Edited(t, "    return n;", "    return n + *(volatile int *)-16;"))
	onEngines(t, first, 4, func(j *job) {
		j.await(&j.out, "^edition-000: 1 1 3 5$")
		j.edit(second, "in force")
		j.await(&j.out, "^loops$")
		var before enginetest.Held
		for n := 1; n <= 210; n++ {
			edition := fmt.Sprintf("edition-%03d", n)
			j.edit(bytes.ReplaceAll(second, []byte("edition-000"), []byte(edition)), "in force")
			j.await(&j.out, "^"+edition+": 2 11 4 6$")
			if n == 10 {
				before = enginetest.Holds(j)
			}
		}
		before.WantGrowth(j, enginetest.Held{Descriptors: 2, Heap: 500 << 10, Code: 64 << 10})

		j.ok(j.program.ReloadBytes(j.Context(), last))
		j.awaitEnd()
		trap, ok := errors.AsType[*host.TrapError](j.err)
		if !ok || !slices.Equal(trap.Stack[:4], []string{"divide", "step", "loop", "main"}) ||
			!strings.HasSuffix(trap.Lines[0], "many.cpp:11") || !strings.HasSuffix(trap.Lines[2], "many.cpp:24") {
			j.Errorf("the job ended with %v", j.err)
		}
		j.err = nil
	})
}
