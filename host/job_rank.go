package host

import (
	"context"
	"encoding/binary"
	"errors"
	"io"

	"github.com/wrun-dev/wrun/abi"
	"github.com/wrun-dev/wrun/host/internal/imports"
	"github.com/wrun-dev/wrun/host/internal/lines"
)

func (j *job) newRank(index int) *Scope {
	rt := j.rt
	s := rt.newScope(j.running)
	s.job, s.rank = j, j.world.First()+index
	s.mpi.rank = imports.NewRank(j.world, index)
	s.task = j.world.Rank(index).Task()
	if s.rank != 0 {
		s.stdin = nil
	}
	if j.world.Size() > 1 {
		s.stdout, s.stderr = rt.stdout.Writer(), rt.stderr.Writer()
		if s.stdin != nil {
			s.stdin = prompting{s}
		}
	}
	return s
}

// prompting is a rank's input. It shows an unfinished line before it waits.
type prompting struct{ rank *Scope }

func (p prompting) Read(buf []byte) (int, error) {
	p.rank.flushLines()
	return p.rank.rt.stdin.Read(buf)
}

func (s *Scope) flushLines() {
	for _, stream := range []io.Writer{s.stdout, s.stderr} {
		if w, ok := stream.(*lines.Writer); ok {
			_ = w.Flush() // The guest that could be told has moved on.
		}
	}
}

// runRank takes a rank from its start hooks to its stop hooks.
func (j *job) runRank(index int) {
	s := j.ranks[index]
	defer j.gate.finish()
	defer s.flushLines()
	ctx := j.own
	err := blameCheckpoint(j.spec.State, s.start(ctx, j.spec.Properties))
	if j.starting.Add(-1); err == nil {
		err = j.runProgram(ctx, index)
	}
	exit, exited := errors.AsType[*ExitError](err)
	if exited && !exit.Aborted {
		err = nil
		j.noteExit(index, exit)
	}
	if err == nil && !exited && j.spec.State != "" {
		err = j.keepFinalState(ctx, index)
	}
	if err == nil && !j.stopped() {
		err = s.shut(ctx)
	}
	if err != nil {
		j.fail(err)
	}
	if !j.stopped() {
		j.noteFinished(index)
		s.mpi.rank.Leave()
	}
}

func (j *job) runProgram(ctx context.Context, index int) error {
	s := j.ranks[index]
	if j.start != nil && j.start.Ranks[index].Done {
		return nil
	}
	slot, err := s.slotFor(ctx, j.program)
	if err != nil {
		return err
	}
	for {
		done, err := slot.first.advance(ctx)
		if done || err != nil {
			return err
		}
		if r := s.rt.registry.Load(); len(r.tools) > 0 {
			s.tellTools(ctx, nil)
		}
		s.points.Add(1)
		j.gate.pass(s)
		if j.stopped() {
			return context.Cause(j.running)
		}
	}
}

// advance runs one step of a program, or all of its main.
func (s *seat) advance(ctx context.Context) (done bool, err error) {
	if err := s.acquire(ctx, nil); err != nil {
		return false, err
	}
	defer s.release()
	in, err := s.ready(ctx, nil, s.slot.scope.rt.registry.Load())
	if err != nil {
		return false, err
	}
	if !in.scope.job.main {
		reply, err := in.hook(frame{ctx: ctx}, abi.HookStep, nil)
		return len(reply) > 0, err
	}
	in.phase = inMain
	defer func() { in.phase = serving }()
	if in.version.plain {
		return true, in.callExport(frame{ctx: ctx, name: in.version.component.name}, exportStart, nil)
	}
	reply, err := in.hook(frame{ctx: ctx}, abi.HookMain, nil)
	if len(reply) == 4 {
		err = &ExitError{Code: int(int32(binary.LittleEndian.Uint32(reply))), Rank: in.scope.rank}
	}
	return true, err
}
