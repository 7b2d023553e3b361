package host

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/wrun-dev/wrun/host/internal/turn"
)

// pool is the seats of a slot. Only a stateless component gets more than the first.
type pool struct {
	first *seat
	seats atomic.Pointer[[]*seat]
	// door has no instance. Its turn is taken to add a seat, so whoever holds it
	// knows them all.
	door seat
	// recent offers each core the seat that it used last, so that calls on
	// different cores write no memory in common.
	recent sync.Pool

	// When the pool is full, callers line up, and the first waits for a vacancy.
	waiting atomic.Int32
	line    turn.Turn
	vacancy chan struct{}
}

func (p *pool) init(s *slot) {
	p.first, p.door.slot, p.vacancy = &seat{slot: s}, s, make(chan struct{}, 1)
	p.seats.Store(&[]*seat{p.first})
}

func (p *pool) all() []*seat { return *p.seats.Load() }

func (p *pool) full() bool { return len(p.all()) >= max(16, 4*runtime.GOMAXPROCS(0)) }

// acquireAny takes the turn at any seat.
func (p *pool) acquireAny(ctx context.Context, caller *instance) (*seat, error) {
	var held chain
	if caller != nil || ctx.Value(chainKey{}) != nil {
		if held = chainOf(ctx, caller); held.has(p.first.slot) {
			return nil, held.errCycle(p.first)
		}
	}
	// A guest's call never lines up: the calls from outside bound their number, and
	// it could wait for a seat that waits for it.
	nested := len(held.seats) > 0
	if nested || p.waiting.Load() == 0 {
		if seat, ok := p.recent.Get().(*seat); ok && seat.turn.Try() {
			return seat, nil
		}
		if seat := p.idleSeat(); seat != nil {
			return seat, nil
		}
	}
	if nested || !p.full() {
		if err := p.door.acquire(ctx, caller); err != nil {
			return nil, err
		}
		seat := p.idleSeat()
		if seat == nil && (nested || !p.full()) {
			seat = p.grow()
		}
		if p.door.release(); seat != nil {
			return seat, nil
		}
	}
	seat, err := p.lineUp(ctx)
	if err != nil {
		return nil, fmt.Errorf("waiting for %s: %w", p.first.slot.component.name, err)
	}
	return seat, nil
}

func (p *pool) idleSeat() *seat {
	for _, seat := range p.all() {
		if seat.turn.Try() {
			return seat
		}
	}
	return nil
}

func (p *pool) grow() *seat {
	added := &seat{slot: p.first.slot}
	added.turn.Wait()
	seats := append(slices.Clone(p.all()), added)
	p.seats.Store(&seats)
	return added
}

func (p *pool) lineUp(ctx context.Context) (*seat, error) {
	p.waiting.Add(1)
	defer p.waiting.Add(-1)
	if err := p.line.Take(ctx); err != nil {
		return nil, err
	}
	defer p.line.Release()
	for {
		if seat := p.idleSeat(); seat != nil {
			return seat, nil
		}
		select {
		case <-p.vacancy:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

// vacated follows the release of a seat.
func (p *pool) vacated() {
	if p.waiting.Load() > 0 {
		select {
		case p.vacancy <- struct{}{}:
		default:
		}
	}
}
