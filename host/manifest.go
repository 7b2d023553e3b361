package host

import (
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/wrun-dev/wrun/abi"
	"github.com/wrun-dev/wrun/host/internal/engine"
	"github.com/wrun-dev/wrun/host/internal/imports"
	"github.com/wrun-dev/wrun/host/internal/param"
	"github.com/wrun-dev/wrun/host/internal/state"
)

// exportStart is where a WASI command begins.
const exportStart = "_start"

// manifest is what a module registers, checked. It is immutable.
type manifest struct {
	// plain marks a module that was made without an SDK.
	plain         bool
	name, version string
	stateless     bool
	step, main    bool
	tool          bool
	funcs         []*function
	funcByName    map[string]*function
	claims, needs []string
	params        []param.Spec
	paramByName   map[string]int
	kept          []*keptSpec
	keptByName    map[string]*keptSpec
}

type function struct {
	name, doc string
	index     int // in manifest.funcs
	// numeric is the type of a plain module's export.
	numeric *engine.Signature
}

type keptSpec struct {
	name string
	// types has the value's own type and then those of its migrations.
	types []*state.Type
}

func (m *manifest) keeps() bool           { return len(m.kept) > 0 }
func (m *manifest) checkpointReady() bool { return m.keeps() || m.stateless }

func (m *manifest) addFunc(f *function) {
	f.index = len(m.funcs)
	m.funcs = append(m.funcs, f)
	m.funcByName[f.name] = f
}

// checkExports refuses a component that cannot be called as the ABI says.
func checkExports(exports map[string]engine.Signature) error {
	if _, ok := exports[exportStart]; ok {
		return errors.New("it is built as a command, and a component must be a reactor; " +
			"build Go with -buildmode=c-shared and C with -mexec-model=reactor, or use wrun build")
	}
	for _, want := range []struct{ name, signature string }{
		{abi.ExportInitialize, "() -> ()"},
		{abi.ExportBuffer, "(i32) -> (i32)"},
		{abi.ExportCall, "(i32, i32) -> (i64)"},
	} {
		if got, ok := exports[want.name]; !ok || got.Text() != want.signature {
			return fmt.Errorf("a component must export %s as %s", want.name, want.signature)
		}
	}
	return nil
}

// plainManifest describes a module that registers nothing: its numeric exports
// are its functions.
func plainManifest(exports map[string]engine.Signature) (*manifest, error) {
	m := &manifest{plain: true, funcByName: map[string]*function{}}
	for _, name := range slices.Sorted(maps.Keys(exports)) {
		signature := exports[name]
		switch {
		case name == exportStart || name == abi.ExportInitialize:
			if len(signature.Params)+len(signature.Results) > 0 {
				return nil, fmt.Errorf("the export %s must take and return nothing", name)
			}
			m.main = m.main || name == exportStart
		case checkName("export", name, 1, 1) == nil:
			m.addFunc(&function{name: name, doc: signature.Text(), numeric: &signature})
		}
	}
	return m, nil
}

// newManifest checks what an instance registered.
func newManifest(raw *imports.Manifest) (*manifest, error) {
	m := &manifest{
		name: raw.Name, version: raw.Version, stateless: raw.Stateless, needs: raw.Needs,
		step: raw.Hooks[abi.HookStep] != nil, tool: raw.Hooks[abi.HookTool] != nil,
		funcByName: map[string]*function{}, paramByName: map[string]int{}, keptByName: map[string]*keptSpec{},
	}
	m.main = raw.Hooks[abi.HookMain] != nil && !m.step
	for _, f := range raw.Funcs {
		if err := checkName("function", f.Name, 1, 1); err != nil {
			return nil, err
		}
		if first := m.funcByName[f.Name]; first != nil {
			return nil, fmt.Errorf("function %q is registered twice, as %q and as %q", f.Name, first.doc, f.Doc)
		}
		m.addFunc(&function{name: f.Name, doc: f.Doc})
	}
	claimed := map[string]bool{}
	for _, claim := range raw.Claims {
		if claimed[claim.Name] {
			return nil, fmt.Errorf("property %q is claimed twice", claim.Name)
		}
		m.claims, claimed[claim.Name] = append(m.claims, claim.Name), true
	}
	for i, p := range raw.Params {
		spec, err := paramSpec(p)
		if err != nil {
			return nil, err
		}
		m.params = append(m.params, spec)
		m.paramByName[p.Name] = i // Declaring them finds a name that is there twice.
	}
	return m, m.addKept(raw)
}

func (m *manifest) addKept(raw *imports.Manifest) error {
	if raw.Stateless && len(raw.Kept) > 0 {
		return fmt.Errorf("it is stateless, so it cannot keep %q", raw.Kept[0].Name)
	}
	for _, kept := range raw.Kept {
		if m.keptByName[kept.Name] != nil {
			return fmt.Errorf("kept value %q is registered twice", kept.Name)
		}
		spec := &keptSpec{name: kept.Name}
		m.kept, m.keptByName[kept.Name] = append(m.kept, spec), spec
	}
	for _, kept := range slices.Concat(raw.Kept, raw.Migrations) {
		spec := m.keptByName[kept.Name]
		if spec == nil {
			return fmt.Errorf("there is a migration for %q, which is not kept", kept.Name)
		}
		t, err := state.ParseType(kept.Type)
		if err == nil && kept.Memory != nil {
			err = t.Check(kept.Memory)
		}
		if err != nil {
			return fmt.Errorf("kept value %q: %w", kept.Name, err)
		}
		spec.types = append(spec.types, t)
	}
	return nil
}

// callbacks returns the ids that one instance gave to the manifest's functions.
// Instances may register in any order, but must register the same things.
func (m *manifest) callbacks(raw *imports.Manifest) ([]int32, error) {
	same := len(raw.Funcs) == len(m.funcs) && len(raw.Params) == len(m.params) && len(raw.Kept) == len(m.kept)
	ids := make([]int32, len(m.funcs))
	for _, f := range raw.Funcs {
		if known := m.funcByName[f.Name]; known != nil {
			ids[known.index] = f.ID
		} else {
			same = false
		}
	}
	for _, kept := range raw.Kept {
		known := m.keptByName[kept.Name]
		same = same && known != nil && known.types[0].String() == kept.Type
	}
	if !same {
		return nil, errors.New("its instances register different things; " +
			"registration cannot depend on files, arguments, variables or params")
	}
	return ids, nil
}

func paramSpec(p imports.Param) (param.Spec, error) {
	if err := checkName("param", p.Name, 1, 1); err != nil {
		return param.Spec{}, err
	}
	var err error
	decode := func(raw string) *param.Value {
		if p.Type == abi.ParamString {
			return &param.Value{Text: raw}
		}
		if len(raw) != 8 {
			err = fmt.Errorf("param %q: a value of type %s takes 8 bytes, not %d", p.Name, p.Type, len(raw))
			return new(param.Value)
		}
		return &param.Value{Bits: binary.LittleEndian.Uint64([]byte(raw))}
	}
	spec := param.Spec{
		Name: p.Name, Doc: p.Doc, Type: p.Type, Default: *decode(p.Default),
		ReadOnly: p.Flags&abi.ParamReadOnly != 0, Secret: p.Flags&abi.ParamSecret != 0,
	}
	if p.Min != "" {
		spec.Min = decode(p.Min)
	}
	if p.Max != "" {
		spec.Max = decode(p.Max)
	}
	for _, choice := range p.Choices {
		spec.Choices = append(spec.Choices, *decode(choice))
	}
	return spec, err
}

// encodeParam returns a value as it crosses the ABI.
func encodeParam(t abi.ParamType, v param.Value) []byte {
	if t == abi.ParamString {
		return []byte(v.Text)
	}
	return binary.LittleEndian.AppendUint64(nil, v.Bits)
}
