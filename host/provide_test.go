package host_test

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/wrun-dev/wrun/host"
	"github.com/wrun-dev/wrun/internal/componenttest"
)

type note struct{ Text string }

type appendArgs struct {
	Self *note
	Text string
}

type fileArgs struct {
	Note   *note
	Folder string
}

func appendToNote(_ context.Context, in appendArgs) (int, error) {
	in.Self.Text += in.Text
	return len(in.Self.Text), nil
}

// desk serves notes.wat, and lists what becomes of the notes.
type desk struct {
	*rig
	notes  *host.Component
	made   int
	events []string
}

func newDesk(r *rig, options ...host.Option) *desk {
	d := &desk{rig: r}
	r.ok(errors.Join(
		host.ProvideResource(r.Runtime, "desk.note", func(n *note) {
			if d.events = append(d.events, "dropped "+n.Text); n.Text == "bomb" {
				panic("boom")
			}
		}),
		host.ProvideFunc(r.Runtime, "desk.note/constructor", "", func(ctx context.Context, text string) (*note, error) {
			switch d.made++; text {
			case "nil":
				return nil, nil
			case "late":
				<-ctx.Done()
			}
			return &note{text}, nil
		}),
		host.ProvideFunc(r.Runtime, "desk.note/append", "", appendToNote),
		host.ProvideFunc(r.Runtime, "desk.file", "", func(_ context.Context, in fileArgs) (struct{}, error) {
			d.events = append(d.events, "filed "+in.Note.Text)
			return struct{}{}, nil
		}),
	))
	d.notes = r.loadStandard("notes", options...)
	return d
}

func (d *desk) keep(text string) {
	d.Helper()
	_, err := bind[*note, struct{}](d.rig, "notes.keep")(&note{text})
	d.ok(err)
}

func (d *desk) saw(want ...string) {
	d.Helper()
	if !slices.Equal(d.events, want) {
		d.Errorf("got %q, want %q", d.events, want)
	}
	d.events = nil
}

func TestProvidedResources(t *testing.T) {
	onEngines(t, func(r *rig) {
		d := newDesk(r)
		n, err := bind[string, *note](r, "notes.write")("hi")
		r.ok(err)
		if size, err := bind[*note, int](r, "notes.shout")(n); size != 4 || n.Text != "hi!!" || err != nil {
			r.Errorf("got %d, %q, %v", size, n.Text, err)
		}
		d.saw() // One was given away, and then only borrowed.

		d.keep("a")
		r.want("notes.shout-kept", "", "2")
		r.want("notes.drop-kept", "", "")
		d.keep("b")
		r.want("notes.file-kept", `{"length": 1, "crash": false}`, "")
		d.keep("c")
		r.ok(d.notes.ReloadBytes(r.Context(), r.standard("notes", `"!\ff"`, `"?\ff"`)))
		d.saw("dropped a!", "filed b", "dropped c")

		opaque, err := bind[string, *host.Resource](r, "notes.write")("d")
		r.ok(err)
		_, err = bind[*host.Resource, int](r, "notes.shout")(opaque)
		r.ok(errors.Join(err, opaque.Close(r.Context()), opaque.Close(r.Context())))
		d.keep("e")
		r.ok(r.Close())
		d.saw("dropped d??", "dropped e")
	})
}

func TestProvidedResourcesEndOnceInFaults(t *testing.T) {
	onEngines(t, func(r *rig) {
		d := newDesk(r, host.WithMemoryLimit(1<<20))
		d.keep("a")
		r.refused(r.try("notes.hoard", ""), nil, "more than 2048 handles")
		d.saw(slices.Repeat([]string{"dropped "}, d.made)...)
		r.want("notes.shout-kept", "", "2")

		// The guest gets its handle back, but not the note.
		r.refused(r.try("notes.file-kept", `{"length": 1, "crash": true}`), nil, "unreachable")
		r.refused(r.try("notes.shout-kept", ""), nil, "self: the resource has been closed")
		r.want("notes.drop-kept", "", "")
		d.saw("filed a!")

		d.keep("b")
		r.refused(r.try("notes.file-kept", `{"length": 2, "crash": false}`), nil, "folder: a string that is not UTF-8")
		d.keep("bomb")
		r.refused(r.try("notes.drop-kept", ""), nil, "the dropping of desk.note: panic: boom")
		r.ok(r.Close())
		d.saw("dropped b", "dropped bomb")
	})
}

func TestAProvidedResourceThatComesTooLateIsDropped(t *testing.T) {
	onEngines(t, func(r *rig) {
		d := newDesk(r)
		r.ok(r.Params().Set("host.call_time", "50ms"))
		_, err := bind[string, *note](r, "notes.write")("late")
		r.refused(err, host.ErrCallTime)
		d.saw("dropped late")
	})
}

func TestAProvidedResourceInALostResultIsDropped(t *testing.T) {
	type args struct {
		Length int
		Crash  bool
	}
	onEngines(t, func(r *rig) {
		d := newDesk(r)
		give := bind[args, fileArgs](r, "notes.give-kept")
		d.keep("a")
		_, err := give(args{Length: 2})
		r.refused(err, nil, "not UTF-8")
		d.keep("b")
		_, err = give(args{Length: 1, Crash: true})
		r.refused(err, nil, "unreachable")
		d.keep("c")
		got, err := give(args{Length: 1})
		r.ok(errors.Join(err, r.Close()))
		r.equal(got.Note.Text, "c")
		d.saw("dropped a", "dropped b")
	})
}

// A stop can arrive when the guest has returned already, and fails the call all the same.
func TestCancelledCallsLoseNoProvidedResource(t *testing.T) {
	onEngines(t, func(r *rig) {
		d := newDesk(r)
		write, err := tryBind[string, *note](r, "notes.write")
		r.ok(err)
		for range 100 {
			ctx, cancel := context.WithTimeout(r.Context(), 200*time.Microsecond)
			for ctx.Err() == nil {
				if _, err := write(ctx, ""); err == nil {
					d.made--
				}
			}
			cancel()
		}
		r.ok(r.Close())
		r.equal(len(d.events), d.made)
	})
}

func TestAProvidedFuncGivesAResourceAway(t *testing.T) {
	onEngines(t, func(r *rig) {
		d := newDesk(r)
		opaque, err := bind[string, *host.Resource](r, "notes.write")("a")
		r.ok(err)
		r.ok(host.ProvideFunc(r.Runtime, "desk.find", "", func(context.Context, string) (*host.Resource, error) { return opaque, nil }))
		r.ok(d.notes.ReloadBytes(r.Context(), r.standard("notes", "[constructor]note", "find")))
		write := bind[string, *note](r, "notes.write")
		_, err = write("")
		r.ok(errors.Join(err, opaque.Close(r.Context())))
		_, err = write("")
		r.refused(err, nil, "the resource has been closed")
		d.saw()
	})
}

func TestProvidedResourcesEndWithTheirHolder(t *testing.T) {
	onEngines(t, func(r *rig) {
		d := newDesk(r)
		scope, err := r.NewScope(r.Context())
		r.ok(err)
		f, err := scope.Func("notes.keep")
		r.ok(err)
		keep, err := host.Bind[*note, struct{}](f)
		r.ok(err)
		_, err = keep(r.Context(), &note{"bomb"})
		r.ok(err)
		d.keep("a")
		r.ok(scope.Close())
		d.saw("dropped bomb")
		r.await(r.log, "the dropping of desk.note: panic: boom")

		_, err = keep(r.Context(), &note{"never given"})
		r.refused(err, host.ErrClosed)
		r.refused(d.notes.ReloadBytes(r.Context(), r.standard("notes", `(global $crash`, `(start $fail) (func $fail unreachable) (global $crash`)), nil, "unreachable")
		d.saw()
		r.ok(d.notes.Reset(r.Context()))
		d.keep("b")
		r.ok(d.notes.Unload(r.Context()))
		d.saw("dropped a", "dropped b")
	})
}

func TestProvidedResourcesInAPoolThatIsReloaded(t *testing.T) {
	const callers, rounds = 4, 200
	onEngines(t, func(r *rig) {
		var dropped atomic.Int32
		r.ok(errors.Join(
			host.ProvideResource(r.Runtime, "desk.note", func(n *note) {
				if dropped.Add(1); n.Text != "a!!" {
					r.Errorf("a note with %q was dropped", n.Text)
				}
				n.Text = "gone"
			}),
			host.ProvideFunc(r.Runtime, "desk.note/constructor", "", func(_ context.Context, text string) (*note, error) { return &note{text}, nil }),
			host.ProvideFunc(r.Runtime, "desk.note/append", "", appendToNote),
			host.ProvideFunc(r.Runtime, "desk.file", "", func(context.Context, fileArgs) (struct{}, error) { return struct{}{}, nil }),
		))
		const last = `(func (export "hoard") (canon`
		pooled := r.standard("notes", last, stateless+last)
		notes := r.load(pooled, host.As("notes"))
		write, shout, keep := bind[string, *note](r, "notes.write"), bind[*note, int](r, "notes.shout"), bind[*note, struct{}](r, "notes.keep")
		var calling sync.WaitGroup
		for range callers {
			calling.Go(func() {
				for i := range rounds {
					n, err := write("a")
					if err == nil {
						_, err = shout(n)
					}
					if err == nil {
						_, err = keep(n)
					}
					if err == nil && i%50 == 0 {
						err = notes.ReloadBytes(r.Context(), pooled)
					}
					if err != nil {
						r.Error(err)
					}
				}
			})
		}
		calling.Wait()
		r.ok(r.Close())
		r.equal(int(dropped.Load()), callers*rounds)
	})
}

// archive takes the place of the embedder's desk.file, and drops what it gets.
const archive = `(component
	(import "demo:app/desk" (instance $desk (export "note" (type (sub resource)))))
	(alias export $desk "note" (type $note))
	(;libc;)
	(core func $drop (canon resource.drop $note))
	(core module $M (import "" "drop" (func $drop (param i32))) (func (export "file") (param i32 i32 i32) (call $drop (local.get 0))))
	(core instance $m (instantiate $M (with "" (instance (export "drop" (func $drop))))))
	(func $file (param "note" (own $note)) (param "folder" string) (canon lift (core func $m "file") (;options;)))
	(instance $archive (export "file" (func $file)))
	(export "demo:app/desk" (instance $archive)))`

func TestProvidedResourcesPassBetweenComponents(t *testing.T) {
	onEngines(t, func(r *rig) {
		d := newDesk(r)
		r.load(componenttest.WAT(r.T, archive), host.As("archive"))
		d.keep("a")
		r.want("notes.file-kept", `{"length": 1, "crash": false}`, "")
		d.saw("dropped a")
		d.keep("b")
		r.refused(r.try("notes.file-kept", `{"length": 2, "crash": false}`), nil, "not UTF-8")
		d.saw("dropped b")
		r.ok(r.Close())
		d.saw()
	})
}

func TestMisuseOfProvidedResources(t *testing.T) {
	onEngines(t, func(r *rig) {
		r.refused(host.ProvideFunc(r.Runtime, "desk.note/append", "", appendToNote), nil, "no resource type desk.note")
		newDesk(r)
		r.refused(host.ProvideResource[note](r.Runtime, "desk.Note", nil), nil, "provided twice")
		r.refused(host.ProvideResource[note](r.Runtime, "notes.note", nil), nil, "is taken")
		r.refused(host.ProvideFunc(r.Runtime, "desk.note/a b", "", appendToNote), nil, "a name is made of")
		_, err := tryBind[string, *user](r, "notes.write")
		r.refused(err, nil, "takes a *host_test.note")
		_, err = bind[*note, int](r, "notes.shout")(nil)
		r.refused(err, nil, "bad input: the resource is nil")
		_, err = bind[string, *note](r, "notes.write")("nil")
		r.refused(err, nil, "desk.note/constructor", "the resource is nil")
		r.refused(r.try("desk.file", `{"note": {"text": "forged"}}`), nil, "a resource cannot be spelled as JSON")
		_, err = r.LoadBytes(r.Context(), r.standard("notes"), host.As("other"), host.AllowCalls("desk.file"))
		r.refused(err, host.ErrDenied, "desk.note/constructor; grant that")
	})
}
