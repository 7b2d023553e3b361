package wazero

import (
	"context"
	"runtime"
	"slices"
	"sync/atomic"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"github.com/wrun-dev/wrun/host/internal/engine"
	"github.com/wrun-dev/wrun/host/internal/engine/wasm"
)

// compileExtensible does without the cache. Extensions have to be compiled in the module's own
// runtime, and wazero would store each of them in that runtime's entry.
func compileExtensible(ctx context.Context, program *wasm.Program, u wasm.Unit) (engine.Module, error) {
	rewritten, err := rewrite(ctx, u)
	if err != nil {
		return nil, err
	}
	m, err := newModule(ctx, program, "", func(m *module) error { return m.add(ctx, rewritten) })
	if err != nil {
		return nil, err
	}
	return m, nil
}

type extension struct {
	*wasm.Extension
	code   wazero.CompiledModule
	closed atomic.Bool
}

// Extend implements [engine.Extensible].
func (m *module) Extend(ctx context.Context, data []byte) (engine.Extension, error) {
	linked, unit, err := m.program.Extend(data)
	if err != nil {
		return nil, err
	}
	e := &extension{Extension: linked}
	rewritten, err := rewrite(ctx, unit)
	if err == nil {
		e.code, err = m.runtime.CompileModule(experimental.WithCompilationWorkers(m.sampler.listen(ctx), max(2, runtime.GOMAXPROCS(0))), rewritten)
	}
	if err != nil {
		linked.Forget()
		return nil, err
	}
	return e, nil
}

func (e *extension) Attach(to engine.Instance) error {
	in := to.(*instance)
	in.dropClosedExtensions()
	ctx := experimental.WithImportResolver(in.Context, func(string) api.Module { return in.members[0] })
	made, err := in.module.runtime.InstantiateModule(ctx, e.code, memberConfig)
	if err != nil {
		return err
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	in.members = append(in.members, made) // A Stop before this is noticed when the import ends.
	in.extensions = append(in.extensions, attached{e, made})
	return nil
}

// Close leaves the machine code to the collector, which frees it once each instance has dropped it.
func (e *extension) Close() {
	e.Forget()
	_ = e.code.Close(context.Background()) // It cannot fail.
	e.closed.Store(true)
}

// attached is an extension within one instance.
type attached struct {
	*extension
	member api.Module
}

// dropClosedExtensions drops those that the guest cannot reach. The others are tried again next time.
func (in *instance) dropClosedExtensions() {
	if in.imports > 1 {
		return // Only the outermost call's stack is known.
	}
	var running api.Function
	if in.imports > 0 {
		running = in.outermost
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	in.extensions = slices.DeleteFunc(in.extensions, func(a attached) bool {
		dropped := a.closed.Load() && dropIfUnreachable(a.member, in.members[0], running)
		in.members = slices.DeleteFunc(in.members, func(m api.Module) bool { return dropped && m == a.member })
		return dropped
	})
}
