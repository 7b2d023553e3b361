package cluster

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"
	"golang.org/x/sync/errgroup"

	"github.com/wrun-dev/wrun/host/internal/mpi/comm"
	"github.com/wrun-dev/wrun/host/internal/mpi/link/shm"
)

// recorder passes on each frame as its head followed by its body.
type recorder struct {
	frames chan []byte
	lost   chan error
}

func record(l comm.Link) recorder {
	r := recorder{make(chan []byte, 100), make(chan error, 1)}
	l.Start(r)
	return r
}

func (r recorder) Receive(head []byte, size int, read func([]byte) error) error {
	frame := append(slices.Clone(head), make([]byte, size)...)
	err := read(frame[len(head):])
	r.frames <- frame
	return err
}

func (r recorder) Lost(err error) { r.lost <- err }

func payload(from, size int) []byte {
	pattern := fmt.Appendf(nil, "from %d, %d bytes", from, size)
	return bytes.Repeat(pattern, size/len(pattern)+1)[:size]
}

var sizes = []int{0, 8, smallPiece, smallPiece + 1, maxSmallPieces*smallPiece - 1, maxSmallPieces*smallPiece + 1, 1 << 20}

// exercise is what each member runs, over any transport.
func exercise(ctx context.Context, c *Cluster) error {
	for _, size := range sizes {
		all, err := c.Allgather(ctx, payload(c.Index(), size))
		if err != nil {
			return err
		}
		for from := range c.Count() {
			if !bytes.Equal(all[from], payload(from, size)) {
				return fmt.Errorf("gathered the wrong %d bytes from %d", size, from)
			}
		}
		if c.Index() == c.Count()-1 {
			c.Broadcast(payload(c.Index(), size))
		} else if m, err := c.Receive(ctx); err != nil || m.From != c.Count()-1 || !bytes.Equal(m.Data, payload(m.From, size)) {
			return errors.Join(err, fmt.Errorf("heard the wrong %d bytes from %d", size, m.From))
		}
		if _, err := c.Allgather(ctx, nil); err != nil {
			return err
		}
		c.Send((c.Index()+1)%c.Count(), payload(c.Index(), size))
		if m, err := c.Receive(ctx); err != nil || m.From != c.previous() || !bytes.Equal(m.Data, payload(m.From, size)) {
			return errors.Join(err, fmt.Errorf("received the wrong %d bytes from %d", size, m.From))
		}
		if _, err := c.Allgather(ctx, nil); err != nil {
			return err
		}
	}
	for ranks := range 2 {
		if err := exerciseWorld(ctx, c, ranks+1); err != nil {
			return err
		}
	}
	return c.Close()
}

func exerciseWorld(ctx context.Context, c *Cluster, ranks int) error {
	config, err := c.World(ctx, ranks+c.Index())
	if err != nil {
		return err
	}
	if got := config.Job.Ranks[c.previous()]; got != ranks+c.previous() {
		return fmt.Errorf("process %d has %d ranks", c.previous(), got)
	}
	sizes := sizes[1:]
	if c.Index() == 0 && ranks == 1 {
		sizes = append(slices.Clone(sizes), largePiece+5)
	}
	done := make(chan error, len(sizes))
	next := config.Job.Links[(c.Index()+1)%c.Count()]
	for _, size := range sizes {
		data := payload(c.Index(), size)
		next.Send(data[:8], data[8:], func(err error) { done <- err })
	}
	next.Send([]byte("end"), nil, nil)
	next.Send([]byte("never read"), payload(0, 100_000), func(error) {})

	got := record(config.Job.Links[c.previous()])
	frames := 0
	for frame := <-got.frames; string(frame) != "end"; frame = <-got.frames {
		if frames++; !bytes.Equal(frame, payload(c.previous(), len(frame))) {
			return fmt.Errorf("frame %d has the wrong %d bytes", frames, len(frame))
		}
	}
	if frames < 4 {
		return fmt.Errorf("%d frames came", frames)
	}
	for range sizes {
		err = errors.Join(err, <-done)
	}
	return err
}

func TestMain(m *testing.M) {
	runAsMember()
	goleak.VerifyTestMain(m)
}

// eachMember runs so many members, each with its config and with a count of what it gives to the library.
func eachMember(t *testing.T, count int, config func(index int) Config, body func(*Cluster, *counter) error) {
	t.Helper()
	var members errgroup.Group
	for i, w := range localTransports(count) {
		library := &counter{transport: w}
		c := start(library, i, count, config(i))
		members.Go(func() error { return body(c, library) })
	}
	if err := members.Wait(); err != nil {
		t.Fatal(err)
	}
}

type counter struct {
	transport
	messages, bytes atomic.Int64
	peers           sync.Map
}

func (w *counter) send(data []byte, to, tag int) (request, error) {
	w.messages.Add(1)
	w.bytes.Add(int64(len(data)))
	w.peers.Store(to, true)
	return w.transport.send(data, to, tag)
}

// Member 0 has no shared memory, so the library carries some links and rings the others.
func TestLocal(t *testing.T) {
	eachMember(t, 6, func(i int) Config { return Config{SharedMemory: i > 0} },
		func(c *Cluster, _ *counter) error { return exercise(t.Context(), c) })
}

// All send bodies larger than a ring to all at once, and some get no ring.
func TestRingsAndTheLibraryCarryLinksTogether(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux has shared memory")
	}
	for _, count := range []int{3, shm.MaxRings + 3} {
		size := 12 << 20 / count / count
		var throughLibrary atomic.Int64
		eachMember(t, count, func(int) Config { return Config{SharedMemory: true} }, func(c *Cluster, library *counter) error {
			config, err := c.World(t.Context(), 1)
			if err != nil {
				return err
			}
			var got []recorder
			links := slices.Concat(config.Job.Links[c.index+1:], config.Job.Links[:c.index])
			for _, l := range links {
				got = append(got, record(l))
				l.Send(nil, payload(c.index, size), func(error) {})
				l.Send([]byte("end"), nil, nil)
			}
			for i, r := range got {
				if from := (c.index + 1 + i) % count; !bytes.Equal(<-r.frames, payload(from, size)) || string(<-r.frames) != "end" {
					err = fmt.Errorf("process %d got the wrong frames from %d", c.index, from)
				}
			}
			err = errors.Join(err, c.Close())
			throughLibrary.Add(library.bytes.Load() / int64(size))
			return err
		})
		if got, want := throughLibrary.Load(), int64(count*max(count-1-shm.MaxRings, 0)); got != want {
			t.Errorf("among %d processes, %d bodies went through the library, want %d", count, got, want)
		}
	}
}

func TestABodyTakesAsFewMessagesAsAvoidAHandshake(t *testing.T) {
	for size, want := range map[int]int64{smallPiece: 1, smallPiece + 1: 2, 4 * smallPiece: 4, 8 * smallPiece: 2} {
		eachMember(t, 2, func(int) Config { return Config{} }, func(c *Cluster, library *counter) error {
			config, err := c.World(t.Context(), 1)
			if err != nil {
				return err
			}
			l, before := config.Job.Links[1-c.index], library.messages.Load()
			l.Send([]byte("head"), payload(0, size), func(error) {})
			if sent := library.messages.Load() - before; sent != want || string(<-record(l).frames) != "head"+string(payload(0, size)) {
				t.Errorf("a body of %d bytes took %d messages, or has changed", size, sent)
			}
			return c.Close()
		})
	}
}

func TestAJobOpensWithAFewMessages(t *testing.T) {
	for _, count := range []int{2, 7, 100} {
		eachMember(t, count, func(int) Config { return Config{} }, func(c *Cluster, library *counter) error {
			_, err := c.World(t.Context(), 1)
			opening := library.messages.Load()
			_, lost := c.Allgather(t.Context(), nil) // No goodbye may be counted.
			err = errors.Join(err, lost, c.Close())
			peers := 0
			for range library.peers.Range {
				peers++
			}
			if opening > fanOut+1 || peers > fanOut+2 {
				t.Errorf("process %d of %d opened with %d messages, and sent to %d others in all", c.index, count, opening, peers)
			}
			return err
		})
	}
}

func TestABroadcastIsNotOvertaken(t *testing.T) {
	eachMember(t, 23, func(int) Config { return Config{} }, func(c *Cluster, _ *counter) error {
		if c.index == 22 {
			c.Broadcast([]byte("the reason"))
			c.Send(0, []byte("finished"))
		} else if m, err := c.Receive(t.Context()); m.From != 22 || string(m.Data) != "the reason" {
			t.Errorf("process %d received %+v, %v", c.index, m, err)
		}
		return c.Close()
	})
}

func TestNobodyWaitsForAProcessThatHasLeft(t *testing.T) {
	members := Local(2)
	closed := make(chan error)
	go func() { closed <- members[1].Close() }()
	if m, err := members[0].Receive(t.Context()); !m.Left || m.From != 1 {
		t.Errorf("received %+v, %v", m, err)
	}
	if _, err := members[0].Allgather(t.Context(), nil); err == nil || !strings.Contains(err.Error(), "process 1") {
		t.Errorf("Allgather gave %v", err)
	}
	if err := errors.Join(members[0].Close(), <-closed); err != nil {
		t.Error(err)
	}
}

// A cutTransport makes no progress once it is cut.
type cutTransport struct {
	transport
	cut *atomic.Bool
}

func (w cutTransport) test(r request) (bool, error) {
	if w.cut.Load() {
		return false, nil
	}
	return w.transport.test(r)
}

func TestACutLinkEndsEveryWait(t *testing.T) {
	var cut atomic.Bool
	var members errgroup.Group
	var joined atomic.Int32
	for i, w := range localTransports(2) {
		c := start(cutTransport{w, &cut}, i, 2, Config{})
		members.Go(func() error {
			config, err := c.World(t.Context(), 1)
			if err != nil {
				return err
			}
			for joined.Add(1); joined.Load() < 2; {
				runtime.Gosched()
			}
			cut.Store(true)
			l, sent := config.Job.Links[1-i], make(chan error, 1)
			got := record(l)
			l.Send(nil, []byte("body"), func(err error) { sent <- err })
			c.heartbeat(20 * time.Millisecond)
			_, received := c.Receive(t.Context())
			for _, err := range []error{received, <-sent, <-got.lost, c.Close()} {
				if err == nil || !strings.Contains(err.Error(), fmt.Sprint("lost process ", 1-i)) {
					t.Errorf("process %d got %v", i, err)
				}
			}
			return nil
		})
	}
	if err := members.Wait(); err != nil {
		t.Fatal(err)
	}
}

func FuzzHeader(f *testing.F) {
	f.Add(header{kindGather, 7, 2, 1 << 20}.append(nil, []byte("head")))
	f.Add(bytes.Repeat([]byte{0xff}, maxHeader))
	f.Fuzz(func(t *testing.T, data []byte) {
		h, head, _, err := parseHeader(data, 3)
		again, sameHead, _, _ := parseHeader(h.append(nil, head), 3)
		if err == nil && (h.from >= 3 || h.size < 0 || again != h || !bytes.Equal(head, sameHead)) {
			t.Errorf("%x was read as %+v", data, h)
		}
	})
}
