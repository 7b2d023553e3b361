package host

import (
	"context"
	"os"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/wrun-dev/wrun/host/internal/param"
	"github.com/wrun-dev/wrun/internal/builtin"
)

// namesBuiltin reports whether path stands for a built-in, since no file has it.
func namesBuiltin(path string) bool {
	if !slices.Contains(builtin.Names(), path) {
		return false
	}
	_, err := os.Stat(path)
	return err != nil
}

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
				_, err := rt.loadPath(ctx, rt.newComponent(name, options{onDemand: true}))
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

// loadBuiltinsFor loads the built-ins that the assignments could be meant for.
func (rt *Runtime) loadBuiltinsFor(ctx context.Context, assignments ...param.Assignment) error {
	for _, a := range assignments {
		if err := rt.loadBuiltins(ctx, builtinFramework(a.Name)); err != nil {
			return err
		}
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
