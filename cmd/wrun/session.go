package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/wrun-dev/wrun/cmd/wrun/internal/trace"
	"github.com/wrun-dev/wrun/host"
	"github.com/wrun-dev/wrun/host/admin"
	"github.com/wrun-dev/wrun/internal/control"
	"github.com/wrun-dev/wrun/sdk/build"
)

// plan is what run and call ask of a session.
type plan struct {
	flags     *sessionFlags
	component string
	ranks     int       // 0 for calls
	stdin     io.Reader // the guests'
	live      bool      // the component is edited while it runs
	work      func(context.Context, *session) error
}

// setting is what all the sessions of a command share.
type setting struct {
	*app
	plan
	grants         []host.Option
	properties     []host.Property
	stdout, stderr *output
	stop           context.CancelCauseFunc
}

// session is a runtime with all that the command line names loaded.
type session struct {
	*setting
	started  time.Time
	rt       *host.Runtime
	main     *host.Component
	timeline *trace.File // nil without --trace
	profile  profileFile
	changed  chan struct{} // holds a token after a reload or a change
	sources  sources
	// mendable says that the session has failed to start, and an edit may cure that.
	mendable bool
}

// carryOut runs a plan until it is done, or is stopped by a signal, the timeout or a
// closed pipe. With --watch, code that does not start gets a new session at each save.
func (a *app) carryOut(ctx context.Context, p plan) (err error) {
	shared := &setting{app: a, plan: p}
	if shared.grants, err = p.flags.grants(); err != nil {
		return err
	}
	if shared.properties, err = p.flags.properties(); err != nil {
		return err
	}
	if p.flags.timeout < 0 {
		return usagef("--timeout %v: it cannot be negative", p.flags.timeout)
	}
	if p.live {
		a.liveSince = time.Now()
		prepareForEdits()
	}
	ctx, shared.stop = untilSignal(ctx)
	shared.openOutputs(ctx)
	for {
		s := &session{setting: shared, started: time.Now(), changed: make(chan struct{}, 1)}
		if s.rt, err = a.newRuntime(s.config()); err != nil {
			return err
		}
		// The outcome is told before Close lets the other processes of a job exit,
		// upon which a launcher may kill this one. The first failure gives the status.
		status := cmp.Or(a.report(s.serve(ctx)), a.report(s.rt.Close()), a.report(s.closeTimeline()), a.report(s.closeProfile()))
		if !s.mendable {
			return exitWith(status)
		}
		if err := s.awaitSave(ctx); err != nil {
			return err
		}
	}
}

func (s *setting) openOutputs(ctx context.Context) {
	patience := 2 * time.Second
	if s.flags.state != "" {
		patience = 30 * time.Second // a checkpoint is at stake
	}
	s.stdout, s.stderr = newOutput(os.Stdout, s.stop), newOutput(os.Stderr, s.stop)
	s.stdout.exitIfStalled(ctx, patience)
	s.stderr.exitIfStalled(ctx, patience)
	if s.stderr.saw = s.console.Saw; sameFile(os.Stdout, os.Stderr) {
		s.stdout.saw = s.console.Saw
	}
}

// startTimeout starts the clock of --timeout.
func (s *setting) startTimeout() (cancel func() bool) {
	limit := s.flags.timeout
	if limit == 0 {
		return func() bool { return false }
	}
	return time.AfterFunc(limit, func() { s.stop(&statusError{statusTimeout, fmt.Sprint("timed out after ", limit)}) }).Stop
}

func (s *session) config() host.Config {
	config := s.flags.params.config()
	config.Stdin, config.Stdout, config.Stderr = s.stdin, s.stdout, s.stderr
	config.Watch, config.Source = s.flags.watch, s.sources.noting(s.readSource)
	config.OnChange = func() {
		select {
		case s.changed <- struct{}{}:
		default:
		}
	}
	if s.flags.trace != "" {
		config.Protect = []string{s.flags.trace}
		config.OnHostCall = func(call host.HostCall) { s.timeline.Add(call) }
	}
	s.instrument(&config)
	if config.Join = s.ranks > 0; !config.Join {
		config.Properties, config.State = s.properties, s.flags.state
	}
	return config
}

// readSource is the session's [host.Source]. With --live it builds the program for that.
func (s *session) readSource(ctx context.Context, path string) (wasm []byte, files []string, err error) {
	a := *s.app
	a.builder.Live = s.live && path == s.component
	return a.read(ctx, path)
}

// serve loads the components and does the plan's work.
func (s *session) serve(ctx context.Context) error {
	grants := s.grants
	if sockets, err := control.OpenDir(); err == nil { // Otherwise listen says why.
		grants = append(slices.Clip(grants), host.AllowPorts(filepath.Join(string(sockets), "ports")))
	}
	if err := s.loadAll(ctx, grants); err != nil {
		return s.failedToStart(ctx, err)
	}
	if err := cmp.Or(s.openTimeline(), s.openProfile()); err != nil {
		return err
	}
	if index, _ := s.rt.Process(); index == 0 {
		defer s.listen()()
	}
	defer s.startTimeout()()
	return cmp.Or(s.work(ctx, s), s.stdout.err())
}

// listen answers wrun ps and its kin until stop is called. A session does not depend on that,
// so a failure is only a warning.
func (s *session) listen() (stop func()) {
	// The flags and arguments are left out, since they may hold secrets.
	_, processes := s.rt.Process()
	process := admin.Process{Command: "call " + s.component, Ranks: s.ranks * processes}
	if s.ranks > 0 {
		process.Command = "run " + s.component
	}
	listener, err := admin.Listen(process, s.rt)
	if err != nil {
		s.console.Say("ps, get, set and checkpoint cannot reach this process: " + err.Error())
		return func() {}
	}
	return func() { listener.Close() }
}

// failedToStart returns the error to end the session with, and notes whether another may follow.
func (s *session) failedToStart(ctx context.Context, err error) error {
	_, processes := s.rt.Process() // which can join only once
	s.mendable = s.flags.watch && processes == 1 && ctx.Err() == nil && s.sources.couldMend(err)
	return orCause(ctx, err)
}

func (s *session) loadAll(ctx context.Context, grants []host.Option) (err error) {
	for _, path := range s.flags.load {
		if _, err = s.rt.Load(ctx, path, grants...); errors.Is(err, build.ErrNoSource) {
			_, err = s.rt.LoadDir(ctx, path, grants...)
		}
		if errors.Is(err, fs.ErrNotExist) && looksBuiltin(path) {
			return fmt.Errorf("%w; the built-ins are %s", err, strings.Join(host.Builtins(), ", "))
		}
		if err != nil {
			return err
		}
	}
	if s.live {
		grants = append(slices.Clip(grants), host.Live())
	}
	s.main, err = s.rt.Load(ctx, s.component, grants...)
	return err
}

// looksBuiltin reports whether name has the framework or the member of a built-in.
func looksBuiltin(name string) bool {
	first, _, _ := strings.Cut(name, ".")
	return slices.ContainsFunc(host.Builtins(), func(builtin string) bool {
		return slices.Contains(strings.Split(builtin, "."), first)
	})
}
