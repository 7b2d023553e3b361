package host

import (
	"cmp"
	"context"
	"fmt"
	"sync"
)

type provided struct {
	name, doc string
	run       func(ctx context.Context, in []byte) ([]byte, error)
}

// Provide registers a Go function under a full name, such as app.user. Guests
// that are granted it by [AllowCalls] call it like any other.
//
// The function gets the context of the outermost call, which [CallerOf] takes. It
// also ends if the calling guest is stopped, and when the function returns. To call
// into the runtime the function passes it on, so that a cycle is an error and not a
// hang. It must not keep in, which lies in the guest's memory. A panic becomes the
// call's error.
func (rt *Runtime) Provide(name, doc string, run func(ctx context.Context, in []byte) ([]byte, error)) error {
	if err := checkName("function", name, 2, 3); err != nil {
		return err
	}
	return rt.update(func(r *registry) error { return r.provide(&provided{name, doc, run}) })
}

// Caller is the component that called a provided function.
type Caller struct {
	Component string
	Scope     *Scope
	// Rank is -1 outside a job.
	Rank int
}

// CallerOf says who called the provided function that was given ctx. It returns
// false if no component did.
func CallerOf(ctx context.Context) (Caller, bool) {
	if call, ok := ctx.Value(chainKey{}).(*providedCall); ok {
		return call.caller, true
	}
	return Caller{}, false
}

// providedCall is the context of a provided function that a guest called. Most
// never ask when it ends, so that part is made on demand.
type providedCall struct {
	context.Context // of the outermost call
	caller          Caller

	mu sync.Mutex
	// guest is nil once the function has returned. Until then it is suspended, so
	// any goroutine may look at its callers.
	guest  *instance
	joined context.Context
	cancel context.CancelFunc
}

func (c *providedCall) Done() <-chan struct{} { return c.ending().Done() }
func (c *providedCall) Err() error            { return c.ending().Err() }

func (c *providedCall) ending() context.Context {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.joined == nil {
		if c.joined, c.cancel = join(c.Context, c.guest.lives()...); c.guest == nil {
			c.cancel()
		}
	}
	return c.joined
}

func (c *providedCall) Value(key any) any {
	if key == (chainKey{}) {
		return c
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return cmp.Or(c.joined, c.Context).Value(key)
}

func (c *providedCall) chain() chain {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.guest == nil {
		return chain{}
	}
	return chainOf(c.Context, c.guest)
}

func (c *providedCall) end() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.guest = nil; c.cancel != nil {
		c.cancel()
	}
}

func (p *provided) call(ctx context.Context, scope *Scope, caller *instance, input []byte) (reply []byte, err error) {
	if caller != nil {
		call := &providedCall{Context: ctx, caller: Caller{caller.version.component.name, scope, scope.rank}, guest: caller}
		defer call.end()
		ctx = call
		scope.task.Stray()
		defer scope.task.Return()
	}
	defer func() {
		if value := recover(); value != nil {
			reply, err = nil, &CallError{Func: p.name, Message: fmt.Sprint("panic: ", value)}
		}
	}()
	if reply, err = p.run(ctx, input); err != nil {
		return nil, &CallError{Func: p.name, Message: err.Error(), cause: err}
	}
	return reply, nil
}
