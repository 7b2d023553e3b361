//go:build cgo && (linux || darwin) && (amd64 || arm64)

package host_test

import (
	"context"
	"fmt"
	"os"

	"github.com/wrun-dev/wrun/host"
	"github.com/wrun-dev/wrun/internal/componenttest"
)

// The guest imports this interface, and exports write: func(text: string) -> note and keep: func(note: note).
//
//	interface desk {
//	  resource note {
//	    constructor(text: string);
//	    append: func(text: string) -> u32;
//	  }
//	  file: func(note: note, folder: string);
//	}
func ExampleProvideResource() {
	ctx := context.Background()
	rt, err := host.New(host.Config{})
	check(err)
	defer rt.Close()

	type note struct{ text string }
	type appendArgs struct {
		Self *note
		Text string
	}
	check(host.ProvideResource(rt, "desk.note", func(n *note) { fmt.Println("dropped", n.text) }))
	check(host.ProvideFunc(rt, "desk.note/constructor", "starts a note", func(_ context.Context, text string) (*note, error) {
		return &note{text}, nil
	}))
	check(host.ProvideFunc(rt, "desk.note/append", "adds to a note", func(_ context.Context, in appendArgs) (int, error) {
		in.Self.text += in.Text
		return len(in.Self.text), nil
	}))
	check(host.ProvideFunc(rt, "desk.file", "takes a note over", func(context.Context, struct {
		Note   *note
		Folder string
	}) (struct{}, error) {
		return struct{}{}, nil
	}))

	text, err := os.ReadFile("../testdata/standard/notes.wat")
	check(err)
	wasm, err := componenttest.Assemble(string(text))
	check(err)
	_, err = rt.LoadBytes(ctx, wasm, host.As("notes"), host.AllowCalls("desk.*"))
	check(err)

	f, err := rt.Func("notes.write")
	check(err)
	write, err := host.Bind[string, *note](f)
	check(err)
	n, err := write(ctx, "hello")
	check(err)
	fmt.Println(n.text)

	f, err = rt.Func("notes.keep")
	check(err)
	keep, err := host.Bind[*note, struct{}](f)
	check(err)
	_, err = keep(ctx, n) // The guest owns it from here on, and so it ends with the runtime.
	check(err)
	// Output:
	// hello!
	// dropped hello!
}
