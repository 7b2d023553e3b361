package host

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"
	"time"

	"github.com/wrun-dev/wrun/host/internal/param"
	"github.com/wrun-dev/wrun/internal/bounded"
)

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

func (rt *Runtime) watchParamFiles(since time.Time) {
	for _, layer := range fileLayers(&rt.config) {
		rt.watcher.Add(func() {
			c, err := readLayer(layer)
			if err == nil {
				_, err = rt.requestChange(rt.life, c)
			}
			if err != nil && !errors.Is(err, ErrClosed) {
				rt.warnf("params not changed: %v", err)
			}
		}).Set([]string{layer.Name}, since)
	}
}
