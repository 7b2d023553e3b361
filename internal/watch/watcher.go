// Package watch reports changes to the content of files. It knows nothing of
// what the files are for.
//
// Events from the operating system only say when to look, and a slow poll
// stands in for those that never come. What counts is a hash of the content.
package watch

import (
	"errors"
	"io/fs"
	"log/slog"
	"path/filepath"
	"sync"
	"time"

	"github.com/fsnotify/fsnotify"
)

const pollEvery = time.Second

// Watcher shares one stream of file events among its Watches.
type Watcher struct {
	logger *slog.Logger
	events *fsnotify.Watcher // nil if the poll is all there is
	poll   time.Duration
	warned sync.Once
	wg     sync.WaitGroup

	mu      sync.Mutex
	closed  bool
	watches map[*Watch]interest
	folders map[string]int // how many Watches want the events of each
}

// New starts a Watcher. If the system has no events to give, it warns and polls.
func New(logger *slog.Logger) *Watcher {
	w := newPoller(logger, pollEvery)
	events, err := fsnotify.NewWatcher()
	if err != nil {
		w.warn(err)
		return w
	}
	w.events = events
	w.wg.Go(w.dispatch)
	return w
}

func newPoller(logger *slog.Logger, poll time.Duration) *Watcher {
	return &Watcher{logger: logger, poll: poll, watches: map[*Watch]interest{}, folders: map[string]int{}}
}

// Add makes a Watch, with no paths yet. Calls of onChange never overlap, and a
// change during one leads to another. It may call the Watch's Set and Close.
func (w *Watcher) Add(onChange func()) *Watch {
	watch := &Watch{watcher: w, onChange: onChange, wake: make(chan struct{}, 1), done: make(chan struct{})}
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.closed {
		w.watches[watch] = interest{}
		w.wg.Go(watch.run)
	}
	return watch
}

// Close ends every Watch, and waits for the callbacks that are running.
func (w *Watcher) Close() error {
	w.mu.Lock()
	w.closed = true
	for watch := range w.watches {
		close(watch.done)
	}
	clear(w.watches)
	w.mu.Unlock()

	defer w.wg.Wait()
	if w.events == nil {
		return nil
	}
	return w.events.Close()
}

func (w *Watcher) remove(watch *Watch) {
	w.subscribe(watch, interest{})
	w.mu.Lock()
	defer w.mu.Unlock()
	if _, open := w.watches[watch]; open {
		delete(w.watches, watch)
		close(watch.done)
	}
}

// subscribe replaces the events that wake a Watch.
func (w *Watcher) subscribe(watch *Watch, now interest) {
	w.mu.Lock()
	defer w.mu.Unlock()
	before, open := w.watches[watch]
	if !open || w.events == nil {
		return
	}
	w.watches[watch] = now
	for folder := range now.folders {
		w.folders[folder]++
		// Always add: the system forgets a folder that is deleted, even if
		// another has taken its name.
		if err := w.events.Add(folder); err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) {
			w.warn(err)
		}
	}
	for folder := range before.folders {
		if w.folders[folder]--; w.folders[folder] == 0 {
			delete(w.folders, folder)
			_ = w.events.Remove(folder) // it fails if the folder is gone, which is as good
		}
	}
}

func (w *Watcher) warn(err error) {
	w.warned.Do(func() {
		w.logger.Warn("changes to files may take a second to be seen, as the system gives no events: " + err.Error())
	})
}

// dispatch wakes the Watches that each event concerns. It hands the events
// over without waiting for mu, because fsnotify's Add and Remove, which run
// under mu, wait on some systems until its channels are drained.
func (w *Watcher) dispatch() {
	const backlog = 1024 // the poll finds what overflows
	queue := make(chan fsnotify.Event, backlog)
	defer close(queue)
	w.wg.Go(func() {
		for event := range queue {
			w.deliver(event)
		}
	})
	for {
		select {
		case event, open := <-w.events.Events:
			if !open {
				return
			}
			select {
			case queue <- event:
			default:
			}
		case _, open := <-w.events.Errors: // events were lost
			if !open {
				return
			}
		}
	}
}

func (w *Watcher) deliver(event fsnotify.Event) {
	name := filepath.Clean(event.Name)
	cameOrWent := event.Has(fsnotify.Create | fsnotify.Remove | fsnotify.Rename)
	w.mu.Lock()
	defer w.mu.Unlock()
	for watch, in := range w.watches {
		_, isFolder := in.folders[name]
		listed := in.folders[filepath.Dir(name)] && !isScratch(filepath.Base(name))
		if in.names[name] || cameOrWent && (isFolder || listed) {
			watch.nudge()
		}
	}
}
