// Package manager makes every change to a runtime: loads, reloads, changes of params,
// checkpoints and restores. Each is a proposal for package agree, whose work pauses
// scopes and publishes a new catalog. It runs no guest itself.
//
// Lock order: Component.changing or a lock of Manager.loading, then the locks of a
// proposal (see packages job and scope), then queue.mu, catalog.Current and Manager.mu.
package manager

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"maps"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/wrun-dev/wrun/host/internal/catalog"
	"github.com/wrun-dev/wrun/host/internal/code"
	"github.com/wrun-dev/wrun/host/internal/component"
	"github.com/wrun-dev/wrun/host/internal/engine/inspect"
	"github.com/wrun-dev/wrun/host/internal/errs"
	"github.com/wrun-dev/wrun/host/internal/fair"
	"github.com/wrun-dev/wrun/host/internal/grant"
	"github.com/wrun-dev/wrun/host/internal/job"
	"github.com/wrun-dev/wrun/host/internal/joined"
	"github.com/wrun-dev/wrun/host/internal/lines"
	"github.com/wrun-dev/wrun/host/internal/logs"
	"github.com/wrun-dev/wrun/host/internal/mpi/link/cluster"
	"github.com/wrun-dev/wrun/host/internal/scope"
	"github.com/wrun-dev/wrun/host/internal/state/statefile"
	"github.com/wrun-dev/wrun/host/internal/tool"
	"github.com/wrun-dev/wrun/host/internal/wasi"
	"github.com/wrun-dev/wrun/internal/watch"
)

// Config shapes a runtime. Package host documents its fields.
type Config struct {
	// Instruments have no effect on a Cache that is given.
	Instruments inspect.Instruments

	Watch          bool
	Cache          *code.Cache
	Source         func(ctx context.Context, path string) (wasm []byte, files []string, err error)
	Logger         *slog.Logger
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	Sources
	ManualStart bool
	Properties  []scope.Property
	State       string
	Protect     []string
	HTTP        http.RoundTripper
	OnCall      func(scope.CallStats)
	OnHostCall  func(tool.HostCall)
	OnChange    func()
	// Join returns the other processes of the runtime's jobs, or nil.
	Join func(catalog.Settings) (*cluster.Cluster, error)
}

// Manager is a runtime.
type Manager struct {
	config    Config
	log       *logs.Logger
	cache     *code.Cache
	catalog   *catalog.Current
	scopes    *scope.Set
	jobs      *job.List
	protected grant.Protected
	files     statefile.Opener
	watcher   *watch.Watcher // nil unless config.Watch
	changes   queue

	stdin          io.Reader
	stdout, stderr *lines.Mux

	standalone   scope.Config
	defaultScope *scope.Scope
	// starting is set while Start runs, and for good once a start hook has.
	starting atomic.Bool
	// state is the default scope's file, once that has started.
	state atomic.Pointer[statefile.File]
	// checked says that the names of params have been checked against a full set of components.
	checked atomic.Bool

	// life ends when Close begins, and with it the work in background.
	life       context.Context
	end        context.CancelCauseFunc
	background sync.WaitGroup
	closeOnce  func() error
	// loading has a lock for each program or framework of built-ins that is being loaded on demand.
	loading fair.Keyed[string]

	mu         sync.Mutex
	components map[*catalog.Component]*Component
	open       map[*scope.Scope]struct{} // from NewScope
	closed     bool
}

// New returns a runtime with no components.
func New(config Config) (*Manager, error) {
	config.ManualStart = config.ManualStart || config.State != "" || len(config.Properties) > 0
	if config.Source == nil {
		config.Source = readModule
	}
	began := time.Now()
	sources, err := config.read()
	if err != nil {
		return nil, err
	}
	first, err := catalog.New(sources)
	if err != nil {
		return nil, err
	}
	m := &Manager{
		config: config, cache: config.Cache, catalog: catalog.NewCurrent(first),
		log:        &logs.Logger{Logger: cmp.Or(config.Logger, slog.New(slog.DiscardHandler))},
		components: map[*catalog.Component]*Component{}, open: map[*scope.Scope]struct{}{},
	}
	m.files = statefile.Opener{Log: m.log, Protected: &m.protected}
	m.scopes = &scope.Set{Catalog: m.catalog, Runtime: m, Log: m.log, OnCall: config.OnCall, OnHostCall: config.OnHostCall}
	env := job.Env{Runtime: m, Catalog: m.catalog, Scopes: m.scopes, Log: m.log, Files: m.files}
	if env.Cluster, err = config.Join(first.Settings); err != nil {
		return nil, err
	}
	if m.stdout, m.stderr = lines.NewPair(config.Stdout, config.Stderr); config.Stdin != nil {
		m.stdin = wasi.NewInput(config.Stdin)
	}
	m.jobs = job.NewList(env)
	if m.cache == nil {
		m.cache = code.NewCache(first.Settings.CacheDir, 0)
		m.cache.Instruments = config.Instruments
	}
	protected := slices.Concat(config.Protect, config.ParamFiles, config.OptionalParamFiles)
	if dir := m.cache.Dir(); dir != "" {
		protected = append(protected, dir)
	}
	m.protected.Set(m, protected)
	m.life, m.end = context.WithCancelCause(context.Background())
	m.closeOnce = sync.OnceValue(m.close)

	m.standalone = scope.Standalone(m.stdin, m.stdout, m.stderr)
	own := m.standalone
	own.Saved = m.saved
	if m.defaultScope = m.scopes.NewScope(own); !config.ManualStart {
		_ = m.defaultScope.Start(m.life) // Without components it cannot fail.
	}
	if config.Watch && m.jobs.Leads() {
		m.watcher = watch.New(m.log.Logger)
		m.watchParamFiles(sources, began)
	}
	return m, nil
}

// Of returns the runtime that a scope belongs to.
func Of(s *scope.Scope) *Manager { return s.Runtime().(*Manager) }

// Catalog returns what is loaded now.
func (m *Manager) Catalog() *catalog.Catalog { return m.catalog.Load() }

// DefaultScope returns the scope that components start in when they are loaded.
func (m *Manager) DefaultScope() *scope.Scope { return m.defaultScope }

// Process returns the number of this process among those that share jobs, and how many they are.
func (m *Manager) Process() (index, count int) { return m.jobs.Process() }

// Provide registers a function of the embedder's.
func (m *Manager) Provide(p *catalog.Provided) error {
	return m.catalog.Update(func(c *catalog.Catalog) (*catalog.Catalog, error) { return c.Provide(p) })
}

// ProvideType adds a resource type of the embedder's.
func (m *Manager) ProvideType(p *component.ProvidedType) error {
	return m.catalog.Update(func(c *catalog.Catalog) (*catalog.Catalog, error) { return c.ProvideType(p) })
}

// Start starts the default scope of a runtime that has ManualStart.
func (m *Manager) Start(ctx context.Context) error {
	s := m.defaultScope
	if !m.config.ManualStart || !m.starting.CompareAndSwap(false, true) {
		return errors.New("the runtime has been started")
	}
	defer func() { m.starting.Store(s.Started()) }()
	return m.work(ctx, func(ctx context.Context) error {
		if err := m.checkComplete(ctx); err != nil {
			return err
		}
		if m.config.State != "" {
			return m.startFromState(ctx)
		}
		return start(ctx, s, m.config.Properties)
	})
}

func start(ctx context.Context, s *scope.Scope, properties []scope.Property) error {
	if err := s.Assign(properties); err != nil {
		return err
	}
	return s.Start(ctx)
}

// checkComplete makes the checks that have to wait until all components are loaded.
func (m *Manager) checkComplete(ctx context.Context) error {
	if err := m.loadMentionedBuiltins(ctx); err != nil {
		return err
	}
	cat := m.Catalog()
	for _, v := range cat.Versions {
		if err := cat.CheckNeeds(v); err != nil {
			return errs.Refuse(v.Component.Label(), err)
		}
	}
	m.checked.Store(true)
	return m.checkNames(cat, "")
}

// NewScope starts an instance of each component.
func (m *Manager) NewScope(ctx context.Context, properties []scope.Property) (*scope.Scope, error) {
	s := m.scopes.NewScope(m.standalone)
	m.mu.Lock()
	closed := m.closed
	m.open[s] = struct{}{}
	m.mu.Unlock()
	err := catalog.ErrClosed
	if !closed {
		err = start(ctx, s, properties)
	}
	if err != nil {
		return nil, errors.Join(err, m.CloseScope(s))
	}
	return s, nil
}

// CloseScope stops and frees a scope.
func (m *Manager) CloseScope(s *scope.Scope) error {
	err := s.Close()
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.open, s)
	return err
}

// work runs what Close has to wait for, with a context that also ends when Close begins.
func (m *Manager) work(ctx context.Context, run func(context.Context) error) error {
	m.mu.Lock()
	if m.closed {
		m.mu.Unlock()
		return catalog.ErrClosed
	}
	m.background.Add(1)
	m.mu.Unlock()
	defer m.background.Done()
	ctx, cancel := joined.Context(ctx, m.life)
	defer cancel()
	return run(ctx)
}

// notify tells the embedder of a reload or a change.
func (m *Manager) notify() {
	if m.config.OnChange != nil {
		m.config.OnChange()
	}
}

// Close ends the jobs, writes the state file, runs the stop hooks and frees everything.
func (m *Manager) Close() error { return m.closeOnce() }

func (m *Manager) close() error {
	m.end(catalog.ErrClosed)
	var failures []error
	if m.watcher != nil {
		failures = append(failures, m.watcher.Close())
	}
	m.mu.Lock()
	m.closed = true
	scopes := slices.Collect(maps.Keys(m.open))
	m.mu.Unlock()
	m.background.Wait()
	failures = append(failures, m.closeState())
	m.catalog.Close()

	// All scopes close at once, so that their stuck calls share one grace.
	var closing errgroup.Group
	for _, s := range scopes {
		closing.Go(s.Close)
	}
	failures = append(failures, m.defaultScope.Close(), closing.Wait())
	for _, c := range m.Components() {
		c.free(c.Version())
	}
	m.scopes.Close()
	failures = append(failures, m.jobs.Close())
	if m.config.Cache == nil {
		failures = append(failures, m.cache.Close())
	}
	return errors.Join(append(failures, m.config.Instruments.Profile.Write())...)
}
