package host_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
	"time"

	"github.com/wrun-dev/wrun/host"
	"github.com/wrun-dev/wrun/internal/componenttest"
)

// serviceOf assembles the test service, with each old text replaced by a new one.
func serviceOf(t testing.TB, oldNew ...string) []byte {
	t.Helper()
	text, err := os.ReadFile("../testdata/standard/service.wat")
	if err != nil {
		t.Fatal(err)
	}
	return componenttest.WAT(t, strings.NewReplacer(oldNew...).Replace(string(text)))
}

// site is the test service behind a server.
type site struct {
	*rig
	component *host.Component
	server    *httptest.Server
}

func (r *rig) site(options ...host.Option) site {
	r.Helper()
	c, err := r.LoadBytes(r.Context(), serviceOf(r.T), append(options, host.As("site"))...)
	r.ok(err)
	s := site{r, c, httptest.NewServer(c.Handler())}
	r.Cleanup(s.server.Close)
	return s
}

// fetch returns the status and the body, or the error that cut them short.
func (s site) fetch(path string, body io.Reader) string {
	resp, err := s.server.Client().Post(s.server.URL+path, "", body)
	if err != nil {
		return err.Error()
	}
	defer resp.Body.Close()
	data, err := io.ReadAll(resp.Body)
	if err != nil {
		return err.Error()
	}
	return fmt.Sprint(resp.StatusCode, " ", strings.TrimSpace(string(data)))
}

func (s site) answers(path, want string) {
	s.Helper()
	if got := s.fetch(path, nil); got != want {
		s.Fatalf("%s: got %q, want %q", path, got, want)
	}
}

// duplex starts a request whose body the test writes while it reads the response.
func (s site) duplex(path string) (*io.PipeWriter, io.Reader) {
	s.Helper()
	reader, writer := io.Pipe()
	s.Cleanup(func() { writer.Close() })
	resp, err := s.server.Client().Post(s.server.URL+path, "", reader)
	s.ok(err)
	s.Cleanup(func() { resp.Body.Close() })
	return writer, resp.Body
}

func (s site) echoes(to io.Writer, from io.Reader, text string) {
	s.Helper()
	_, err := io.WriteString(to, text)
	s.ok(err)
	got := make([]byte, len(text))
	if _, err := io.ReadFull(from, got); err != nil || string(got) != text {
		s.Fatalf("the echo of %q is %q: %v", text, got, err)
	}
}

func (s site) logged(text string) {
	s.Helper()
	if !strings.Contains(s.log.String(), text) {
		s.Fatalf("the log lacks %q:\n%s", text, s.log)
	}
}

func TestEachRequestFindsAFreshInstance(t *testing.T) {
	onEngines(t, func(r *rig) {
		s := r.site()
		for i := range 400 { // That is enough for several snapshots.
			s.answers("/fresh", "200 1")
			s.answers("/count", "200 "+strconv.Itoa(i+1))
		}
	})
}

// The service makes a resource as it starts. Each request changes that, and traps if another has.
func TestEachRequestFindsFreshResources(t *testing.T) {
	onEngines(t, func(r *rig) {
		const handle, begin = `(func (export "handle")`, `(call $path (local.get $request) (i32.const 256))`
		const made = `(global $made (mut i32) (i32.const 0)) (start $make) `
		s := r.site()
		r.ok(s.component.ReloadBytes(r.Context(), serviceOf(r.T,
			handle, made+`(func $make (global.set $made (call $response (call $header))))`+handle,
			begin, `(call $body (global.get $made) (i32.const 0)) (if (i32.load8_u (i32.const 0)) (then unreachable))`+begin,
		)))
		for range 3 {
			s.answers("/", "200 v1")
		}
	})
}

// The service answers with its memory's size and a byte of it. Its realloc changes that byte when it is asked for one.
func TestOnlyTheStartOfAHeapOutlivesARequest(t *testing.T) {
	const begin, grow = `(call $path (local.get $request) (i32.const 256))`, `(drop (memory.grow (i32.sub (i32.const 2) (memory.size))))`
	for _, c := range []struct{ name, always, forOneByte, later string }{
		{"grows", grow, "", "200 2x"},
		{"has room", "", "", "200 11"},
		{"traps", grow, "unreachable", "200 11"},
	} {
		t.Run(c.name, func(t *testing.T) {
			service := serviceOf(t, begin, `(i32.store8 (i32.const 128) (i32.add (i32.const 48) (memory.size)))`+begin, "(;libc;)", `
				(core module $Libc (memory (export "memory") 1)
					(func (export "realloc") (param i32 i32 i32) (param $size i32) (result i32) `+c.always+`
						(if (i32.eq (local.get $size) (i32.const 1)) (then (i32.store8 (i32.const 129) (i32.const 120)) `+c.forOneByte+`))
						(i32.const 4096)))
				(core instance $libc (instantiate $Libc))
				(alias core export $libc "memory" (core memory $memory))
				(alias core export $libc "realloc" (core func $realloc))`)
			onEngines(t, func(r *rig) {
				s := r.site(host.WithMaxInstances(1))
				r.ok(s.component.ReloadBytes(r.Context(), service))
				s.answers("/v", "200 11")
				s.answers("/v", c.later)
				s.answers("/v", c.later)
			})
		})
	}
}

func TestBodiesStreamAndHandlersOverlap(t *testing.T) {
	onEngines(t, func(r *rig) {
		s := r.site()
		to1, from1 := s.duplex("/echo")
		to2, from2 := s.duplex("/echo")
		s.echoes(to1, from1, "one")
		s.echoes(to2, from2, "two")
		s.echoes(to1, from1, "three")
		for _, size := range []int{0, 1, 1025, 64 << 10, 64<<10 + 1, 3 << 20} {
			text := strings.Repeat("0123456", size/7+1)[:size]
			for _, body := range []io.Reader{strings.NewReader(text), iotest.HalfReader(strings.NewReader(text))} {
				if got := s.fetch("/echo", body); got != "200 "+text {
					r.Fatalf("the echo of %d bytes from a %T has %d: %.40s", size, body, len(got), got)
				}
			}
		}
	})
}

func TestAFailedRequestCostsOnlyItself(t *testing.T) {
	onEngines(t, func(r *rig) {
		s := r.site()
		s.answers("/trap?key=secret", "500 Internal Server Error")
		s.logged("trapped")
		s.answers("/none", "500 Internal Server Error")
		s.logged("without a response")

		to, from := s.duplex("/break")
		s.echoes(to, from, "half")
		to.Close()
		if _, err := io.ReadAll(from); err == nil {
			r.Error("a body that a trap cut short looks whole")
		}

		r.ok(r.Params().Set("host.http_body_limit", "10"))
		if got := s.fetch("/echo", strings.NewReader("eleven long")); !strings.HasPrefix(got, "413") {
			r.Errorf("a long body: %s", got)
		}
		if got := s.fetch("/echo", iotest.HalfReader(strings.NewReader("eleven long"))); strings.HasPrefix(got, "200") {
			r.Errorf("a long body of unknown length: %s", got)
		}
		s.answers("/fresh", "200 1")

		ctx, cancel := context.WithTimeout(r.Context(), 20*time.Millisecond)
		defer cancel()
		w := httptest.NewRecorder()
		if s.component.Handler().ServeHTTP(w, httptest.NewRequestWithContext(ctx, "GET", "/loop", nil)); w.Code != http.StatusGatewayTimeout {
			r.Errorf("past the request's deadline: %d", w.Code)
		}
		r.ok(r.Params().Set("host.call_time", "20ms"))
		s.answers("/loop", "504 Gateway Timeout")
		if strings.Contains(s.log.String(), "secret") {
			r.Error("the log has a query")
		}
		r.ok(r.Close())
		s.answers("/", "503 Service Unavailable")
	})
}

func TestReloadsLoseNoRequest(t *testing.T) {
	onEngines(t, func(r *rig) {
		s, versions := r.site(), [][]byte{serviceOf(r.T), serviceOf(r.T, `"v1"`, `"v2"`)}
		ctx, stop := context.WithCancel(r.Context())
		var clients sync.WaitGroup
		counts := make([]int, 4)
		for i := range counts {
			clients.Go(func() {
				for ; ctx.Err() == nil; counts[i]++ {
					if got := s.fetch("/count", nil); !strings.HasPrefix(got, "200 ") {
						r.Errorf("during a reload: %s", got)
						return
					}
				}
			})
		}
		for i := 1; i <= 5; i++ {
			r.ok(s.component.ReloadBytes(r.Context(), versions[i%2]))
			s.answers("/", "200 v"+strconv.Itoa(1+i%2))
		}
		stop()
		clients.Wait()
		s.answers("/count", "200 "+strconv.Itoa(counts[0]+counts[1]+counts[2]+counts[3]+1))

		err := s.component.ReloadBytes(r.Context(), serviceOf(r.T, `(export "wasi:http/incoming-handler@0.2.0" (instance $handler))`, ""))
		r.refused(err, nil, "incoming-handler")
		s.answers("/", "200 v2")
	})
}

// A streaming response may last for minutes, and must hold up neither a reload nor, behind that, other requests.
func TestAReloadDuringALongRequest(t *testing.T) {
	onEngines(t, func(r *rig) {
		s := r.site()
		to, from := s.duplex("/echo")
		s.echoes(to, from, "before")
		r.ok(s.component.ReloadBytes(r.Context(), serviceOf(r.T, `"v1"`, `"v2"`)))
		r.ok(r.Params().Set("host.call_time", "1h"))
		s.answers("/", "200 v2")
		s.echoes(to, from, "after")
		to.Close()
		_, err := io.ReadAll(from)
		r.ok(err)
		for range 20 { // Some of these take the slot that the old version ran in.
			s.answers("/", "200 v2")
		}
	})
}

func TestOutgoingHandler(t *testing.T) {
	onEngines(t, func(r *rig) {
		large := bytes.Repeat([]byte("x"), 1<<20)
		backend := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(large) }))
		backend.Config.ErrorLog = log.New(io.Discard, "", 0) // It would report the handshake that is meant to fail.
		backend.StartTLS()
		defer backend.Close()
		address := backend.Listener.Addr().String()
		const denied, badCertificate = "200 error 15", "200 error 13"

		s := r.site()
		s.answers("/get/"+address, denied)
		s.logged("--http " + address)
		r.with(host.Config{}).site(host.AllowHTTP(address)).answers("/get/"+address, badCertificate)

		s = r.with(host.Config{HTTP: backend.Client().Transport}).site(host.AllowHTTP(address))
		for range 3 {
			s.answers("/get/"+address, "200 "+string(large))
		}
		s.ok(s.Params().Set("host.http_body_limit", "512K"))
		if got := s.fetch("/get/"+address, nil); strings.HasPrefix(got, "200") {
			r.Errorf("a response past the limit came through: %.20s", got)
		}

		_, err := r.LoadBytes(r.Context(), serviceOf(r.T), host.As("other"), host.AllowHTTP("https://example.com"))
		r.refused(err, nil, "without a scheme")
	})
}

func TestABodyThatTheHandlerLeaves(t *testing.T) {
	onEngines(t, func(r *rig) {
		s := r.site()
		for range 20 { // Each would fail on the connection of the one before, if that were used again.
			for path, want := range map[string]string{"/": "200 v1", "/none": "500 Internal Server Error"} {
				if got := s.fetch(path, iotest.HalfReader(strings.NewReader("unread"))); got != want {
					r.Fatalf("%s: got %q", path, got)
				}
			}
		}
		_, from := s.duplex("/") // This body never ends.
		if body, err := io.ReadAll(from); string(body) != "v1" {
			r.Fatalf("got %q: %v", body, err)
		}
	})
}

func TestRequestsPastMaxInstancesWait(t *testing.T) {
	onEngines(t, func(r *rig) {
		s := r.site(host.WithMaxInstances(1))
		to, from := s.duplex("/echo")
		s.echoes(to, from, "holding")
		ctx, cancel := context.WithTimeout(r.Context(), 20*time.Millisecond)
		defer cancel()
		w := httptest.NewRecorder()
		if s.component.Handler().ServeHTTP(w, httptest.NewRequestWithContext(ctx, "GET", "/", nil)); w.Code != http.StatusGatewayTimeout {
			r.Errorf("a second request got %d", w.Code)
		}
		to.Close()
		s.answers("/", "200 v1")

		_, err := r.LoadBytes(r.Context(), serviceOf(r.T), host.As("other"), host.WithMaxInstances(-1))
		r.refused(err, nil, "cannot be negative")
	})
}
