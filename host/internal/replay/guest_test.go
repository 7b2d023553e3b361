package replay_test

import (
	"context"
	"crypto/rand"
	"log/slog"
	"testing"

	"github.com/wrun-dev/wrun/abi"
	"github.com/wrun-dev/wrun/host/internal/engine"
	"github.com/wrun-dev/wrun/host/internal/engine/engines"
	"github.com/wrun-dev/wrun/host/internal/imports"
	"github.com/wrun-dev/wrun/host/internal/mpi/comm"
	"github.com/wrun-dev/wrun/host/internal/replay"
	"github.com/wrun-dev/wrun/host/internal/wasi"
	"github.com/wrun-dev/wrun/internal/guesttest"
)

var sources = map[string]string{"c": "testdata/guest.c", "go": "testdata/go"}

func compile(t testing.TB, engineName, language string) engine.Module {
	t.Helper()
	e, err := engines.New(engineName, imports.List(), guesttest.CacheDir(t)+"/replay")
	if err != nil {
		t.Fatal(err)
	}
	m, err := e.Compile(t.Context(), guesttest.Build(t, sources[language]))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(m.Close)
	return m
}

func eachEngine(t *testing.T, language string, test func(t *testing.T, m engine.Module)) {
	for _, name := range engines.Names() {
		t.Run(language+"/"+name, func(t *testing.T) { test(t, compile(t, name, language)) })
	}
}

type fataler interface {
	Fatal(...any)
	Cleanup(func())
}

// guest is an instance with a host that is just enough for it.
type guest struct {
	imports.Host
	env              imports.Env
	rank             *imports.Rank
	ids              map[string]int32
	buffer, dispatch engine.Func
	input            []byte
	stack            [2]uint64
	onCall           func() // runs when the guest calls app.next
}

func (*guest) Waits() (context.Context, bool) { return context.Background(), false }
func (*guest) ReachPoint() bool               { return false }
func (g *guest) Rank() *imports.Rank          { return g.rank }
func (*guest) MayCommunicate() error          { return nil }
func (*guest) Outlives(error) bool            { return false }
func (*guest) HostParam(string) uint64        { return 0 }
func (*guest) Lookup(string) (int32, error)   { return 1, nil }
func (*guest) Log(slog.Level, string)         {}

func (g *guest) Call(_ int32, dst, _ []byte) ([]byte, bool, error) {
	if g.onCall != nil {
		g.onCall()
	}
	return append(dst, rand.Text()...), false, nil
}

func start(t fataler, m engine.Module, config engine.InstanceConfig, logged bool) *guest {
	world := comm.NewWorld(comm.Config{Ranks: 1})
	g := &guest{rank: imports.NewRank(world, 0), ids: make(map[string]int32)}
	g.env = imports.Env{Host: g, System: wasi.New(wasi.Config{Stdin: rand.Reader}), Manifest: new(imports.Manifest)}
	var err error
	if logged {
		g.env.Log, err = replay.Instantiate(m, &g.env, config)
		g.env.Instance = g.env.Log
	} else {
		g.env.Instance, err = m.Instantiate(&g.env, config)
	}
	if err != nil {
		t.Fatal(err)
	}
	in := g.env.Instance
	t.Cleanup(func() {
		g.rank.Release(&g.env)
		g.rank.Close()
		world.Close()
		in.Close()
	})
	if err := in.Func(abi.ExportInitialize).Call(nil); err != nil {
		t.Fatal(err)
	}
	for _, f := range g.env.Manifest.Funcs {
		g.ids[f.Name] = f.ID
	}
	g.env.Manifest, g.buffer, g.dispatch = nil, in.Func(abi.ExportBuffer), in.Func(abi.ExportCall)
	g.env.Log.Started()
	return g
}

func (g *guest) call(id int32, input []byte) ([]byte, error) {
	g.env.Begin()
	if len(input) > len(g.input) {
		g.stack[0] = uint64(len(input))
		if err := g.buffer.Call(g.stack[:]); err != nil {
			return nil, err
		}
		g.input, _ = g.env.Bytes(uint32(g.stack[0]), uint32(len(input)))
	}
	g.env.Log.Wrote(g.input[:copy(g.input, input)])
	g.stack = [2]uint64{uint64(id), uint64(len(input))}
	if err := g.dispatch.Call(g.stack[:]); err != nil {
		return nil, err
	}
	reply, _ := g.env.Bytes(uint32(g.stack[0]>>32), uint32(g.stack[0])&^abi.ReplyFailed)
	return reply, nil
}

func (g *guest) mustCall(t fataler, name string, input ...byte) []byte {
	reply, err := g.call(g.ids[name], input)
	if err != nil {
		t.Fatal(name, ": ", err)
	}
	return reply
}

// memory leaves out the first page, where even the host's access counts as one through a null pointer.
func (g *guest) memory() []byte { return g.env.Instance.Memory()[abi.NullGuardSize:] }

func (g *guest) rollback() error {
	g.input = nil
	return g.env.Rollback()
}
