package agree_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/wrun-dev/wrun/host/internal/agree"
)

// simulation has jobs whose ranks only sleep and count, and proposals that check
// that the ranks stand at one point.
type simulation struct {
	t        *testing.T
	running  sync.WaitGroup
	prepares time.Duration // for the proposals to come

	mu        sync.Mutex // guards all that follows, in jobs and proposals too
	jobs      map[string]*job
	proposals map[string]*proposal
}

type job struct {
	*simulation
	ctx       context.Context
	stop      context.CancelFunc
	chained   bool
	processes []*process
	ranks     []*rank
}

type process struct {
	*job
	index   int
	group   *agree.Group
	orders  chan func()
	ballots []chan agree.Ballot // from each process
}

type rank struct {
	*agree.Rank
	process *process
	held    time.Duration
	blocked bool // it waits for the rank before it
	passed  uint64
}

type proposal struct {
	name     string
	failsIn  int           // a process, or -1
	prepares time.Duration // in each process
	cancel   context.CancelFunc
	said     []string
	// commits counts the processes that have got past the vote.
	commits  int
	returned bool
	err      error
}

func newSimulation(t *testing.T) *simulation {
	s := &simulation{t: t, jobs: map[string]*job{}, proposals: map[string]*proposal{}}
	t.Cleanup(s.running.Wait)
	return s
}

func (s *simulation) locked(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
}

func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

// start starts a job. For each process, steps has the length of each rank's steps.
func (s *simulation) start(name string, chained bool, steps [][]func() time.Duration) {
	j := &job{simulation: s, chained: chained}
	j.ctx, j.stop = context.WithCancel(s.t.Context())
	for index, lengths := range steps {
		p := &process{job: j, index: index, orders: make(chan func(), 1)}
		for range steps {
			p.ballots = append(p.ballots, make(chan agree.Ballot, 2))
		}
		p.group = agree.NewGroup(agree.Config{Ranks: len(lengths), Peers: p, Running: j.ctx, Stalled: p.stalled, Point: "the end of a step"})
		for i := range lengths {
			j.ranks = append(j.ranks, &rank{Rank: p.group.Rank(i), process: p})
		}
		j.processes = append(j.processes, p)
		s.running.Go(p.listen)
	}
	for i, length := range slices.Concat(steps...) {
		s.running.Go(func() { j.run(i, length) })
	}
	s.locked(func() { s.jobs[name] = j })
}

func (j *job) run(index int, length func() time.Duration) {
	r := j.ranks[index]
	defer r.Finish()
	for sleep(j.ctx, length()) {
		for blocked := j.chained && index > 0; blocked && sleep(j.ctx, time.Millisecond); {
			j.locked(func() { r.blocked = j.ranks[index-1].passed <= r.passed; blocked = r.blocked })
		}
		r.Count()
		began := time.Now()
		r.Park(func() {})
		j.locked(func() { r.held, r.passed = r.held+time.Since(began), r.Points() })
	}
}

func (p *process) stalled(parked int) (stalled bool) {
	p.locked(func() {
		moving := slices.DeleteFunc(slices.Clone(p.ranks), func(r *rank) bool { return r.process != p || r.blocked })
		stalled = len(moving) == parked
	})
	return stalled
}

func (p *process) listen() {
	for {
		select {
		case obey := <-p.orders:
			obey()
		case <-p.ctx.Done():
			return
		}
	}
}

func (p *process) Invite(_ string, order any, park bool) error {
	for _, other := range p.processes[1:] {
		follow := func(run agree.Runner) error {
			return run(p.ctx, agree.Proposal{
				Prepare: order.(*proposal).prepare(other.index), Work: order.(*proposal).work(p.simulation, other.index, []*job{p.job}, []bool{park}),
			})
		}
		select {
		case other.orders <- func() { _ = other.group.Follow(park, follow) }: // The leader has the outcome.
		case <-p.ctx.Done():
		}
	}
	return nil
}

func (p *process) Gather(mine agree.Ballot) (all []agree.Ballot, _ error) {
	for _, other := range p.processes {
		select {
		case other.ballots[p.index] <- mine:
		case <-p.ctx.Done():
		}
	}
	for _, from := range p.ballots {
		select {
		case ballot := <-from:
			all = append(all, ballot)
		case <-p.ctx.Done():
			return nil, errors.New("the link is closed")
		}
	}
	return all, nil
}

func (p *proposal) prepare(process int) func(context.Context) error {
	return func(context.Context) error {
		if time.Sleep(p.prepares); p.prepares > 0 && process == p.failsIn {
			return fmt.Errorf("%s cannot be prepared", p.name)
		}
		return nil
	}
}

func (p *proposal) work(s *simulation, process int, jobs []*job, parks []bool) func(context.Context, *agree.Attempt) error {
	return func(_ context.Context, a *agree.Attempt) error {
		// No process lets its ranks go before the vote, so the first can look at those of all.
		for i, j := range jobs {
			for _, r := range j.ranks {
				if process == 0 && parks[i] && j.ctx.Err() == nil && r.Points() != j.ranks[0].Points() {
					s.t.Errorf("%s works with ranks at the points %d and %d", p.name, j.ranks[0].Points(), r.Points())
				}
			}
		}
		if process == p.failsIn {
			return fmt.Errorf("%s failed", p.name)
		}
		err := a.Vote()
		if err == nil {
			s.locked(func() { p.commits++ })
		}
		return err
	}
}

// propose begins a proposal for the jobs, as long as they run.
func (s *simulation) propose(p *proposal, jobs []*job, parks []bool) {
	var ctx context.Context
	ctx, p.cancel = context.WithCancel(s.t.Context())
	s.locked(func() { s.proposals[p.name] = p })
	s.running.Go(func() {
		err := agree.Run(ctx, agree.Proposal{
			What: p.name, Background: p.name == "background", Order: func() any { return p }, Prepare: p.prepare(0), Work: p.work(s, 0, jobs, parks),
			Say: func(message string) { s.locked(func() { p.said = append(p.said, message) }) },
			Plan: func() (parts []agree.Part) {
				for i, j := range jobs {
					if j.ctx.Err() == nil {
						parts = append(parts, agree.Part{Group: j.processes[0].group, Park: parks[i]})
					}
				}
				return parts
			},
		})
		s.locked(func() { p.returned, p.err = true, err })
	})
}
