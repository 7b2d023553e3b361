package canon

import (
	"errors"
	"reflect"
	"unsafe"

	"github.com/wrun-dev/wrun/host/internal/component/wit"
)

// HostResource is the Impl of a resource type whose resources are Go values.
type HostResource struct {
	// Type is nil if the host never makes one.
	Type reflect.Type
	// Drop, if it is set, is called when the owner of a resource lets go of it.
	Drop func(value any)

	// Get and Set convert a variable of that type, at a tenth of the cost of reflection.
	Get func(p unsafe.Pointer) any
	Set func(p unsafe.Pointer, value any)
}

// A Mapping is the Impl of a resource type that stands in for another while a Plan is compiled.
// Go code then sees values of Type where the guest's table has a [Handle].
type Mapping struct {
	// For is the ResourceType that it stands in for.
	For *wit.Type
	// Type is a pointer type.
	Type reflect.Type
	// Wrap makes a Handle for a value, and Unwrap gives the value back.
	Wrap   func(value unsafe.Pointer) *Handle
	Unwrap func(*Handle) (unsafe.Pointer, error)
}

func (m *Mapping) plan(t *wit.Type) *Plan {
	return &Plan{
		Store: func(im *Image, at int, p unsafe.Pointer) error {
			value := *(*unsafe.Pointer)(p)
			if value == nil {
				return ErrNilResource
			}
			im.handles = append(im.handles, pendingHandle{at, t, Ref{Value: m.Wrap(value)}})
			return nil
		},
		Load: func(r *Reader, src []byte, p unsafe.Pointer) error {
			ref, err := r.Handles.Lift(t, le.Uint32(src))
			if err == nil {
				*(*unsafe.Pointer)(p), err = m.Unwrap(ref.Value.(*Handle))
			}
			return err
		},
	}
}

// NewHostResource returns the Impl for resources that are values of T. Drop may be nil.
func NewHostResource[T any](drop func(T)) *HostResource {
	r := &HostResource{
		Type: reflect.TypeFor[T](),
		Get:  func(p unsafe.Pointer) any { return *(*T)(p) },
		Set:  func(p unsafe.Pointer, value any) { *(*T)(p) = value.(T) },
	}
	if drop != nil {
		r.Drop = func(value any) { drop(value.(T)) }
	}
	return r
}

// Handle is a resource that one guest implements and that is held outside it. Go code
// holds a pointer to a Handle, or to a struct that has nothing else in it.
type Handle struct {
	// Held is for the package that makes handles.
	Held any
}

func holdsResource(resource *wit.Type, goType reflect.Type) bool {
	if host, ok := resource.Resource.Impl.(*HostResource); ok && host.Type != handles.Type {
		return host.Type == goType
	}
	m, mapped := resource.Resource.Impl.(*Mapping)
	return mapped && m.Type == goType || isHandle(goType)
}

var handles = NewHostResource[*Handle](nil)

func isHandle(goType reflect.Type) bool {
	if goType.Kind() != reflect.Pointer || goType.Elem().Kind() != reflect.Struct {
		return false
	}
	return goType == handles.Type || goType.Elem().NumField() == 1 && goType.Elem().Field(0).Type == handles.Type.Elem()
}

// ErrNilResource is the error for a nil pointer in place of a resource.
var ErrNilResource = errors.New("the resource is nil")

func handlePlan(t *wit.Type, goType reflect.Type) *Plan {
	if m, ok := t.Elem.Resource.Impl.(*Mapping); ok {
		original := *t
		if original.Elem, t = m.For, &original; m.Type == goType {
			return m.plan(t)
		}
	}
	impl, isPointer := handles, goType.Kind() == reflect.Pointer
	if !isHandle(goType) {
		impl = t.Elem.Resource.Impl.(*HostResource)
	}
	return &Plan{
		Resource: impl,
		Store: func(im *Image, at int, p unsafe.Pointer) error {
			if isPointer && *(*unsafe.Pointer)(p) == nil {
				return ErrNilResource
			}
			im.handles = append(im.handles, pendingHandle{at, t, Ref{Value: impl.Get(p)}})
			return nil
		},
		Load: func(r *Reader, src []byte, p unsafe.Pointer) error {
			ref, err := r.Handles.Lift(t, le.Uint32(src))
			if err == nil && ref.Value != nil {
				impl.Set(p, ref.Value)
			}
			return err
		},
	}
}
