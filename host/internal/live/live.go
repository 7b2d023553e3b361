// Package live edits a program while a job runs it: it has package patch make a patch, compiles that,
// and hands it to the ranks. It does not know how modules are built or how jobs are made.
//
// Lock order: Session.editing, then Session.mu.
package live

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"github.com/wrun-dev/wrun/host/internal/agree"
	"github.com/wrun-dev/wrun/host/internal/engine"
	"github.com/wrun-dev/wrun/host/internal/errs"
	"github.com/wrun-dev/wrun/host/internal/live/patch"
)

// ErrEnded says that the job has ended before it could take an edit.
var ErrEnded = errors.New("the job has ended")

// Session is one run of a program, in one process.
type Session struct {
	guest patch.Guest
	ended chan struct{}

	editing sync.Mutex // is held through Edit, and guards this block
	image   *patch.Image
	// prepared is an edit that may be proposed again.
	prepared *edit
	applied  []*edit
	// release gives the heap back. To read and compile a build takes many times the memory that is kept of it.
	release *time.Timer

	mu    sync.Mutex // guards this block, and each rank's instance
	ranks []*Rank
	size  int
	code  engine.Extensible
	// ticks counts those of watchPoints. The ranks had passed that many points at the tick lastPoint.
	points           uint64
	ticks, lastPoint int
}

// edit is a patch with its compiled code, which is nil if no code changes.
type edit struct {
	module []byte
	*patch.Patch
	code engine.Extension
	took time.Duration // to make both
}

// releaseDelay keeps a collection from delaying the ranks' switch, or an edit that follows at once.
const releaseDelay = time.Second

// NewSession returns the session for that many ranks, which start from the image's base.
func NewSession(image *patch.Image, ranks int) *Session {
	s := &Session{guest: image.Guest, ended: make(chan struct{}), image: image, size: ranks}
	s.release = time.AfterFunc(releaseDelay, debug.FreeOSMemory)
	go s.watchPoints()
	return s
}

// Close follows the end of the job.
func (s *Session) Close() {
	close(s.ended)
	s.editing.Lock()
	defer s.editing.Unlock()
	s.release.Stop()
	for _, e := range append(s.applied, s.prepared) {
		e.close()
	}
	s.applied, s.prepared = nil, nil
}

func (e *edit) close() {
	if e != nil && e.code != nil {
		e.code.Close()
	}
}

// tick is the unit in which the time between points is counted. Ticks stop with the process.
const tick = 100 * time.Millisecond

func (s *Session) watchPoints() {
	for ticks := time.Tick(tick); ; {
		select {
		case <-ticks:
		case <-s.ended:
			return
		}
		s.mu.Lock()
		s.ticks++
		s.countPoints()
		s.mu.Unlock()
	}
}

// countPoints notes whether the ranks have passed another. The caller holds s.mu.
func (s *Session) countPoints() {
	var points uint64
	for _, r := range s.ranks {
		points += r.points.Points()
	}
	if points != s.points {
		s.points, s.lastPoint = points, s.ticks
	}
}

// AtCollectives reports whether an edit should wait for a collective. It should not if the
// program makes none, or seems to have made them only to set itself up.
func (s *Session) AtCollectives() bool {
	const least = int(3 * time.Second / tick)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.countPoints()
	return s.points > 0 && s.ticks-s.lastPoint < max(least, 2*s.lastPoint)
}

// Edit takes the job to another build of its program. It fills in the proposal's Prepare and Work, and runs it.
// In the process that leads the job, it then waits until the ranks there have applied the patch.
func (s *Session) Edit(ctx context.Context, module []byte, run agree.Runner, p agree.Proposal, leads bool) (*Report, error) {
	s.editing.Lock()
	defer s.editing.Unlock()
	s.release.Stop()
	defer s.release.Reset(releaseDelay)
	if err := s.await(ctx, func() bool { return s.code != nil }, func() {}); err != nil {
		return nil, err
	}
	report := new(Report)
	p.Prepare = func(ctx context.Context) error { return s.prepare(ctx, module) }
	p.Work = func(_ context.Context, a *agree.Attempt) error { return s.apply(a, s.prepared, report) }
	if err := run(ctx, p); err != nil {
		return nil, err
	}
	if leads {
		// If this wait is cut short, the edit still stands.
		report.pending = s.await(ctx, s.settled, func() { p.Say(p.What + " is waiting for a call of the host") }) != nil && ctx.Err() != nil
		report.paused += s.longestAttach()
		s.tidy()
	}
	return report, nil
}

// await polls a condition under the lock, and calls slow once if that takes long.
func (s *Session) await(ctx context.Context, done func() bool, slow func()) error {
	defer time.AfterFunc(agree.Patience, slow).Stop()
	for delay := 100 * time.Microsecond; ; delay = min(2*delay, 20*time.Millisecond) {
		s.mu.Lock()
		over := done()
		if s.mu.Unlock(); over {
			return nil
		}
		select {
		case <-time.After(delay):
		case <-s.ended:
			return ErrEnded
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// settled reports whether each rank has applied what it was given. The caller holds s.mu.
func (s *Session) settled() bool { return !slices.ContainsFunc(s.ranks, (*Rank).lags) }

// running lists the functions that any rank is in. The caller holds s.mu.
func (s *Session) running() (numbers []uint32) {
	all := map[uint32]bool{}
	for _, r := range s.ranks {
		if r.runs() {
			for _, number := range s.guest.Running(r.memory) {
				all[number] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(all))
}

// tidy frees the patches that cannot run again.
func (s *Session) tidy() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.settled() {
		return
	}
	var needed func(int) bool
	s.image, needed = s.image.Without(s.running())
	s.applied = slices.DeleteFunc(s.applied, func(e *edit) bool {
		if !needed(e.Number) {
			e.close()
		}
		return !needed(e.Number)
	})
}

// prepare sets s.prepared, while the ranks run.
func (s *Session) prepare(ctx context.Context, module []byte) (err error) {
	select {
	case <-s.ended:
		return ErrEnded
	default:
	}
	if s.prepared != nil && bytes.Equal(s.prepared.module, module) {
		return nil
	}
	began, e := time.Now(), &edit{module: module}
	s.prepared.close()
	s.prepared = nil
	s.tidy()
	if e.Patch, err = s.image.Diff(module); err == nil && e.Module != nil {
		e.code, err = s.code.Extend(ctx, e.Module)
	}
	if err == nil {
		s.prepared, e.took = e, time.Since(began)
	}
	return err
}

// apply is the work of an attempt. Unless that has parked the ranks, they go on meanwhile.
func (s *Session) apply(a *agree.Attempt, e *edit, report *Report) error {
	*report = Report{edited: e.Edited, initial: e.Initial, constructors: e.Constructors, changesCode: e.code != nil, took: e.took}
	s.mu.Lock()
	ready := len(s.ranks) == s.size && !slices.ContainsFunc(s.ranks, func(r *Rank) bool { return !r.started })
	settled, running := s.settled(), s.running()
	report.apart = s.points > 0 && a.ParkedFor() == 0
	s.mu.Unlock()
	select {
	case <-s.ended:
		return ErrEnded
	default:
	}
	switch {
	case !ready:
		return errs.Busyf("the job is starting")
	case !settled:
		return errs.Busyf("some ranks have yet to take the edit before")
	}
	held, err := e.Check(running)
	if err != nil {
		return err
	}
	if report.held, err = heldAnywhere(a, e.Edited, held); err != nil {
		return err
	}
	if err := a.Vote(); err != nil {
		return err
	}
	s.image, s.prepared = e.Next, nil
	if e.code != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		for _, r := range s.ranks {
			r.next.Store(e)
		}
		// Until the ranks have taken it, the edit is needed whole. Afterwards only its code is.
		s.applied = append(s.applied, &edit{Patch: &patch.Patch{Number: e.Number}, code: e.code})
	}
	report.paused = a.ParkedFor()
	return nil
}

// heldAnywhere returns the edited functions that any process holds back, given those that this one does.
func heldAnywhere(a *agree.Attempt, edited, here []string) (held []string, _ error) {
	total, err := a.Sum(int64(len(here)))
	for _, name := range edited {
		if total == 0 || err != nil {
			break
		}
		var holders int64
		if slices.Contains(here, name) {
			holders = 1
		}
		if holders, err = a.Sum(holders); holders > 0 {
			held, total = append(held, name), total-holders
		}
	}
	return held, err
}
