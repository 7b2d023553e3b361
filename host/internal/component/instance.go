package component

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"

	"github.com/wrun-dev/wrun/host/internal/component/adapter"
	"github.com/wrun-dev/wrun/host/internal/component/canon"
	"github.com/wrun-dev/wrun/host/internal/engine"
	"github.com/wrun-dev/wrun/host/internal/replay"
)

// Config shapes an instance.
type Config struct {
	engine.InstanceConfig
	// Recorded makes [Instance.Rollback] possible.
	Recorded bool
	// States holds the state of each Library whose functions take one.
	States []any
	// Links serves the module's Needs.
	Links Links
	// Monitor may be nil.
	Monitor Monitor
}

// Monitor hears of each call of an imported function, by its [Signature.String].
type Monitor interface {
	BeforeImport(name string)
	AfterImport(name string)
}

// Links serves the imports that no Library has.
type Links interface {
	// Call serves the function with that index in [Module.Needs].
	Call(need int, c *Call) error
	// Drop ends a resource that Call gave the guest. Closing says that the guest
	// itself is being closed, outside any call.
	Drop(h *canon.Handle, closing bool) error
}

// Instance is a component with state. One goroutine uses it at a time.
type Instance struct {
	module *Module
	config Config
	core   engine.Instance
	log    *replay.Instance // nil unless calls are recorded
	funcs  []engine.Func
	states []reflect.Value
	frames []*goFrame // made when they are first needed
	// stage is the adapters' memory, or nil.
	stage []byte

	running []bool // for each component instance, whether it has been entered
	// confined says that realloc or post-return is running, which may call no import.
	confined bool
	handles
	// crossings is a stack, of which depth are in use.
	crossings []*crossing
	depth     int
	// passing is the crossing of a plain call, and bytes the exchange of CallBytes. Neither call can nest.
	passing crossing
	bytes   byteExchange
	given   []*Held // see Given
}

// Instantiate makes an instance, and runs none of its code.
func (m *Module) Instantiate(config Config) (*Instance, error) {
	in := &Instance{module: m, config: config, funcs: make([]engine.Func, m.coreFuncs), running: make([]bool, m.parts)}
	in.passing.in = in
	in.tables, in.limit = make([]table, m.parts), min(cmp.Or(config.MemoryLimit/handleCost, maxHandles), maxHandles)
	for _, state := range config.States {
		in.states = append(in.states, reflect.ValueOf(state))
	}
	for _, t := range m.states {
		if !in.state(t).IsValid() {
			return nil, fmt.Errorf("the imports of the component need a %s", t)
		}
	}
	var err error
	if config.Recorded {
		in.log, err = replay.Instantiate(m.code, host{in}, config.InstanceConfig)
		in.core = in.log
	} else {
		in.core, err = m.code.Instantiate(host{in}, config.InstanceConfig)
	}
	if err != nil {
		return nil, err
	}
	return in, nil
}

func (in *Instance) state(t reflect.Type) reflect.Value {
	for _, state := range in.states {
		if state.Type() == t {
			return state
		}
	}
	return reflect.Value{}
}

// Start runs the start functions of the core modules. It comes before any call.
func (in *Instance) Start() error {
	if start := in.core.Func(engine.StartExport); start != nil {
		if err := start.Call(nil); err != nil {
			return err
		}
	}
	if in.module.stage != none {
		in.stage = in.core.MemoryAt(in.module.stage)[:adapter.StageSize:adapter.StageSize]
	}
	return nil
}

// Links returns what the instance was made with.
func (in *Instance) Links() Links { return in.config.Links }

// MemorySize returns the size in bytes of the memories that values pass through.
func (in *Instance) MemorySize() (size uint64) {
	for number := range in.module.memoryCount {
		if number != in.module.stage {
			size += uint64(len(in.memory(number)))
		}
	}
	return size
}

// Stop makes the running call, and each later one, end with a trap. Any goroutine may
// call it, also during or after Close.
func (in *Instance) Stop() { in.core.Stop() }

// Close frees the instance, and drops the host's resources that it owns. No call may be running.
func (in *Instance) Close() {
	for i := range in.tables {
		for _, e := range in.tables[i].entries {
			in.discard(&e)
		}
	}
	in.tables = nil
	in.core.Close()
}

func (in *Instance) coreFunc(number int) engine.Func {
	if f := in.funcs[number]; f != nil {
		return f
	}
	return in.findFunc(number)
}

func (in *Instance) findFunc(number int) engine.Func {
	in.funcs[number] = in.core.Func(coreFuncName(number))
	return in.funcs[number]
}

func (in *Instance) memory(number int) []byte {
	if number == none {
		return nil
	}
	return in.core.MemoryAt(number)
}

// callConfined calls realloc or post-return.
func (in *Instance) callConfined(number int, stack []uint64) error {
	in.confined = true
	err := in.coreFunc(number).Call(stack)
	in.confined = false
	return err
}

var (
	errConfined = errors.New("the guest called an import from its realloc or its post-return function")
	errReenter  = errors.New("a component instance was entered while it was running, or after it had trapped")
)

func (in *Instance) checkMayLeave() error {
	if in.confined || in.stage != nil && in.stage[adapter.Phase] != adapter.Calling {
		return errConfined
	}
	return nil
}

func (in *Instance) enter(parts []int) error {
	for _, p := range parts {
		if in.running[p] {
			return errReenter
		}
		in.running[p] = true
	}
	return nil
}

func (in *Instance) leave(parts []int) {
	for _, p := range parts {
		in.running[p] = false
	}
}

// host implements [engine.Host].
type host struct{ in *Instance }

func (h host) Import(index int, stack []uint64) error {
	f := &h.in.module.hostFuncs[index]
	if f.op != nil {
		if err := f.op(h.in, stack); err != nil {
			return explain("", err)
		}
		return nil
	}
	if monitor := h.in.config.Monitor; monitor != nil && f.name != "" {
		monitor.BeforeImport(f.name)
		defer monitor.AfterImport(f.name)
	}
	if err := h.in.serveLowered(f, stack); err != nil {
		return explain(f.name, err)
	}
	return nil
}

func (host) Try(int, []uint64) error { return engine.ErrWouldBlock }

// explain says whose fault a [canon.Fault] is, and leaves other errors as they are.
func explain(imported string, err error) error {
	switch {
	case isTrap(err) || !isFault(err):
		return err
	case imported != "":
		return fmt.Errorf("bad value from the guest in a call of %s: %w", imported, err)
	}
	return fmt.Errorf("bad value from the guest: %w", err)
}

func isTrap(err error) bool {
	_, ok := err.(*engine.Trap) //nolint:errorlint // The engine wants the very trap of a nested call.
	return ok
}

func isFault(err error) bool {
	_, ok := errors.AsType[canon.Fault](err)
	return ok
}

// asTrap returns the trap for a call that cannot go on.
func asTrap(err error) error {
	if isTrap(err) {
		return err
	}
	return engine.Unwound(explain("", err), nil)
}
