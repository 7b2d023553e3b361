package scope

import (
	"context"
	"errors"
	"fmt"

	"github.com/wrun-dev/wrun/host/internal/catalog"
	"github.com/wrun-dev/wrun/host/internal/component"
	"github.com/wrun-dev/wrun/host/internal/component/canon"
	"github.com/wrun-dev/wrun/host/internal/component/wit"
	"github.com/wrun-dev/wrun/host/internal/errs"
	"github.com/wrun-dev/wrun/host/internal/guest"
)

// links serves the imports of a standard component with other components and with provided
// functions. It implements [component.Links].
type links struct {
	in *instance
	// routes has the imports that have been called since the catalog came into force.
	routes  map[int]*importRoute
	catalog *catalog.Catalog
}

// Links implements [guest.Linker].
func (sv *services) Links() component.Links { return &links{in: (*instance)(sv)} }

type importRoute struct {
	catalog.Link
	f *Func
	// typed is set for a provided function with Go types.
	typed func(context.Context, *component.Call) error
}

func (l *links) route(need int) (*importRoute, error) {
	in := l.in
	if cat := in.set.Catalog.Load(); cat != l.catalog {
		l.catalog, l.routes = cat, make(map[int]*importRoute)
	}
	if r := l.routes[need]; r != nil {
		return r, nil
	}
	imported := in.version.Imports[need]
	link, err := l.catalog.Link(in.version, imported)
	if err != nil {
		return nil, err
	}
	r := &importRoute{Link: link, f: &Func{scope: in.scope, name: link.Name}}
	if p := link.Provided; p != nil && p.Typed != nil {
		r.typed, _ = p.Typed(imported.Type) // Link has checked that it fits.
	}
	l.routes[need] = r
	return r, nil
}

// Call traps the guest if the callee fails in a way that the import's type cannot carry.
func (l *links) Call(need int, c *component.Call) error {
	in := l.in
	if in.phase == registering {
		return errRegistering
	}
	r, err := l.route(need)
	switch {
	case err != nil:
		return err
	case r.typed != nil:
		_, err = callProvided(in.ctx, in, &catalog.Provided{Name: r.Name, Run: func(ctx context.Context, _ []byte) ([]byte, error) {
			return nil, r.typed(ctx, c)
		}}, nil)
	case r.Provided != nil:
		err = callWithBytes(c, func(input []byte) ([]byte, error) { return callProvided(in.ctx, in, r.Provided, input) })
	default:
		_, err = r.f.call(in.ctx, in, nil, nil, func(callee guest.Instance, f *guest.Func) error { return r.relay(c, callee, f) })
	}
	if in.life.Err() != nil {
		return context.Cause(in.life)
	}
	if failed, ok := err.(*errs.CallError); ok && !errs.Has[canon.Fault](err) { //nolint:errorlint // Only the callee's own.
		if c.Fail(errors.New(failed.Message)) == nil {
			in.nestedErr = err
			return nil
		}
	}
	return err
}

// relay makes the call while it holds the callee, whose version may be newer than the route.
func (r *importRoute) relay(c *component.Call, callee guest.Instance, f *guest.Func) error {
	if f != r.Func {
		if err := (catalog.Link{Func: f}).Check(c.Type); err != nil {
			return fmt.Errorf("%s: %w", r.Name, err)
		}
	}
	if f.Export == nil {
		return callWithBytes(c, func(input []byte) ([]byte, error) { return callee.Call(f, input) })
	}
	return callee.(guest.Typed).Exchange(f, component.Relay{Call: c, To: f.Export.Type})
}

// callWithBytes serves a typed call with a function that has no type.
func callWithBytes(c *component.Call, call func(input []byte) ([]byte, error)) (err error) {
	var input []byte
	if len(c.Type.Params.Fields) > 0 {
		if input, err = c.Reader.AppendValue(nil, canon.Input(c.Type), c.Args); err != nil {
			return err
		}
	}
	reply, err := call(input)
	success, _ := canon.Success(c.Type)
	if err != nil || success == nil {
		return err
	}
	// The image may refer to the bytes, and a reply lasts only while the callee is held.
	if err := c.Result.PutValue(c.Succeed(), success, append([]byte(nil), reply...)); err != nil {
		return fmt.Errorf("bad reply: %w", err)
	}
	return nil
}

func (l *links) Drop(h *canon.Handle, closing bool) error {
	if !closing {
		return drop(l.in.ctx, l.in, h)
	}
	if end := func() { l.in.set.Log.WarnIf(drop(context.Background(), nil, h)) }; component.HeldBy(h).Provided() != nil {
		end()
	} else {
		go end() // Whoever closes the guest may hold the resource's instance too.
	}
	return nil
}

// Drop runs the destructor of a resource, unless that or its instance is gone.
func Drop(ctx context.Context, h *canon.Handle) error { return drop(ctx, nil, h) }

func drop(ctx context.Context, caller *instance, h *canon.Handle) error {
	held := component.HeldBy(h)
	if held == nil || held.Closed() {
		return nil
	}
	if p := held.Provided(); p != nil {
		_, err := callProvided(ctx, caller, &catalog.Provided{Name: "the dropping of " + p.Name, Run: func(context.Context, []byte) ([]byte, error) {
			held.DropProvided()
			return nil, nil
		}}, nil)
		return err
	}
	home := held.Instance.Links().(*links).in
	if err := home.slot.lock(ctx, caller); err != nil {
		return err
	}
	defer home.slot.unlock()
	if home.slot.live() != home || home.phase == stopped {
		return nil
	}
	name := fmt.Sprintf("%s's destructor of %s", home.version.Component.Name, held.Name)
	home.enter(frame{ctx: ctx, caller: caller, name: name, limit: home.callTime})
	return home.leave(held.Instance.Drop(held))
}

// Bind is [catalog.Catalog.Bind] for the function. It reports whether that is a provided one.
func (f *Func) Bind(types any, check func(*guest.Func) error) (provided bool, err error) {
	err = f.scope.set.Catalog.Update(func(c *catalog.Catalog) (*catalog.Catalog, error) {
		provided = c.Provided(f.name) != nil
		return c.Bind(catalog.Binding{Name: f.name, Types: types}, check)
	})
	return provided, err
}

// Type returns the function's type as it is now, or nil if it takes plain bytes.
func (f *Func) Type() *wit.Func { return f.Catalog().TypeOf(f.name) }

// Catalog returns the current catalog.
func (f *Func) Catalog() *catalog.Catalog { return f.scope.set.Catalog.Load() }
