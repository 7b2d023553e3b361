package host

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"runtime/debug"
	"slices"
	"time"

	"github.com/wrun-dev/wrun/abi"
	"github.com/wrun-dev/wrun/host/internal/imports"
)

// checkCrew refuses a job whose processes were not all given the same.
func (j *job) checkCrew(ctx context.Context) error {
	if !j.rt.crew.several() {
		return nil
	}
	all, err := allgather(ctx, j.rt.crew, j.fingerprint())
	if err != nil {
		return err
	}
	for process, theirs := range all {
		keys := slices.Concat(slices.Sorted(maps.Keys(all[leader])), slices.Sorted(maps.Keys(theirs)))
		for _, key := range keys {
			if theirs[key] != all[leader][key] {
				return &LoadError{j.spec.Program, fmt.Errorf("processes %d and %d differ in %s", leader, process, key)}
			}
		}
	}
	return nil
}

// fingerprint has a hash of each thing that the processes of a job must share.
func (j *job) fingerprint() map[string][sha256.Size]byte {
	prints := map[string][sha256.Size]byte{}
	add := func(what string, values ...any) { prints[what] = sha256.Sum256(fmt.Appendf(nil, "%v", values)) }
	var release string
	if info, ok := debug.ReadBuildInfo(); ok {
		release = info.Main.Version + info.Main.Sum
	}
	add("the version of wrun", release, abi.Version, imports.List())
	add("the program", j.program.name)
	add("the use of a state file", j.spec.State != "")
	r := j.rt.registry.Load()
	for _, v := range r.versions {
		if !v.component.builtin {
			add("the code of "+v.component.name, v.module.key.wasm)
		}
	}
	add("the value of host.sync", r.settings.syncAtCall)
	for _, p := range r.params.All() {
		if v := r.byName[p.Owner]; v != nil && !v.component.builtin && !p.Secret {
			add("the value of "+p.Name, p.Value)
		}
	}
	return prints
}

// listen takes the messages of the job's other processes until it ends.
func (j *job) listen() {
	// The leader sends an order only when all have voted on the last one, so there
	// is never more than one behind the one that is being carried out.
	orders := make(chan message, 1)
	defer close(orders)
	j.helpers.Go(func() {
		for order := range orders {
			j.obey(order)
		}
	})
	for {
		from, m, err := j.rt.crew.receive(j.running)
		if errors.Is(err, errLeft) && j.ending.Load() {
			continue // It has voted, and need not wait for the last checkpoint.
		}
		if err != nil {
			j.fail(err)
			return
		}
		switch m.Kind {
		case tellFailure:
			j.fail(because(ErrElsewhere, "process %d: %w", from, m.Failure.err()))
		case tellFinished:
			j.processFinished()
		case tellExit:
			j.settle(because(ErrElsewhere, "%w", m.Failure.err()))
		case tellState:
			j.pieces <- piece{from, m.State}
		case askStop:
			j.interrupt(m.Failure.err())
		case askChange:
			j.helpers.Go(func() {
				_, err := j.rt.requestChange(j.running, m.Changes[0])
				j.rt.warnIf(err)
			})
		case doEnd:
			orders <- m
			return // What comes now is for the next job.
		default:
			orders <- m
		}
	}
}

// obey takes part in an operation that the leader has begun.
func (j *job) obey(order message) {
	if j.takeTurn(j.running) != nil {
		return
	}
	defer j.turn.Release()
	rt, ctx := j.rt, j.talk
	var err error
	switch order.Kind {
	case doChange:
		for _, c := range order.Changes {
			err = cmp.Or(err, rt.loadBuiltinsFor(ctx, c.Assignments...))
		}
		if err == nil {
			err = j.follow(ctx, rt.changeOperation(&batch{changes: order.Changes}))
		}
	case doReload:
		err = because(ErrNotFound, "%s is not loaded", order.Component)
		if v := rt.registry.Load().byName[order.Component]; v != nil {
			err = v.component.reload(ctx, reading{wasm: []byte(order.Wasm), began: time.Now()}, j.follow)
		}
	case doCheckpoint:
		err = j.follow(ctx, j.checkpointOperation(nil, nil))
	case doEnd:
		if err = j.follow(ctx, j.endOperation(order.Failure)); err != nil {
			defer j.fail(err)
		}
	default:
		err = errors.New("an unknown order")
	}
	j.round.end(err)
}
