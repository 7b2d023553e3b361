// Package lines lets many guests print to one stream without mixing their lines, and
// without being stuck for good behind a stream that blocks. It knows nothing of guests.
// A pair of streams has one lock, which is held while the stream is written.
package lines

import (
	"bytes"
	"context"
	"io"
	"io/fs"
	"strings"
	"sync/atomic"
	"time"
)

// grace is how long a write may still take once its context has ended. A stream
// that keeps up therefore loses nothing to a context.
const grace = 200 * time.Millisecond

// Mux is a stream that is safe for concurrent use.
type Mux struct {
	*lock
	out      io.Writer
	terminal bool
	mayBlock bool
	// pipe is the stream, if it is a pipe that can be written without blocking.
	pipe tryWriter
	// open is the Writer whose line has been begun on the stream and not ended.
	open *Writer
}

// A tryWriter writes as many bytes as it can at once, and returns their number.
type tryWriter interface{ TryWrite(p []byte) int }

// A lock is a mutex whose wait can end with a context. It is not handed to a waiter, since
// ranks that print a lot would then take turns at sleeping for each line.
type lock struct {
	held atomic.Bool
	// retry has room for one waiter after each release.
	retry chan struct{}
	// stalled says that the write in progress has outlasted a grace already.
	stalled atomic.Bool
}

// NewPair returns two streams that share a lock, since they may be one writer.
// A nil writer drops what is written.
func NewPair(a, b io.Writer) (*Mux, *Mux) {
	shared := &lock{retry: make(chan struct{}, 1)}
	return newMux(shared, a), newMux(shared, b)
}

func newMux(shared *lock, out io.Writer) *Mux {
	m := &Mux{lock: shared, out: out, mayBlock: true}
	switch out.(type) {
	case *bytes.Buffer, *strings.Builder:
		m.mayBlock = false
	}
	if out == io.Discard {
		m.out = nil
	}
	if info, err := m.Stat(); err == nil {
		m.mayBlock, m.terminal = !info.Mode().IsRegular(), info.Mode()&fs.ModeCharDevice != 0
		if info.Mode()&fs.ModeNamedPipe != 0 {
			m.pipe, _ = m.out.(tryWriter)
		}
	}
	return m
}

// Stat describes the underlying file, so that a guest can tell a terminal.
func (m *Mux) Stat() (fs.FileInfo, error) {
	if file, ok := m.out.(interface{ Stat() (fs.FileInfo, error) }); ok {
		return file.Stat()
	}
	return nil, fs.ErrInvalid
}

// Write is [Mux.WriteContext] with a context that never ends.
func (m *Mux) Write(p []byte) (int, error) { return m.WriteContext(context.Background(), p) }

// WriteContext writes at once, wherever the lines end. If the stream still blocks soon
// after ctx has ended, it returns the cause. A copy of p may then be written later, in its turn.
func (m *Mux) WriteContext(ctx context.Context, p []byte) (int, error) {
	if m.out == nil {
		return len(p), nil
	}
	if err := m.acquire(ctx); err != nil {
		return 0, err
	}
	return m.writeAndRelease(ctx, p)
}

func (l *lock) acquire(ctx context.Context) error {
	for !l.held.CompareAndSwap(false, true) {
		if err := l.send(ctx, l.retry); err != nil {
			return err
		}
	}
	return nil
}

func (l *lock) release() {
	if l.stalled.Load() {
		l.stalled.Store(false)
	}
	l.held.Store(false)
	select {
	case <-l.retry:
	default:
	}
}

// send waits for room in a channel, until ctx has ended and the grace is over.
func (l *lock) send(ctx context.Context, c chan<- struct{}) error {
	select {
	case c <- struct{}{}:
		return nil
	case <-ctx.Done():
	}
	if !l.stalled.Load() {
		select {
		case c <- struct{}{}:
			return nil
		case <-time.After(grace):
			l.stalled.Store(true)
		}
	}
	return context.Cause(ctx)
}

// writeAndRelease writes p to the stream. The lock is released when that write ends,
// which may be after the return.
func (m *Mux) writeAndRelease(ctx context.Context, p []byte) (int, error) {
	if !m.mayBlock || ctx.Done() == nil {
		defer m.release()
		return m.out.Write(p)
	}
	written := 0
	if m.pipe != nil {
		if written = m.pipe.TryWrite(p); written == len(p) {
			m.release()
			return written, nil
		}
	}
	var result struct {
		n   int
		err error
	}
	p = bytes.Clone(p[written:])
	busy := make(chan struct{}, 1)
	busy <- struct{}{}
	go func() {
		result.n, result.err = m.out.Write(p)
		m.release()
		<-busy
	}()
	if err := m.send(ctx, busy); err != nil {
		return written, err
	}
	return written + result.n, result.err
}
