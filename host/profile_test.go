package host_test

import (
	"bytes"
	"math"
	"runtime"
	"strings"
	"testing"

	"github.com/google/pprof/profile"

	"github.com/wrun-dev/wrun/host"
	"github.com/wrun-dev/wrun/internal/guesttest"
)

// A busy machine gives few samples, so the tolerance follows their number. The rows profile/ of bench measure the error.
func TestProfileShowsAKnownSplit(t *testing.T) {
	onEngines(t, func(r *rig) {
		if r.engine == "wasmtime" && runtime.GOOS != "linux" {
			r.Skip("wasmtime is sampled only on Linux")
		}
		program := guesttest.Build(r.T, "../testdata/guests/debugging/split.c")
		for _, ranks := range []int{2, 16} {
			var output bytes.Buffer
			profiled := r.with(host.Config{Profile: &output})
			split, err := profiled.LoadBytes(r.Context(), program, host.As("split"))
			r.ok(err)
			r.ok(profiled.Run(r.Context(), host.Job{Program: split.Name(), Args: []string{"1000"}, Ranks: ranks}))
			r.ok(profiled.Close())
			p, err := profile.Parse(&output)
			r.ok(err)

			byLine, seen, all := map[int64]float64{}, map[int64]bool{}, 0.0
			var samples int64
			for _, sample := range p.Sample {
				if at := sample.Location[0].Line[0]; strings.HasSuffix(at.Function.Filename, "split.c") {
					byLine[at.Line] += float64(sample.Value[1])
					all += float64(sample.Value[1])
					samples += sample.Value[0]
					seen[sample.NumLabel["rank"][0]] = true
				}
			}
			tolerance := min(4+200/math.Sqrt(float64(samples)), 29) // the second term is four standard errors
			for line, want := range map[int64]float64{17: 60, 18: 30, 19: 10} {
				if got := 100 * byLine[line] / all; !(math.Abs(got-want) < tolerance) {
					r.Errorf("with %d ranks, line %d has %.1f%% of the time, want %v%%", ranks, line, got, want)
				}
			}
			if len(seen) != ranks {
				r.Errorf("of %d ranks, only %v have samples", ranks, seen)
			}
		}
	})
}
