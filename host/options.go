package host

import (
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/wrun-dev/wrun/host/internal/grant"
	"github.com/wrun-dev/wrun/host/internal/imports"
	"github.com/wrun-dev/wrun/host/internal/param"
)

// Option names a component, limits it or grants it something. Without grants a
// component has no files, environment or network, and can call nothing.
type Option func(*options)

type options struct {
	name        string
	params      map[string]string
	dirs        []grant.Dir
	env         []string
	calls       []string
	tool        bool
	replace     bool
	network     imports.Network
	memoryLimit *uint64
	callTime    *time.Duration
	// onDemand marks a built-in that nobody named. It starts in a scope when it is called.
	onDemand bool
}

// As gives the component a name in place of its own, so that one module can be
// loaded twice.
func As(name string) Option { return func(o *options) { o.name = name } }

// WithParams sets the component's params, by their short or full names. It wins
// over every source but a change while running.
func WithParams(values map[string]string) Option {
	return func(o *options) {
		if o.params == nil {
			o.params = map[string]string{}
		}
		maps.Copy(o.params, values)
	}
}

// AllowDir grants the folder hostDir, which the guest sees as guestDir or, if
// that is empty, under the same name.
func AllowDir(hostDir, guestDir string) Option {
	return func(o *options) { o.dirs = append(o.dirs, grant.Dir{Host: hostDir, Guest: guestDir}) }
}

// AllowReadDir is [AllowDir] for a folder that the guest may only read.
func AllowReadDir(hostDir, guestDir string) Option {
	return func(o *options) { o.dirs = append(o.dirs, grant.Dir{Host: hostDir, Guest: guestDir, ReadOnly: true}) }
}

// AllowEnv gives the guest an environment variable.
func AllowEnv(name, value string) Option {
	return func(o *options) { o.env = append(o.env, name+"="+value) }
}

// AllowCalls lets the component call the functions whose full names match one of
// the patterns, in which * stands for any text.
func AllowCalls(patterns ...string) Option {
	return func(o *options) { o.calls = append(o.calls, patterns...) }
}

// AllowTool lets the component hear of the host calls that others make.
func AllowTool() Option { return func(o *options) { o.tool = true } }

// AllowReplace lets the component take the place of the built-in of its name.
func AllowReplace() Option { return func(o *options) { o.replace = true } }

// AllowPorts lets the component connect and accept on this machine. Processes
// find each other through dir, which only its user may be able to enter.
func AllowPorts(dir string) Option { return func(o *options) { o.network.Dir = dir } }

// AllowNet lets the component's MPI ports listen on, or dial, HOST or HOST:PORT.
func AllowNet(address string) Option {
	return func(o *options) { o.network.Addresses = append(o.network.Addresses, address) }
}

// WithMemoryLimit takes the place of the param host.memory_limit for the component.
func WithMemoryLimit(bytes uint64) Option { return func(o *options) { o.memoryLimit = &bytes } }

// WithCallTime takes the place of the param host.call_time for the component.
// Zero means no limit.
func WithCallTime(limit time.Duration) Option { return func(o *options) { o.callTime = &limit } }

func gather(list []Option) options {
	var o options
	for _, apply := range list {
		apply(&o)
	}
	return o
}

func (o *options) mayCall(name string) bool {
	return slices.ContainsFunc(o.calls, func(pattern string) bool {
		matched, _ := path.Match(pattern, name) // Load has refused bad patterns.
		return matched
	})
}

// mayReach reports whether mayCall could be true of a name with that first part.
func (o *options) mayReach(first string) bool {
	return slices.ContainsFunc(o.calls, func(pattern string) bool {
		if wild := strings.IndexAny(pattern, `*?[\`); wild >= 0 && strings.HasPrefix(first, pattern[:wild]) {
			return true
		}
		return firstPart(pattern) == first
	})
}

// assignments returns WithParams' values under their full names.
func (o *options) assignments(owner string) []param.Assignment {
	list := assignmentsOf(o.params)
	for i, a := range list {
		if !strings.Contains(a.Name, ".") {
			list[i].Name = owner + "." + a.Name
		}
	}
	return list
}
