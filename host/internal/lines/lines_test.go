package lines

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"
)

func TestLinesNeverMix(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) { rapid.SyncTest(t, linesNeverMix) })
}

func linesNeverMix(t *rapid.T) {
	var out strings.Builder
	mux, _ := NewPair(&out, nil)
	letters := []string{"a", "b", "c"}
	writers := []*Writer{mux.Writer(), mux.Writer(), mux.Writer()}
	written := make([]string, len(writers))
	for range rapid.IntRange(0, 30).Draw(t, "writes") {
		i := rapid.IntRange(0, 2).Draw(t, "writer")
		text := rapid.StringMatching("("+letters[i]+`+\n?){0,3}`).Draw(t, "text")
		if n, err := writers[i].Write([]byte(text)); n != len(text) || err != nil {
			t.Fatalf("Write(%q) = %d, %v", text, n, err)
		}
		written[i] += text
	}
	for _, w := range writers {
		if err := w.FlushContext(t.Context()); err != nil {
			t.Fatal(err)
		}
	}
	for i, letter := range letters {
		got := slices.DeleteFunc(strings.Fields(out.String()), func(s string) bool { return !strings.Contains(s, letter) })
		if want := strings.Fields(written[i]); !slices.Equal(got, want) {
			t.Fatalf("the lines of %s are %q, want %q", letter, got, want)
		}
	}
}

func TestEndlessLineIsNotHeld(t *testing.T) {
	var out strings.Builder
	mux, _ := NewPair(&out, nil)
	w, piece := mux.Writer(), []byte(strings.Repeat("x", 1000))
	for range 3000 {
		if _, err := w.Write(piece); err != nil {
			t.Fatal(err)
		}
	}
	held := 3000*len(piece) - out.Len()
	if err := w.FlushContext(t.Context()); held > maxHeld || err != nil {
		t.Errorf("%d bytes are held back", held)
	}
}

func TestProgressIsShown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		mux, _ := NewPair(&out, nil)
		a, b := mux.Writer(), mux.Writer()
		for _, step := range []struct {
			w     *Writer
			text  string
			wait  time.Duration
			shown string
		}{
			{a, "\r0%", progressWait, "\r0%"},
			{a, "\r50%", 0, "\r50%"},
			{b, "working", 3 * lineWait, ""},
			{a, "\n", lineWait, "\nworking"},
			{a, "half", lineWait / 2, ""},
			{a, " a line\n", 0, "\nhalf a line\n"},
		} {
			_, err := step.w.Write([]byte(step.text))
			time.Sleep(step.wait)
			synctest.Wait()
			_ = mux.acquire(t.Context())
			if out.String() != step.shown || err != nil {
				t.Errorf("after %q: %q, %v; want %q", step.text, &out, err, step.shown)
			}
			out.Reset()
			mux.release()
		}
	})
}

func TestBlockedStreamHeedsTheContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, pipe := io.Pipe()
		stdout, stderr := NewPair(pipe, pipe)
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		w, text, start := stdout.Writer(), []byte("one\n"), time.Now()
		_, stuck := w.WriteContext(ctx, text)
		copy(text, "two")
		_, behind := stderr.WriteContext(ctx, text)
		for _, err := range []error{stuck, behind, w.FlushContext(ctx)} {
			if !errors.Is(err, context.DeadlineExceeded) || time.Since(start) != time.Second+grace {
				t.Errorf("%v after %v", err, time.Since(start))
			}
		}

		// Once the stream moves again, a context that has ended loses nothing.
		read := make(chan []byte)
		go func() { all, _ := io.ReadAll(r); read <- all }()
		synctest.Wait()
		_, err := stderr.WriteContext(ctx, text)
		if pipe.Close(); string(<-read) != "one\ntwo\n" || err != nil {
			t.Errorf("the stream lost its order, or %v", err)
		}
	})
}

// tight is a pipe that takes only so many bytes without blocking.
type tight struct {
	strings.Builder
	room int
}

func (p *tight) TryWrite(data []byte) int {
	n, _ := p.Write(data[:min(len(data), p.room)])
	return n
}

func TestWhatAPipeHasNoRoomForFollows(t *testing.T) {
	const line = "a line\n"
	for room := range len(line) + 1 {
		pipe := &tight{room: room}
		mux, _ := NewPair(pipe, nil)
		mux.pipe = pipe
		if n, err := mux.WriteContext(t.Context(), []byte(line)); n != len(line) || err != nil || pipe.String() != line {
			t.Errorf("with room for %d: wrote %q, and returned %d, %v", room, pipe, n, err)
		}
	}
}
