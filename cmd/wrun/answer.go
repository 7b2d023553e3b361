package main

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/wrun-dev/wrun/cmd/wrun/internal/control"
	"github.com/wrun-dev/wrun/host"
)

// setPatience is how long wrun set waits before it says that the change is waiting.
const setPatience = 3 * time.Second

// listen answers requests until stop is called. A session does not depend on
// that, so a failure, here or earlier in opening dir, is only a warning.
func (s *session) listen(dir control.Dir, err error) (stop func()) {
	var server *control.Server
	if err == nil {
		server, err = dir.Listen(os.Getpid(), s.answer)
	}
	if err != nil {
		s.console.Say("ps, get, set and checkpoint cannot reach this process: " + err.Error())
		return func() {}
	}
	return func() { server.Close() }
}

// answer serves wrun ps, get, set and checkpoint.
func (s *session) answer(ctx context.Context, request control.Request) (reply control.Reply) {
	var err error
	switch request.Op {
	case control.Describe:
		reply.Process = s.describe()
	case control.Get:
		reply.Params, err = s.get(request.Args)
	case control.Set:
		if err = s.set(ctx, request.Args); errors.Is(err, host.ErrPending) {
			reply.Note, err = err.Error(), nil
		}
	case control.Checkpoint:
		err = s.rt.Checkpoint(ctx, append(request.Args, "")[0])
	default:
		err = usagef("this version of wrun cannot be asked to %q", request.Op)
	}
	if err != nil {
		reply.Error = err.Error()
		reply.Status, _ = statusOf(err)
	}
	return reply
}

// describe leaves out the flags and arguments, which may hold secrets.
func (s *session) describe() control.Process {
	_, processes := s.rt.Process()
	dir, _ := os.Getwd() // it may have been deleted
	verb := "call "
	if s.ranks > 0 {
		verb = "run "
	}
	return control.Process{PID: os.Getpid(), Started: s.started, Ranks: s.ranks * processes, Command: verb + s.component, Dir: dir}
}

// get lists the params of those names, or all. A name also stands for the params under it.
func (s *session) get(names []string) ([]control.Param, error) {
	params := s.rt.Params()
	var found []host.ParamInfo
	if len(names) == 0 {
		found = params.All()
	}
	for _, name := range names {
		p, err := params.Get(name) // which loads the built-ins that it may be about
		under := slices.DeleteFunc(params.All(), func(p host.ParamInfo) bool { return !strings.HasPrefix(p.Name, name+".") })
		if err == nil {
			found = append(found, p)
		} else if len(under) == 0 {
			return nil, err
		}
		found = append(found, under...)
	}
	return each(found, func(p host.ParamInfo) control.Param {
		return control.Param{Name: p.Name, Value: written(p, p.Text), Source: p.Source}
	}), nil
}

func (s *session) set(ctx context.Context, assignments []string) error {
	values := map[string]string{}
	for _, assignment := range assignments {
		name, value, ok := strings.Cut(assignment, "=")
		if !ok || name == "" {
			return usagef("want NAME=VALUE, with no space around the =")
		}
		if _, twice := values[name]; twice {
			return usagef("%s: set twice in one change", name)
		}
		values[name] = value
	}
	ctx, cancel := context.WithTimeout(ctx, setPatience)
	defer cancel()
	return s.rt.Params().Apply(ctx, values)
}
