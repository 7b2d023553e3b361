package collective

import (
	"math/bits"
	"testing"

	"github.com/wrun-dev/wrun/abi"
	"github.com/wrun-dev/wrun/host/internal/mpi/datatype"
	"github.com/wrun-dev/wrun/host/internal/mpi/group"
	"github.com/wrun-dev/wrun/host/internal/mpi/progress"
	"github.com/wrun-dev/wrun/host/internal/mpi/transport"
)

// Package comm tests collectives in whole jobs. These tests count what the processes of a
// job too large for that would send.

// callOf returns the call that one of so many processes, of a rank each, makes in a collective with root 0.
func callOf(t *testing.T, processes, here, kind int, data []byte) *Call {
	p := progress.New(progress.Config{Ranks: 1, Cores: 1})
	defer p.Stop(func() {})
	g := new(group.Group)
	for i := range processes {
		g.Addresses = append(g.Addresses, group.Address{Process: transport.ProcessID(i)})
	}
	table := group.NewTable(p, transport.New(transport.ProcessID(here)), g, [2]*group.Group{g})
	c := NewContext(table, nil)
	call, err := c.NewMember(table.View(here), new(Rank)).Prepare(kind, 0, false, 0, 0)
	if err != nil {
		t.Fatal(err)
	}
	call.Send.Data, call.Recv.Data, call.Op = datatype.Of(data), datatype.Of(data), Op{Handle: uint32(datatype.Sum), Type: datatype.Double}
	if err := call.arrange(); err != nil {
		t.Fatal(err)
	}
	return call
}

// planned returns the transfers that the process plans for that call.
func planned(t *testing.T, processes, here, kind int, data []byte) *bulk {
	call := callOf(t, processes, here, kind, data)
	if call.choose(false) != Bulk {
		t.Fatalf("with %d processes the call does not go in bulk", processes)
	}
	b := &bulk{operation: call.member.context.operation(0)}
	var mine signature
	mine.sign(call)
	b.calls[here], _ = call, b.admit(call, &mine)
	if kind == abi.CollBcast {
		b.planBlock(0, everyone, data)
	} else {
		b.planReduction()
	}
	return b
}

func (b *bulk) bytes(send bool, process int) (size int) {
	for _, round := range b.rounds {
		for _, t := range round {
			if t.send == send && (t.process == process || process == everyone) {
				size += len(t.data)
			}
		}
	}
	return size
}

// exchanged runs the steps of all processes. It returns the longest chain of packets, the most
// that one process sends, and the fewest processes that one has heard of in the end.
func exchanged(t *testing.T, processes int) (rounds, packets, heard int) {
	type state struct{ rounds, heard int }
	states, steps, queues := make([]state, processes), make([][]step, processes), map[route][]state{}
	for p := range steps {
		states[p], steps[p] = state{heard: 1}, cubeFor(processes).steps(p)
		packets = max(packets, len(steps[p])/2)
	}
	for moved := true; moved; {
		moved = false
		for p := range steps {
			for ; len(steps[p]) > 0; steps[p], moved = steps[p][1:], true {
				s, mine := steps[p][0], &states[p]
				if out := (route{p, s.process}); s.send {
					queues[out] = append(queues[out], *mine)
					continue
				}
				in := route{s.process, p}
				if len(queues[in]) == 0 {
					break
				}
				theirs := queues[in][0]
				if *mine = (state{max(mine.rounds, theirs.rounds+1), mine.heard + theirs.heard}); cubeFor(processes).beside(p) {
					mine.heard-- // Its own part has come back.
				}
				delete(queues, in)
			}
		}
	}
	heard = processes
	for p, s := range states {
		if rounds, heard = max(rounds, s.rounds), min(heard, s.heard); len(steps[p]) > 0 || s.heard > processes || len(queues) > 0 {
			t.Fatalf("process %d of %d has heard of %d, and %d steps and %d packets are left", p, processes, s.heard, len(steps[p]), len(queues))
		}
	}
	return rounds, packets, heard
}

func TestRoundsForAnyNumberOfProcesses(t *testing.T) {
	for processes := 2; processes <= 1024; processes++ {
		if processes > 130 && processes%31 > 0 && bits.OnesCount(uint(processes+1)) > 2 {
			continue // Beyond that, a sample and the powers of two.
		}
		log := bits.Len(uint(processes - 1))
		// Between powers of two, the processes beside the cube add a round at each end.
		if rounds, packets, heard := exchanged(t, processes); rounds > log+min(processes&(processes-1), 1) || packets > log || heard != processes {
			t.Errorf("%d processes take %d rounds, one sends %d packets, and one hears of %d", processes, rounds, packets, heard)
		}
	}
}

func TestBytesForAnyNumberOfProcesses(t *testing.T) {
	data := make([]byte, 4_000_000)
	for _, processes := range []int{2, 3, 4, 5, 6, 7, 8, 12, 31, 32, 33, 100, 255, 513, 1000, 1023, 1024} {
		for kind, vectors := range map[int]int{abi.CollAllreduce: 2, abi.CollReduce: 1, abi.CollBcast: 1} {
			var plans []*bulk
			for _, here := range []int{0, 1, processes / 2, processes - 1} {
				b := planned(t, processes, here, kind, data)
				// A broadcast's segments end at cache lines.
				if sent := b.bytes(true, everyone); sent > vectors*len(data)+processes*progress.CacheLine*(2-vectors) {
					t.Errorf("in %s, process %d of %d sends %d bytes", b.signature.name, here, processes, sent)
				}
				for _, other := range plans {
					if b.bytes(true, other.Here) != other.bytes(false, here) || b.bytes(false, other.Here) != other.bytes(true, here) {
						t.Errorf("in %s, processes %d and %d of %d disagree on what passes between them", b.signature.name, here, other.Here, processes)
					}
				}
				plans = append(plans, b)
			}
		}
	}
}

func TestSizeFromWhichDataGoesInBulk(t *testing.T) {
	for _, c := range []struct{ processes, kind, least int }{
		{2, abi.CollBcast, 128 << 10}, {12, abi.CollBcast, 148 << 10}, {1024, abi.CollBcast, 2172 << 10},
		{2, abi.CollAllreduce, 128 << 10}, {12, abi.CollAllreduce, 148 << 10}, {1024, abi.CollReduce, 2172 << 10},
		{2, abi.CollScan, 128 << 10}, {256, abi.CollScan, 16 << 10},
	} {
		for size, want := range map[int]Path{c.least - 8: Hypercube, c.least: Bulk} {
			if call := callOf(t, c.processes, 0, c.kind, make([]byte, size)); call.choose(false) != want {
				t.Errorf("%+v: %d bytes take the path %d", c, size, call.choose(false))
			}
		}
	}
}
