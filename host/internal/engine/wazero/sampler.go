package wazero

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"github.com/wrun-dev/wrun/host/internal/engine"
	"github.com/wrun-dev/wrun/host/internal/engine/inspect"
	"github.com/wrun-dev/wrun/host/internal/engine/wasm"
)

// sampler asks each instance in turn for a sample, which the guest gives at its next check: see
// [wasm.FloorGlobal]. A guest that was not running when it was asked gives none. A nil sampler
// does nothing. Its lock comes before an instance's.
//
// While guests have all of Go's processors, the sampler's goroutine runs seldom, and only in the
// place of one of them, which may be the same each time. The guests then ask each other.
type sampler struct {
	profile *inspect.Profile
	began   time.Time
	ended   chan struct{}
	// overdue is the earliest time at which an instance may be overdue. Until then, a pause takes no lock.
	overdue atomic.Int64

	mu        sync.Mutex
	instances map[*instance]turn
}

// turn has an instance's times, counted from the sampler's beginning.
type turn struct {
	// asked is when it was last asked. From overdue on, guests do not leave that to the sampler's goroutine.
	asked, overdue time.Duration
}

func turnFrom(now time.Duration) turn { return turn{now, now + around(2*inspect.Period)} }

// around returns a random time with that mean. Samples at a fixed interval could meet each step
// of a program at the same place.
func around(mean time.Duration) time.Duration { return mean/2 + rand.N(mean) }

// sampling is an instance's part.
type sampling struct {
	rank int
	// asked is the time that the next sample stands for, or 0 if none is wanted.
	asked atomic.Int64
}

// Instrument implements [inspect.Engine].
func (c *compiler) Instrument(wanted inspect.Instruments) error {
	if wanted.Debug {
		return errors.New("a debugger needs host.engine=wasmtime")
	}
	if wanted.Profile != nil {
		c.sampler = newSampler(wanted.Profile)
		go c.sampler.run()
	}
	return nil
}

func newSampler(profile *inspect.Profile) *sampler {
	return &sampler{profile: profile, began: time.Now(), ended: make(chan struct{}), instances: make(map[*instance]turn)}
}

func (c *compiler) Close() error {
	if c.sampler != nil {
		c.sampler.ended <- struct{}{}
		c.sampler = nil
	}
	return nil
}

// compile has build make code that can be sampled.
func (s *sampler) compile(ctx context.Context, program *wasm.Program, build func(context.Context) (engine.Module, error)) (engine.Module, error) {
	if s == nil {
		return build(ctx)
	}
	program.Sampled = true
	m, err := build(s.listen(ctx))
	if err == nil {
		m.(*module).sampler = s
	}
	return m, err
}

// listen returns the context in which to compile.
func (s *sampler) listen(ctx context.Context) context.Context {
	if s == nil {
		return ctx
	}
	return experimental.WithFunctionListenerFactory(ctx, s)
}

func (s *sampler) add(in *instance, rank int) {
	if s != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		in.rank, s.instances[in] = rank, turnFrom(time.Since(s.began))
	}
}

func (s *sampler) remove(in *instance) {
	if s != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.instances, in)
	}
}

func (s *sampler) run() {
	timer := time.NewTimer(inspect.Period)
	defer timer.Stop()
	for last := time.Duration(0); ; timer.Reset(around(inspect.Period)) {
		select {
		case <-s.ended:
			return
		case <-timer.C:
		}
		now := time.Since(s.began)
		s.askOthers(nil, now, last)
		last = now
	}
}

// askOthers asks each instance but the caller's own that is overdue, or has not been asked after the cutoff.
func (s *sampler) askOthers(own *instance, now, cutoff time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	next := now + inspect.Period
	for in, t := range s.instances {
		if in != own && (t.asked <= cutoff || t.overdue <= now) {
			in.ask(now - t.asked)
			t = turnFrom(now)
			s.instances[in] = t
		}
		next = min(next, t.overdue)
	}
	s.overdue.Store(int64(next))
}

// ask asks for a sample that stands for that time. With 0, it takes the request back.
func (in *instance) ask(elapsed time.Duration) {
	var floor uint64
	if elapsed > 0 {
		floor = math.MaxInt32
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	in.asked.Store(int64(elapsed))
	for _, m := range in.members {
		m.ExportedGlobal(wasm.FloorGlobal).(api.MutableGlobal).Set(floor)
	}
}

// request returns the time that a sample stands for, or 0 if the guest was in a pause when it was
// asked. That shows only in the floor of the member that paused.
func (in *instance) request() time.Duration {
	in.mu.Lock()
	defer in.mu.Unlock()
	if slices.ContainsFunc(in.members, func(m api.Module) bool { return m.ExportedGlobal(wasm.FloorGlobal).Get() == 0 }) {
		return 0
	}
	return time.Duration(in.asked.Load())
}

// skipSample comes before the guest goes on after the host.
func (in *instance) skipSample() {
	if in.asked.Load() != 0 {
		in.ask(0)
	}
}

// NewFunctionListener implements [experimental.FunctionListenerFactory].
func (s *sampler) NewFunctionListener(f api.FunctionDefinition) experimental.FunctionListener {
	if !slices.Contains(f.ExportNames(), wasm.SampleExport) {
		return nil
	}
	return experimental.FunctionListenerFunc(s.onPause)
}

// onPause is called in each pause of a guest.
func (s *sampler) onPause(ctx context.Context, _ api.Module, _ api.FunctionDefinition, _ []uint64, stack experimental.StackIterator) {
	in := ctx.(*instance)
	if in.asked.Load() != 0 {
		s.take(in, stack)
	}
	if now := time.Since(s.began); time.Duration(s.overdue.Load()) <= now {
		s.askOthers(in, now, 0)
	}
}

func (s *sampler) take(in *instance, stack experimental.StackIterator) {
	elapsed := in.request()
	if in.skipSample(); elapsed == 0 {
		return
	}
	var frames []wasm.Frame
	for stack.Next() {
		f := stack.Function()
		frames = append(frames, wasm.Frame{
			Module: f.Definition().ModuleName(), Function: f.Definition().Index(), Offset: int(f.SourceOffsetForPC(stack.ProgramCounter())),
		})
	}
	s.profile.Add(in.module.program, wasm.Countdown, in.rank, frames, elapsed)
}
