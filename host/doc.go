// Package host runs sandboxed WebAssembly components inside a Go program.
//
// A [Runtime] loads components. Each registers functions, which are called
// through a [Func], and typed settings, which are changed through [Params]. A
// component is reloaded with its state kept, and a program runs as a [Job] whose
// ranks communicate through MPI.
//
// The package reads no environment variable or file that it was not told to,
// prints nothing, has no global state and never exits the process. Its methods
// are safe for concurrent use.
package host

// The unexported types have these jobs. Each has a file of its name, and files
// whose names begin with it.
//
//	manifest   what a module registers
//	registry   the versions of all components, and all params, at one moment; immutable
//	slot       what a component has in one scope: descriptors, lookups and seats
//	seat       room for one instance, whose calls take turns
//	instance   a version that runs; as services, it serves the guest's imports
//	watchdog   stops the calls that are cancelled or overdue
//	job        the ranks of one run, and the gate at which they park
//	crew       the processes that share a job
//	operation  what needs jobs to stand still. It takes a hold on seats, and fills
//	           them by a handover that can be undone until a new registry is stored.
//
// To follow a call, begin at Func.call, and for a reload at Component.reload.
