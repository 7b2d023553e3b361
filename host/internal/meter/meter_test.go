package meter

import (
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

type size uint64

func (s size) MemorySize() uint64 { return uint64(s) }

func TestRunningTimeAtEveryRateOfCalls(t *testing.T) {
	for _, c := range []struct {
		run, wait time.Duration
		calls     int
		// off is the share by which the sum may be wrong.
		off float64
	}{
		{300 * time.Microsecond, time.Second, 50, 0},
		{20 * time.Microsecond, 5 * time.Microsecond, 5000, 0},
		{3001 * time.Nanosecond, 5507 * time.Nanosecond, 150_000, 0.1},
	} {
		synctest.Test(t, func(t *testing.T) {
			epoch = time.Now()
			var g Group
			var m Meter
			g.Open(&m, size(0))
			stretch := func(run, wait time.Duration) {
				m.Resume()
				time.Sleep(run)
				m.Pause()
				time.Sleep(wait)
			}
			for range c.calls {
				stretch(c.run, c.wait)
			}
			got, want := g.Read().Running, time.Duration(c.calls)*c.run
			if (got - want).Abs() > time.Duration(c.off*float64(want)) {
				t.Errorf("%+v: got %v, want %v", c, got, want)
			}
			// A long stretch counts once, whichever clock it begins on.
			if stretch(time.Minute, time.Hour); (g.Read().Running - got - time.Minute).Abs() > tickPeriod {
				t.Errorf("%+v: a minute counts for %v", c, g.Read().Running-got)
			}
			if g.tickUntil != 0 {
				t.Error("the coarse clock still runs")
			}
		})
	}
}

func TestNeighborsReachTheCoarseClockTogether(t *testing.T) {
	for neighbors, want := range map[int]bool{0: false, 7: true} {
		synctest.Test(t, func(t *testing.T) {
			epoch = time.Now()
			var g Group
			m := Meter{Neighbors: neighbors}
			g.Open(&m, size(0))
			for range 2 * burst {
				m.Resume()
				m.Pause()
				time.Sleep(4 * burstTime / burst)
			}
			if coarse := m.coarseUntil != 0; coarse != want {
				t.Errorf("with %d neighbors, the use of the coarse clock is %v", neighbors, coarse)
			}
			time.Sleep(2 * coarseTime)
		})
	}
}

func TestReadingWhileMetersComeAndGo(t *testing.T) {
	epoch = time.Now()
	const workers, instances, calls = 4, 20, 3000
	var g Group
	var running sync.WaitGroup
	for range workers {
		running.Go(func() {
			for range instances {
				m := new(Meter)
				g.Open(m, size(10))
				for range calls {
					m.Called()
					m.Resume()
					m.Pause()
				}
				m.Close()
			}
		})
	}
	for last := (Usage{}); last.Calls < workers*instances*calls; {
		u := g.Read()
		if u.Calls < last.Calls || u.Running < last.Running || u.Instances > workers || u.Memory > 10*workers {
			t.Fatalf("%+v after %+v", u, last)
		}
		last = u
	}
	if running.Wait(); g.Read().Instances != 0 || g.Read().Calls != workers*instances*calls {
		t.Errorf("at the end: %+v", g.Read())
	}
}
