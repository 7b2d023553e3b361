//go:build cgo && (linux || darwin) && (amd64 || arm64)

package wasmtime

import (
	"context"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/wrun-dev/wrun/host/internal/engine"
	"github.com/wrun-dev/wrun/host/internal/engine/cache"
	"github.com/wrun-dev/wrun/host/internal/engine/vmem"
	"github.com/wrun-dev/wrun/host/internal/engine/wasm"
)

const (
	// largeModule is the size from which optimising takes noticeable time and memory.
	largeModule = 64 << 10
	// settleTime passes before a draft is optimised, so that this competes neither
	// with its first calls nor with the build that replaces it a moment later.
	settleTime = time.Second
)

type factory struct {
	offer  *wasm.Offer
	cache  *cache.Cache
	scarce bool
	// cramped says that threads have no room for a guest, so that all run on fibers.
	cramped bool
	// recipe names all that shapes compiled code, but for wasmtime's version and
	// settings, which it checks itself on loading.
	recipe string

	instruments

	draftFrom  int
	settleTime time.Duration
	// optimising lets one draft at a time be optimised.
	optimising sync.Mutex
}

// New returns an engine that offers these imports, and keeps compiled code
// under cacheDir unless that is empty.
func New(imports []engine.Import, cacheDir string) (engine.Engine, error) {
	offer, err := wasm.NewOffer(imports)
	if err != nil {
		return nil, err
	}
	f := &factory{offer: offer, cache: cache.New(cacheDir), scarce: vmem.Scarce(), draftFrom: largeModule, settleTime: settleTime}
	catchNullAccess()
	f.cramped = !threadsHaveRoom()
	f.recipe = fmt.Sprint("wasmtime ", runtime.GOARCH, " ", wasm.Version, " ", f.scarce)
	return f, nil
}

func (f *factory) SeveralMemories() bool { return true }

func (f *factory) Compile(ctx context.Context, data []byte) (engine.Module, error) {
	return f.compileAlone(ctx, data, false)
}

func (f *factory) Draft(ctx context.Context, data []byte) (engine.Module, error) {
	return f.compileAlone(ctx, data, true)
}

func (f *factory) compileAlone(ctx context.Context, data []byte, hurry bool) (engine.Module, error) {
	program, unit, err := wasm.Load(data, f.offer)
	if err != nil {
		return nil, err
	}
	return f.compile(ctx, program, []wasm.Unit{unit}, hurry)
}

func (f *factory) Link(ctx context.Context, graph *engine.Graph) (engine.Module, error) {
	program, units, err := wasm.Link(graph)
	if err != nil {
		return nil, err
	}
	unused, err := wasm.Unused(graph)
	for _, b := range unused {
		if err == nil {
			err = validate(b.Bytes(), f.scarce)
		}
	}
	if err != nil {
		return nil, err
	}
	return f.compile(ctx, program, units, false)
}

// sources holds rewritten modules by their keys in the cache.
type sources map[string][]byte

func (f *factory) compile(ctx context.Context, program *wasm.Program, units []wasm.Unit, hurry bool) (engine.Module, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	m := &module{factory: f, program: program, regions: make([]vmem.Pool, max(1, len(program.Memories)))}
	program.Sampled, program.ForDebugger = f.sampler != nil, f.tier == debugging
	final, missing := newNative(f.tier, f.scarce), make(sources)
	for _, u := range units {
		key := cache.Key(f.recipe, u.PollPageKey())
		m.keys = append(m.keys, key)
		// For code that is mapped from a file, perf takes the names in that file.
		load := func(dir string) error { return final.load(key, dir, f.perfMap == nil) }
		if final.modules[key] != nil || missing[key] != nil || f.cache.Load(key, load) {
			continue
		}
		code, err := u.Scan()
		if err == nil {
			err = validate(u.Bytes(), f.scarce)
		}
		if err != nil {
			final.close()
			return nil, err
		}
		missing[key] = u.WithPollPage(code)
		hurry = hurry && code.CodeSize() >= f.draftFrom && code.Movable() && !code.UsesExceptions()
	}
	if hurry && len(missing) > 0 && f.tier != debugging {
		// Winch lacks some instructions, and then there is no draft.
		if draft := newNative(baseline, f.scarce); await(ctx, draft, missing) == nil {
			final.close()
			m.draft = draft
			m.announce(draft)
			m.timer = time.AfterFunc(f.settleTime, func() { m.optimise(missing) })
			return m, nil
		}
	}
	if err := await(ctx, final, missing); err != nil {
		return nil, err
	}
	m.keep(final, missing)
	m.imports = newImportLists(program)
	if f.tier == debugging {
		m.endEpochs = startEpochs(final)
	}
	return m, nil
}

// await compiles modules into n, and closes n if it fails. wasmtime cannot be
// interrupted, so when the context ends it finishes one module alone.
func await(ctx context.Context, n *native, modules sources) error {
	done := make(chan error)
	go func() {
		var err error
		for key, rewritten := range modules {
			if err = context.Cause(ctx); err == nil {
				err = n.compile(key, rewritten)
			}
			if err != nil {
				break
			}
		}
		select {
		case done <- err:
			if err == nil {
				return
			}
		case <-ctx.Done():
		}
		n.close()
	}()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

type module struct {
	factory *factory
	program *wasm.Program
	keys    []string // of each member's code
	imports importLists
	regions []vmem.Pool // for each memory, or for the poll page alone
	// final is the optimised code. It is nil only while there is a draft.
	final atomic.Pointer[native]

	endEpochs func() // nil unless the code is for a debugger

	draft  *native
	timer  *time.Timer
	mu     sync.Mutex // orders the end of optimising and Close
	closed bool
}

// keep takes the final code, and caches those of its modules that are new.
func (m *module) keep(final *native, compiled sources) {
	m.announce(final)
	m.final.Store(final)
	for key := range compiled {
		// Without it the next start is only slower.
		_ = m.factory.cache.Store(key, func(dir string) error { return final.save(key, dir) })
	}
}

// optimise compiles the final code of a draft. If it cannot, the draft stays.
func (m *module) optimise(modules sources) {
	m.factory.optimising.Lock()
	defer m.factory.optimising.Unlock()
	m.mu.Lock()
	closed := m.closed
	m.mu.Unlock()
	if closed {
		return
	}
	final := newNative(background, m.factory.scarce)
	if await(context.Background(), final, modules) != nil {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.closed {
		final.close()
	} else {
		m.keep(final, modules)
	}
}

func (m *module) Exports() map[string]engine.Signature { return m.program.Exports }

func (m *module) HostFuncs() []engine.Signature { return m.program.HostFuncs }

func (m *module) Close() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.closed {
		return
	}
	m.closed = true
	for i := range m.regions {
		m.regions[i].Close()
	}
	m.imports.free()
	if m.endEpochs != nil {
		m.endEpochs()
	}
	if m.draft != nil {
		m.timer.Stop()
		m.draft.close()
	}
	if final := m.final.Load(); final != nil {
		final.close()
	}
}
