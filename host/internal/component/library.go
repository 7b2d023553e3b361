package component

import (
	"fmt"
	"reflect"

	"github.com/wrun-dev/wrun/host/internal/component/canon"
	"github.com/wrun-dev/wrun/host/internal/component/wit"
)

// Library is a set of interfaces that the host implements. It is filled once, and is
// then safe for concurrent use.
type Library struct {
	state      reflect.Type
	interfaces []*Interface
}

// NewLibrary returns an empty library. Its functions may take an S before their own
// parameters, which is the one among an instance's [Config.States].
func NewLibrary[S any]() *Library { return &Library{state: reflect.TypeFor[S]()} }

// Interface is one interface of a Library.
type Interface struct {
	library   *Library
	names     []string
	funcs     map[string]Direct
	resources map[string]*wit.Resource
	refusal   error
}

// Interface adds an interface under one or more full names, such as "wasi:io/poll@0.2.6".
// Each also serves the versions that are compatible with it, as [wit.Canonical] says.
func (l *Library) Interface(names ...string) *Interface {
	i := &Interface{library: l, names: names, funcs: make(map[string]Direct), resources: make(map[string]*wit.Resource)}
	l.interfaces = append(l.interfaces, i)
	return i
}

// Func adds a function under its name in the binary format, such as "now" or
// "[method]pollable.block". Its Go type is matched with the type that each component
// imports, by the rules of [canon.Compile]:
//
//	func([state S,] parameters...) ([value T] [, failure *E] [, error])
//
// For a result<T, E> it returns a T unless that is absent, and then a failure, which is
// nil on success. An error traps the guest. But if there is no failure and E is a string
// or absent, the error is that err, unless it is an [Abort].
func (i *Interface) Func(name string, fn any) *Interface {
	f, ok := fn.(Direct)
	if !ok {
		f.fn = fn
	}
	if _, taken := i.funcs[name]; taken || reflect.ValueOf(f.fn).Kind() != reflect.Func {
		panic(fmt.Sprintf("component: %s of %s is added twice, or is no function", name, i.names))
	}
	i.funcs[name] = f
	return i
}

// Resource adds a resource type whose resources are values of T, which should be a pointer.
// Drop, which may be nil, is called when a guest drops one or is closed while it owns one.
// A function that takes an own<T> has to release that itself.
func Resource[T any](i *Interface, name string, drop func(T)) {
	i.resources[name] = &wit.Resource{Impl: canon.NewHostResource(drop), Interface: i.names[0], Name: name}
}

// Refuse lets a component import functions and resource types that the interface lacks.
// A call of such a function traps with err.
func (i *Interface) Refuse(err error) *Interface {
	i.refusal = err
	return i
}

// Abort is an error that traps the guest even if the function's result could carry it.
type Abort struct{ Cause error }

func (a Abort) Error() string { return a.Cause.Error() }
func (a Abort) Unwrap() error { return a.Cause }
