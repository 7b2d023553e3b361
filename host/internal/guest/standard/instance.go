package standard

import (
	"cmp"
	"encoding/binary"
	"errors"
	"strings"
	"time"

	"github.com/wrun-dev/wrun/abi"
	"github.com/wrun-dev/wrun/host/internal/component"
	"github.com/wrun-dev/wrun/host/internal/guest"
	"github.com/wrun-dev/wrun/host/internal/imports"
	"github.com/wrun-dev/wrun/host/internal/state/kept"
	"github.com/wrun-dev/wrun/host/internal/wasi/wasihttp"
)

// maxKeptReply is the size of the largest buffer for replies that is used again.
const maxKeptReply = 1 << 20

type instance struct {
	*component.Instance
	module     *module
	env        *imports.Env
	registered *imports.Manifest
	schema     *kept.Schema
	callbacks  map[string]int32 // the ids of the registered functions

	http      *wasihttp.State
	hasServed bool // it has handled an HTTP request
	reply     []byte
	began     time.Time // of the running import, if tools hear of it
}

func (m *module) Instantiate(env *imports.Env, config guest.Config) (guest.Instance, error) {
	in := &instance{module: m, env: env, registered: env.Manifest}
	var err error
	in.Instance, err = m.Module.Instantiate(component.Config{
		InstanceConfig: config.InstanceConfig, Recorded: config.Undoable || m.handler != nil,
		States: in.states(config), Links: env.Host.(guest.Linker).Links(), Monitor: in,
	})
	if err != nil {
		return nil, err
	}
	return in, nil
}

func (in *instance) Register(known *guest.Manifest) (*guest.Manifest, error) {
	err := in.Start()
	if in.module.register.export == nil || err != nil {
		return known, err
	}
	raw := in.registered
	_, err = in.module.register.call(in, nothing{})
	if err = cmp.Or(raw.Err, err); err == nil && known == nil {
		if known, err = guest.NewManifest(raw); err == nil {
			err = in.module.describe(known)
		}
	}
	if err != nil {
		return nil, err
	}
	in.schema, in.callbacks = known.Kept, make(map[string]int32)
	for _, callback := range raw.Funcs {
		in.callbacks[callback.Name] = callback.ID
	}
	return known, known.CheckSame(raw)
}

func (in *instance) Component() *component.Instance { return in.Instance }

func (in *instance) Exchange(f *guest.Func, x component.Exchange) error {
	return guest.AsFailure(in.Instance.Call(f.Export, x))
}

func (in *instance) Call(f *guest.Func, input []byte) ([]byte, error) {
	if f.Export == nil {
		return in.callBack(f, input)
	}
	reply, err := in.CallBytes(f.Export, in.reply[:0], input)
	if cap(reply) <= maxKeptReply {
		in.reply = reply
	}
	if bad, ok := err.(*component.BadInput); ok { //nolint:errorlint // One within a trap is another guest's.
		return nil, guest.Failure(bad.Error())
	}
	return reply, guest.AsFailure(err)
}

func (in *instance) Claim(key, value string) error {
	for _, claim := range in.registered.Claims {
		if claim.Name == key {
			_, err := in.module.callback.call(in, callbackArgs{uint32(claim.ID), []byte(value)})
			return err
		}
	}
	return guest.Failure("this instance has not claimed it")
}

// events has the case of lifecycle.event for each hook, by the hook's input.
var events = map[abi.Hook][]string{
	abi.HookParams:  {"params-loaded", "params-changed"},
	abi.HookRestore: {"restore"},
	abi.HookStart:   {abi.StartFresh: "started", abi.StartReloaded: "reloaded", abi.StartRestored: "restored"},
	abi.HookSave:    {"save"},
	abi.HookStop:    {"stop"},
}

func (in *instance) Hook(kind abi.Hook, input []byte) (reply []byte, err error) {
	switch m := in.module; {
	case kind == abi.HookMain:
		return in.main()
	case kind == abi.HookStep:
		done, err := m.step.call(in, nothing{})
		if done {
			reply = []byte{1}
		}
		return reply, err
	case m.notify.export != nil && len(input) == 0:
		_, err = m.notify.call(in, events[kind][0])
	case m.notify.export != nil:
		_, err = m.notify.call(in, events[kind][input[0]])
	}
	return nil, err
}

func (in *instance) main() (reply []byte, err error) {
	var status int32
	if in.registered.Hooks[abi.HookMain] != nil {
		status, err = in.module.main.call(in, nothing{})
	} else if _, err = in.module.run.call(in, nothing{}); errors.As(err, new(guest.Failure)) {
		status, err = 1, nil // WASI's run says only that it has failed.
	}
	if status != 0 {
		reply = binary.LittleEndian.AppendUint32(nil, uint32(status))
	}
	return reply, err
}

func (in *instance) Kept() kept.Guest {
	return kept.Guest{Schema: in.schema, Values: in.registered.Kept, Run: func(hook abi.Hook, slots []kept.Slot) error {
		in.env.Kept = slots
		_, err := in.Hook(hook, nil)
		in.env.Kept = nil
		return err
	}}
}

// BeforeImport implements [component.Monitor].
func (in *instance) BeforeImport(name string) {
	in.env.Meter.Pause()
	if task := in.env.Task; task != nil && strings.HasPrefix(name, "wasi:") {
		task.EnterBlocking() // WASI makes system calls.
	}
	if in.env.Observe != nil {
		in.began = time.Now()
	}
}

// AfterImport implements [component.Monitor].
func (in *instance) AfterImport(name string) {
	if task := in.env.Task; task != nil && strings.HasPrefix(name, "wasi:") {
		task.ExitBlocking()
	}
	// Tools hear of wrun:host by the names of the imports behind it.
	if in.env.Observe != nil && !strings.HasPrefix(name, "wrun:") {
		in.env.Observe(imports.Event{Call: name, Peer: -1, Start: in.began, Duration: time.Since(in.began)})
	}
	in.env.Meter.Resume()
}
