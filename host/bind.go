package host

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"sync/atomic"

	"github.com/wrun-dev/wrun/host/internal/component"
	"github.com/wrun-dev/wrun/host/internal/component/canon"
	"github.com/wrun-dev/wrun/host/internal/component/wit"
	"github.com/wrun-dev/wrun/host/internal/engine"
	"github.com/wrun-dev/wrun/host/internal/errs"
	"github.com/wrun-dev/wrun/host/internal/guest"
	"github.com/wrun-dev/wrun/host/internal/scope"
)

// Bind returns f as a Go function, which is safe for concurrent use and stays valid over
// reloads. It checks the types once, and from then on a reload that does not fit them is refused.
//
// In is a struct with a field for each parameter, or a lone parameter itself. Out is the
// result, or struct{} if there is none. Fields match without regard to case or hyphens, or by a
// tag such as `wit:"name"`; docs/standard-components.md has the Go type for each WIT type. The
// err of an outermost result is a [*CallError], unless Out is a struct with the fields Ok and Err.
//
// On a function without a type, such as one that an SDK has registered, Bind uses JSON.
func Bind[In, Out any](f *Func) (func(context.Context, In) (Out, error), error) {
	b := &bound[In, Out]{f: f.inner()}
	provided, err := b.f.Bind(reflect.TypeFor[func(In) Out](), func(target *guest.Func) error {
		_, err := b.match(target)
		return err
	})
	switch {
	case err != nil:
		return nil, err
	case provided:
		return func(ctx context.Context, in In) (Out, error) { return CallJSON[Out](ctx, f, in) }, nil
	}
	return func(ctx context.Context, args In) (out Out, err error) { // A method would be one more call.
		var given []*component.Held
		err = b.f.Do(ctx, func(in guest.Instance, target *guest.Func) (err error) {
			m := b.latest.Load()
			if m == nil || m.target != target {
				if m, err = b.match(target); err != nil {
					return b.explain(err)
				}
				b.latest.Store(m)
			}
			if m.binding == nil {
				out, err = callWithJSON[Out](in, target, args)
			} else {
				out, err = m.binding.Call(in.(guest.Typed).Component(), target.Export, args)
			}
			if err != nil {
				return b.explain(guest.AsFailure(err))
			}
			if m.givesHandles {
				given = in.(guest.Typed).Component().Given()
			}
			return nil
		})
		if err != nil {
			for _, held := range given { // A stop has come after the guest's return.
				err = errors.Join(err, scope.Drop(ctx, &canon.Handle{Held: held}))
			}
			return *new(Out), err
		}
		return out, nil
	}, nil
}

type bound[In, Out any] struct {
	f      *scope.Func
	latest atomic.Pointer[matched[In, Out]]
}

// matched is how the Go types fit one version of a function.
type matched[In, Out any] struct {
	target  *guest.Func
	binding *component.Binding[In, Out] // nil for JSON
	// givesHandles says that the result may hold resources.
	givesHandles bool
}

func (b *bound[In, Out]) match(target *guest.Func) (m *matched[In, Out], err error) {
	if m = (&matched[In, Out]{target: target}); target.Export == nil {
		return m, nil
	}
	if m.binding, err = component.Bind[In, Out](b.f.Catalog().WithTypes(target.Export.Type), canon.ToGuest); err != nil {
		return nil, fmt.Errorf("it is %s: %w", target.Export.Type, err)
	}
	result := target.Export.Type.Result
	m.givesHandles = result != nil && result.Has&wit.Handles != 0
	return m, nil
}

func callWithJSON[Out any](in guest.Instance, target *guest.Func, args any) (out Out, err error) {
	data, err := json.Marshal(args)
	if err != nil {
		return out, fmt.Errorf("bad input: %w", err)
	}
	if data, err = in.Call(target, data); err != nil {
		return out, err
	}
	if out, err = decodeJSON[Out](data); err != nil {
		return out, fmt.Errorf("bad reply: %w", err)
	}
	return out, nil
}

// explain names the function in an error that is not the guest's.
func (b *bound[In, Out]) explain(err error) error {
	switch name := b.f.Name(); {
	case errs.Has[*engine.Trap](err) || errs.Has[guest.Failure](err):
		return err
	case errors.Is(err, component.ErrClosedHandle) || errors.Is(err, component.ErrStaleHandle):
		return errs.Because(ErrClosed, "%s: %w", name, err)
	default:
		return fmt.Errorf("%s: %w", name, err)
	}
}

// Resource is a handle for a resource of a standard component, which a function from [Bind] has
// returned. Passing it as an own<T> gives it back, and otherwise its holder has to close it. It lives
// in one instance, so after a reload or a reset its use fails with [ErrClosed].
type Resource struct{ handle canon.Handle }

// Close runs the resource's destructor, if it is still there. It waits for its turn like a call.
func (r *Resource) Close(ctx context.Context) error { return scope.Drop(ctx, &r.handle) }

// Type returns the function's type as WIT spells it, or "" if it takes plain bytes.
func (f *Func) Type() string {
	if t := f.inner().Type(); t != nil {
		return t.String()
	}
	return ""
}

// ParseArgs turns the words of a command line into the input of a function that has a [Func.Type].
// Each word is one parameter: text as it is, and all else as JSON.
func (f *Func) ParseArgs(words []string) ([]byte, error) {
	t := f.inner().Type()
	if t == nil {
		return nil, fmt.Errorf("%s has no type", f.Name())
	}
	input, err := canon.Words(t, words)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.Name(), err)
	}
	return input, nil
}
