// Package wit describes the value types and function types of the Component
// Model, with the layout that the canonical ABI gives them in a 32-bit memory.
// It knows nothing of binaries, instances or Go values. Types are immutable, so
// it has no locks.
package wit

import (
	"errors"
	"fmt"
	"slices"

	"github.com/wrun-dev/wrun/host/internal/engine"
)

// Kind is the class of a Type.
type Kind uint8

// The kinds. Those up to String are primitive.
const (
	Bool Kind = iota
	S8
	U8
	S16
	U16
	S32
	U32
	S64
	U64
	F32
	F64
	Char
	String
	List
	Map   // laid out as a list of tuples
	Array // a list of fixed length
	Record
	Tuple
	Flags
	Variant
	Enum
	Option // laid out as a variant of none and some
	Result // laid out as a variant of ok and err
	Own
	Borrow
	// ResourceType is what Own and Borrow refer to. It has no values itself.
	ResourceType
)

// IsInteger reports whether k is one of S8 to U64.
func (k Kind) IsInteger() bool { return k >= S8 && k <= U64 }

// IsSigned reports whether k is a signed integer.
func (k Kind) IsSigned() bool { return k.IsInteger() && (k-S8)%2 == 0 }

// HasCases reports whether a value of kind k begins with a discriminant.
func (k Kind) HasCases() bool { return k >= Variant && k <= Result }

// Contents is a set of things that a type holds, at any depth.
type Contents uint8

// What a type may hold.
const (
	Pointers Contents = 1 << iota // a string, a list or a map
	Handles
	Borrows
)

// Resource is the identity of a resource type: two are the same type if they are
// the same pointer.
type Resource struct {
	// Impl is for the package that implements resources of this type.
	Impl any
	// Interface and Name say where it is imported from, if that is outside the component.
	Interface, Name string
}

// Type is a value type or a resource type.
type Type struct {
	Kind Kind
	// Name is the name under which the type was imported or exported, if any.
	Name string
	// Elem is the element of a List, a Map or an Array, or the ResourceType of a handle.
	Elem *Type
	// Len is the length of an Array.
	Len uint32
	// Entry marks the Tuple of a Map, whose size the specification does not limit.
	Entry bool
	// Fields holds the fields, the cases or the flags.
	Fields []Field
	// Resource is set in a ResourceType.
	Resource *Resource

	// Size and Align are in bytes. TagSize is that of the discriminant.
	Size, Align, TagSize uint32
	// Flat holds the core values that the type is passed as. It is cut off after
	// MaxFlatParams+1, since a larger value is passed in memory.
	Flat []engine.ValueType
	Has  Contents

	depth, nodes int
	// wide is the layout with 64-bit pointers, by which the specification limits the size.
	wide extent
}

// Field is a field of a record or a tuple, a case, or a flag.
type Field struct {
	Name string
	// Type is nil for a flag, and for a case without a payload.
	Type *Type
	// Offset counts from the start of the whole value.
	Offset uint32
}

// Limits of the canonical ABI.
const (
	MaxFlatParams  = 16
	MaxFlatResults = 1
	// MaxBytes is the size of the largest type, string and list.
	MaxBytes = 1<<28 - 1
)

// Types can share parts, so a small binary could spell one that takes for ever to walk.
const (
	maxDepth = 100
	maxNodes = 100_000
)

var primitives = func() (all [String + 1]*Type) {
	for kind, size := range [...]uint32{1, 1, 1, 2, 2, 4, 4, 8, 8, 4, 8, 4} {
		flat := engine.I32
		switch Kind(kind) {
		case S64, U64:
			flat = engine.I64
		case F32:
			flat = engine.F32
		case F64:
			flat = engine.F64
		}
		all[kind] = &Type{Kind: Kind(kind), Size: size, Align: size, Flat: []engine.ValueType{flat}, nodes: 1, wide: extent{uint64(size), size}}
	}
	all[String] = &Type{Kind: String, Size: 8, Align: 4, Flat: []engine.ValueType{engine.I32, engine.I32}, Has: Pointers, nodes: 1, wide: widePair}
	return all
}()

// Primitive returns the type of a primitive kind.
func Primitive(k Kind) *Type { return primitives[k] }

// NewResource returns a resource type that differs from all others.
func NewResource(name string, impl any) *Type {
	return &Type{Kind: ResourceType, Name: name, Resource: &Resource{Impl: impl}}
}

// New returns the compound type with the Kind, Name, Elem, Len, Entry and Fields of
// shape, laid out. It fails if the type is too large.
func New(shape Type) (*Type, error) {
	t := &Type{Kind: shape.Kind, Name: shape.Name, Elem: shape.Elem, Len: shape.Len, Entry: shape.Entry, Fields: slices.Clone(shape.Fields), Align: 1, nodes: 1}
	t.nodes += len(t.Fields)
	for part := range t.Parts {
		t.Has |= part.Has
		t.depth = max(t.depth, part.depth+1)
		t.nodes = min(t.nodes+part.nodes, maxNodes+1)
	}
	if t.nodes > maxNodes {
		return nil, fmt.Errorf("a type has more than %d parts", maxNodes)
	}
	if t.depth > maxDepth {
		return nil, fmt.Errorf("a type is nested more than %d deep", maxDepth)
	}
	size := t.layOut()
	if t.wide = t.wideExtent(size); t.wide.size > MaxBytes && !shape.Entry {
		return nil, errors.New("a type takes 256 MiB or more")
	}
	t.Size = uint32(size)
	return t, nil
}

// extent is a size and an alignment, in bytes.
type extent struct {
	size  uint64
	align uint32
}

var widePair = extent{16, 8}

// wideExtent takes the size of t with 32-bit pointers.
func (t *Type) wideExtent(size uint64) extent {
	switch {
	case t.Has&Pointers == 0:
		return extent{size, t.Align}
	case t.Kind == List || t.Kind == Map:
		return widePair
	case t.Kind == Array:
		return extent{uint64(t.Len) * t.Elem.wide.size, widePair.align}
	}
	// It holds a pointer, and so is aligned as one. A payload comes after the discriminant's padding.
	var end uint64
	for part := range t.Parts {
		if t.TagSize > 0 {
			end = max(end, uint64(widePair.align)+part.wide.size)
		} else {
			end = alignUp(end, part.wide.align) + part.wide.size
		}
	}
	return extent{alignUp(end, widePair.align), widePair.align}
}

// Parts yields the types that t is directly made of.
func (t *Type) Parts(yield func(*Type) bool) {
	if t.Elem != nil && !yield(t.Elem) {
		return
	}
	for _, f := range t.Fields {
		if f.Type != nil && !yield(f.Type) {
			return
		}
	}
}

// Nodes is the number of types and fields that a walk of t visits.
func (t *Type) Nodes() int { return t.nodes }

// Named returns a copy of t with that name.
func (t *Type) Named(name string) *Type {
	named := *t
	named.Name = name
	return &named
}

// IsBytes reports whether t is string or list<u8>.
func (t *Type) IsBytes() bool { return t.Kind == String || t.Kind == List && t.Elem.Kind == U8 }

// layOut sets all of the layout but the size, which it returns.
func (t *Type) layOut() (size uint64) {
	switch t.Kind {
	case List, Map:
		t.Has |= Pointers
		t.Align, t.Flat = 4, primitives[String].Flat
		return 8
	case Own, Borrow:
		if t.Has |= Handles; t.Kind == Borrow {
			t.Has |= Borrows
		}
		t.Align, t.Flat = 4, primitives[U32].Flat
		return 4
	case Flags:
		t.Align, t.Flat = bytesFor(len(t.Fields), 8, 16), primitives[U32].Flat
		return uint64(t.Align)
	case Array:
		t.Align = t.Elem.Align
		for range min(t.Len, MaxFlatParams+1) {
			t.addFlat(t.Elem.Flat)
		}
		return uint64(t.Len) * uint64(t.Elem.Size)
	case Record, Tuple:
		for i, f := range t.Fields {
			size = alignUp(size, f.Type.Align)
			t.Fields[i].Offset = uint32(size)
			size += uint64(f.Type.Size)
			t.Align = max(t.Align, f.Type.Align)
			t.addFlat(f.Type.Flat)
		}
		return alignUp(size, t.Align)
	}
	return t.layOutCases()
}

func (t *Type) layOutCases() (size uint64) {
	t.TagSize = bytesFor(len(t.Fields), 1<<8, 1<<16)
	var joined []engine.ValueType
	for payload := range t.Parts {
		t.Align, size = max(t.Align, payload.Align), max(size, uint64(payload.Size))
		for i, flat := range payload.Flat {
			if i == len(joined) {
				joined = append(joined, flat)
			}
			joined[i] = join(joined[i], flat)
		}
	}
	offset := alignUp(uint64(t.TagSize), t.Align)
	for i := range t.Fields {
		t.Fields[i].Offset = uint32(offset)
	}
	t.Align = max(t.Align, t.TagSize)
	t.addFlat(primitives[U32].Flat)
	t.addFlat(joined)
	return alignUp(offset+size, t.Align)
}

func (t *Type) addFlat(flat []engine.ValueType) {
	t.Flat = append(t.Flat, flat[:min(len(flat), MaxFlatParams+1-len(t.Flat))]...)
}

// join returns the core type that can hold both a and b.
func join(a, b engine.ValueType) engine.ValueType {
	narrow := func(t engine.ValueType) bool { return t == engine.I32 || t == engine.F32 }
	switch {
	case a == b:
		return a
	case narrow(a) && narrow(b):
		return engine.I32
	}
	return engine.I64
}

func bytesFor(n, fitInOne, fitInTwo int) uint32 {
	switch {
	case n <= fitInOne:
		return 1
	case n <= fitInTwo:
		return 2
	}
	return 4
}

func alignUp(n uint64, align uint32) uint64 { return (n + uint64(align) - 1) &^ (uint64(align) - 1) }
