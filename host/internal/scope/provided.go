package scope

import (
	"context"
	"fmt"

	"github.com/wrun-dev/wrun/host/internal/catalog"
	"github.com/wrun-dev/wrun/host/internal/errs"
	"github.com/wrun-dev/wrun/host/internal/joined"
)

func callProvided(ctx context.Context, caller *instance, p *catalog.Provided, input []byte) ([]byte, error) {
	if caller == nil {
		return runProvided(ctx, p, input)
	}
	s := caller.scope
	call := &providedCall{scope: s, component: caller.version.Component.Name}
	call.Init(ctx, caller)
	defer call.Return()
	caller.env.MayWrite(input) // The embedder's function may work in place.
	if s.config.Task == nil {
		return runProvided(call, p, input)
	}
	var reply []byte
	var err error
	s.config.Task.Isolate(func() { reply, err = runProvided(call, p, input) })
	return reply, err
}

func runProvided(ctx context.Context, p *catalog.Provided, input []byte) (reply []byte, err error) {
	defer func() {
		if value := recover(); value != nil {
			reply, err = nil, errs.NewCallError(p.Name, fmt.Sprint("panic: ", value), nil)
		}
	}()
	if reply, err = p.Run(ctx, input); err != nil {
		return nil, errs.NewCallError(p.Name, err.Error(), err)
	}
	return reply, nil
}

// CallerOf says which component, in which scope, called the provided function that
// was given ctx. The scope is nil if none did.
func CallerOf(ctx context.Context) (*Scope, string) {
	if call, ok := ctx.Value(chainKey{}).(*providedCall); ok {
		return call.scope, call.component
	}
	return nil, ""
}

// providedCall is the context of a provided function that a guest has called.
type providedCall struct {
	joined.Lazy
	scope     *Scope
	component string
}

func (c *providedCall) Value(key any) any {
	if key == (chainKey{}) {
		return c
	}
	return c.Lazy.Value(key)
}

func (c *providedCall) chain() (held chain) {
	c.WithCaller(func(ctx context.Context, caller joined.Caller) { held = chainOf(ctx, caller.(*instance)) })
	return held
}
