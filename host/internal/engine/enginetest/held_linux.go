package enginetest

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"
)

// Descriptors counts those that the process has open.
func Descriptors(t testing.TB) int {
	t.Helper()
	open, err := os.ReadDir("/proc/self/fd")
	if err != nil {
		t.Fatal(err)
	}
	return len(open)
}

// Held is what a process holds after a collection.
type Held struct {
	Descriptors int
	// Heap is Go's, and Code is machine code in memory that no file backs. Both are in bytes.
	Heap, Code int
}

// Holds returns what the process holds now.
func Holds(t testing.TB) Held {
	t.Helper()
	for range 3 { // Pools and finalizers each keep things for one more.
		runtime.GC()
	}
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	held := Held{Descriptors: Descriptors(t), Heap: int(stats.HeapAlloc)}
	maps, err := os.ReadFile("/proc/self/smaps")
	if err != nil {
		t.Fatal(err)
	}
	var isCode bool
	for line := range strings.Lines(string(maps)) {
		var kib int
		if words := strings.Fields(line); !strings.HasSuffix(words[0], ":") {
			isCode = strings.Contains(words[1], "x")
		} else if _, err := fmt.Sscanf(line, "Anonymous: %d", &kib); err == nil && isCode {
			held.Code += kib << 10
		}
	}
	return held
}

// WantGrowth fails if the process goes on holding more than it did and that much. wazero unmaps code in finalizers.
func (before Held) WantGrowth(t testing.TB, most Held) {
	t.Helper()
	for deadline := time.Now().Add(20 * time.Second); ; time.Sleep(10 * time.Millisecond) {
		now := Holds(t)
		growth := Held{now.Descriptors - before.Descriptors, now.Heap - before.Heap, now.Code - before.Code}
		if growth.Descriptors <= most.Descriptors && growth.Heap <= most.Heap && growth.Code <= most.Code {
			t.Logf("the process holds %+v more", growth)
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("the process holds %+v more, want at most %+v", growth, most)
		}
	}
}
