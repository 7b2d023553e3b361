package host_test

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"testing"

	"github.com/wrun-dev/wrun/host"
	"github.com/wrun-dev/wrun/internal/guesttest"
)

const (
	noisyStart = `WRUN_ON_START(why) { printf("start %s %s %d\n", NAME, VERSION, why); return 0; }`
	noisyStop  = `WRUN_ON_STOP { printf("stop %s %s\n", NAME, VERSION); }`
	badStart   = `WRUN_ON_START(why) { return wrun_fail("no licence"); }`
)

func TestFailedLoadLeavesNothing(t *testing.T) {
	onEngines(t, func(r *rig) {
		good := r.kit("a")
		params := len(r.Params().All())
		for want, wasm := range map[string][]byte{
			"not a WebAssembly":   []byte("#!/bin/sh"),
			"cut short":           good[:len(good)/2],
			"no licence":          r.kit("a", badStart),
			"registered twice":    r.kit("a", `WRUN_REGISTER_(wrun_raw_function("echo", 4, "", 0, 0));`),
			"fall_over":           r.kit("a", `__attribute__((constructor)) void boom(void) { fall_over(); }`),
			"x.one, x.two":        r.kit("a", `WRUN_NEED("x.one");`, `WRUN_NEED("x.two");`),
			"host is wrun's own":  r.kit("host"),
			"letters, digits":     r.kit("a b"),
			"cannot keep":         r.kit("a", "KEEP", "STATELESS"),
			"host.AllowTool":      r.kit("a", `WRUN_ON_HOST_CALL(call) {}`),
			"host.AllowReplace":   r.kit(host.Builtins()[0]),
			"-buildmode=c-shared": guesttest.Source(r.T, "m.wat", `(module (func (export "wrun_abi_1")) (func (export "_start")))`),
			"host.As":             guesttest.Source(r.T, "m.wat", `(module)`),
		} {
			_, err := r.LoadBytes(r.Context(), wasm)
			r.refused(as[*host.LoadError](r, err), nil, want)
		}
		_, err := r.Load(r.Context(), "nowhere.wasm")
		r.refused(err, fs.ErrNotExist, "nowhere.wasm")
		if len(r.Components()) > 0 || len(r.Funcs()) > 0 || len(r.Params().All()) != params {
			r.Errorf("left behind: %v %v", r.Components(), r.Funcs())
		}
		r.load(good)
	})
}

func TestLoadEndsWithItsContext(t *testing.T) {
	onEngines(t, func(r *rig) {
		ctx, cancel := context.WithCancel(r.Context())
		cancel()
		_, err := r.LoadBytes(ctx, r.kit("a", `VERSION "cancelled"`))
		r.refused(err, context.Canceled)
		r.load(r.kit("a", `VERSION "cancelled"`))
	})
}

func TestLoadRunsNoChangeHook(t *testing.T) {
	onEngines(t, func(r *rig) {
		wasm := r.kit("a", `WRUN_ON_CHANGE { puts("changed"); }`)
		c := r.load(wasm)
		r.want("a.next", "", "1 1")
		r.ok(c.ReloadBytes(r.Context(), wasm))
		r.want("a.next", "", "1 1")
		r.printed("")
	})
}

func TestNamesHaveOneOwner(t *testing.T) {
	onEngines(t, func(r *rig) {
		first, second := filepath.Join(r.TempDir(), "one.wasm"), filepath.Join(r.TempDir(), "two.wasm")
		r.save(first, r.kit("a"))
		r.save(second, r.kit("a"))
		_, err := r.Load(r.Context(), first)
		r.ok(err)
		_, err = r.Load(r.Context(), second)
		r.refused(err, nil, "one.wasm", "two.wasm")

		nothing := func(context.Context, []byte) ([]byte, error) { return nil, nil }
		r.ok(r.Provide("app.f", "", nothing))
		r.refused(r.Provide("app.f", "", nothing), nil, "twice")
		r.refused(r.Provide("a.f", "", nothing), nil, "belongs to a component")
		for name, owner := range map[string]string{"app": "the embedding program", "a.member": "a component"} {
			_, err = r.LoadBytes(r.Context(), r.kit("a"), host.As(name))
			r.refused(err, nil, "belongs to "+owner)
		}
	})
}

func TestUnloadAndClose(t *testing.T) {
	onEngines(t, func(r *rig) {
		a := r.load(r.kit("a", noisyStart, noisyStop))
		r.load(r.kit("b", noisyStart, noisyStop))
		r.load(r.kit("c", noisyStart, noisyStop))
		next, err := a.Func("next")
		r.ok(err)
		r.ok(a.Unload(r.Context()))
		_, err = next.Call(r.Context(), nil)
		r.refused(err, host.ErrNotFound)
		r.refused(r.Params().Set("a.step", "2"), nil, "no such param")
		r.refused(a.Unload(r.Context()), host.ErrClosed)

		r.load(r.kit("a"))
		if out, err := next.Call(r.Context(), nil); string(out) != "1 1" {
			r.Errorf("after a new load, got %q, %v", out, err)
		}
		r.ok(r.Close())
		r.printed("start a 1 0\nstart b 1 0\nstart c 1 0\nstop a 1\nstop c 1\nstop b 1\n")
		_, err = next.Call(r.Context(), nil)
		r.refused(err, host.ErrClosed)
		_, err = r.LoadBytes(r.Context(), r.kit("a"))
		r.refused(err, host.ErrClosed)
	})
}

func TestCloseStopsAStuckCall(t *testing.T) {
	onEngines(t, func(r *rig) {
		r.load(r.kit("a", "KEEP"), host.WithCallTime(0))
		spinning := r.latch("app.wait")
		close(spinning.open)
		done := background(func() error { return r.try("a.spin", "app.wait") })
		<-spinning.entered
		r.ok(r.Close())
		r.refused(<-done, host.ErrClosed)
	})
}

func TestRuntimesOnOneCacheShareNoState(t *testing.T) {
	onEngines(t, func(r *rig) {
		cache := host.NewCache("")
		one, other := r.with(host.Config{Cache: cache}), r.with(host.Config{Cache: cache})
		one.load(r.kit("a"), host.WithParams(map[string]string{"step": "5"}))
		other.load(r.kit("a"))
		r.ok(cache.Close())
		one.want("a.next", "", "1 5")
		r.ok(one.Close())
		other.want("a.next", "", "1 1")
	})
}

func TestInspectRunsNothing(t *testing.T) {
	onEngines(t, func(r *rig) {
		path := filepath.Join(r.TempDir(), "a.wasm")
		r.save(path, r.kit("a", "KEEP", noisyStart, noisyStop, `WRUN_NEED("x.y");`))
		r = r.with(host.Config{Params: []string{"a.step=7"}})
		info, err := r.Inspect(r.Context(), path)
		r.ok(err)
		c := info.Components[0]
		if c.Name != "a" || c.ABI != 1 || !c.CheckpointReady || !slices.Equal(c.Kept, []string{"count"}) ||
			!slices.Equal(c.Needs, []string{"x.y"}) || c.Params[0].Value != int64(7) || c.Params[0].Source != "-p" {
			r.Errorf("got %+v", c)
		}
		r.printed("")
		if len(r.Components()) > 0 {
			r.Error("the component is loaded")
		}
	})
}

func TestToolsStack(t *testing.T) {
	onEngines(t, func(r *rig) {
		tool := r.kit("t", "KEEP", `WRUN_ON_HOST_CALL(call) {
			if (!strcmp(call->name, "call") && !strcmp(call->component, "a")) count += call->bytes;
		}`)
		r.load(r.kit("a"))
		r.load(r.kit("a"), host.As("b"))
		r.load(tool, host.As("one"), host.AllowTool())
		r.load(tool, host.As("two"), host.AllowTool())
		r.want("a.relay", "b.echo 12345", "12345")
		r.want("one.next", "", "1 11")
		r.want("two.next", "", "1 11")
	})
}

func TestRefusalNamesItsPathOnce(t *testing.T) {
	for _, c := range []struct{ path, reason, want string }{
		{"s", "the checkpoint is in use", "s: the checkpoint is in use"},
		{".", "it needs a.b", ".: it needs a.b"},
		{"my a.c", "stat my a.c: no such file", "stat my a.c: no such file"},
		{"a", "a not reloaded", "a not reloaded"},
	} {
		if got := (&host.LoadError{Path: c.path, Err: errors.New(c.reason)}).Error(); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}
