package wazero

import (
	"io"
	"testing"
	"time"

	"github.com/tetratelabs/wazero/api"

	"github.com/wrun-dev/wrun/host/internal/engine"
	"github.com/wrun-dev/wrun/host/internal/engine/cache"
	"github.com/wrun-dev/wrun/host/internal/engine/enginetest"
	"github.com/wrun-dev/wrun/host/internal/engine/inspect"
	"github.com/wrun-dev/wrun/host/internal/engine/wasm"
)

// Otherwise the time for which a guest waits for a core goes to the next member that it enters.
func TestNoMemberAnswersARequestThatCameInAPause(t *testing.T) {
	c := &compiler{cache: cache.New(""), sampler: newSampler(inspect.NewProfile(io.Discard))}
	m, err := c.Link(t.Context(), &engine.Graph{Modules: [][]byte{enginetest.WAT(t, "(module (func))")}, Members: make([]engine.Member, 2)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(m.Close)
	in := enginetest.Instantiate(t, m, nil, engine.InstanceConfig{}).(*instance)
	if in.ask(time.Second); in.request() != time.Second {
		t.Errorf("the sample stands for %v", in.request())
	}
	in.members[1].ExportedGlobal(wasm.FloorGlobal).(api.MutableGlobal).Set(0) // as at the end of its pause
	if in.request() != 0 {
		t.Errorf("after a pause, the sample stands for %v", in.request())
	}
}

// Otherwise a program whose steps are as long as the interval is always found at the same line.
func TestSamplesComeAtUnevenTimes(t *testing.T) {
	s, in := newSampler(inspect.NewProfile(io.Discard)), new(instance)
	s.add(in, 0)
	const step, phases = 2 * inspect.Period, 4
	found := map[time.Duration]int{}
	for now := time.Duration(0); now < 1000*step; now += step / 100 {
		if s.askOthers(nil, now, 0); in.asked.Swap(0) != 0 {
			found[now%step*phases/step]++
		}
	}
	for phase := range time.Duration(phases) {
		if found[phase] < 100 {
			t.Fatalf("the quarters of a step have %v samples", found)
		}
	}
}
