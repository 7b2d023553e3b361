package host

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/wrun-dev/wrun/host/internal/catalog"
	"github.com/wrun-dev/wrun/host/internal/component"
	"github.com/wrun-dev/wrun/host/internal/component/canon"
	"github.com/wrun-dev/wrun/host/internal/component/wit"
	"github.com/wrun-dev/wrun/host/internal/names"
)

// ProvideFunc is [Runtime.Provide] with Go types, which are matched as in [Bind] with the type that each
// component imports, when that is loaded or reloaded. The function users.get serves the function get of
// any interface named users, and a function get outside any interface. An error becomes the err
// of a result<T, string>, and traps the guest if its import has no room for one.
//
// Callers without types pass JSON, as to [ProvideJSON], unless In or Out holds a resource.
func ProvideFunc[In, Out any](rt *Runtime, name, doc string, run func(context.Context, In) (Out, error)) error {
	if err := checkFuncName(rt, name); err != nil {
		return err
	}
	typed := func(t *wit.Func) (func(context.Context, *component.Call) error, error) {
		b, err := component.Bind[In, Out](rt.m.Catalog().WithTypes(t), canon.FromGuest)
		return func(ctx context.Context, c *component.Call) error {
			return b.Serve(c, func(in In) (Out, error) { return run(ctx, in) })
		}, err
	}
	// JSON would let a caller make up a resource, or read its fields.
	viaJSON, reached := withJSON(run), sync.OnceValue(func() map[reflect.Type]bool {
		return reach(make(map[reflect.Type]bool), reflect.TypeFor[In](), reflect.TypeFor[Out]())
	})
	untyped := func(ctx context.Context, input []byte) ([]byte, error) {
		if slices.ContainsFunc(rt.m.Catalog().Types, func(p *component.ProvidedType) bool { return reached()[p.Type] }) {
			return nil, canon.ErrResourceAsJSON
		}
		return viaJSON(ctx, input)
	}
	return rt.m.Provide(&catalog.Provided{Name: name, Doc: doc, Run: untyped, Typed: typed})
}

func checkFuncName(rt *Runtime, name string) error {
	resource, member, isMember := strings.Cut(name, "/")
	switch {
	case !isMember:
		return names.Check("function", name, 2, 3)
	case rt.m.Catalog().ProvidedType(resource) == nil:
		return fmt.Errorf("function %q: there is no resource type %s; host.ProvideResource has to come first", name, resource)
	}
	return names.Check("function", member, 1, 1)
}

// reach adds types to a set, and all that their exported parts have.
func reach(set map[reflect.Type]bool, types ...reflect.Type) map[reflect.Type]bool {
	for _, t := range types {
		if set[t] {
			continue
		}
		switch set[t] = true; t.Kind() {
		case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
			reach(set, t.Elem())
		case reflect.Struct:
			for f := range t.Fields() {
				if f.IsExported() || f.Anonymous {
					reach(set, f.Type)
				}
			}
		}
	}
	return set
}

// ProvideResource defines a resource type for standard components to import. The type shelf.book
// serves the resource book of any interface named shelf. Its constructor, methods and static
// functions come from [ProvideFunc], as shelf.book/constructor and shelf.book/title; a method's
// first parameter is named self. There and in [Bind], an own<book> or a borrow<book> is a *T.
//
// A guest owns what it is given as an own<book>, until it passes that on. If it drops the
// resource instead, drop is called, once for each time that it was given. So it is if the instance
// ends, or if the call that got the resource is undone. Drop may be nil. It may run on any
// goroutine while the guest's instance is locked, and must not call into the runtime.
func ProvideResource[T any](rt *Runtime, name string, drop func(*T)) error {
	if err := names.Check("resource type", name, 2, 2); err != nil {
		return err
	}
	return rt.m.ProvideType(component.NewProvidedType(name, drop))
}
