package comm

import (
	"math/bits"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/wrun-dev/wrun/abi"
	"github.com/wrun-dev/wrun/host/internal/mpi/collective"
	"github.com/wrun-dev/wrun/host/internal/mpi/datatype"
	"github.com/wrun-dev/wrun/host/internal/sched"
)

func TestEachCollectiveTakesItsPath(t *testing.T) {
	spinning, oversubscribed, spread := layout{[]int{2}, 2}, layout{[]int{5}, 2}, layout{[]int{2, 1, 3}, 2}
	for _, test := range []struct {
		layout layout
		trial  trial
		path   collective.Path // of rank 0
		shared bool
	}{
		{spinning, trial{kind: abi.CollAllreduce, count: 2000, blocking: true}, collective.Direct, false},
		{spinning, trial{kind: abi.CollAllreduce, count: 1}, collective.Direct, false},
		{spinning, trial{kind: abi.CollAllreduce, count: 1, blocking: true, byUser: true}, collective.Direct, false},
		{spinning, trial{kind: abi.CollAllreduce, count: 40_000, blocking: true, inPlace: true}, collective.Direct, true},
		{spinning, trial{kind: abi.CollBcast, count: 40_000, blocking: true}, collective.Direct, true},
		{spinning, trial{kind: abi.CollBcast, count: 1500, blocking: true}, collective.Ahead, false},
		{oversubscribed, trial{kind: abi.CollAllreduce, count: 500, blocking: true}, collective.Copied, false},
		{oversubscribed, trial{kind: abi.CollAlltoall, count: 500, blocking: true, strided: true}, collective.Copied, false},
		{oversubscribed, trial{kind: abi.CollAllgatherv, count: 10, blocking: true}, collective.Direct, false},
		{oversubscribed, trial{kind: abi.CollReduce, root: 1, count: 1, blocking: true}, collective.Ahead, false},
		{oversubscribed, trial{kind: abi.CollAlltoall, count: 8000, blocking: true, inPlace: true}, collective.Direct, true},
		{oversubscribed, trial{kind: abi.CollScan, count: 8000, blocking: true, inPlace: true}, collective.Direct, true},
		{oversubscribed, trial{kind: abi.CollReduceScatterBlock, count: 8000, blocking: true, inPlace: true}, collective.Direct, true},
		{spread, trial{kind: abi.CollAllreduce, count: 1, blocking: true}, collective.Hypercube, false},
		{spread, trial{kind: abi.CollAllreduce, count: 20_000, blocking: true, byUser: true}, collective.Hypercube, false},
		{spread, trial{kind: abi.CollBcast, count: 1, blocking: true}, collective.Ahead, false},
		{spread, trial{kind: abi.CollBcast, root: 2, count: 12_000, blocking: true, strided: true}, collective.Hypercube, false},
		{spread, trial{kind: abi.CollAllreduce, count: 20_001, blocking: true, inPlace: true}, collective.Bulk, false},
		{spread, trial{kind: abi.CollReduce, root: 4, count: 20_001, strided: true}, collective.Bulk, false},
		{spread, trial{kind: abi.CollScan, count: 20_001, inPlace: true}, collective.Bulk, false},
		{spread, trial{kind: abi.CollExscan, count: 20_001, blocking: true, strided: true}, collective.Bulk, false},
		{spread, trial{kind: abi.CollBcast, root: 2, count: 20_001, blocking: true}, collective.Bulk, false},
		{spread, trial{kind: abi.CollAlltoallv, count: 20_001, inPlace: true}, collective.Bulk, false},
		{spread, trial{kind: abi.CollAllgather, count: 20_001, strided: true}, collective.Bulk, false},
	} {
		test.layout.mustRun(t, func(c *Comm) {
			how := test.trial.start(c)()
			expect(c.Rank() > 0 || how.path == test.path && (how.parts > 1 || !test.shared), "%+v was done as %+v", test, how)
			barrier(c)
		})
	}
}

// The ranks are late by about as long as the others wait, so that many hesitate. If some took
// the path and some did not, the job would deadlock. Whether it is taken depends on timing, so
// the test goes on until it has been.
func TestRanksAgreeOnThePolledPath(t *testing.T) {
	kinds := []int{abi.CollAllreduce, abi.CollBcast, abi.CollAlltoall, abi.CollReduce, abi.CollBarrier}
	for _, l := range []layout{{[]int{2}, 2}, {[]int{3}, 3}, {[]int{1, 1}, 1}, {[]int{2, 1}, 2}} {
		ranks := l.size()
		polled := make([]int, ranks)
		l.mustRun(t, func(c *Comm) {
			random, me := rand.New(rand.NewPCG(uint64(c.Rank()), 1)), c.Rank()
			var word atomic.Int32
			for i := 0; i < 1000 || polled[me] == 0 && ranks <= sched.Cores(); i++ {
				for range random.IntN(2 * c.rank.Spinner.Loads()) {
					word.Load()
				}
				if (trial{kind: kinds[i%len(kinds)], root: i % ranks, count: 1 + i%13, blocking: true}).start(c)().path == collective.Polled {
					polled[me]++
				}
				expect(i < 1_000_000, "the path is never taken")
			}
		})
		if slices.Min(polled) != slices.Max(polled) {
			t.Errorf("the ranks took the path %v times", polled)
		}
	}
}

func TestScansAndVaryingBlocksArePolled(t *testing.T) {
	if sched.Cores() < 2 {
		t.Skip("two ranks need a core each")
	}
	for _, l := range []layout{{[]int{2}, 2}, {[]int{1, 1}, 1}} {
		l.mustRun(t, func(c *Comm) {
			for _, kind := range []int{abi.CollScatterv, abi.CollAlltoallv, abi.CollScan, abi.CollExscan} {
				for variant := range 4 {
					tr := trial{kind: kind, root: variant % 2, count: []int{0, 3, 70, 3}[variant], blocking: true, inPlace: variant&1 != 0, strided: variant&2 != 0}
					for i := 0; tr.start(c)().path != collective.Polled; i++ {
						expect(i < 1_000_000, "%+v never takes the path", tr)
					}
				}
			}
		})
	}
}

func TestPolledCallsThatDoNotMatchAreReported(t *testing.T) {
	for i := range 50 {
		err := pairs[i%2*2].start().run(func(c *Comm) {
			pollBarriers(c)
			trial{kind: []int{abi.CollAllgather, abi.CollAllreduce}[c.Rank()], count: 1, blocking: true}.start(c)()
		})
		if err == nil || !strings.Contains(err.Error(), collective.ErrMismatch.Error()) {
			t.Fatalf("got %v", err)
		}
	}
}

// pollBarriers makes enough blocking calls for the ranks to begin polling.
func pollBarriers(c *Comm) {
	for range 64 {
		trial{kind: abi.CollBarrier, blocking: true}.start(c)()
	}
}

func TestSharedMemoryGoesWithItsCommunicator(t *testing.T) {
	cluster := pairs[2].start()
	err := cluster.run(func(c *Comm) {
		dup := must(c.Dup("MPI_Comm_dup"))
		pollBarriers(dup)
		barrier(c)
		expect(cluster.mapped.Load() == 2, "%d blocks are mapped", cluster.mapped.Load())
		barrier(c)
		dup.Free()
	})
	if err != nil || cluster.mapped.Load() != 0 {
		t.Errorf("%d blocks are left (error: %v)", cluster.mapped.Load(), err)
	}
}

func TestRootRunsAheadWithinABound(t *testing.T) {
	const bound = 128
	for _, l := range pairs[1:] {
		var started, received atomic.Int32
		l.mustRun(t, func(c *Comm) {
			if c.Rank() == 1 {
				recv(c, nil, 0, 0)
			}
			for i := range 5 * bound {
				if c.Rank() == 1 {
					received.Add(1)
				}
				if (trial{kind: abi.CollBcast, count: 1, blocking: true}).start(c)(); c.Rank() == 0 {
					expect(started.Add(1)-received.Load() <= bound, "the root is too far ahead")
				}
				if c.Rank() == 0 && i == bound-1 {
					send(c, nil, 1, 0)
				}
			}
			barrier(c)
		})
	}
}

// traffic returns the most frames and bytes that one of so many processes sends for a collective.
func traffic(t *testing.T, processes int, tr trial) (frames, size int64) {
	cluster := layout{slices.Repeat([]int{1}, processes), 1}.start()
	var done sync.WaitGroup
	var mu sync.Mutex
	done.Add(processes)
	err := cluster.run(func(c *Comm) {
		defer done.Wait() // A rank that leaves tells every process.
		defer done.Done()
		tr.start(c)()
		var f, s int64
		for _, link := range cluster.pipes[c.Rank()] {
			if p, ok := link.(*pipe); ok {
				f, s = f+p.frames.Load(), s+p.size.Load()
			}
		}
		mu.Lock()
		defer mu.Unlock()
		frames, size = max(frames, f), max(size, s)
	})
	if err != nil {
		t.Fatal(err)
	}
	return frames, size
}

func TestTrafficBetweenProcesses(t *testing.T) {
	const small, large, head = 100, 20_000, 64 // doubles, and the bytes that a frame adds
	for _, processes := range []int{2, 3, 6, 13} {
		p, rounds := int64(processes), int64(bits.Len(uint(processes-1)))
		for _, test := range []struct {
			trial           trial
			frames, doubles int64
		}{
			{trial{kind: abi.CollAllreduce, count: small}, rounds, 3 * rounds * small},
			{trial{kind: abi.CollBcast, count: small}, rounds, rounds * small},
			{trial{kind: abi.CollAllreduce, count: large}, rounds + 2*(p-1), 2 * large},
			{trial{kind: abi.CollScan, count: large}, rounds + 2*(p-1), 2 * large},
			{trial{kind: abi.CollBcast, count: large}, rounds + p - 1, large + 8*p},
			{trial{kind: abi.CollAllgather, count: large/int(rounds) + 1}, rounds + p - 1, (p-1)*(large/rounds+1) + 2*p},
		} {
			if frames, size := traffic(t, processes, test.trial); frames > test.frames || size > 8*test.doubles+head*frames {
				t.Errorf("in %+v, one of %d processes sent %d bytes in %d frames", test.trial, p, size, frames)
			}
		}
	}
}

func TestBulkTransferFailsEverywhere(t *testing.T) {
	layout{[]int{1, 1, 1}, 2}.mustRun(t, func(c *Comm) {
		call := must(c.Prepare(abi.CollBcast, 0, true))
		data := datatype.Of(make([]byte, []int{200_000, 50_000, 200_000}[c.Rank()]))
		call.Send.Data, call.Recv.Data = data, data
		_, err := c.rank.Wait(must(c.Start(call)))
		expect(c.Rank() == 0 || err != nil && strings.Contains(err.Error(), "200000 bytes where 50000"), "the broadcast gave %v", err)

		call = must(c.Prepare(abi.CollAllgather, 0, false))
		call.Send.Data, call.Recv.Data = datatype.Of(make([]byte, 100_000)), datatype.Of(make([]byte, 300_000))
		if c.Rank() == 1 {
			must(c.Start(call)).Withdraw()
			send(c, nil, 0, 0)
		} else {
			if c.Rank() == 0 {
				recv(c, nil, 1, 0)
			}
			_, err = c.rank.Wait(must(c.Start(call)))
			expectClass(err, abi.ErrProcAborted)
		}
		trial{kind: abi.CollAllreduce, count: 10_000}.start(c)()
		barrier(c)
	})
}
