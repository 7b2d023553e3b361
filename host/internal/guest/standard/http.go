package standard

import (
	"strings"

	"github.com/wrun-dev/wrun/host/internal/component/wit"
	"github.com/wrun-dev/wrun/host/internal/engine"
	"github.com/wrun-dev/wrun/host/internal/guest"
	"github.com/wrun-dev/wrun/host/internal/wasi/wasihttp"
)

// HandlerName is the name of a service's handler among its functions, which do not list it.
const HandlerName = "incoming-handler/handle"

// describeService adds the handler to a manifest that has all other functions.
func (m *module) describeService(manifest *guest.Manifest) {
	if m.handler == nil {
		return
	}
	// No request leaves a trace in its instance, so only other functions could tell two apart.
	manifest.Stateless = manifest.Stateless || len(manifest.Funcs) == 0 && !manifest.Keeps()
	manifest.Service = true
	manifest.AddUnlisted(&guest.Func{Name: HandlerName, Export: m.handler.Export})
}

// Handle has an instance of a service handle a request. Toolchains expect a fresh instance for
// each, and undoing the call costs far less than making one. A service that keeps values is
// meant to be changed by its requests.
func Handle(service guest.Instance, x *wasihttp.Exchange) error {
	in := service.(*instance)
	if in.schema.Len() > 0 {
		return in.module.handler.Call(in.Instance, in.http, x)
	}
	in.BeginDiscarded()
	if err := in.module.handler.Call(in.Instance, in.http, x); err != nil {
		return err
	}
	err := in.Rollback()
	if err == nil && !in.hasServed {
		// Rust's allocator grows the memory when it is first used. To undo that after
		// every request would take system calls that hold up the other cores too.
		in.hasServed, err = true, in.StartHeap(httpPackage)
	}
	if err != nil {
		return engine.Unwound(err, nil) // The runtime then replaces the instance.
	}
	if in.MayDiffer(ofHTTP) {
		return guest.ErrSpent
	}
	return nil
}

const httpPackage = "wasi:http/"

// ofHTTP picks the types whose resources can hold a part of a request. No rollback undoes that.
func ofHTTP(r *wit.Resource) bool { return strings.HasPrefix(r.Interface, httpPackage) }
