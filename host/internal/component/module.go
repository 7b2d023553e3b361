package component

import (
	"context"
	"reflect"
	"strconv"

	"github.com/wrun-dev/wrun/host/internal/component/canon"
	"github.com/wrun-dev/wrun/host/internal/component/decode"
	"github.com/wrun-dev/wrun/host/internal/component/wit"
	"github.com/wrun-dev/wrun/host/internal/engine"
)

// Module is a compiled component. It is safe for concurrent use.
type Module struct {
	// Imports has the full name of each import.
	Imports []string
	// Needs has the imported functions that no Library serves. [Config.Links] has to.
	Needs []*Signature
	// Exports has the exported functions.
	Exports []*Export

	code engine.Module
	// hostFuncs has the functions that core modules import from this package.
	hostFuncs   []hostFunc
	coreFuncs   int // the engine knows them by their numbers
	goFuncs     int // how many functions of libraries it imports
	memoryCount int
	parts       int // how many component instances there are
	states      []reflect.Type
	// stage is the memory through which adapters take their arguments, or none.
	stage int
	// maxCopied is the length of the longest bytes that go by way of the stage.
	maxCopied int
}

// Signature is a function that a component imports or exports.
type Signature struct {
	// Interface is a full name such as "wasi:cli/run@0.2.6", or empty for a function outside any.
	Interface, Name string
	Type            *wit.Func
}

// String returns the function's name with its interface, as the Component Model's tools spell it.
func (s *Signature) String() string {
	if s.Interface == "" {
		return s.Name
	}
	return s.Interface + "#" + s.Name
}

// ShortName returns the function's name without an annotation, such as cart/add or cart/constructor.
func (s *Signature) ShortName() string {
	annotation, resource, name := decode.SplitName(s.Name)
	switch {
	case annotation == "constructor":
		return resource + "/constructor"
	case resource != "":
		return resource + "/" + name
	}
	return name
}

// Is reports whether s is that function of that interface, at a compatible version.
func (s *Signature) Is(iface, name string) bool {
	return s.Name == name && wit.Canonical(s.Interface) == wit.Canonical(iface)
}

// Export is a function that a component exports.
type Export struct {
	Signature
	*lifted
	entered []int // the component instances that a call enters
	// adapter is the core function that does all of a call, or none.
	adapter int
	// plain is set if it also takes and gives only bytes.
	plain *plain
}

// none stands for a core function or a memory that is absent.
const none = -1

// options are the options of a lifted or lowered function, by the numbers of the graph.
type options struct {
	part                        *part
	encoding                    wit.Encoding
	memory, realloc, postReturn int
}

// lifted is a function that a core function implements.
type lifted struct {
	options
	typ  *wit.Func
	core int
}

// hostFunc is a core function that this package serves.
type hostFunc struct {
	// name is that of the imported function, if it leads outside the component.
	name string
	// op serves resource.new, resource.rep or resource.drop. The other fields are for a lowered function.
	op func(in *Instance, stack []uint64) error
	options
	matched  *goFunc
	imported *imported
}

// part is one component instance: the outermost, or one within it.
type part struct {
	index  int
	parent *part
}

// enteredFrom lists the instances that a call of p from caller enters. A nil caller is the host.
func (p *part) enteredFrom(caller *part) (entered []int) {
	for ; p != nil; p = p.parent {
		for outer := caller; outer != nil; outer = outer.parent {
			if outer == p {
				return entered
			}
		}
		entered = append(entered, p.index)
	}
	return entered
}

// guestResource is the Impl of a resource type that a component instance defines.
type guestResource struct {
	part       *part
	destructor int
}

// linkedResource is the Impl of the resource types that come with Needs.
var linkedResource = canon.NewHostResource[*canon.Handle](nil)

// SameResource is the [wit.SameResource] for an export of one component and an import of another.
// The host's types have to be the very same, and the others go by name.
func SameResource(a, b *wit.Type) bool {
	ofComponent := func(t *wit.Type) bool {
		_, ok := t.Resource.Impl.(*guestResource)
		return ok || t.Resource.Impl == linkedResource
	}
	return a.Resource == b.Resource || a.Name == b.Name && ofComponent(a) && ofComponent(b)
}

// MakesResources reports whether the result can hold a resource that the component implements.
func (e *Export) MakesResources() (found bool) {
	if e.Type.Has()&wit.Handles == 0 {
		return false
	}
	wit.Replace(e.Type.Result, func(t *wit.Type) *wit.Type {
		if t.Resource != nil && !found {
			_, found = t.Resource.Impl.(*guestResource)
		}
		return nil
	})
	return found
}

// Compile checks a component, matches its imports with the libraries, and compiles its core modules.
func Compile(ctx context.Context, e engine.Engine, binary []byte, libraries ...*Library) (*Module, error) {
	body, err := decode.Read(binary)
	if err != nil {
		return nil, err
	}
	l := &linker{Module: &Module{stage: none}, libraries: libraries, funcs: make(map[engine.Ref]int), memories: make(map[engine.Ref]int)}
	l.graph.Funcs = make(map[string]engine.Ref)
	for _, m := range body.Modules {
		l.graph.Modules = append(l.graph.Modules, m.Binary)
	}
	if err := l.link(body); err != nil {
		return nil, err
	}
	l.addAdapters(e.SeveralMemories())
	l.memoryCount = len(l.graph.Memories)
	if l.code, err = e.Link(ctx, &l.graph); err != nil {
		return nil, err
	}
	return l.Module, nil
}

func coreFuncName(number int) string { return strconv.Itoa(number) }

// Export returns that function of that interface at a compatible version, or nil.
func (m *Module) Export(iface, name string) *Export {
	for _, e := range m.Exports {
		if e.Is(iface, name) {
			return e
		}
	}
	return nil
}

// Close frees the code, once its instances are closed.
func (m *Module) Close() { m.code.Close() }
