package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/wrun-dev/wrun/host/internal/param"
	"github.com/wrun-dev/wrun/host/internal/sched"
	"github.com/wrun-dev/wrun/host/internal/wasi"
)

var errScopeClosed = because(ErrClosed, "the scope is closed")

// Scope is one instance of each component, with state of its own. Scopes share
// code and params, and nothing else.
type Scope struct {
	rt *Runtime
	// job is nil, and rank -1, unless the scope is a rank.
	job  *job
	task *sched.Task // of a rank that shares its core
	rank int
	// points counts those that a rank has passed; see gate.
	points atomic.Uint64

	stdin          io.Reader
	stdout, stderr io.Writer
	// life ends when all of the scope's instances are to stop.
	life context.Context
	kill context.CancelCauseFunc

	starting atomic.Bool // see Runtime.Start
	open     atomic.Bool // it takes calls
	// draining says that it answers no more calls from outside.
	draining atomic.Bool
	// properties has those that each component took. It is set before open.
	properties map[*Component][]Property
	// Planners have handles apart; see plans.
	mpi, plannersMPI scopeMPI
	events           events

	mu    sync.Mutex
	slots map[*Component]*slot
	order []*slot // as they were made
	// pending has the kept values, by component, that instances are to start from.
	pending map[string][]keptValue
	// failed has instances that other ranks may still be reading.
	failed []*instance
	closed bool
}

// newScope returns a scope without instances, whose life ends with ctx.
func (rt *Runtime) newScope(ctx context.Context) *Scope {
	s := &Scope{rt: rt, rank: -1, slots: map[*Component]*slot{}, stdout: rt.stdout, stderr: rt.stderr}
	if rt.stdin != nil {
		s.stdin = rt.stdin
	}
	s.life, s.kill = context.WithCancelCause(ctx)
	return s
}

// NewScope starts an instance of each component. Each property goes to the first
// component that claims it, by their params named priority and then by name. A
// property that nobody claims is an error, and the first failure of a claim or a
// start hook undoes the whole scope.
func (rt *Runtime) NewScope(ctx context.Context, properties ...Property) (*Scope, error) {
	s := rt.newScope(context.Background())
	rt.mu.Lock()
	if rt.closed {
		rt.mu.Unlock()
		return nil, errRuntimeClosed
	}
	rt.scopes[s] = struct{}{}
	rt.mu.Unlock()
	if err := s.start(ctx, properties); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// sees reports whether the scope can have an instance of the component.
func (s *Scope) sees(c *Component) bool { return !c.private || s.job != nil && s.job.program == c }

// versions lists what starts with the scope.
func (s *Scope) versions(r *registry) []*version {
	return slices.DeleteFunc(slices.Clone(r.versions), func(v *version) bool {
		return v.component.options.onDemand || !s.sees(v.component)
	})
}

func (s *Scope) start(ctx context.Context, properties []Property) (err error) {
	r := s.rt.registry.Load()
	versions := s.versions(r)
	if s.properties, err = assignProperties(r, versions, properties); err != nil {
		return err
	}
	s.open.Store(true)
	for _, v := range versions {
		err := s.withSeat(ctx, nil, v.component, func(seat *seat) error {
			_, err := seat.ready(ctx, nil, s.rt.registry.Load())
			return err
		})
		if err != nil && v.component.current() != nil {
			return err
		}
	}
	return nil
}

// withSeat runs use while it has the turn at the component's first seat.
func (s *Scope) withSeat(ctx context.Context, caller *instance, c *Component, use func(*seat) error) error {
	slot, err := s.slotFor(ctx, c)
	if err == nil {
		err = slot.first.acquire(ctx, caller)
	}
	if err != nil {
		return err
	}
	defer slot.first.release()
	return use(slot.first)
}

// startEarly starts a component that is about to be published in r, if the scope
// is running. It returns what undoes that.
func (s *Scope) startEarly(ctx context.Context, r *registry, v *version) (undo func(), err error) {
	c := v.component
	if !s.open.Load() || c.options.onDemand || !s.sees(c) {
		return func() {}, nil
	}
	if err := r.checkNeeds(v); err != nil {
		return nil, err
	}
	undo = func() {
		if slot := s.findSlot(c); slot != nil {
			s.rt.warnIf(slot.shut(context.WithoutCancel(ctx)))
			slot.discard()
		}
	}
	if err := s.withSeat(ctx, nil, c, func(seat *seat) error { return seat.start(ctx, nil, v, r) }); err != nil {
		undo()
		return nil, err
	}
	return undo, nil
}

func assignProperties(r *registry, versions []*version, properties []Property) (map[*Component][]Property, error) {
	if len(properties) == 0 {
		return nil, nil
	}
	versions = slices.SortedFunc(slices.Values(versions), func(a, b *version) int {
		return cmp.Or(cmp.Compare(r.priority(b), r.priority(a)), strings.Compare(a.component.name, b.component.name))
	})
	assigned := map[*Component][]Property{}
	for _, property := range properties {
		at := slices.IndexFunc(versions, func(v *version) bool { return slices.Contains(v.claims, property.Key) })
		if at < 0 {
			return nil, errUnclaimed(versions, property.Key)
		}
		assigned[versions[at].component] = append(assigned[versions[at].component], property)
	}
	return assigned, nil
}

func errUnclaimed(versions []*version, key string) error {
	var claims []string
	for _, v := range versions {
		claims = append(claims, v.claims...)
	}
	err := fmt.Errorf("no component claims the property %q", key)
	if nearest := param.Nearest(key, claims); nearest != "" {
		err = fmt.Errorf("%w; did you mean %q?", err, nearest)
	}
	return &LoadError{key, because(ErrNotFound, "%w", err)}
}

func (s *Scope) wasiConfig(c *Component) wasi.Config {
	config := wasi.Config{
		Args: []string{cmp.Or(c.path, c.name)}, Env: c.options.env, FS: c.files,
		Stdin: s.stdin, Stdout: s.stdout, Stderr: s.stderr,
	}
	if s.job != nil && s.job.program == c {
		config.Args = append(config.Args, s.job.spec.Args...)
	}
	return config
}

// discardLater frees an instance that failed to start, once that is safe.
func (s *Scope) discardLater(in *instance) {
	if s.job == nil || in.version.component.options.onDemand {
		in.close()
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failed = append(s.failed, in)
}

// Close runs the stop hooks, the last component's first, and frees the instances.
// A call in progress gets a second to finish and is then stopped.
func (s *Scope) Close() error {
	s.draining.Store(true)
	err := s.shut(context.Background())
	s.free()
	s.rt.mu.Lock()
	defer s.rt.mu.Unlock()
	delete(s.rt.scopes, s)
	return err
}

// shut runs the stop hooks. Tools stop last, so that they hear of everything.
func (s *Scope) shut(ctx context.Context) error {
	s.mu.Lock()
	s.closed = true
	slots := slices.Clone(s.order)
	s.mu.Unlock()
	r := s.rt.registry.Load()
	var errs []error
	for _, tools := range []bool{false, true} {
		if tools && s.life.Err() == nil {
			s.tellTools(ctx, nil)
		}
		for _, slot := range slices.Backward(slots) {
			if v := r.versionOf(slot.component); tools == (v != nil && v.tool) {
				errs = append(errs, slot.shut(ctx))
			}
		}
	}
	return errors.Join(errs...)
}

// free frees the instances of a scope that runs no more code.
func (s *Scope) free() {
	s.mu.Lock()
	s.closed = true
	slots, failed := slices.Clone(s.order), s.failed
	s.failed = nil
	s.mu.Unlock()
	for _, slot := range slots {
		slot.discard()
	}
	for _, in := range failed {
		in.close()
	}
	s.mpi.close()
	s.plannersMPI.close()
	s.kill(errScopeClosed)
}
