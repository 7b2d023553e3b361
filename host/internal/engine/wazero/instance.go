package wazero

import (
	"context"
	"crypto/rand"
	"sync"
	"sync/atomic"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"github.com/wrun-dev/wrun/host/internal/engine"
	"github.com/wrun-dev/wrun/host/internal/engine/group"
	"github.com/wrun-dev/wrun/host/internal/engine/vmem"
	"github.com/wrun-dev/wrun/host/internal/engine/wasm"
)

// maxMemory is a page short of 4 GiB, as wazero's code holds the size in 32 bits.
const maxMemory = wasm.MaxMemory - wasm.PageSize

// memberConfig has a source of random numbers that nothing reads, because to seed wazero's
// own is most of what an instantiation would cost.
var memberConfig = wazero.NewModuleConfig().WithName("").WithStartFunctions().WithRandSource(rand.Reader)

// instance is also the context of its calls, which is how an import finds it.
type instance struct {
	context.Context
	host       engine.Host
	stopped    atomic.Bool
	imports    int               // how many are running
	cause      error             // why the import that is unwinding the guest does so
	thrown     api.MutableGlobal // see wasm.ThrownGlobal; nil without exceptions
	outermost  api.Function      // of the calls that are running, or else of the last ones
	extensions []attached
	generation int // counts the times that members were dropped, from 1

	sampling
	group.Group
	module   *module
	memories []memory
	limit    uint64 // of their sizes together

	mu      sync.Mutex // for Stop, which reads members
	members []api.Module
}

func (m *module) Instantiate(host engine.Host, config engine.InstanceConfig) (engine.Instance, error) {
	limit, err := group.Limit(m.program, config.MemoryLimit)
	if err != nil {
		return nil, err
	}
	in := &instance{Context: context.Background(), host: host, generation: 1, module: m, limit: limit}
	for i, spec := range m.program.Memories {
		most := max(min(spec.Max, limit, maxMemory), spec.Min)
		region, err := m.regions[i].Get(most, spec.Min)
		if err != nil {
			in.Close()
			return nil, err
		}
		in.memories = append(in.memories, memory{instance: in, region: region, max: most})
	}
	if err := in.Init(m.program, in); err != nil {
		in.Close()
		return nil, err
	}
	m.sampler.add(in, config.Rank)
	return in, nil
}

// Make implements [group.Backend].
func (in *instance) Make(member int) error {
	spec, ctx := &in.module.program.Members[member], in.Context
	for _, memory := range spec.Defines { // There is one at most.
		ctx = experimental.WithMemoryAllocator(ctx, &in.memories[memory])
	}
	if member > 0 {
		ctx = experimental.WithImportResolver(ctx, func(name string) api.Module { return in.members[spec.Exporter(name)] })
	}
	made, err := in.module.runtime.InstantiateModule(ctx, in.module.code[member], memberConfig)
	if err != nil {
		return err
	}
	for _, memory := range spec.Defines {
		in.memories[memory].handle = made.Memory()
	}
	in.thrown, _ = made.ExportedGlobal(wasm.ThrownGlobal).(api.MutableGlobal)
	in.mu.Lock()
	defer in.mu.Unlock()
	in.members = append(in.members, made)
	return nil
}

// Unmake implements [group.Backend].
func (in *instance) Unmake() {
	in.mu.Lock()
	defer in.mu.Unlock()
	for _, m := range in.members {
		_ = m.Close(in.Context) // as in module.Close
	}
	for i := range in.memories {
		in.memories[i].handle = nil
	}
	in.members, in.extensions, in.outermost = nil, nil, nil
	in.generation++
}

// Region implements [group.Backend].
func (in *instance) Region(memory int) *vmem.Region { return in.memories[memory].region }

// Resized implements [group.Backend]. wazero takes whatever buffer its allocator
// gives it for a growth, even a shorter one.
func (in *instance) Resized(memory int, size uint64) {
	if m := &in.memories[memory]; m.handle != nil && m.handle.Size() != uint32(size) {
		m.frozen = true
		m.handle.Grow(1)
		m.frozen = false
	}
}

func (in *instance) Stop() { in.setStopped(1) }

// Resume implements [group.Backend].
func (in *instance) Resume() error {
	in.setStopped(0)
	return nil
}

func (in *instance) setStopped(value uint64) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.stopped.Swap(value != 0) == (value != 0) {
		return
	}
	for _, m := range in.members {
		m.ExportedGlobal(wasm.StopGlobal).(api.MutableGlobal).Set(value)
	}
}

func (in *instance) Close() {
	in.module.sampler.remove(in)
	in.stopped.Store(true)
	in.Release()
	for i, m := range in.memories {
		in.module.regions[i].Put(m.region)
	}
	in.memories = nil
}

// memory is wazero's view of a region, and its own allocator.
type memory struct {
	instance *instance
	region   *vmem.Region
	max      uint64
	handle   api.Memory // once its member is made
	frozen   bool       // it keeps its size, whatever is asked
}

func (m *memory) Allocate(_, _ uint64) experimental.LinearMemory { return m }

func (m *memory) Reallocate(size uint64) []byte {
	total := size - m.region.Size
	for _, other := range m.instance.memories {
		total += other.region.Size
	}
	if !m.frozen && (size > m.max || total > m.instance.limit || m.region.Grow(size) != nil) {
		return nil
	}
	return m.region.Bytes()
}

// Free leaves the region to the instance, which may make its members again.
func (*memory) Free() {}
