package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

// output is a standard stream that the session cannot take for granted: its
// reader may go away or stop reading, and its disk may fill.
type output struct {
	file         *os.File
	saw          func([]byte) // may be nil
	stop         context.CancelCauseFunc
	begun, ended atomic.Uint64 // writes
	failure      atomic.Pointer[error]

	reopen      sync.Once
	nonblocking int // another descriptor of the file, or -1
}

// newOutput returns a stream whose closing stops the session in good order.
// Left alone, SIGPIPE would end the process before it had written its state.
func newOutput(f *os.File, stop context.CancelCauseFunc) *output {
	// Unlike ignoring the signal, catching it is not inherited by compilers.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	return &output{file: f, stop: stop}
}

func (o *output) Write(p []byte) (int, error) {
	o.begun.Add(1)
	n, err := o.file.Write(p)
	o.ended.Add(1)
	if o.saw != nil {
		o.saw(p[:n])
	}
	if errors.Is(err, syscall.EPIPE) {
		o.stop(&statusError{status: statusBrokenPipe})
	} else if err != nil {
		o.failure.CompareAndSwap(nil, new(err))
	}
	return n, err
}

func sameFile(a, b *os.File) bool {
	infoA, errA := a.Stat()
	infoB, errB := b.Stat()
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// Stat lets a guest learn whether it writes to a terminal.
func (o *output) Stat() (os.FileInfo, error) { return o.file.Stat() }

// err returns the error of the first write that lost output, which few guests check.
func (o *output) err() error {
	if err := o.failure.Load(); err != nil {
		return *err
	}
	return nil
}

// exitIfStalled ends the process if, after ctx has ended, a write waits for
// longer than patience. Nothing else can interrupt that write.
func (o *output) exitIfStalled(ctx context.Context, patience time.Duration) {
	context.AfterFunc(ctx, func() {
		for {
			begun := o.begun.Load()
			if time.Sleep(patience); o.ended.Load() < begun {
				status, _ := statusOf(context.Cause(ctx))
				os.Exit(status)
			}
		}
	})
}
