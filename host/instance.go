package host

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/cpu"

	"github.com/wrun-dev/wrun/abi"
	"github.com/wrun-dev/wrun/host/internal/engine"
	"github.com/wrun-dev/wrun/host/internal/imports"
	"github.com/wrun-dev/wrun/host/internal/param"
)

// phase is how far an instance has come.
type phase int

const (
	registering phase = iota
	starting
	succeeding // starting to take over from another, which may yet be undone
	serving
	inMain
)

// instance is a version running in a scope. It belongs to whoever holds its seat.
type instance struct {
	seat    *seat
	scope   *Scope
	version *version
	env     imports.Env
	guest   engine.Instance

	registered *imports.Manifest
	ids        []int32 // of the callbacks for version.funcs
	phase      phase
	// seen is the registry that params and callTime were taken from.
	seen     *registry
	params   *param.Group
	callTime time.Duration

	buffer, dispatch engine.Func
	input            []byte // the guest's input buffer
	stack            [2]uint64

	// life ends when the instance is stopped, which any goroutine may do.
	life     context.Context
	stop     context.CancelCauseFunc
	unlinked func() bool
	// communicates says that it has used its scope's MPI handles.
	communicates bool
	// dead says why the instance may never be entered again.
	dead error

	// idle is locked whenever no call runs. The watchdog, which only tries the
	// lock, can therefore read the frame of a call that cannot end meanwhile.
	idle   sync.Mutex
	listed atomic.Bool // the watchdog will look at the instance
	frame
	alarm     *alarm
	handles   *imports.Rank   // see Rank
	blocked   context.Context // see Waits
	unblock   context.CancelFunc
	nestedErr error // of the last call that the guest made

	_ cpu.CacheLinePad // The next instance may be on another core.
}

// instantiate makes an instance for the seat and lets it register. The version
// has no manifest yet if this is its probe.
func (s *seat) instantiate(ctx context.Context, caller *instance, v *version, r *registry) (*instance, error) {
	scope, c := s.slot.scope, v.component
	in := &instance{seat: s, scope: scope, version: v, registered: new(imports.Manifest)}
	in.env = imports.Env{Host: (*services)(in), Task: scope.task, System: s.slot.system, Network: c.options.network, Manifest: in.registered}
	in.adopt(r)
	config := engine.InstanceConfig{MemoryLimit: r.settings.memoryLimit, Crowded: scope.task != nil}
	if c.options.memoryLimit != nil {
		config.MemoryLimit = *c.options.memoryLimit
	}
	var err error
	if in.guest, err = v.module.code.Instantiate(&in.env, config); err != nil {
		return nil, err
	}
	v.module.retain()
	in.env.Instance = in.guest
	in.life, in.stop = context.WithCancelCause(s.slot.life)
	in.unlinked = context.AfterFunc(in.life, in.guest.Stop)
	in.idle.Lock()
	if err := in.register(ctx, caller); err != nil {
		in.close()
		return nil, err
	}
	return in, nil
}

func (in *instance) register(ctx context.Context, caller *instance) error {
	c := frame{ctx: ctx, caller: caller, name: "the registration", forHost: true}
	if in.scope.job == nil {
		c.limit = in.seen.settings.reloadTime
	}
	var err error
	for _, name := range []string{engine.StartExport, abi.ExportInitialize} {
		if err == nil && in.guest.Func(name) != nil {
			err = in.callExport(c, name, nil)
		}
	}
	in.env.Manifest, in.phase = nil, starting
	if in.registered.Err != nil {
		return in.registered.Err
	}
	if v := in.version; err == nil && v.manifest != nil && !v.plain {
		in.buffer, in.dispatch = in.guest.Func(abi.ExportBuffer), in.guest.Func(abi.ExportCall)
		in.ids, err = v.callbacks(in.registered)
	}
	return err
}

// adopt takes from a registry what the instance's calls go by, and reports
// whether its params differ from those that it had.
func (in *instance) adopt(r *registry) (changed bool) {
	c := in.version.component
	in.seen, in.callTime = r, r.settings.callTime
	if c.options.callTime != nil {
		in.callTime = *c.options.callTime
	}
	if r.byName[c.name] != in.version {
		return false
	}
	in.env.Observe = in.observer(r)
	old := in.params
	in.params = r.params.Of(c.name)
	return old != nil && old != in.params && !slices.Equal(old.Values, in.params.Values)
}

// origin is what an instance starts from.
type origin struct {
	why    abi.Start
	values []keptValue
	note   string // for the user, if that is not what they would expect
}

// start takes a registered instance to the point where it can serve.
func (in *instance) start(c frame, from origin) (dropped []string, err error) {
	c.forHost = true // Whoever starts an instance reports its failure.
	if _, err := in.hook(c, abi.HookParams, []byte{0}); err != nil {
		return nil, err
	}
	if dropped, err = in.restore(c, from.values); err != nil {
		return nil, err
	}
	for _, property := range in.scope.properties[in.version.component] {
		if err := in.claim(c, property); err != nil {
			return nil, err
		}
	}
	if _, err := in.hook(c, abi.HookStart, []byte{byte(from.why)}); err != nil {
		return nil, err
	}
	in.phase = serving
	return dropped, in.dead
}

func (in *instance) claim(c frame, property Property) error {
	for _, claim := range in.registered.Claims {
		if claim.Name == property.Key {
			c.name = fmt.Sprintf("%s, for the property %s", in.version.component.name, property.Key)
			_, err := in.invoke(c, claim.ID, []byte(property.Value))
			if _, refused := errors.AsType[*CallError](err); refused {
				return &LoadError{property.Key, err}
			}
			return err
		}
	}
	return fmt.Errorf("%s no longer claims the property %s", in.version.component.name, property.Key)
}

var hookNames = [...]string{
	abi.HookParams: "change hook", abi.HookRestore: "restoring of kept values", abi.HookStart: "start hook",
	abi.HookStep: "step", abi.HookMain: "main", abi.HookSave: "saving of kept values",
	abi.HookStop: "stop hook", abi.HookTool: "tool hook",
}

// hook runs a hook, if the instance has it.
func (in *instance) hook(c frame, kind abi.Hook, input []byte) ([]byte, error) {
	callback := in.registered.Hooks[kind]
	if callback == nil || in.dispatch == nil {
		return nil, nil
	}
	if callback.Name == "" {
		callback.Name = in.version.component.name + "'s " + hookNames[kind]
	}
	c.name = callback.Name
	return in.invoke(c, callback.ID, input)
}

func (in *instance) close() {
	in.unlinked()
	in.stop(ErrClosed)
	in.scope.releaseMemory(in)
	in.guest.Close()
	in.version.module.release()
}
