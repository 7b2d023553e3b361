package main

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/wrun-dev/wrun/host"
	"github.com/wrun-dev/wrun/internal/watch"
	"github.com/wrun-dev/wrun/sdk/build"
)

// repeat runs work, and again after each reload or change, until ctx ends.
func (s *session) repeat(ctx context.Context, work func() error) error {
	for {
		err := work()
		if ctx.Err() != nil && err != nil {
			return err
		}
		s.report(err)
		select {
		case <-s.changed:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// sources remembers what a session has read. A runtime watches only the
// components that have loaded, so this is how --watch outlasts a bad start.
type sources struct {
	mu    sync.Mutex
	files map[string][]string // by the component's path
	built map[string]bool
}

// noting returns a source that notes what read returns.
func (s *sources) noting(read host.Source) host.Source {
	s.files, s.built = map[string][]string{}, map[string]bool{}
	return func(ctx context.Context, path string) ([]byte, []string, error) {
		wasm, files, err := read(ctx, path)
		s.mu.Lock()
		defer s.mu.Unlock()
		s.files[path], s.built[path] = files, err == nil
		return wasm, files, err
	}
}

// couldMend reports whether err lies in the code, and not in the command line or the machine.
func (s *sources) couldMend(err error) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	refused, ok := errors.AsType[*host.LoadError](err)
	return ok && s.built[refused.Path] || is[*build.CompileError](err) || is[*host.CallError](err) || is[*host.TrapError](err)
}

// awaitSave waits until a source of the session, whose runtime is closed, has changed.
func (s *session) awaitSave(ctx context.Context) error {
	defer s.startTimeout()()
	watcher, saved := watch.New(s.console.Logger()), make(chan struct{})
	defer watcher.Close()
	files := slices.Concat(slices.Collect(maps.Values(s.sources.files))...)
	watcher.Add(sync.OnceFunc(func() { close(saved) })).Set(files, s.started)
	s.console.Logger().Info("waiting for a change; Ctrl-C quits")
	select {
	case <-saved:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
