package component

import (
	"fmt"
	"reflect"
	"unsafe"

	"github.com/wrun-dev/wrun/host/internal/component/canon"
	"github.com/wrun-dev/wrun/host/internal/component/wit"
)

// ProvidedType is a resource type that the embedder defines. Unlike one of a Library it is
// found after a component has been compiled, so guests hold its resources as they hold those of
// another component: by a [Held], which here has no Instance.
type ProvidedType struct {
	// Name is its full name.
	Name string
	// Type is that of its resources, a pointer.
	Type reflect.Type
	drop func(unsafe.Pointer)
}

// NewProvidedType returns a type whose resources are a *T. Drop may be nil.
func NewProvidedType[T any](name string, drop func(*T)) *ProvidedType {
	return &ProvidedType{name, reflect.TypeFor[*T](), func(value unsafe.Pointer) {
		if drop != nil {
			drop((*T)(value))
		}
	}}
}

// providedValue is a resource of a ProvidedType.
type providedValue struct {
	typ   *ProvidedType
	value unsafe.Pointer
}

// WithProvided returns t for [Bind], so that it takes the Go values of the resource types that find knows.
func WithProvided(t *wit.Func, find func(*wit.Resource) *ProvidedType) *wit.Func {
	if t.Has()&wit.Handles == 0 {
		return t
	}
	return t.Replace(func(t *wit.Type) *wit.Type {
		if t.Resource == nil || t.Resource.Impl != linkedResource {
			return nil
		}
		if p := find(t.Resource); p != nil {
			return &wit.Type{Kind: wit.ResourceType, Name: t.Name, Resource: &wit.Resource{Impl: p.mapping(t)}}
		}
		return nil
	})
}

func (p *ProvidedType) mapping(t *wit.Type) *canon.Mapping {
	return &canon.Mapping{
		For: t, Type: p.Type,
		Wrap: func(value unsafe.Pointer) *canon.Handle {
			return &canon.Handle{Held: &Held{Name: t.Name, entry: entry{resource: t.Resource}, provided: providedValue{p, value}}}
		},
		Unwrap: func(h *canon.Handle) (unsafe.Pointer, error) {
			if held := HeldBy(h); held.Provided() == p {
				return held.provided.value, nil
			}
			return nil, fmt.Errorf("the resource was not made as a %s", p.Name)
		},
	}
}

// Provided returns the type of a resource that the embedder has made, or else nil.
func (h *Held) Provided() *ProvidedType {
	if h == nil {
		return nil
	}
	return h.provided.typ
}

// DropProvided ends such a resource. It does nothing if that is closed.
func (h *Held) DropProvided() {
	if !h.closed.Swap(true) {
		h.provided.typ.drop(h.provided.value)
	}
}

// dropTaken ends the embedder's resources that have left the guest and have reached nobody.
// To put one in a guest's table closes the Held by which it came, so those are left alone.
func (x *crossing) dropTaken() {
	for i := range x.taken {
		if e := &x.taken[i]; e.isProvided() {
			x.in.discard(e)
		}
	}
}

// settleResult sees to the embedder's resources in the result of a call that has ended with err.
func (x *crossing) settleResult(err error) {
	if err != nil {
		x.dropTaken()
		return
	}
	for _, e := range x.taken {
		if e.isProvided() {
			x.in.given = append(x.in.given, HeldBy(e.Value.(*canon.Handle)))
		}
	}
}

// Given returns the embedder's resources in the result that a call has just given.
// A caller that throws that result away has to drop them.
func (in *Instance) Given() (given []*Held) {
	given, in.given = in.given, nil
	return given
}

// isProvided reports whether the embedder has made the entry's resource.
func (e *entry) isProvided() bool {
	return e.resource.Impl == linkedResource && HeldBy(e.Value.(*canon.Handle)).Provided() != nil
}
