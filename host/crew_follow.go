package host

import (
	"cmp"
	"errors"
	"time"
)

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
