package wasihttp

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/wrun-dev/wrun/host/internal/component"
	"github.com/wrun-dev/wrun/host/internal/component/canon"
	"github.com/wrun-dev/wrun/host/internal/wasi/preview2"
)

// Interface is what a component exports to handle requests.
const Interface = "wasi:http/incoming-handler"

// holdBack is how long a response waits for its handler to return, at least, and half of the most.
// Most handlers return by then, and so their responses go out in one write, with no second goroutine.
const holdBack = time.Millisecond

// An Exchange is a request that a guest is to handle, with its response.
type Exchange struct {
	w        http.ResponseWriter
	r        *http.Request
	body     io.Reader
	consumed bool
	ctx      callContext
	// unread says that the body streams, and has not been read to its end.
	unread atomic.Bool

	response atomic.Pointer[outgoingResponse]
	// refusal is the error-code that the guest gave in place of a response.
	refusal string
	// early says that the response is sent while the guest runs, by a goroutine that
	// sets failure and then marks sending done.
	early   bool
	sending sync.WaitGroup
	failure error
	// begun says that the header has been written.
	begun bool
}

// The resources that stand for an Exchange.
type (
	incomingRequest  Exchange
	responseOutparam Exchange
)

type handleArgs struct {
	Request     *incomingRequest
	ResponseOut *responseOutparam
}

// A Handler is the function of a module that handles requests.
type Handler struct {
	Export  *component.Export
	binding *component.Binding[handleArgs, struct{}]
}

// HandlerOf returns nil if the module exports no handler.
func HandlerOf(m *component.Module) (*Handler, error) {
	export := m.Export(Interface+preview2.Version, "handle")
	if export == nil {
		return nil, nil
	}
	binding, err := component.Bind[handleArgs, struct{}](export.Type, canon.ToGuest)
	if err != nil {
		return nil, fmt.Errorf("it exports %s as %s, which is not its type: %w", export, export.Type, err)
	}
	return &Handler{export, binding}, nil
}

// Call has an instance, whose state is s, handle the request.
func (h *Handler) Call(in *component.Instance, s *State, x *Exchange) error {
	_, err := h.binding.Call(in, h.Export, handleArgs{(*incomingRequest)(x), (*responseOutparam)(x)})
	s.settle(x, err)
	return err
}

// settle follows the handler's call, which has ended with err.
func (s *State) settle(x *Exchange, err error) {
	if response := x.response.Load(); response != nil {
		if x.early = s.unsent.Swap(nil) == nil; !x.early {
			x.sending.Done()
		}
		_ = response.body.finish(err, nil) // As in wasmtime, returning ends a body that is still open.
		response.release()
	}
}

type outgoingResponse struct {
	message
	status int
}

type responseResult struct {
	Ok  *outgoingResponse
	Err *string
}

func (s *State) respond(out *responseOutparam, result responseResult) error {
	x := (*Exchange)(out)
	if result.Ok == nil {
		x.refusal = *result.Err
		return nil
	}
	if result.Ok.body.attached {
		return errors.New("the response has been sent before")
	}
	result.Ok.attach()
	x.response.Store(result.Ok)
	x.sending.Add(1)
	s.unsent.Store(x)
	if s.timed.Load() == nil {
		s.setTimer(x)
	}
	return nil
}

// setTimer does nothing if the timer is set. To set and stop it for each response would cost as much as three imports.
func (s *State) setTimer(x *Exchange) {
	if s.timed.CompareAndSwap(nil, x) {
		time.AfterFunc(holdBack, s.sendEarly)
	}
}

// sendEarly sends the response that the timer was set for, or sets it for a later one.
func (s *State) sendEarly() {
	x := s.timed.Swap(nil)
	if s.unsent.CompareAndSwap(x, nil) {
		defer x.sending.Done()
		x.failure = x.send(true)
	} else if later := s.unsent.Load(); later != nil {
		s.setTimer(later)
	}
}

func addExchange(i *component.Interface) {
	component.Resource[*incomingRequest](i, "incoming-request", nil)
	for name, f := range map[string]any{
		"method":          component.Direct1To1(func(x *incomingRequest) method { return methodOf(x.r.Method) }),
		"path-with-query": component.Direct2To1(func(s *State, x *incomingRequest) *string { return s.some(x.r.URL.RequestURI()) }),
		"scheme":          component.Direct1To1(func(x *incomingRequest) *scheme { return &scheme{HTTP: x.r.TLS == nil, HTTPS: x.r.TLS != nil} }),
		"authority":       component.Direct2To1(func(s *State, x *incomingRequest) *string { return s.some(cmp.Or(x.r.Host, "localhost")) }),
		"headers":         component.Direct2To2(func(s *State, x *incomingRequest) (*fields, error) { return s.received(x.r.Header) }),
		"consume": component.Direct1To2(func(x *incomingRequest) (*incomingBody, failure) {
			if x.consumed {
				return nil, failed
			}
			x.consumed = true
			return newIncomingBody(x.body, x.r.ContentLength, &x.r.Trailer), nil
		}),
	} {
		i.Func("[method]incoming-request."+name, f)
	}

	component.Resource[*responseOutparam](i, "response-outparam", nil)
	i.Func("[static]response-outparam.set", component.Direct3To1((*State).respond))

	component.Resource(i, "outgoing-response", (*outgoingResponse).drop)
	i.Func("[constructor]outgoing-response", component.Direct2To1(func(s *State, header *fields) *outgoingResponse {
		r := &outgoingResponse{status: http.StatusOK}
		r.init(s, header, true)
		return r
	}))
	i.Func("[method]outgoing-response.status-code", func(r *outgoingResponse) int { return r.status })
	i.Func("[method]outgoing-response.set-status-code", component.Direct2To1(func(r *outgoingResponse, status int) failure {
		if status < 200 || status > 999 {
			return failed
		}
		r.status = status
		return nil
	}))
	i.Func("[method]outgoing-response.headers", func(s *State, r *outgoingResponse) (*fields, error) { return s.view(r.header.list) })
	i.Func("[method]outgoing-response.body", component.Direct1To2((*outgoingResponse).takeBody))
}
