package component

import (
	"fmt"

	"github.com/wrun-dev/wrun/host/internal/component/decode"
	"github.com/wrun-dev/wrun/host/internal/component/wit"
	"github.com/wrun-dev/wrun/host/internal/engine"
)

// A component can instantiate another many times over, at each level.
const (
	maxParts     = 1000
	maxLinkSteps = 5_000_000
)

// linker carries out a component's definitions once, ahead of any instance. What
// remains is a graph of core instances, and the functions between them.
type linker struct {
	*Module
	libraries       []*Library
	graph           engine.Graph
	funcs, memories map[engine.Ref]int
	steps           int
}

// The items in an index space are these, *decode.Module, and engine.Ref for the
// things that core instances export. A type is its *wit.Resource, if it is one.
type (
	// bundle is an instance, or a core instance that is no member of the graph.
	bundle map[string]any
	member int
	// closure is a component, with the one that it was defined in.
	closure struct {
		body  *decode.Body
		outer *frame
	}
	// imported is a function from outside the component. The others are *lifted.
	imported struct {
		name string
		typ  *wit.Func
		// call serves it, unless a Library has matched it.
		call    func(*Instance, *Call) error
		matched *goFunc
	}
)

// frame is a component while it is being instantiated.
type frame struct {
	*linker
	outer   *frame
	part    *part
	args    bundle
	exports bundle
	spaces  [decode.Sorts][]any
	types   []any // as decoded
	// resources says what each resource type of the binary is in this instance.
	resources map[*wit.Resource]*wit.Resource
}

func (l *linker) newFrame(outer *frame, parent *part, args bundle) *frame {
	l.parts++
	return &frame{
		linker: l, outer: outer, part: &part{l.parts - 1, parent}, args: args, exports: make(bundle),
		resources: make(map[*wit.Resource]*wit.Resource),
	}
}

func (l *linker) link(body *decode.Body) error {
	root := l.newFrame(nil, nil, make(bundle))
	if err := root.resolveImports(body.Type.Imports.List); err != nil {
		return err
	}
	if err := root.run(body); err != nil {
		return err
	}
	root.listExports("", body.Type.Exports.List, root.exports)
	return root.checkLimits()
}

func (l *linker) checkLimits() error {
	if l.parts > maxParts || l.steps > maxLinkSteps {
		return fmt.Errorf("the component is too complex: it has more than %d instances, or %d definitions in all of them", maxParts, maxLinkSteps)
	}
	return nil
}

func (f *frame) run(body *decode.Body) error {
	for _, def := range body.Defs {
		if err := f.checkLimits(); err != nil {
			return err
		}
		item, err := f.define(def)
		if err != nil {
			return err
		}
		switch def.How.(type) {
		case decode.Import, decode.Export, decode.Instantiate, decode.NewResource:
			f.learn(def.Item, item)
		}
		if def.Sort == decode.Type {
			f.types, item = append(f.types, def.Type), f.resourceOf(def.Type)
		}
		f.steps++
		f.spaces[def.Sort] = append(f.spaces[def.Sort], item)
	}
	return nil
}

// resourceOf returns what a decoded type is in this instance, if it is a resource type.
func (f *frame) resourceOf(t any) *wit.Resource {
	if t, ok := t.(*wit.Type); ok {
		return f.resources[t.Resource]
	}
	return nil
}

// learn notes the resource types in an item of type t.
func (f *frame) learn(t decode.Item, item any) {
	f.steps++
	if value, ok := t.Type.(*wit.Type); ok && value.Resource != nil {
		f.resources[value.Resource] = item.(*wit.Resource)
	} else if t.Sort == decode.Instance {
		for _, e := range t.Type.(*decode.InstanceType).Exports.List {
			f.learn(e.Item, item.(bundle)[e.Name])
		}
	}
}

// concrete returns t with the resource types of this instance.
func (f *frame) concrete(t *wit.Func) *wit.Func {
	if t.Has()&wit.Handles == 0 {
		return t
	}
	return t.Replace(func(t *wit.Type) *wit.Type {
		if f.steps++; t.Resource == nil {
			return nil
		}
		return &wit.Type{Kind: wit.ResourceType, Name: t.Name, Resource: f.resources[t.Resource]}
	})
}

func (f *frame) at(i decode.Index) any { return f.spaces[i.Sort][i.Index] }

func (f *frame) bundle(args []decode.Arg) bundle {
	f.steps += len(args)
	b := make(bundle, len(args))
	for _, arg := range args {
		b[arg.Name] = f.at(arg.Index)
	}
	return b
}

func exportOf(instance any, name string) any {
	if m, ok := instance.(member); ok {
		return engine.Export(int(m), name)
	}
	return instance.(bundle)[name]
}

func (f *frame) define(def decode.Def) (any, error) {
	switch how := def.How.(type) {
	case *decode.Module:
		return how, nil
	case *decode.Body:
		return closure{how, f}, nil
	case decode.Import:
		return f.args[how.Name], nil
	case decode.Export:
		f.exports[how.Name] = f.at(how.Index)
		return f.at(how.Index), nil
	case decode.Bundle:
		return f.bundle(how), nil
	case decode.AliasExport:
		return exportOf(f.at(how.Index), how.Name), nil
	case decode.AliasOuter:
		for range how.Levels {
			f = f.outer
		}
		return f.at(how.Index), nil
	case decode.Instantiate:
		return f.instantiate(f.at(how.Of), f.bundle(how.Args))
	case decode.NewResource:
		return &wit.Resource{Impl: &guestResource{f.part, f.coreFunc(how.Destructor)}}, nil
	case decode.Lift:
		core := f.coreFunc(decode.Optional{Index: how.CoreFunc, Present: true})
		return &lifted{f.options(how.Options), f.concrete(def.Type.(*wit.Func)), core}, nil
	case decode.Lower:
		return f.addHostFunc(def, lower(f.spaces[decode.Func][how.Func], f.options(how.Options))), nil
	case decode.ResourceOp:
		return f.addHostFunc(def, hostFunc{op: resourceOp(how.Op, f.part, f.resourceOf(f.types[how.Type]))}), nil
	}
	return nil, nil
}

func (f *frame) instantiate(of any, args bundle) (any, error) {
	if c, ok := of.(closure); ok {
		inner := f.newFrame(c.outer, f.part, args)
		return inner.exports, inner.run(c.body)
	}
	m := of.(*decode.Module)
	added := engine.Member{Module: m.Index}
	for _, name := range m.Imports() {
		added.Imports = append(added.Imports, exportOf(args[name.Module], name.Name).(engine.Ref))
	}
	f.steps += len(added.Imports)
	f.graph.Members = append(f.graph.Members, added)
	return member(len(f.graph.Members) - 1), nil
}

func (l *linker) addHostFunc(def decode.Def, h hostFunc) engine.Ref {
	l.hostFuncs, l.graph.HostFuncs = append(l.hostFuncs, h), append(l.graph.HostFuncs, *def.Type.(*engine.Signature))
	return engine.HostFunc(len(l.hostFuncs) - 1)
}

func (f *frame) options(o decode.Options) options {
	resolved := options{part: f.part, encoding: o.Encoding, memory: none, realloc: f.coreFunc(o.Realloc), postReturn: f.coreFunc(o.PostReturn)}
	if o.Memory.Present {
		resolved.memory = f.numberMemory(f.spaces[decode.CoreMemory][o.Memory.Index].(engine.Ref))
	}
	return resolved
}

func (f *frame) coreFunc(o decode.Optional) int {
	if !o.Present {
		return none
	}
	return f.numberFunc(f.spaces[decode.CoreFunc][o.Index].(engine.Ref))
}

func (l *linker) numberFunc(ref engine.Ref) int {
	number, known := l.funcs[ref]
	if !known {
		number = l.coreFuncs
		l.funcs[ref], l.graph.Funcs[coreFuncName(number)] = number, ref
		l.coreFuncs++
	}
	return number
}

func (l *linker) numberMemory(ref engine.Ref) int {
	number, known := l.memories[ref]
	if !known {
		number = len(l.graph.Memories)
		l.memories[ref], l.graph.Memories = number, append(l.graph.Memories, ref)
	}
	return number
}

// listExports lists the functions that the component implements itself.
func (f *frame) listExports(iface string, types []decode.Extern, items bundle) {
	for _, e := range types {
		switch item := items[e.Name].(type) {
		case *lifted:
			signature := Signature{iface, e.Name, f.concrete(e.Type.(*wit.Func))}
			f.Exports = append(f.Exports, &Export{Signature: signature, lifted: item, entered: item.part.enteredFrom(nil), adapter: none})
		case bundle:
			name := e.Name
			if iface != "" {
				name = iface + "/" + name
			}
			f.listExports(name, e.Type.(*decode.InstanceType).Exports.List, item)
		}
	}
}
