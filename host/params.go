package host

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"sync"

	"github.com/wrun-dev/wrun/host/internal/param"
	"github.com/wrun-dev/wrun/internal/bounded"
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

// initialParams gathers the sources that config names and declares the host's own.
func initialParams(config *Config) (*param.Set, error) {
	flags, err := param.FromFlags(config.Params)
	if err != nil {
		return nil, err
	}
	sources := []change{
		{param.Layer{Kind: param.Default}, assignmentsOf(config.Defaults)},
		{param.Layer{Kind: param.Environment}, param.FromEnviron(config.Environ)},
		{param.Layer{Kind: param.Flag}, flags},
	}
	for _, layer := range fileLayers(config) {
		file, err := readLayer(layer)
		if err != nil {
			return nil, err
		}
		sources = append(sources, file)
	}
	if !slices.ContainsFunc(sources, func(c change) bool { return len(c.Assignments) > 0 || c.Layer.Name != "" }) {
		return defaultParams()
	}
	return declareHost(sources)
}

// defaultParams is immutable, so the runtimes that set nothing can share it.
var defaultParams = sync.OnceValues(func() (*param.Set, error) { return declareHost(nil) })

func declareHost(sources []change) (params *param.Set, err error) {
	params = new(param.Set)
	for _, c := range sources {
		if params, err = params.WithLayer(c.Layer, c.Assignments); err != nil {
			return nil, err
		}
	}
	if params, err = params.Declare(hostName, hostSpecs()); err != nil {
		return nil, err
	}
	return params, firstUnknown(params, hostName)
}

func fileLayers(config *Config) []param.Layer {
	var layers []param.Layer
	for _, path := range config.OptionalParamFiles {
		layers = append(layers, param.Layer{Kind: param.ConfigFile, Name: path})
	}
	for _, path := range config.ParamFiles {
		layers = append(layers, param.Layer{Kind: param.File, Name: path})
	}
	return layers
}

func readLayer(layer param.Layer) (change, error) {
	data, err := bounded.ReadFile(layer.Name, param.MaxFileSize)
	if err != nil && (layer.Kind == param.File || !errors.Is(err, fs.ErrNotExist)) {
		return change{}, &ParamError{Err: fmt.Errorf("params file: %w", err)}
	}
	assignments, err := param.ParseFile(layer.Name, data)
	return change{layer, assignments}, err
}

// firstUnknown returns the error for a name that may not be unknown. If owner is
// set, it looks only at the names that were meant for that owner.
func firstUnknown(params *param.Set, owner string) error {
	for _, unknown := range params.Unknown() {
		meant, _ := splitName(unknown.Err.Name)
		own := unknown.Layer == param.Layer{Kind: param.Option, Name: owner}
		if unknown.Fatal && (owner == "" || meant == owner || own) {
			return unknown.Err
		}
	}
	return nil
}

// checkNames is firstUnknown that also warns of the names that may be unknown.
func (rt *Runtime) checkNames(params *param.Set, owner string) error {
	if err := firstUnknown(params, owner); err != nil {
		return err
	}
	if owner != "" && rt.config.ManualStart {
		return nil // The name may be for a component that comes later.
	}
	for _, unknown := range params.Unknown() {
		if !unknown.Fatal {
			rt.warnOnce(unknown.Err.Error(), "%v", unknown.Err)
		}
	}
	return nil
}

func formatParam(p param.Param) string { return param.Format(p.Type, p.Value) }
