package engine

import "context"

// ExtensionPrefix begins the names of the exports that are there for extensions. A module that has
// such exports, and comes from [Engine.Compile], is [Extensible].
const ExtensionPrefix = "wrun:live/"

// Extensible is a Module to whose instances code can be added while they run.
type Extensible interface {
	// Extend compiles a module that imports only the exports of this one, by their names, and
	// defines nothing but functions and elements.
	Extend(ctx context.Context, wasm []byte) (Extension, error)
}

// Extension is compiled code for the instances of one Module. It is safe for concurrent use.
type Extension interface {
	// Attach instantiates it within an instance, which runs no code. [Host.Import] may call it.
	Attach(Instance) error
	// Close says that it will not be attached again, and is not expected to run again. Its memory is
	// given back, at the latest in the next Attach of each instance. The expectation may rest on what a guest
	// says: code that runs after all still works, and only lacks its names and lines.
	Close()
}
