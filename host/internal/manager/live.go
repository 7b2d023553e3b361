package manager

import (
	"bytes"
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/wrun-dev/wrun/host/internal/agree"
	"github.com/wrun-dev/wrun/host/internal/catalog"
	"github.com/wrun-dev/wrun/host/internal/errs"
	"github.com/wrun-dev/wrun/host/internal/imports"
	"github.com/wrun-dev/wrun/host/internal/job"
	"github.com/wrun-dev/wrun/host/internal/live"
	"github.com/wrun-dev/wrun/host/internal/live/patch"
	"github.com/wrun-dev/wrun/internal/executable"
)

// liveState belongs to a program that is edited while it runs. Its version is only the base that
// a job starts from. While that job runs, a reload patches the job and leaves the version alone.
type liveState struct {
	session atomic.Pointer[live.Session]
	// base is the last one that was made, and latest the last build that could be read.
	base   atomic.Pointer[liveBase]
	latest atomic.Pointer[[]byte]
	// edited says that base was made from an earlier build.
	edited atomic.Bool
}

type liveBase struct {
	image *patch.Image
	wasm  string
}

// toCompile returns the module that a version of the component runs.
func (c *Component) toCompile(wasm []byte) ([]byte, error) {
	if base := c.live.base.Load(); !c.def.First.Live || base != nil && base.wasm == string(wasm) {
		return wasm, nil
	}
	image, base, err := patch.Start(wasm, imports.List())
	if err == nil {
		c.ranAsMain.Store(true)
		c.live.base.Store(&liveBase{image, string(base)})
		c.live.latest.Store(&wasm)
		c.live.edited.Store(false)
	}
	return base, err
}

// beginLive gives the job of a live program its session, which lasts until end is called. The job
// starts from the latest build, even one that the job before it refused.
func (c *Component) beginLive(ctx context.Context, spec *job.Spec) (end func(), err error) {
	if !c.def.First.Live {
		return func() {}, nil
	}
	err = c.exclusively(ctx, func(ctx context.Context) error {
		if c.live.session.Load() != nil {
			return errors.New("only one job at a time can run a program live")
		}
		if c.live.edited.Load() {
			if err := c.reload(ctx, c.m.jobs.Agree, source{wasm: *c.live.latest.Load(), began: time.Now()}); err != nil {
				return err
			}
		}
		base, v := c.live.base.Load(), c.Version()
		switch {
		case !v.Main:
			return errors.New("--live is for a program with a main; one with a step is reloaded by --watch")
		case base.wasm != v.Module.Wasm():
			return errors.New("its version is not its latest build; reload it before it runs live")
		}
		spec.Live = live.NewSession(base.image, spec.Ranks)
		c.live.session.Store(spec.Live)
		return nil
	})
	if err != nil {
		return nil, errs.Refuse(c.def.Label(), err)
	}
	return func() { c.live.session.Swap(nil).Close() }, nil
}

// editLive patches the job that runs the component live. It reports whether it has dealt with
// the reload, which is otherwise an ordinary one.
func (c *Component) editLive(ctx context.Context, run agree.Runner, src source) (done bool, _ error) {
	session, wasm, jobs := c.live.session.Load(), executable.Unwrap(src.wasm), c.m.jobs
	if latest := c.live.latest.Load(); src.saved && latest != nil && bytes.Equal(wasm, *latest) {
		return true, errUnchanged
	}
	if session == nil {
		return false, nil
	}
	report, err := session.Edit(ctx, wasm, run, jobs.ProposeEdit(c.def, session, wasm), jobs.Leads())
	if !errors.Is(err, patch.ErrUnreadable) {
		c.live.latest.Store(&wasm)
		c.live.edited.Store(true)
	}
	if err == nil {
		c.records.switched(true, catalog.Digest(wasm))
		c.m.log.Announce("%s: %v", c.def.Name, report)
	}
	return !errors.Is(err, live.ErrEnded) || !jobs.Leads(), err
}
