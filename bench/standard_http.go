package main

import (
	"net/http"
	"net/http/httptest"
	"os"
	"strings"

	"github.com/bytecodealliance/wasmtime-go/v48"
	"github.com/samyfodil/wazy"
	"github.com/samyfodil/wazy/component"
	"github.com/samyfodil/wazy/imports/wasip2"

	"github.com/wrun-dev/wrun/host"
)

func init() {
	add(Case{Name: "standard/http", Prepare: smallHandler, Rows: []Row{
		{Name: "small handler", Target: Faster(2)}, {Name: "the same, wazy also fresh"},
	}})
	for _, c := range []struct{ name, head string }{
		{"first-allocation-grows", "(param $size i32) (result i32)"}, {"each-request-grows", "(local $stream i32)"},
	} {
		add(Case{
			Name: "standard/http/" + c.name, Rows: []Row{{Name: "small handler"}, {Name: "the same, wazy also fresh"}},
			Prepare: func(b *Bench) []Side { return growingHandler(b, c.head) },
		})
	}
}

func smallHandler(b *Bench) []Side {
	return timeHandler(b, string(must(os.ReadFile("testdata/hello.wat"))))
}

// growingHandler has the memory of a Rust guest, with a stack of 1 MiB. The function whose head ends with that text
// asks for one more page, unless the memory has it.
func growingHandler(b *Bench, head string) []Side {
	return timeHandler(b, strings.NewReplacer(
		`(memory (export "memory") 1)`, `(memory (export "memory") 17)`,
		`(global $next (mut i32) (i32.const 4096))`, `(global $next (mut i32) (i32.const 0x10f000))`,
		`(global.set $next (i32.const 4096))`, `(global.set $next (i32.const 0x10f000))`,
		head, head+` (if (i32.eq (memory.size) (i32.const 17)) (then (drop (memory.grow (i32.const 1))))) (i32.store (i32.const 0x110000) (i32.const 1))`,
	).Replace(string(must(os.ReadFile("testdata/hello.wat")))))
}

// timeHandler times ServeHTTP. Wrun always gives a request a fresh instance. Wazy uses one for all
// requests in the first row, and in the second makes one for each, from its cache of compiled code.
func timeHandler(b *Bench, wat string) []Side {
	ctx, wasm := b.deadline(), must(wasmtime.Wat2Wasm(wat))
	peer := wazy.NewRuntime(ctx)
	b.Cleanup(func() { _ = peer.Close(ctx) })
	r, w := httptest.NewRequestWithContext(ctx, "GET", "/hello", nil), &response{header: http.Header{}}
	serve := func(handler http.HandlerFunc) float64 {
		return b.Loop(func(n int) {
			for range n {
				clear(w.header)
				w.body = w.body[:0]
				handler(w, r)
			}
			if w.status != http.StatusOK || w.header.Get("Content-Type") != "text/plain" || string(w.body) != "/hello" {
				failf("got %d %v %s", w.status, w.header, w.body)
			}
		})
	}
	cache := component.NewCompileCache()
	instantiate := func() *component.Instance {
		return must(component.Instantiate(ctx, peer, wasm, append(wasip2.With(wasip2.Config{EnableHTTP: true}), component.WithCompileCache(cache))...))
	}
	ours, reused := must(b.Runtime().LoadBytes(ctx, wasm, host.As("hello"))).Handler(), wasip2.Handler(instantiate())
	fresh := func(w http.ResponseWriter, r *http.Request) {
		instance := instantiate()
		wasip2.Handler(instance).ServeHTTP(w, r)
		check(instance.Close(ctx))
	}
	return []Side{
		{"wrun", func() []float64 { return []float64{serve(ours.ServeHTTP), serve(ours.ServeHTTP)} }},
		{"wazy", func() []float64 { return []float64{serve(reused.ServeHTTP), serve(fresh)} }},
	}
}

// response is an [http.ResponseWriter] that costs next to nothing.
type response struct {
	header http.Header
	status int
	body   []byte
}

func (r *response) Header() http.Header { return r.header }

func (r *response) WriteHeader(status int) { r.status = status }

func (r *response) Write(p []byte) (int, error) {
	r.body = append(r.body, p...)
	return len(p), nil
}
