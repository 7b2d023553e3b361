package main

import (
	"errors"
	"runtime"
	"slices"

	"github.com/wrun-dev/wrun/sdk/mpi"
)

func messages() {
	got := make([]float64, 3)
	status := must(mpi.Sendrecv(world, []float64{float64(rank), 0.5}, right, 7, got, mpi.AnySource, 7))
	same(status, mpi.Status{Source: left, Tag: 7, Count: 2, Bytes: 16})
	same(got, []float64{float64(left), 0.5, 0})

	replaced := []int{rank << 40}
	must(mpi.Sendrecv(world, replaced, right, 0, replaced, left, 0))
	ok(finish(mpi.Isendrecv(world, replaced, right, 0, replaced, left, 0)))
	same(replaced[0], (left+size-1)%size<<40)

	ok(mpi.AttachBuffer(mpi.BufferAutomatic))
	type data = []int16
	blocking := func(start func(mpi.Comm, data, int, int) (mpi.Request, error)) func(mpi.Comm, data, int, int) error {
		return func(c mpi.Comm, d data, dest, tag int) error { return finish(start(c, d, dest, tag)) }
	}
	for tag, send := range []func(mpi.Comm, data, int, int) error{
		mpi.Send[int16], mpi.Ssend[int16], mpi.Bsend[int16], mpi.Rsend[int16],
		blocking(mpi.Isend), blocking(mpi.Issend), blocking(mpi.Ibsend), blocking(mpi.Irsend),
	} {
		in := make(data, 1)
		r := must(mpi.Irecv(world, in, left, mpi.AnyTag))
		ok(world.Barrier())
		ok(send(world, data{int16(rank)}, right, tag))
		same(must(r.Wait()), mpi.Status{Source: left, Tag: tag, Count: 1, Bytes: 2})
		same(in[0], int16(left))
	}
	ok(mpi.DetachBuffer())

	ok(mpi.Send(world, got, mpi.ProcNull, 0))
	same(must(mpi.Recv(world, got, mpi.ProcNull, 0)), mpi.Status{Source: mpi.ProcNull, Tag: mpi.AnyTag})
	same(must(mpi.Sendrecv[byte](world, nil, right, mpi.MaxTag, nil, left, mpi.MaxTag)).Tag, mpi.MaxTag)
}

func requests() {
	self, in := mpi.Self(), make([]int32, 4)
	rs := make([]mpi.Request, 5)
	post := func() {
		for tag := range in {
			rs[tag] = must(mpi.Irecv(self, in[tag:tag+1], 0, tag))
		}
	}
	send := func(tag int) { ok(mpi.Send(self, []int32{int32(10 + tag)}, 0, tag)) }
	arrival := func(tag int) mpi.Status { return mpi.Status{Tag: tag, Count: 1, Bytes: 4} }

	post()
	_, done, err := rs[0].Test()
	ok(err)
	same(done, false)
	_, _, done, err = mpi.TestAny(rs)
	ok(err)
	same(done, false)
	send(2)
	status, done, err := rs[2].Peek()
	ok(err)
	same([]any{status, done}, []any{arrival(2), true})
	_, done, err = mpi.TestAll(rs)
	ok(err)
	same(done, false)
	index, status, err := mpi.WaitAny(rs)
	ok(err)
	same([]any{index, status, rs[2]}, []any{2, arrival(2), mpi.Request(0)})
	send(1)
	send(3)
	indices, statuses, err := mpi.WaitSome(rs)
	ok(err)
	same([]any{indices, statuses}, []any{[]int{1, 3}, []mpi.Status{arrival(1), arrival(3)}})
	indices, _, err = mpi.TestSome(rs)
	ok(err)
	same(len(indices), 0)
	ok(rs[0].Cancel())
	same(must(mpi.WaitAll(rs))[0].Cancelled, true)
	same(in, []int32{0, 11, 12, 13})
	same(rs, make([]mpi.Request, 5))
	index, _, err = mpi.WaitAny(rs)
	ok(err)
	same(index, mpi.Undefined)
	_, done, err = mpi.TestAll(nil)
	ok(err)
	same(done, true)

	post()
	rs[4] = must(mpi.Isend(self, []int32{1, 2}, 0, 1))
	send(0)
	send(2)
	send(3)
	statuses, err = mpi.WaitAll(rs)
	refused(err, mpi.ErrInStatus)
	refused(err, mpi.ErrTruncate)
	refused(statuses[1].Err, mpi.ErrTruncate)
	same(statuses[0], arrival(0))

	x := []int{1}
	sum := mpi.Persist(func() (mpi.Request, error) { return mpi.Iallreduce(world, x, x, mpi.Sum) })
	for range 2 {
		ok(sum.Start())
		refused(sum.Start(), mpi.ErrRequest)
		must(sum.Wait())
	}
	same(x[0], size*size)
}

func probes() {
	_, found, err := world.Iprobe(mpi.AnySource, 99)
	ok(err)
	same(found, false)
	_, _, found, err = world.Improbe(mpi.AnySource, 99)
	ok(err)
	same(found, false)

	sends := table(2, func(tag int) mpi.Request { return must(mpi.Isend(world, count(rank+3), right, tag)) })
	status := must(world.Probe(mpi.AnySource, 0))
	same(status, mpi.Status{Source: left, Bytes: 8 * (left + 3)})
	data, status, err := mpi.RecvNew[int](world, left, 0)
	ok(err)
	same([]any{data, status.Count}, []any{count(left + 3), left + 3})

	var m mpi.Message
	for !found {
		m, _, found, err = world.Improbe(left, 1)
		ok(err)
	}
	clear(data)
	ok(finish(mpi.Imrecv(m, data)))
	same(data, count(left+3))
	must(mpi.WaitAll(sends))
}

// lifetimes drops every reference to what is being sent, then has the collector
// hand out its memory again and the stack move.
func lifetimes() {
	const n = 30_000
	sum := make([]int, n)
	var small [2]int
	rs := []mpi.Request{
		must(mpi.Issend(world, count(n), right, 0)),
		must(mpi.Irecv(world, small[:], left, 1)),
	}
	if rank > 0 {
		rs = append(rs, must(mpi.Iallreduce(world, count(n), sum, mpi.Max)))
	}
	for range 3 {
		runtime.GC()
		litter = append(litter, slices.Repeat([]int{1 << 30}, n))
	}
	descend(2000)
	if rank == 0 {
		rs = append(rs, must(mpi.Iallreduce(world, count(n), sum, mpi.Max)))
	}
	ok(mpi.Send(world, []int{4, 5}, right, 1))
	got := make([]int, n)
	must(mpi.Recv(world, got, left, 0))
	must(mpi.WaitAll(rs))
	same(slices.Equal(got, count(n)) && slices.Equal(sum, count(n)), true)
	same(small, [2]int{4, 5})

	// An operation in place hands the host a false pointer, which must not be on a stack that grows.
	for depth := range 150 {
		done := make(chan error)
		go func() {
			done <- below(depth, func() error { return mpi.Allgatherv(mpi.Self(), sum[:1], sum[:1], []int{1}, nil) })
		}()
		ok(<-done)
	}
}

var litter [][]int

func descend(depth int) { ok(below(depth, func() error { return nil })) }

//go:noinline
func below(depth int, f func() error) error {
	if depth == 0 {
		return f()
	}
	return below(depth-1, f)
}

func allocations() {
	type point struct{ X, Y float32 }
	x, y, p := make([]float64, 5), make([]float64, 5), make([]point, 2)
	dup := must(world.Dup())
	round := func() {
		ok(mpi.Send(dup, x, right, 0))
		must(mpi.Recv(dup, y, left, 0))
		must(mpi.Sendrecv(dup, p, right, 0, p, left, 0))
		ok(mpi.Allreduce(dup, x, y, mpi.Max))
		ok(mpi.Allreduce(dup, x, x, mpi.Sum))
		ok(mpi.Reduce(dup, x, y, mpi.Sum, 0))
		ok(mpi.Bcast(dup, x, 0))
	}
	round()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for range 20 {
		round()
	}
	runtime.ReadMemStats(&after)
	same(after.Mallocs-before.Mallocs, 0)
	ok(dup.Free())
}

func mistakes() {
	x := make([]int, 4)
	err := mpi.Send(world, x, size, 0)
	refused(err, mpi.ErrRank)
	detail, _ := errors.AsType[*mpi.Error](err)
	same(detail.Call, "Send")
	refused(mpi.Send(world, x, 1<<32, 0), mpi.ErrRank)
	refused(mpi.Send(world, x, 0, 1<<32), mpi.ErrTag)
	refused(mpi.Send(mpi.CommNull, x, 0, 0), mpi.ErrComm)
	refused(mpi.Gather(0, x, x, 0), mpi.ErrComm)
	refused(mpi.Send(world, []string{"a"}, 0, 0), mpi.ErrType)
	refused(errorOf(mpi.Irecv(world, make([]struct{ p [1]*int }, 1), 0, 0)), mpi.ErrType)
	refused(errorOf(mpi.Sendrecv(world, x, rank, 0, make([]int, 3), rank, 0)), mpi.ErrTruncate)
	refused(mpi.Bcast(world, x, size), mpi.ErrRoot)

	self := mpi.Self()
	same(mpi.Allreduce(self, x, make([]int, 3), mpi.Sum).Error(), "mpi.Allreduce: send has 4 elements where 3 are needed")
	refused(mpi.Reduce(self, x, nil, mpi.Sum, 0), mpi.ErrCount)
	refused(mpi.Allreduce(self, x, x, mpi.MinLoc), mpi.ErrOp)
	refused(mpi.Allreduce(self, x, x, concatenate), mpi.ErrOp)
	refused(mpi.Allreduce(self, x, x, concatenate+1), mpi.ErrOp)
	refused(mpi.Gatherv(self, x, make([]int, 4), []int{4}, []int{1}, 0), mpi.ErrCount)
	refused(mpi.Gatherv(self, x, make([]int, 4), []int{4}, []int{-1}, 0), mpi.ErrCount)
	refused(mpi.Gatherv(self, x, make([]int, 4), nil, nil, 0), mpi.ErrCount)
	refused(mpi.ReduceScatter(self, x, make([]int, 3), []int{4}, mpi.Sum), mpi.ErrCount)
	refused(mpi.Alltoallw(self, nil, nil), mpi.ErrCount)
	refused(mpi.NeighborAlltoall(self, x, x), mpi.ErrTopology)
	if size > 1 {
		refused(mpi.Alltoall(world, count(size+1), count(size+1)), mpi.ErrCount)
	}

	defer func() { refused(recover().(error), mpi.ErrComm) }()
	mpi.CommNull.Rank()
}
