// Package wasihttp is wasi:http: it turns a guest's requests into those of package
// outbound, and the requests of an [http.Server] into calls of a guest.
//
// It does not know how instances are run. One goroutine uses a [State] at a time. Its only
// lock is that of a pipe, which is held while no other is taken.
package wasihttp

import (
	"sync/atomic"

	"github.com/wrun-dev/wrun/host/internal/component"
	"github.com/wrun-dev/wrun/host/internal/wasi/outbound"
	"github.com/wrun-dev/wrun/host/internal/wasi/preview2"
)

// Library has the interfaces that a guest imports. Each instance needs a [State].
var Library = func() *component.Library {
	lib := component.NewLibrary[*State]()
	types := lib.Interface("wasi:http/types" + preview2.Version)
	for _, add := range []func(*component.Interface){addFields, addIncomingBody, addOutgoingBody, addRequest, addFuture, addExchange} {
		add(types)
	}
	types.Func("http-error-code", func(e *preview2.Error) *errorCode { return codeOf(e.Err) })
	lib.Interface("wasi:http/outgoing-handler"+preview2.Version).Func("handle", (*State).send)
	return lib
}()

// State is what the runtime gives one instance.
type State struct {
	WASI   *preview2.State
	Client *outbound.Client
	// BodyLimit returns how long the bodies of the guest's requests may be, or 0.
	BodyLimit func() int64

	requests int    // that are open
	text     string // see some

	// unsent has a response that is held back, until the timer or the end of the call takes it.
	unsent atomic.Pointer[Exchange]
	// timed is the response that was held back when the timer was set, or nil while no timer is.
	timed atomic.Pointer[Exchange]
}

// some returns text as an option, which is valid until the next.
func (s *State) some(text string) *string {
	s.text = validText(text)
	return &s.text
}

// failure is the err of a result that has no payload.
type failure *struct{}

var failed failure = new(struct{})

// ready is the outer result of a future, which gives its value once.
type ready[T any] struct {
	Ok  *outcome[T]
	Err bool
}

type outcome[T any] struct {
	Ok  *T
	Err *errorCode
}
