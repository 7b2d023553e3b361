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
