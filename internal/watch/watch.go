package watch

import (
	"path/filepath"
	"sync"
	"time"
)

const (
	// A burst of events ends with this much quiet, or after burstLimit.
	quiet      = 4 * time.Millisecond
	burstLimit = 250 * time.Millisecond
	// A file that has vanished or is empty is most likely being saved, and gets
	// this long to come back.
	saveGrace = 100 * time.Millisecond
)

// Watch is a list of paths and the function to call when any of them changes.
type Watch struct {
	watcher  *Watcher
	onChange func()
	wake     chan struct{}
	done     chan struct{}

	mu    sync.Mutex
	seen  map[string]snapshot // as of the last callback, by absolute path
	doubt bool                // the caller may have read something other than seen
	// The last callback was for a doubt alone. Doubt cannot cause two in a row,
	// or a build that touches its own inputs would never come to rest.
	doubted bool
}

// Set replaces the paths. A path is a file, or a folder, which stands for the
// names in it apart from hidden files and editors' backups. It need not exist.
//
// The caller read the paths after since. If one may have changed between then
// and now, onChange is called, so a call can come with nothing new to read.
func (w *Watch) Set(paths []string, since time.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	before := w.seen
	w.seen = make(map[string]snapshot, len(paths))
	for _, path := range paths {
		if abs, err := filepath.Abs(path); err == nil {
			path = abs
		}
		w.seen[path] = before[path]
	}
	w.subscribe()
	for path, old := range w.seen {
		now := old.refresh(path)
		if _, known := before[path]; !known {
			w.seen[path] = now
			w.doubt = w.doubt || changedSince(path, since)
			continue
		}
		// The file may have changed and changed back while the caller read it.
		w.doubt = w.doubt || now.kind == file && now.stamp != old.stamp && !w.doubted
		if now.content != old.content {
			w.nudge()
		}
	}
	if w.doubt {
		w.nudge()
	}
}

// Close ends the Watch. It does not wait for a callback that has begun.
func (w *Watch) Close() { w.watcher.remove(w) }

func (w *Watch) nudge() {
	select {
	case w.wake <- struct{}{}:
	default:
	}
}

func (w *Watch) run() {
	poll := time.NewTicker(w.watcher.poll)
	defer poll.Stop()
	for {
		select {
		case <-w.done:
			return
		case <-poll.C:
			if !w.any(func(old, now snapshot) bool { return now.stamp != old.stamp || now.content != old.content }) {
				continue
			}
		case <-w.wake:
		}
		w.settle()
		changed := w.commit()
		select {
		case <-w.done:
			return
		default:
		}
		if changed {
			w.onChange()
		}
	}
}

// settle waits for the end of a burst of events, and of a save.
func (w *Watch) settle() {
	start := time.Now()
	for time.Since(start) < burstLimit {
		if w.wait(quiet) {
			continue
		}
		w.mu.Lock()
		w.subscribe()
		w.mu.Unlock()
		saving := w.any(func(old, now snapshot) bool { return now.blank() && !old.blank() })
		if !saving || !w.wait(saveGrace) {
			return
		}
	}
}

// wait reports whether an event came within d.
func (w *Watch) wait(d time.Duration) bool {
	select {
	case <-w.wake:
		return true
	case <-w.done:
		return false
	case <-time.After(d):
	}
	return len(w.wake) > 0
}

// any reports whether test holds for the last and the present state of a path.
func (w *Watch) any(test func(old, now snapshot) bool) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	for path, old := range w.seen {
		now := old.refresh(path)
		if test(old, now) {
			return true
		}
		if now.content == old.content {
			w.seen[path] = now // spares hashing it again
		}
	}
	return false
}

// commit records the present state, and reports whether a callback is due.
func (w *Watch) commit() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	changed := false
	for path, old := range w.seen {
		now := old.refresh(path)
		changed = changed || now.content != old.content
		w.seen[path] = now
	}
	due := changed || w.doubt
	if due {
		w.doubt, w.doubted = false, !changed
	}
	return due
}

// subscribe asks for the events of the paths as they resolve now. It comes
// before a look at their content, so that nothing falls between the two, and
// repeats while folders or links change under it.
func (w *Watch) subscribe() {
	const tries = 4 // the poll sees to a tree that never holds still
	var last interest
	for range tries {
		in := interest{names: map[string]bool{}, folders: map[string]bool{}}
		for path := range w.seen {
			in.add(path)
		}
		if in.equal(last) {
			return
		}
		w.watcher.subscribe(w, in)
		last = in
	}
}
