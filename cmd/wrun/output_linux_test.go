package main

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"testing"

	"golang.org/x/sys/unix"
)

// A TryWrite that blocks would hang this test.
func TestTryWriteFillsAPipe(t *testing.T) {
	data := make([]byte, 8<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	for _, size := range []int{1, 100, 4096, 50_000} {
		r, w, err := os.Pipe()
		if err == nil {
			err = unix.SetNonblock(int(w.Fd()), false)
		}
		if err != nil {
			t.Fatal(err)
		}
		out, written := &output{file: w}, 0
		for n := 1; n > 0; written += n {
			n = out.TryWrite(data[written:][:size])
		}
		if flags, err := unix.FcntlInt(w.Fd(), unix.F_GETFL, 0); err != nil || flags&unix.O_NONBLOCK != 0 {
			t.Errorf("the pipe no longer blocks for others (%v)", err)
		}
		err = errors.Join(unix.Close(out.nonblocking), w.Close())
		got, readErr := io.ReadAll(r)
		if err = errors.Join(err, readErr, r.Close()); err != nil || written == 0 || !bytes.Equal(got, data[:written]) {
			t.Errorf("in pieces of %d, %d bytes were written and %d read: %v", size, written, len(got), err)
		}
	}
}
