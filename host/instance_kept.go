package host

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/wrun-dev/wrun/abi"
	"github.com/wrun-dev/wrun/host/internal/checkpoint"
	"github.com/wrun-dev/wrun/host/internal/imports"
	"github.com/wrun-dev/wrun/host/internal/state"
)

// keptValue is a kept value outside its instance.
type keptValue = checkpoint.Value

// fitError says why a kept value does not fit a version.
type fitError struct {
	name string
	err  error
}

func (e *fitError) Error() string { return fmt.Sprintf("kept value %q %v", e.name, e.err) }

// save flushes the instance's streams and returns its kept values. They lie in
// its memory, and are valid until it is entered again.
func (in *instance) save(c frame) ([]keptValue, error) {
	slots := make([]imports.KeptBytes, len(in.registered.Kept))
	for i := range slots {
		slots[i].Form = abi.KeptNone
	}
	in.env.Kept = slots
	_, err := in.hook(c, abi.HookSave, nil)
	in.env.Kept = nil
	if err = cmp.Or(err, in.dead); err != nil {
		return nil, err
	}
	var values []keptValue
	for i, kept := range in.registered.Kept {
		if kept.Memory != nil {
			values = append(values, keptValue{Name: kept.Name, Type: kept.Type, Data: kept.Memory})
		} else if slots[i].Form != abi.KeptNone {
			values = append(values, keptValue{Name: kept.Name, Type: kept.Type, Data: slots[i].Data})
		}
	}
	return values, nil
}

// snapshot is save for a reload or a checkpoint. It does not stop when ctx ends,
// because the instance has to outlast one that is called off.
func (in *instance) snapshot(ctx context.Context, caller *instance) ([]keptValue, error) {
	return in.save(frame{ctx: context.WithoutCancel(ctx), caller: caller, limit: in.callTime})
}

func cloneValues(values []keptValue) []keptValue {
	values = slices.Clone(values)
	for i := range values {
		values[i].Data = bytes.Clone(values[i].Data)
	}
	return values
}

// restore puts values into a new instance, and names what it has no place for.
func (in *instance) restore(c frame, values []keptValue) (dropped []string, err error) {
	if len(values) == 0 {
		return nil, nil
	}
	// A field that is new keeps the value that the new version starts with.
	var initial []keptValue
	var saveErr error
	fitted, dropped, err := in.version.fit(values, func(name string) []byte {
		if initial == nil && saveErr == nil {
			initial, saveErr = in.save(c)
		}
		if at := slices.IndexFunc(initial, func(v keptValue) bool { return v.Name == name }); at >= 0 {
			return initial[at].Data
		}
		return nil
	})
	if err = cmp.Or(saveErr, err); err != nil {
		return nil, err
	}
	slots := make([]imports.KeptBytes, len(in.registered.Kept))
	for i, kept := range in.registered.Kept {
		value, ok := fitted[kept.Name]
		switch {
		case !ok:
			value.Form = abi.KeptNone
		case kept.Memory != nil && value.Form == 0:
			if len(value.Data) != len(kept.Memory) {
				return nil, &fitError{kept.Name, fmt.Errorf("was %d bytes and is now %d", len(value.Data), len(kept.Memory))}
			}
			copy(kept.Memory, value.Data)
			value = imports.KeptBytes{Form: abi.KeptNone}
		}
		slots[i] = value
	}
	in.env.Kept = slots
	_, err = in.hook(c, abi.HookRestore, nil)
	in.env.Kept = nil
	return dropped, err
}

// fit converts values to the types in which the manifest's module takes them.
func (m *manifest) fit(values []keptValue, initial func(name string) []byte) (_ map[string]imports.KeptBytes, dropped []string, _ error) {
	fitted := map[string]imports.KeptBytes{}
	for _, value := range values {
		spec := m.keptByName[value.Name]
		if spec == nil {
			dropped = append(dropped, value.Name)
			continue
		}
		from, err := state.ParseType(value.Type)
		if err != nil {
			return nil, nil, &fitError{value.Name, fmt.Errorf("has an unknown type: %w", err)}
		}
		kept, err := spec.fit(value.Data, from, func() []byte { return initial(value.Name) })
		if err != nil {
			return nil, nil, &fitError{value.Name, err}
		}
		for _, field := range state.Dropped(from, spec.types[kept.Form]) {
			dropped = append(dropped, value.Name+field)
		}
		fitted[value.Name] = kept
	}
	return fitted, dropped, nil
}

// fit picks the form in which a value is taken: one whose type is just the same,
// or else the first that drops none of its fields, or else its own.
func (k *keptSpec) fit(data []byte, from *state.Type, initial func() []byte) (imports.KeptBytes, error) {
	if form := slices.IndexFunc(k.types, from.Equal); form >= 0 {
		return imports.KeptBytes{Form: int32(form), Data: data}, from.Check(data)
	}
	own, err := state.Convert(data, from, k.types[0], initial)
	if err != nil || len(state.Dropped(from, k.types[0])) > 0 {
		for i, old := range k.types[1:] {
			if converted, err := state.Convert(data, from, old, nil); err == nil && len(state.Dropped(from, old)) == 0 {
				return imports.KeptBytes{Form: int32(i + 1), Data: converted}, nil
			}
		}
	}
	return imports.KeptBytes{Data: own}, err
}

// describeDropped returns a warning about what a new version has no place for, or "".
func describeDropped(c *Component, dropped []string) string {
	if len(dropped) == 0 {
		return ""
	}
	return fmt.Sprintf("%s no longer keeps %s; dropped", c.name, strings.Join(dropped, ", "))
}
