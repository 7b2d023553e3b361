package patch

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/wrun-dev/wrun/host/internal/imports"
	"github.com/wrun-dev/wrun/host/internal/live/livetest"
	"github.com/wrun-dev/wrun/internal/guesttest"
	"github.com/wrun-dev/wrun/internal/wasmfile"
)

var solver = livetest.Files{"solver.c": `
int puts(const char *);
typedef float real;
enum phase { SOLID, LIQUID };
struct cell { int id; real heat; enum phase phase; };
struct hidden { int low, high; };
struct cell cells[4];
void *context;
static int steps = 1;
static const int weights[] = {1, 2, 3};
static inline int twice(int x) { return 2 * x; }
static int inner(int a) { return a + 5 + ((struct hidden *)context)->high; }
static int kernel(int from, int to) {
    static int calls;
    return inner(from) + weights[to % 3] + calls++ + cells[to & 3].id;
}
static int report(int x) { return puts(x ? "some" : "none"); }
int (*reporter)(int) = report;
int main(void) {
    for (;;) {
        for (int i = 0; i < steps; i++) cells[i & 3].id += twice(i);
        reporter(kernel(steps++, 7));
    }
}
`}

// inMain returns the stack of a program that is in its main, and in nothing else.
func inMain(im *Image) (running []uint32) {
	for number, c := range im.copies {
		if c.source != nil && c.source.symbol == "main" && c.patch == 0 {
			running = append(running, number)
		}
	}
	return running
}

func start(t *testing.T, module []byte) *Image {
	t.Helper()
	im, _, err := Start(module, imports.List())
	if err != nil {
		t.Fatal(err)
	}
	return im
}

// outcome describes what an edit does to a program that is in its main.
func outcome(im *Image, module []byte) string {
	p, err := im.Diff(module)
	if err != nil {
		return err.Error()
	}
	held, err := p.Check(inMain(im))
	if err != nil {
		return err.Error()
	}
	return fmt.Sprint("edited ", p.Edited, " held ", held, " initial ", p.Initial, " code ", p.Module != nil)
}

func TestEditsAreTakenOrRefusedByName(t *testing.T) {
	t.Parallel()
	build := livetest.Folder(t)
	im := start(t, build(solver))
	for _, c := range []struct {
		want string
		edit []string
	}{
		{"edited [] held [] initial [] code false", []string{"int puts", "// A comment.\n\nint puts"}},
		{"edited [inner] held [] initial [] code true", []string{"a + 5", "a + 6"}},
		{"edited [kernel report] held [] initial [] code true", []string{"{1, 2, 3}", "{1, 2, 4}", `"none"`, `"nothing"`}},
		{"edited [twice] held [twice] initial [] code true", []string{"2 * x", "3 * x"}},
		{"edited [inner main] held [main] initial [steps] code true", []string{"++, 7", "++, 8", "a + 5", "a", "steps = 1", "steps = 2"}},
		{"edited [inner kernel] held [] initial [] code true", []string{"inner(int a)", "inner(double a)", "LIQUID", "LIQUID, GAS"}},
		{"the layout of cell has changed", []string{"int id; real heat;", "real heat; int id;"}},
		{"the layout of hidden has changed", []string{"low, high", "high, low"}},
		{"the value of phase::SOLID has changed", []string{"SOLID, LIQUID", "LIQUID, SOLID"}},
		{"the type of steps was int and is now float", []string{"static int steps", "static float steps"}},
		{"the type of cells was cell[4] and is now cell[8]", []string{"cells[4]", "cells[8]"}},
		{"the variable steps has moved", []string{"static int steps", "int steps"}},
		{"the variable kernel.calls has moved", []string{"static int calls;", "{ static int calls; calls += to; from = calls; } static int calls;"}},
		{"the signature or linkage of kernel has changed, and code that is running", []string{"kernel(int from,", "kernel(unsigned from,"}},
		{"the parameters of kernel have changed places", []string{"int from, int to", "int to, int from"}},
		{"the signature or linkage of report has changed, and old data may point", []string{"static int report", "int report"}},
		{"there is no room left for new constants and variables: inner.vast needs", []string{"return a +", "static char vast[1 << 24]; return vast[a]++ +"}},
	} {
		if got := outcome(im, build(solver.Edited(t, c.edit...))); !strings.HasPrefix(got, c.want) {
			t.Errorf("%q:\n got %s\nwant %s", c.edit, got, c.want)
		}
	}
}

func TestAnAssertAddsNoCodeToAKernel(t *testing.T) {
	t.Parallel()
	p, err := readProgram(livetest.Folder(t)(solver.Edited(t, "int puts", "#include <assert.h>\nint puts", "return a +", "assert(a > 0); return a +")), map[string]string{})
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]bool{"__assert_fail": true, "report": true, "kernel": false} {
		if at := slices.IndexFunc(p.funcs, func(f *symbol) bool { return f.Name == name }); at < 0 || p.funcs[at].pauses != want {
			t.Errorf("%s is function %d, and should have pauses = %v", name, at, want)
		}
	}
}

func TestRegistrationsStay(t *testing.T) {
	t.Parallel()
	files, build := livetest.Files{"params.c": `#include <wrun.h>
WRUN_PARAM_I64(low, 1, "");
static int sum(void) { return low + 1; }
int main(void) { for (;;) wrun_sync(), low = sum(); }`}, livetest.Folder(t)
	im := start(t, build(files))
	for want, edit := range map[string][]string{
		"edited [sum] held [] initial []": {"low + 1", "low + 2", "WRUN_PARAM", "\nWRUN_PARAM"},
		"its params, kept values":         {"WRUN_PARAM", `WRUN_PARAM_I64(high, 2, ""); WRUN_PARAM`},
	} {
		if got := outcome(im, build(files.Edited(t, edit...))); !strings.HasPrefix(got, want) {
			t.Errorf("%q:\n got %s\nwant %s", edit, got, want)
		}
	}
}

func TestEditsTakeRoomOnlyForWhatIsNew(t *testing.T) {
	t.Parallel()
	build := livetest.Folder(t)
	first, second := build(solver), build(solver.Edited(t, `"none"`, `"nothing"`))
	im := start(t, first)
	room, slots, copies := im.nextAddress, im.nextSlot, len(im.copies)
	for i := range 50 {
		p, err := im.Diff([][]byte{second, first}[i%2])
		if err != nil || len(p.Module) > 2<<10 {
			t.Fatalf("got a patch of %d bytes, and the error %v", len(p.Module), err)
		}
		var needed func(int) bool
		if im, needed = p.Next.Without(inMain(im)); needed(p.Number-1) && i > 0 || !needed(p.Number) {
			t.Fatalf("after edit %d, the wrong patches are kept", i)
		}
	}
	if grown := int(im.nextAddress - room); grown > len("nothing\x00")+16 || im.nextSlot != slots || len(im.copies) != copies {
		t.Errorf("the edits took %d bytes, %d elements and %d functions", grown, im.nextSlot-slots, len(im.copies)-copies)
	}
}

func TestUnfitModulesAreRefused(t *testing.T) {
	t.Parallel()
	module := livetest.Folder(t)(solver)
	im := start(t, module)
	if _, err := im.Diff(guesttest.Source(t, "probe.c", "int main(void) {}")); !strings.Contains(fmt.Sprint(err), "wrun cc --live") {
		t.Errorf("got the error %v for an ordinary module", err)
	}
	sections, _ := wasmfile.Split(module)
	random := rand.New(rand.NewPCG(1, 2))
	for i := range sections {
		whole := len(wasmfile.Join(sections[:i]))
		length := len(wasmfile.Join(sections[:i+1])) - whole
		for _, size := range []int{whole, whole + random.IntN(length)} {
			if _, err := im.Diff(module[:size]); !errors.Is(err, ErrUnreadable) {
				t.Errorf("got the error %v for the first %d bytes", err, size)
			}
		}
		// Damage may go unnoticed until the engine validates the patch, but must not panic.
		for range 8 {
			damaged := slices.Clone(module)
			damaged[whole+random.IntN(length)] = byte(random.Uint32())
			_, _ = im.Diff(damaged)
		}
	}
}
