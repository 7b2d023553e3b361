// Package standard calls binaries of the Component Model: it gives their exports names, and
// runs their hooks through the WIT package wrun:host. It knows nothing of scopes or
// reloads, and has no locks.
package standard

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/wrun-dev/wrun/host/internal/component"
	"github.com/wrun-dev/wrun/host/internal/component/canon"
	"github.com/wrun-dev/wrun/host/internal/component/decode"
	"github.com/wrun-dev/wrun/host/internal/component/wit"
	"github.com/wrun-dev/wrun/host/internal/engine"
	"github.com/wrun-dev/wrun/host/internal/guest"
	"github.com/wrun-dev/wrun/host/internal/guest/script"
	"github.com/wrun-dev/wrun/host/internal/guest/wrunhost"
	"github.com/wrun-dev/wrun/host/internal/wasi/services"
	"github.com/wrun-dev/wrun/host/internal/wasi/wasihttp"
)

// Is reports whether wasm is for this package.
func Is(wasm []byte) bool { return decode.IsComponent(wasm) }

type nothing = struct{}

type module struct {
	*component.Module
	// manifest is nil if an instance has to register.
	manifest *guest.Manifest

	register special[nothing, nothing]
	notify   special[string, nothing]
	callback special[callbackArgs, []byte]
	step     special[nothing, bool]
	main     special[nothing, int32]
	run      special[nothing, nothing]
	handler  *wasihttp.Handler // nil unless it is a service

	// These are for the interpreters of scripts.
	textCallback special[callbackArgs, []byte]
	archives     script.Archives
}

type callbackArgs struct {
	ID    uint32
	Input []byte
}

// special is an export that the host calls for its own purposes, or none.
type special[In, Out any] struct {
	export  *component.Export
	binding *component.Binding[In, Out]
}

func (s *special[In, Out]) find(m *component.Module, iface, name string) (err error) {
	if s.export = m.Export(iface, name); s.export == nil {
		return nil
	}
	if s.binding, err = component.Bind[In, Out](s.export.Type, canon.ToGuest); err != nil {
		return fmt.Errorf("it exports %s as %s, which is not its type: %w", s.export, s.export.Type, err)
	}
	return nil
}

func (s *special[In, Out]) call(in *instance, args In) (Out, error) {
	out, err := s.binding.Call(in.Instance, s.export, args)
	return out, guest.AsFailure(err)
}

// Compile compiles a component.
func Compile(ctx context.Context, e engine.Engine, wasm []byte) (guest.Module, error) {
	compiled, err := component.Compile(ctx, e, wasm, libraries...)
	if err != nil {
		return nil, err
	}
	m := &module{Module: compiled}
	m.handler, err = wasihttp.HandlerOf(compiled)
	err = errors.Join(err,
		m.register.find(compiled, wrunhost.Name("lifecycle"), "register"),
		m.notify.find(compiled, wrunhost.Name("lifecycle"), "notify"),
		m.callback.find(compiled, wrunhost.Name("callbacks"), "call"),
		m.textCallback.find(compiled, script.Name("text-callbacks"), "call"),
		m.step.find(compiled, wrunhost.Name("program"), "step"),
		m.main.find(compiled, wrunhost.Name("program"), "main"),
		m.run.find(compiled, "wasi:cli/run@0.2.0", "run"),
		m.checkVersions(),
	)
	if err == nil && m.register.export == nil {
		m.manifest = new(guest.Manifest)
		err = m.describe(m.manifest)
	}
	if err != nil {
		compiled.Close()
		return nil, err
	}
	return m, nil
}

// checkVersions refuses an export of wrun:host that would silently go uncalled.
func (m *module) checkVersions() error {
	for _, e := range m.Exports {
		if unversioned, _ := wit.SplitVersion(e.Interface); strings.HasPrefix(unversioned, "wrun:host/") {
			if want := wrunhost.Name(shortName(unversioned)); !e.Is(want, e.Name) {
				return fmt.Errorf("it exports %s, and wrun has that interface only as %s", e.Interface, want)
			}
		}
	}
	return nil
}

func (m *module) Manifest() *guest.Manifest { return m.manifest }

// describe adds what the binary itself says to what an instance has registered.
func (m *module) describe(manifest *guest.Manifest) error {
	if len(manifest.Funcs)+len(manifest.Claims) > 0 && m.callback.export == nil {
		return fmt.Errorf("it registers functions or claims, and does not export %s", wrunhost.Name("callbacks"))
	}
	if manifest.Step && m.step.export == nil || manifest.Main && m.main.export == nil {
		return fmt.Errorf("it registers a program, and does not export %s", wrunhost.Name("program"))
	}
	if manifest.Keeps() && m.notify.export == nil {
		return fmt.Errorf("it keeps values, and does not export %s#notify", wrunhost.Name("lifecycle"))
	}
	manifest.ABI, manifest.Standard, manifest.Imports = 0, true, m.Needs
	manifest.Main = manifest.Main || m.run.export != nil && !manifest.Step

	exports := slices.DeleteFunc(slices.Clone(m.Exports), isForHost)
	uses := make(map[string]int)
	for _, e := range exports {
		if manifest.Stateless && e.MakesResources() {
			return fmt.Errorf("it is stateless, so %s cannot return a resource, which lives in one instance", e)
		}
		for _, name := range namesOf(e) {
			uses[name]++
		}
	}
	for _, e := range exports {
		// A function outside any interface has only one name, so it wins that.
		names := slices.DeleteFunc(namesOf(e), func(name string) bool {
			return uses[name] > 1 && e.Interface != "" || manifest.Func(name) != nil
		})
		if len(names) == 0 {
			return fmt.Errorf("the export %s has the name of another function", e)
		}
		manifest.AddFunc(&guest.Func{Name: names[0], Export: e}, names[1:]...)
	}
	manifest.OpenParams = slices.ContainsFunc(m.Imports, services.IsConfig)
	manifest.UsesStore = slices.ContainsFunc(m.Imports, func(name string) bool {
		return services.IsKeyValue(name) || wit.Canonical(name) == wit.Canonical(wrunhost.Name("store"))
	}) && (m.archives == nil || m.archives.UsesStore())
	m.describeService(manifest)
	return nil
}

// isForHost reports whether an export is no function for users.
func isForHost(e *component.Export) bool {
	if e.Is("exports", "init") { // componentize-py calls it once, as it builds.
		return true
	}
	unversioned, _ := wit.SplitVersion(e.Interface)
	return strings.HasPrefix(unversioned, "wrun:") || unversioned == "wasi:cli/run" || unversioned == wasihttp.Interface
}

func shortName(unversioned string) string {
	return unversioned[strings.LastIndexByte(unversioned, '/')+1:]
}

// namesOf returns the names by which an export could be called, from the shortest. A dot
// would end the component's name, so there is none in them.
func namesOf(e *component.Export) []string {
	name := e.ShortName()
	names := []string{name}
	if e.Interface != "" {
		unversioned, _ := wit.SplitVersion(e.Interface)
		names = append(names, shortName(unversioned)+"/"+name, unversioned+"/"+name, e.Interface+"/"+name)
	}
	for i, name := range names {
		names[i] = strings.ReplaceAll(name, ".", "_")
	}
	return slices.Compact(names)
}
