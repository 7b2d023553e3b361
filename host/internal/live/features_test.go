package live_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wrun-dev/wrun/host"
	"github.com/wrun-dev/wrun/host/internal/live/livetest"
)

func TestCXX(t *testing.T) {
	t.Parallel()
	text, err := os.ReadFile("testdata/features.cpp")
	if err != nil {
		t.Fatal(err)
	}
	files, build := livetest.Files{"features.cpp": string(text)}, livetest.Folder(t)
	first := build(files)
	edited := build(files.Edited(t, "return 3;", "return 4;", "x * 10", "x * 11", "return 100;", "return 101 + new_global.uses;", "x + 20", "x + 30",
		"- old_global.uses", "- old_global.uses + 5", "Fault{1}", "Fault{2}", "-fault.code", "-10 * fault.code",
		"// MORE GLOBALS", `static Noisy new_global("new");`))
	captures := build(files.Edited(t, "[&](int x) { return base", "[=](int x) { return base"))
	renumbered := build(files.Edited(t, "auto lambda =", "auto other = [&](int x) { return base - x; }; base = other(0); auto lambda ="))
	virtuals := build(files.Edited(t, "virtual int sides", "virtual void grow() {} virtual int sides"))
	const before = "^virtual 3 template 10 inline 100 lambda 22 static 0 caught -1 unwound 1$"
	onEngines(t, first, 1, func(j *job) {
		j.await(&j.out, before)
		j.refuse(captures, "the lambdas of main have changed")
		j.refuse(renumbered, "the lambdas of main have changed")
		j.refuse(virtuals, "the layout of Shape has changed")
		j.edit(edited, `Triangle::sides, catcher, counted, .* are in force; new globals are constructed`)
		j.await(&j.out, "^constructed new\nvirtual 4 template 11 inline 101 lambda 32 static 5 caught -20 unwound 1$")
		j.edit(first, "are in force")
		j.await(&j.out, before)
		j.edit(edited, "are in force; new_global keeps its value")
		if j.finish(); strings.Count(j.out.String(), "constructed") != 3 {
			j.Error("a constructor ran twice")
		}
	})
}

// Ranks that only pass messages, once they are set up, take an edit at their own calls, with requests and files as they were.
func TestWithoutCollectives(t *testing.T) {
	t.Parallel()
	files, build := livetest.Files{"ring.c": `#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
static int work(int token) {
    return token + 1;
}
static int finished(void) { return 0; }
int main(void) {
    int rank, token = 0, last = 0;
    MPI_Request pending;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Irecv(&last, 1, MPI_INT, (rank + 3) % 4, 1, MPI_COMM_WORLD, &pending);
    while (token >= 0) {
        if (rank > 0) MPI_Recv(&token, 1, MPI_INT, rank - 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        token = rank == 0 && finished() ? -1 : token < 0 ? token : work(token);
        MPI_Send(&token, 1, MPI_INT, (rank + 1) % 4, 0, MPI_COMM_WORLD);
        if (rank > 0) continue;
        MPI_Recv(&token, 1, MPI_INT, 3, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        printf("token %d\n", token);
        token = token < 0 ? token : 0;
        usleep(2000);
    }
    MPI_Send(&rank, 1, MPI_INT, (rank + 1) % 4, 1, MPI_COMM_WORLD);
    MPI_Wait(&pending, MPI_STATUS_IGNORE);
    printf("rank %d heard from %d\n", rank, last);
    return MPI_Finalize();
}`}, livetest.Folder(t)
	first := build(files)
	// It uses parts of the C library and of the host that the first build did not.
	edited := build(files.Edited(t, "token + 1", `token + (int)cbrt(atof("1001")) + (getenv("NONE") != NULL) + (rand() < 0) + (MPI_Wtime() < 0)`))
	last := build(files.Edited(t, "return 0;", "return 1;"))
	onEngines(t, first, 4, func(j *job) {
		j.await(&j.out, "^token 4$")
		j.edit(edited, "work is in force; no collective came")
		j.await(&j.out, "^token 40$")
		j.refuse(edited[:len(edited)/2], "only partly written")
		j.edit(last, "finished and work are in force")
		j.awaitEnd()
		j.await(&j.out, "^rank 0 heard from 3$")
	})
}

func TestEditIsNotInForceBeforeACallOfTheHost(t *testing.T) {
	t.Parallel()
	files, build := livetest.Files{"spin.c": `#include <stdio.h>
volatile int never;
int due(void) { return never; }
int main(void) { for (puts("spins");;) if (due()) puts("due"); }`}, livetest.Folder(t)
	first, edited := build(files), build(files.Edited(t, "return never", "return !never"))
	onEngines(t, first, 1, func(j *job) {
		j.await(&j.out, "^spins$")
		time.Sleep(100 * time.Millisecond) // for puts to return
		ctx, cancel := context.WithCancel(j.Context())
		defer cancel()
		go func() { _ = j.program.ReloadBytes(ctx, edited) }()
		j.await(&j.log, "is waiting for a call of the host")
		cancel()
		j.await(&j.log, "not every rank has called the host")
	})
}

func TestTrapInAPatchNamesItsLines(t *testing.T) {
	t.Parallel()
	files, build := livetest.Files{"trap.c": `#include <stdio.h>
#include <unistd.h>
static int check(int n) {
    return n;
}
int main(void) {
    for (int n = 0;; usleep(2000))
        printf("%d\n", check(n++));
}`}, livetest.Folder(t)
	first, edited := build(files), build(files.Edited(t, "    return n;", "    n++;\n    return n + *(volatile int *)-16;"))
	onEngines(t, first, 1, func(j *job) {
		j.await(&j.out, "^1$")
		j.ok(j.program.ReloadBytes(j.Context(), edited))
		j.awaitEnd()
		trap, ok := errors.AsType[*host.TrapError](j.err)
		if !ok || !slices.Equal(trap.Stack[:2], []string{"check", "main"}) ||
			!strings.HasSuffix(trap.Lines[0], "trap.c:5") || !strings.HasSuffix(trap.Lines[1], "trap.c:8") {
			j.Errorf("the job ended with %v", j.err)
		}
		j.err = nil
	})
}

// No function of this edit is in the table, and its constructor computes for a while before it traps.
func TestTrapInANewConstructorNamesItsLine(t *testing.T) {
	t.Parallel()
	files, build := livetest.Files{"late.cpp": `#include <cstdio>
#include <unistd.h>
// NEW
int main() {
    for (;; usleep(2000)) puts("runs");
}`}, livetest.Folder(t)
	first := build(files)
	edited := build(files.Edited(t, "// NEW", "struct Late { Late() { for (volatile int i = 0; i < 200000000;) i = i + 1; __builtin_trap(); } } late;"))
	onEngines(t, first, 1, func(j *job) {
		j.await(&j.out, "^runs$")
		j.ok(j.program.ReloadBytes(j.Context(), edited))
		j.awaitEnd()
		if trap, ok := errors.AsType[*host.TrapError](j.err); !ok || len(trap.Lines) == 0 || !strings.HasSuffix(trap.Lines[0], "late.cpp:3") {
			j.Errorf("the job ended with %v", j.err)
		}
		j.err = nil
	})
}

func TestGlobalWithoutDataIsConstructedOnce(t *testing.T) {
	t.Parallel()
	files, build := livetest.Files{"greet.cpp": `#include <cstdio>
#include <unistd.h>
struct Greeter { Greeter(const char *name) { printf("hello from %s\n", name); } };
static Greeter old_one("old");
// NEW
int version() { return 1; }
int main() {
    for (;; usleep(2000)) printf("version %d\n", version());
}`}, livetest.Folder(t)
	first := build(files)
	files = files.Edited(t, "// NEW", `static Greeter local("local"); Greeter global("global");`)
	added, later := build(files), build(files.Edited(t, "return 1", "return 2"))
	onEngines(t, first, 1, func(j *job) {
		j.await(&j.out, "^version 1$")
		j.edit(added, "new globals are constructed")
		j.await(&j.out, "^hello from local\nhello from global$")
		j.edit(later, "version is in force")
		if j.await(&j.out, "^version 2$"); strings.Count(j.out.String(), "hello") != 3 {
			j.Error("a constructor ran twice")
		}
	})
}

// These ranks are nearly always inside a collective, so the point for an edit is agreed while they are.
func TestRanksSwitchTogether(t *testing.T) {
	t.Parallel()
	first := livetest.Folder(t)(livetest.Files{"busy.c": `#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
const char *volatile text;
int edition(void) { return text = "edition-000", atoi(text + 8); }
void greater(void *in, void *out, int *count, MPI_Datatype *type) {
    for (int *a = in, *b = out, i = 0; i < *count; i++) b[i] = a[i] > b[i] ? a[i] : b[i];
}
int main(void) {
    MPI_Op ops[2] = {MPI_MAX};
    MPI_Init(NULL, NULL);
    MPI_Op_create(greater, 1, &ops[1]);
    for (int step = 0, said = -1;; step++) {
        int mine = edition(), latest;
        MPI_Allreduce(&mine, &latest, 1, MPI_INT, ops[step % 3 == 0], MPI_COMM_WORLD);
        if (mine != latest) printf("mixed %d with %d\n", mine, latest);
        if (mine != said) printf("runs %d\n", said = mine);
    }
}`})
	onEngines(t, first, 3, func(j *job) {
		j.await(&j.out, "^runs 0$")
		for n := 1; n <= 30; n++ {
			j.edit(bytes.ReplaceAll(first, []byte("edition-000"), fmt.Appendf(nil, "edition-%03d", n)), "in force")
			j.await(&j.out, fmt.Sprintf("^runs %d$", n))
		}
		if j.finish(); strings.Contains(j.out.String(), "mixed") {
			j.Errorf("a step ran two versions:\n%s", j.out.String())
		}
	})
}
