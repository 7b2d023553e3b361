package host

import (
	"context"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/wrun-dev/wrun/host/internal/param"
	"github.com/wrun-dev/wrun/internal/builtin"
)

// toolFramework has the built-ins that are loaded only when they are named.
const toolFramework = "tool"

// loadBuiltins loads the built-in members of a framework that nothing has taken
// the place of. Each starts in a scope when it is first called there.
func (rt *Runtime) loadBuiltins(ctx context.Context, framework string) error {
	if !selects(framework) {
		return nil
	}
	rt.builtins.Lock()
	defer rt.builtins.Unlock()
	var loads errgroup.Group
	for _, name := range builtin.Names() {
		if firstPart(name) == framework && rt.registry.Load().byName[name] == nil {
			loads.Go(func() error {
				c := rt.newComponent(name, options{onDemand: true})
				c.builtin = true
				_, err := rt.loadPath(ctx, c)
				return err
			})
		}
	}
	return loads.Wait()
}

// builtinFramework returns the framework of built-ins that a param of that name
// could belong to, or "".
func builtinFramework(paramName string) string {
	for _, name := range builtin.Names() {
		framework := firstPart(name)
		rest, ok := strings.CutPrefix(strings.TrimPrefix(strings.ToLower(paramName), "wrun_"), framework)
		if ok && (rest == "" || strings.ContainsAny(rest[:1], "._-")) {
			return framework
		}
	}
	return ""
}

// loadBuiltinsFor loads the built-ins that a param of that name could belong to.
func (rt *Runtime) loadBuiltinsFor(ctx context.Context, paramName string) error {
	if framework := builtinFramework(paramName); framework != "" {
		return rt.loadBuiltins(ctx, framework)
	}
	return nil
}

// mentioned lists the frameworks that have a member, or a param that has been set.
func (r *registry) mentioned() []string {
	frameworks := r.frameworks()
	for _, unknown := range r.params.Unknown() {
		frameworks = append(frameworks, builtinFramework(unknown.Err.Name))
	}
	return frameworks
}

// loadMentionedBuiltins loads the built-ins whose params have been set, so that
// a mistake in those shows at the start.
func (rt *Runtime) loadMentionedBuiltins(ctx context.Context) error {
	for _, framework := range rt.registry.Load().mentioned() {
		if err := rt.loadBuiltins(ctx, framework); err != nil {
			return err
		}
	}
	return rt.registry.Load().checkFields(new(param.Set))
}
