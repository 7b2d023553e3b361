package main

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/wrun-dev/wrun/host"
)

const versionedInC = "testdata/versioned.c"

func init() {
	const saved = "from save to reply"
	add(Case{Name: "reload/wasm", Rows: []Row{{Name: saved, Target: AtMost(0.050)}}, Prepare: func(b *Bench) []Side {
		return []Side{b.savingSide(b.Guest(versionedInC))}
	}})
	add(Case{Name: "reload/c", Rows: []Row{{Name: saved, Target: Faster(1)}}, Prepare: func(b *Bench) []Side {
		out := filepath.Join(b.TempDir(), "out.wasm")
		return []Side{b.savingSide(versionedInC), single("1.5 cc + 50 ms", func() float64 {
			return 1.5*timed(func() { output(b.Command(b.Wrun(), "cc", "-O2", "-o", out, versionedInC)) }) + 0.050
		})}
	}})
	add(Case{Name: "reload/go", Rows: []Row{{Name: saved, Target: AtMost(1)}}, Prepare: func(b *Bench) []Side {
		return []Side{b.savingSide("testdata/versioned/main.go")}
	}})
	add(Case{Name: "reload/pause", Rows: []Row{{Name: "longest call", Target: AtMost(0.001)}}, Prepare: pause})
	add(Case{Name: "reload/array", Rows: []Row{{Name: "256 MiB kept", Target: Within(3)}}, Prepare: largeState})
}

// revise returns a version of a source or module that no cache has seen, and its edition.
func revise(original []byte) (revised []byte, edition string) {
	edition = fmt.Sprintf("edition-%016x", rand.Uint64())
	return bytes.ReplaceAll(original, []byte("edition-0000000000000000"), []byte(edition)), edition
}

// savingSide times how long a watching wrun call takes to answer from a saved file.
func (b *Bench) savingSide(source string) Side {
	original, file := must(os.ReadFile(source)), filepath.Join(b.TempDir(), filepath.Base(source))
	check(os.WriteFile(file, original, 0o666))
	server := b.start(b.Command(b.Wrun(), "call", "--watch", "--lines", file, "edition"))
	calls := 0
	ask := func() (edition string) {
		edition, count, _ := strings.Cut(server.ask(""), " ")
		if calls++; count != strconv.Itoa(calls) {
			failf("call %d was counted as %q", calls, count)
		}
		return edition
	}
	ask()
	return single("wrun", func() float64 {
		time.Sleep(300 * time.Millisecond) // people do not save in bursts
		revised, edition := revise(original)
		start := time.Now()
		check(os.WriteFile(file, revised, 0o666))
		for ask() != edition {
			if time.Since(start) > time.Minute {
				failf("%s was not reloaded", file)
			}
			time.Sleep(time.Millisecond)
		}
		return time.Since(start).Seconds()
	})
}

// pause gives the longest call during a reload: the median over several reloads.
func pause(b *Bench) []Side {
	original := must(os.ReadFile(b.Guest(versionedInC)))
	component := must(b.Runtime().LoadBytes(b.Context, original))
	f := appending(must(component.Func("edition")))
	return []Side{single("wrun", func() float64 {
		longest := make([]float64, 9)
		for i := range longest {
			revised, edition := revise(original)
			reloaded := make(chan error, 1)
			go func() { reloaded <- component.ReloadBytes(b.Context, revised) }()
			var reply []byte
			for over := false; !over; {
				over = len(reloaded) > 0
				longest[i] = max(longest[i], timed(func() { reply = must(f(b.Context, nil)) }))
			}
			if check(<-reloaded); !bytes.HasPrefix(reply, []byte(edition)) {
				failf("%s answered after the reload to %s", reply, edition)
			}
		}
		slices.Sort(longest)
		return longest[len(longest)/2]
	})}
}

func largeState(b *Bench) []Side {
	const kept = 256 << 20
	original := must(os.ReadFile(b.WrunMPI().Build(b, versionedInC, "-DKEPT_BYTES="+strconv.Itoa(kept))))
	component := must(b.Runtime().LoadBytes(b.Context, original, host.WithMemoryLimit(4*kept)))
	block := bytes.Repeat([]byte{7}, kept)
	return []Side{
		single("wrun", func() float64 {
			revised, _ := revise(original)
			return timed(func() { check(component.ReloadBytes(b.Context, revised)) })
		}),
		single("one copy", func() float64 {
			debug.FreeOSMemory()
			return timed(func() { block = bytes.Clone(block) })
		}),
	}
}
