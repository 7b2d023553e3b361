package host_test

import (
	"context"
	"runtime"
	"testing"

	"github.com/wrun-dev/wrun/host"
)

// crowded is a job with more ranks than cores.
func crowded() host.Job { return host.Job{Program: "prog", Ranks: 2*runtime.GOMAXPROCS(0) + 1} }

func TestCrowdedRanksCommunicateFromAnyGoroutine(t *testing.T) {
	onEngines(t, func(r *rig) {
		r = r.with(host.Config{ManualStart: true})
		r.load(r.kit("kit", "#include <mpi.h>", `WRUN_FUNC(meet, in, len, "") { return MPI_Barrier(MPI_COMM_WORLD); }`))
		meet := func(ctx context.Context, _ []byte) ([]byte, error) {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			caller, _ := host.CallerOf(ctx)
			_, err := callIn(ctx, caller.Scope, "kit.meet", "")
			return []byte("0"), err
		}
		r.ok(r.Provide("app.locked", "", meet))
		r.ok(r.Provide("app.elsewhere", "", func(ctx context.Context, in []byte) (out []byte, err error) {
			<-background(func() error { out, err = meet(ctx, in); return nil })
			return out, err
		}))
		r.load(r.main(`for (int i = 0; i < 30; i++) { agreed(i); solve((rank + i) % 2 ? "app.locked" : "app.elsewhere"); }`))
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		r.ok(r.Run(r.Context(), crowded()))
	})
}

func TestCrowdedRankThatBlocksInTheEmbedderHoldsUpNoOther(t *testing.T) {
	onEngines(t, func(r *rig) {
		r = r.with(host.Config{ManualStart: true})
		l, job := r.latch("app.wait"), crowded()
		r.load(r.main(`agreed(0); wrun_bytes out; wrun_call(wrun_lookup("app.wait"), "", 0, &out); agreed(1)`))
		done := background(func() error { return r.Run(r.Context(), job) })
		for range job.Ranks {
			<-l.entered
		}
		close(l.open)
		r.ok(<-done)
	})
}
