package watch

import (
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// later is a time after which no file of a test has changed.
func later() time.Time { return time.Now().Add(time.Hour) }

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t testing.TB, path, text string) {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(path), 0o777))
	check(t, os.WriteFile(path, []byte(text), 0o666))
}

// eventsOnly returns a Watcher whose poll cannot cover for a missed event.
func eventsOnly(t testing.TB) *Watcher {
	w := New(slog.New(slog.DiscardHandler))
	if w.events != nil {
		w.poll = time.Hour
	} else {
		t.Log("the system gives no events, so this tests the poll")
	}
	t.Cleanup(func() { check(t, w.Close()) })
	return w
}

// reader is a Watch whose callback reads a file.
type reader struct {
	*Watch
	reads chan string
}

func newReader(w *Watcher, path string) reader {
	reads := make(chan string, 1000)
	r := reader{reads: reads, Watch: w.Add(func() {
		text, _ := os.ReadFile(path)
		reads <- string(text)
	})}
	r.Set([]string{path}, later())
	return r
}

func (r reader) await(t testing.TB, want string) {
	t.Helper()
	for {
		select {
		case got := <-r.reads:
			if got == want {
				return
			}
		case <-time.After(30 * time.Second):
			t.Fatalf("no callback read %q", want)
		}
	}
}

func (r reader) wantSilence(t *testing.T) {
	t.Helper()
	select {
	case got := <-r.reads:
		t.Fatalf("a callback came, and read %q", got)
	case <-time.After(100 * time.Millisecond):
	}
}

func TestEverySaveIsSeen(t *testing.T) {
	for name, save := range map[string]func(t *testing.T, path, text string){
		"in place": func(t *testing.T, path, text string) { write(t, path, text) },
		"by rename": func(t *testing.T, path, text string) {
			write(t, path+".new", text)
			check(t, os.Rename(path+".new", path))
		},
		"in a new folder": func(t *testing.T, path, text string) {
			check(t, os.RemoveAll(filepath.Dir(filepath.Dir(path))))
			write(t, path, text)
		},
		"in two halves": func(t *testing.T, path, text string) {
			write(t, path, "")
			f, err := os.Create(path)
			check(t, err)
			defer f.Close()
			for _, half := range []string{text[:1], text[1:]} {
				time.Sleep(quiet)
				_, err = f.WriteString(half)
				check(t, err)
			}
		},
		"with its old time": func(t *testing.T, path, text string) {
			write(t, path, text)
			check(t, os.Chtimes(path, time.Unix(1, 0), time.Unix(1, 0)))
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			path := filepath.Join(t.TempDir(), "a", "b", "file")
			r := newReader(eventsOnly(t), path)
			for i := 100; i < 200; i++ {
				save(t, path, strconv.Itoa(i))
				r.await(t, strconv.Itoa(i))
			}
		})
	}
}

func TestPollFindsWhatEventsMiss(t *testing.T) {
	w := newPoller(slog.New(slog.DiscardHandler), 5*time.Millisecond)
	defer w.Close()
	path := filepath.Join(t.TempDir(), "file")
	r := newReader(w, path)
	for _, text := range []string{"a", "b", "c"} {
		write(t, path, text)
		r.await(t, text)
	}
}

func TestSwappedLink(t *testing.T) {
	t.Chdir(t.TempDir())
	check(t, os.Symlink(filepath.Join("..data", "file"), "file"))
	r := newReader(eventsOnly(t), "file")
	for _, version := range []string{"v1", "v2", "v3"} {
		write(t, filepath.Join(version, "file"), version)
		check(t, os.Symlink(version, "..new"))
		check(t, os.Rename("..new", "..data"))
		r.await(t, version)
		write(t, filepath.Join(version, "file"), "edited")
		r.await(t, "edited")
	}
}

func TestLoopOfLinksIsAMissingFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	check(t, os.Symlink("file", path))
	r := newReader(eventsOnly(t), path)
	check(t, os.Remove(path))
	write(t, path, "real")
	r.await(t, "real")
}

func TestOnlyContentCounts(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "file")
	write(t, path, "same")
	r := newReader(eventsOnly(t), path)
	check(t, os.Chtimes(path, later(), later()))
	write(t, filepath.Join(dir, "output"), "same")
	check(t, os.Rename(filepath.Join(dir, "output"), path))
	write(t, filepath.Join(dir, "log"), "noise")
	r.wantSilence(t)
}

func TestFolderIsItsNames(t *testing.T) {
	dir := t.TempDir()
	write(t, filepath.Join(dir, "a"), "1")
	r := newReader(eventsOnly(t), dir)
	write(t, filepath.Join(dir, "a"), "2")
	write(t, filepath.Join(dir, ".a.swp"), "")
	write(t, filepath.Join(dir, "a~"), "")
	r.wantSilence(t)
	write(t, filepath.Join(dir, "b"), "")
	r.await(t, "")
	check(t, os.Remove(filepath.Join(dir, "a")))
	r.await(t, "")
}

func TestChangeBeforeSetIsNotMissed(t *testing.T) {
	w, dir := eventsOnly(t), t.TempDir()
	since := time.Now()
	write(t, filepath.Join(dir, "written"), "")
	for _, name := range []string{"written", "deleted"} {
		r := newReader(w, filepath.Join(dir, "other"))
		r.Set([]string{filepath.Join(dir, name)}, since)
		r.await(t, "")
	}
}

func TestBuildThatTouchesItsInputComesToRest(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	r := reader{reads: make(chan string, 1000)}
	var builds atomic.Int64
	r.Watch = eventsOnly(t).Add(func() {
		since := time.Now()
		touched := time.Unix(builds.Add(1), 0)
		_ = os.Chtimes(path, touched, touched)
		r.Set([]string{path}, since)
		r.reads <- "built"
	})
	r.Set([]string{path}, later())
	write(t, path+".new", "edit")
	check(t, os.Rename(path+".new", path))
	r.await(t, "built")
	r.await(t, "built") // the first may have read a passing state
	r.wantSilence(t)
}

func TestChangesDuringACallbackMakeOneMore(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	r := reader{reads: make(chan string, 1000)}
	release := make(chan struct{})
	r.Watch = eventsOnly(t).Add(func() {
		r.reads <- "called"
		<-release
	})
	r.Set([]string{path}, later())
	write(t, path, "first")
	r.await(t, "called")
	for i := range 50 {
		write(t, path, strconv.Itoa(i))
	}
	r.wantSilence(t)
	close(release)
	r.await(t, "called")
	r.wantSilence(t)
}

func TestCloseLeavesOtherWatchesOfTheFolder(t *testing.T) {
	w, path := eventsOnly(t), filepath.Join(t.TempDir(), "file")
	closed, open := newReader(w, path), newReader(w, path)
	closed.Close()
	write(t, path, "new")
	open.await(t, "new")
	closed.wantSilence(t)
	open.Close()
	if len(w.folders) != 0 {
		t.Errorf("still subscribed to %v", w.folders)
	}
}

func BenchmarkSaveToCallback(b *testing.B) {
	path := filepath.Join(b.TempDir(), "file")
	r := newReader(eventsOnly(b), path)
	for i := 0; b.Loop(); i++ {
		write(b, path, strconv.Itoa(i))
		r.await(b, strconv.Itoa(i))
	}
}
