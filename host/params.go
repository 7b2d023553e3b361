package host

import (
	"context"
	"maps"
	"slices"

	"github.com/wrun-dev/wrun/host/internal/param"
)

// Params is a runtime's typed settings, by their full names.
type Params struct{ rt *Runtime }

// Params returns the runtime's params.
func (rt *Runtime) Params() Params { return Params{rt} }

// Get describes a param. An unknown name gives a [*ParamError].
func (p Params) Get(name string) (ParamInfo, error) {
	if err := p.rt.loadBuiltinsFor(p.rt.life, param.Assignment{Name: name}); err != nil {
		return ParamInfo{}, err
	}
	params := p.rt.registry.Load().params
	found, ok := params.Lookup(name)
	if !ok {
		return ParamInfo{}, params.NotFound(name)
	}
	return paramInfo(found), nil
}

// All describes every param.
func (p Params) All() []ParamInfo {
	var list []ParamInfo
	for _, found := range p.rt.registry.Load().params.All() {
		list = append(list, paramInfo(found))
	}
	return list
}

// Set changes a param. A call in progress keeps the old value, and every later
// call has the new one. But if a running job uses the component (see [Job]), the
// change takes effect, in every scope, only when the ranks next agree on a point.
// Set does not wait for that.
func (p Params) Set(name, value string) error {
	_, err := p.request(p.rt.life, map[string]string{name: value})
	return err
}

// Apply changes several params, all or none, and waits until the running jobs
// have taken the change. If ctx ends first, the change goes on waiting and the
// error matches [ErrPending].
func (p Params) Apply(ctx context.Context, values map[string]string) error {
	outcome, err := p.request(ctx, values)
	if err != nil || outcome == nil {
		return err
	}
	select {
	case err := <-outcome:
		return err
	case <-ctx.Done():
		return because(ErrPending, "the change is waiting for the ranks to reach a step or a collective")
	}
}

func (p Params) request(ctx context.Context, values map[string]string) (outcome <-chan error, _ error) {
	return p.rt.requestChange(ctx, change{param.Layer{Kind: param.Changed}, assignmentsOf(values)})
}

// assignmentsOf lists values in the order of their names.
func assignmentsOf(values map[string]string) []param.Assignment {
	var list []param.Assignment
	for _, name := range slices.Sorted(maps.Keys(values)) {
		list = append(list, param.Assignment{Name: name, Text: values[name]})
	}
	return list
}

func formatParam(p param.Param) string { return param.Format(p.Type, p.Value) }
