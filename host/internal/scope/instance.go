package scope

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sys/cpu"

	"github.com/wrun-dev/wrun/abi"
	"github.com/wrun-dev/wrun/host/internal/catalog"
	"github.com/wrun-dev/wrun/host/internal/engine"
	"github.com/wrun-dev/wrun/host/internal/errs"
	"github.com/wrun-dev/wrun/host/internal/guest"
	"github.com/wrun-dev/wrun/host/internal/imports"
	"github.com/wrun-dev/wrun/host/internal/param"
	"github.com/wrun-dev/wrun/host/internal/state/aside"
	"github.com/wrun-dev/wrun/host/internal/watchdog"
)

// phase is how far an instance has come.
type phase int

const (
	registering phase = iota
	starting
	swapping // it takes another's place or gives up its own, so it may not communicate
	serving
	inMain
	stopped
)

// instance is a version that runs in a scope. It belongs to whoever holds its slot.
type instance struct {
	// An instance has all that it lies in at hand.
	slot  *slot
	pool  *pool
	scope *Scope
	set   *Set

	version *catalog.Version
	env     imports.Env
	guest   guest.Instance

	registered *imports.Manifest
	phase      phase
	// seen is the catalog that the instance has last taken in, and view the scope's view of it.
	seen, view *catalog.Catalog
	params     *param.Group
	callTime   time.Duration

	// life ends when the instance is stopped, which any goroutine may do.
	life   context.Context
	stop   context.CancelCauseFunc
	unlink func()
	// recorded says that its calls can be undone.
	recorded bool
	marks    marks
	// dead says why the instance may never be entered again.
	dead error
	// communicates says that it has used its scope's MPI handles. Those that it has made go
	// with it, unless it shares them with the instance that it follows, or that follows it.
	communicates, sharesHandles bool

	watch watchdog.Call
	frame
	callState

	_ cpu.CacheLinePad // The next instance in memory may run on another core.
}

// instantiate makes an instance for the slot and lets it register.
func (s *slot) instantiate(ctx context.Context, caller *instance, v *catalog.Version, cat *catalog.Catalog) (*instance, error) {
	in, _, err := s.register(ctx, caller, v, cat)
	return in, err
}

// register is instantiate that also returns the manifest. The version has none yet in a probe.
func (s *slot) register(ctx context.Context, caller *instance, v *catalog.Version, cat *catalog.Catalog) (_ *instance, m *guest.Manifest, err error) {
	scope, o := s.pool.scope, v.Options
	in := &instance{slot: s, pool: s.pool, scope: scope, set: scope.set, version: v, registered: new(imports.Manifest)}
	in.env = imports.Env{Host: (*services)(in), Task: scope.config.Task, System: s.pool.system.With(o.Env, o.Files), Network: o.Network, Manifest: in.registered}
	if scope.config.Live != nil && v.Component == scope.config.Program {
		in.env.Instantiate = scope.config.Live.Instantiate
	}
	in.adopt(cat)
	config := guest.Config{InstanceConfig: engine.InstanceConfig{MemoryLimit: o.MemoryLimitIn(in.view), Crowded: in.env.Task != nil}}
	config.Rank = scope.Rank()
	// A standard component has state without declaring it.
	in.recorded = v.Manifest != nil && (v.Keeps() || v.Standard && !v.Stateless) && scope.config.Undo
	config.Undoable = in.recorded
	in.env.Account = &imports.Account{Limit: int64(config.MemoryLimit)}
	if in.guest, err = v.Module.Instantiate(&in.env, config); err != nil {
		return nil, nil, err
	}
	v.Retain() // The caller has a reference, so this cannot fail.
	in.env.Meter.Neighbors = in.env.Task.Neighbors()
	v.Component.Meters.Open(&in.env.Meter, in.guest)
	in.revive()
	in.watch.Init(&scope.set.watchdog, in.limits)
	in.enter(frame{ctx: ctx, caller: caller, name: "the registration", forHost: true, limit: in.hookLimit(in.view.Settings.ReloadTime)})
	m, err = in.guest.Register(v.Manifest)
	if err = in.leave(err); err != nil {
		in.close()
		return nil, nil, err
	}
	in.env.Manifest, in.phase = nil, starting
	return in, m, nil
}

// hookLimit returns the limit for a hook that starts or stops the instance.
func (in *instance) hookLimit(usual time.Duration) time.Duration {
	if in.scope.running() {
		return 0 // The hook may wait for other ranks.
	}
	return usual
}

// adopt takes from a catalog what the instance's calls go by, and reports whether its
// params differ from those that it had.
func (in *instance) adopt(cat *catalog.Catalog) (changed bool) {
	c := in.version.Component
	in.seen, in.view = cat, in.scope.viewOf(cat)
	in.callTime = in.version.Options.CallTimeIn(in.view)
	if cat.VersionOf(c) != in.version {
		return false
	}
	in.env.Observe = in.observer(cat)
	old := in.params
	in.params = in.view.Params.Of(c.Name)
	return old != nil && old != in.params && !slices.Equal(old.Values, in.params.Values)
}

// start takes a registered instance to the point where it can serve. It lists the fields of
// kept values that the instance has no place for.
func (in *instance) start(call frame, from origin) (dropped []string, err error) {
	if in.env.Store = in.version.Options.Store; in.env.Store == nil {
		in.env.Store = cmp.Or(from.store, in.pool.store.Load())
	}
	call.forHost = true // Whoever starts an instance reports its failure.
	if _, err := in.runHook(call, abi.HookParams, []byte{0}); err != nil {
		return nil, err
	}
	if dropped, err = in.restore(call, from.values); err != nil {
		return nil, err
	}
	for _, property := range in.scope.properties[in.version.Component] {
		if err := in.claim(call, property); err != nil {
			return nil, err
		}
	}
	if _, err := in.runHook(call, abi.HookStart, []byte{byte(from.why)}); err != nil {
		return nil, err
	}
	in.env.Meter.NoteState(max(aside.Size(from.values), in.guest.Kept().InPlace()))
	in.guest.Started()
	in.phase = serving
	return dropped, nil
}

func (in *instance) claim(call frame, property Property) error {
	name := in.version.Component.Name
	if !slices.Contains(in.version.Claims, property.Key) {
		return fmt.Errorf("%s no longer claims the property %s", name, property.Key)
	}
	call.name = fmt.Sprintf("%s, for the property %s", name, property.Key)
	in.enter(call)
	err := in.leave(in.guest.Claim(property.Key, property.Value))
	if errs.Has[*errs.CallError](err) {
		return errs.Refuse(property.Key, err)
	}
	return err
}

// runHook runs a hook, if the instance has it.
func (in *instance) runHook(call frame, kind abi.Hook, input []byte) ([]byte, error) {
	call.hook = kind
	in.enter(call)
	reply, err := in.guest.Hook(kind, input)
	return reply, in.leave(err)
}

func (in *instance) close() {
	in.unlink()
	in.stop(errs.ErrClosed)
	in.leaveMPI(!in.sharesHandles)
	in.env.Meter.Close()
	in.guest.Close()
	in.version.Release()
}
