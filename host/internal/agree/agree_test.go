package agree_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rogpeppe/go-internal/txtar"
)

func TestScripts(t *testing.T) {
	scripts, err := txtar.ParseFile("testdata/scripts.txtar")
	if err != nil {
		t.Fatal(err)
	}
	for _, script := range scripts.Files {
		t.Run(script.Name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s, failures := newSimulation(t), map[string]int{}
				for line := range strings.Lines(string(script.Data)) {
					if words := strings.Fields(line); len(words) > 0 {
						s.play(words[0], words[1], words[2:], failures)
						synctest.Wait()
					}
				}
			})
		})
	}
}

func (s *simulation) duration(text string) time.Duration {
	d, err := time.ParseDuration(text)
	if err != nil {
		s.t.Fatal(err)
	}
	return d
}

func (s *simulation) play(verb, name string, args []string, failures map[string]int) {
	switch verb {
	case "job":
		steps := make([][]func() time.Duration, 1)
		for _, arg := range args {
			if arg == "|" {
				steps = append(steps, nil)
			} else if arg != "chained" {
				length := s.duration(arg)
				steps[len(steps)-1] = append(steps[len(steps)-1], func() time.Duration { return length })
			}
		}
		s.start(name, args[0] == "chained", steps)
	case "propose":
		var jobs []*job
		var parks []bool
		for _, arg := range args {
			job, votes := strings.CutPrefix(arg, "!")
			jobs, parks = append(jobs, s.jobs[job]), append(parks, !votes)
		}
		s.propose(&proposal{name: name, failsIn: failures[name] - 1, prepares: s.prepares}, jobs, parks)
	case "prepare":
		s.prepares = s.duration(name)
	case "fail":
		process, _ := strconv.Atoi(args[0])
		failures[name] = process + 1
	case "cancel":
		s.proposals[name].cancel()
	case "stop":
		s.jobs[name].stop()
	case "wait":
		time.Sleep(s.duration(name))
	case "want":
		s.locked(func() { s.want(name, args) })
	default:
		s.t.Fatalf("there is no command %q", verb)
	}
}

func (s *simulation) want(name string, args []string) {
	if args[0] == "held" {
		for i, r := range s.jobs[name].ranks {
			if r.held > s.duration(args[1]) || r.Points() > r.passed {
				s.t.Errorf("rank %d of %s has been held for %v, and has passed %d of %d points", i, name, r.held, r.passed, r.Points())
			}
		}
		return
	}
	p, got := s.proposals[name], "waiting"
	switch {
	case args[0] == "silence" && len(p.said) == 0:
		return
	case args[0] == "said":
		got, args = strings.Join(p.said, "\n"), args[1:]
	case p.err != nil:
		got = fmt.Sprintf("%v, with %d commits", p.err, p.commits)
	case p.returned:
		got = "done"
	}
	if want := strings.Join(args, " "); !strings.Contains(got, want) || p.err != nil && p.commits > 0 {
		s.t.Errorf("%s: got %q, want %q", name, got, want)
	}
}

// TestRandomSchedules overlaps proposals, cancels and failures. Each proposal has to
// return, at one point, and take effect in all processes or in none.
func TestRandomSchedules(t *testing.T) {
	for seed := range uint64(60) {
		synctest.Test(t, func(t *testing.T) {
			s, random := newSimulation(t), rand.New(rand.NewPCG(seed, 0))
			// A job that spans processes is the only one.
			count, processes := 1+random.IntN(3), 1
			if seed%2 == 0 {
				count, processes = 1, 2+random.IntN(2)
			}
			for i := range count {
				steps := make([][]func() time.Duration, processes)
				longest := int64([]time.Duration{50 * time.Millisecond, 300 * time.Millisecond, 3 * time.Second}[random.IntN(3)])
				for rank := range processes + random.IntN(3) {
					own := rand.New(rand.NewPCG(seed, random.Uint64()))
					steps[rank%processes] = append(steps[rank%processes], func() time.Duration { return time.Duration(1 + own.Int64N(longest)) })
				}
				s.start(strconv.Itoa(i), false, steps)
			}
			var proposals []*proposal
			for i := range 8 {
				var jobs []*job
				var parks []bool
				for j := range count {
					if j == i%count || random.IntN(2) == 0 {
						jobs, parks = append(jobs, s.jobs[strconv.Itoa(j)]), append(parks, random.IntN(4) > 0)
					}
				}
				p := &proposal{name: fmt.Sprint("proposal ", i), failsIn: max(-1, random.IntN(4*processes)-3*processes)}
				p.prepares = time.Duration(i%3) * 100 * time.Millisecond
				s.propose(p, jobs, parks)
				if proposals = append(proposals, p); random.IntN(4) == 0 {
					time.AfterFunc(time.Duration(random.IntN(1000))*time.Millisecond, p.cancel)
				}
				time.Sleep(time.Duration(random.IntN(500)) * time.Millisecond)
			}
			for waiting, began := true, time.Now(); waiting && time.Since(began) < time.Hour; {
				time.Sleep(time.Second)
				synctest.Wait()
				s.locked(func() { waiting = slices.ContainsFunc(proposals, func(p *proposal) bool { return !p.returned }) })
			}
			s.locked(func() {
				for _, p := range proposals {
					if !p.returned || p.err == nil && (p.commits != processes || p.failsIn >= 0) || p.err != nil && p.commits != 0 {
						t.Errorf("seed %d: %+v", seed, p)
					}
				}
			})
		})
	}
}
