package host

import (
	"context"
	"fmt"
	"strings"

	"github.com/wrun-dev/wrun/abi"
	"github.com/wrun-dev/wrun/host/internal/imports"
	"github.com/wrun-dev/wrun/host/internal/param"
)

// probe learns a module's manifest. It lets the module register in an instance
// that has no grants and belongs to no scope that anyone can see.
func (c *Component) probe(ctx context.Context, m *module) (*manifest, error) {
	exports := m.code.Exports()
	if _, marked := exports[abi.ExportMarker]; !marked {
		return plainManifest(exports)
	}
	if err := checkExports(exports); err != nil {
		return nil, err
	}
	rt := c.rt
	standIn := rt.newComponent(c.path, options{name: c.options.name, params: c.options.params, memoryLimit: c.options.memoryLimit})
	standIn.name = c.name
	scope := rt.newScope(context.Background())
	var output head
	scope.stdin, scope.stdout, scope.stderr = nil, &output, &output
	defer scope.Close()
	slot, err := scope.slotFor(ctx, standIn)
	if err != nil {
		return nil, err
	}
	in, err := slot.first.instantiate(ctx, nil, &version{component: standIn, module: m}, rt.registry.Load())
	if err != nil {
		if said := strings.TrimSpace(output.String()); said != "" {
			return nil, fmt.Errorf("%w\nit printed:\n%s", err, said)
		}
		return nil, err
	}
	defer in.close()
	return newManifest(in.registered)
}

// probeParam resolves a param that is read while the probe registers, before the
// runtime knows of it.
func (c *Component) probeParam(raw *imports.Manifest, index int) ([]byte, error) {
	name := c.nameFor(raw.Name)
	if !raw.Named && c.options.name == "" || name == "" {
		return nil, abi.Errorf(abi.ErrTooEarly, "param %s is read before the component is named", raw.Params[index].Name)
	}
	spec, err := paramSpec(raw.Params[index])
	params := c.rt.registry.Load().params
	if err == nil && len(c.options.params) > 0 {
		params, err = params.WithLayer(param.Layer{Kind: param.Option, Name: name}, c.options.assignments(name))
	}
	if err == nil {
		params, err = params.Declare(name, []param.Spec{spec})
	}
	if err != nil {
		raw.Err = err
		return nil, imports.Halt(err)
	}
	return encodeParam(spec.Type, params.Of(name).Values[0]), nil
}

// head keeps the beginning of what is written to it.
type head struct{ strings.Builder }

func (h *head) Write(p []byte) (int, error) {
	const most = 1024
	h.Builder.Write(p[:min(len(p), most-h.Len())])
	return len(p), nil
}
