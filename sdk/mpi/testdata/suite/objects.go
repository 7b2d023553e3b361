package main

import (
	"slices"

	"github.com/wrun-dev/wrun/sdk/mpi"
)

// picks returns the indices in an array of 12 that one element of t covers.
func picks(t mpi.Datatype, err error) []int {
	ok(err)
	got := make([]int, 12)
	status := must(mpi.Sendrecv(mpi.Self(), mpi.As(count(12), 1, t), 0, 0, mpi.Whole(got), 0, 0))
	ok(t.Free())
	return got[:status.Count]
}

func datatypes() {
	number := must(mpi.TypeOf[int]())
	same(picks(number.Dup()), []int{0})
	same(picks(number.Contiguous(3)), []int{0, 1, 2})
	same(picks(number.Vector(2, 2, 5)), []int{0, 1, 5, 6})
	same(picks(number.Hvector(2, 1, 24)), []int{0, 3})
	same(picks(number.Indexed([]int{1, 2}, []int{11, 4})), []int{11, 4, 5})
	same(picks(number.Hindexed([]int{2}, []int{16})), []int{2, 3})
	same(picks(number.IndexedBlock(2, []int{6, 0})), []int{6, 7, 0, 1})
	same(picks(number.HindexedBlock(1, []int{8, 32})), []int{1, 4})
	same(picks(mpi.Struct(mpi.Field{Offset: 72, Count: 2, Type: number}, mpi.Field{Count: 1, Type: number})), []int{9, 10, 0})
	same(picks(number.Subarray([]int{3, 4}, []int{2, 2}, []int{1, 1}, mpi.RowMajor)), []int{5, 6, 9, 10})
	same(picks(number.Subarray([]int{3, 4}, []int{2, 1}, []int{1, 1}, mpi.ColumnMajor)), []int{4, 5})
	same(picks(number.Darray(1, []mpi.Axis{
		{Size: 2, Ranks: 1, Distribution: mpi.DistributeNone},
		{Size: 6, Ranks: 3, Distribution: mpi.DistributeCyclic},
	}, mpi.RowMajor)), []int{1, 4, 7, 10})

	// Each rank fills a column of a matrix with two rows.
	vector := must(number.Vector(2, 1, size))
	column := must(vector.Resized(0, 8))
	same(must(column.Layout()), mpi.Layout{Size: 16, Extent: 8, TrueExtent: 8*size + 8})
	matrix := make([]int, 2*size)
	ok(mpi.Allgather(world, mpi.Whole([]int{rank, size + rank}), mpi.As(matrix, size, column)))
	same(matrix, count(2*size))
	refused(mpi.Bcast(world, mpi.As(matrix, size+1, column), 0), mpi.ErrBuffer)
	refused(mpi.Bcast(world, mpi.As(matrix, 1<<61, column), 0), mpi.ErrBuffer)
	refused(mpi.Bcast(world, mpi.As(matrix, 1, must(number.Vector(2, 1, -1))), 0), mpi.ErrBuffer)
	refused(mpi.Bcast(world, mpi.As(matrix, 2, must(number.Resized(0, -8))), 0), mpi.ErrBuffer)
	refused(mpi.Bcast(world, mpi.As(matrix, -1, column), 0), mpi.ErrCount)
	refused(mpi.Bcast(world, mpi.As(mpi.Whole(matrix), 1, number), 0), mpi.ErrBuffer)
	refused(mpi.Bcast(world, mpi.As(matrix, 1, 0), 0), mpi.ErrType)

	combiner, args, types, err := vector.Contents()
	ok(err)
	same([]any{combiner, args, types}, []any{mpi.CombinerVector, []int64{2, 1, int64(size)}, []mpi.Datatype{number}})
	ok(column.SetName("column"))
	same(must(column.Name()), "column")
	same(must(mpi.Float64.Name()), "MPI_DOUBLE")

	type particle struct {
		kind  byte
		where [3]float64
		alive bool
	}
	sent, got := []particle{{1, [3]float64{1, 2, 3}, true}, {kind: 2}}, make([]particle, 2)
	same(must(mpi.Sendrecv(world, sent, right, 0, got, left, 0)), mpi.Status{Source: left, Count: 2, Bytes: 52})
	same(got, sent)

	clear(got)
	packed := must(mpi.PackExternal(must(mpi.Pack(nil, sent)), []int32{0x01020304}))
	rest := must(mpi.Unpack(packed, got))
	same([]any{got, rest}, []any{sent, []byte{1, 2, 3, 4}})
	word := []int32{0}
	same(len(must(mpi.UnpackExternal(rest, word))), 0)
	same(word[0], 0x01020304)
	refused(errorOf(mpi.Unpack(rest, got)), mpi.ErrTruncate)
}

func communicators() {
	dup, request, err := world.Idup()
	ok(finish(request, err))
	same(must(world.Compare(dup)), mpi.Congruent)
	ok(dup.SetName("copy"))
	same(must(dup.Name()), "copy")
	ok(dup.Free())
	refused(dup.Barrier(), mpi.ErrComm)
	// The ranks of this process, last first.
	shared := must(world.SplitShared(-rank))
	last := []int32{int32(rank)}
	ok(mpi.Bcast(shared, last, 0))
	same(shared.Rank(), int(last[0])-rank)
	same(must(world.Split(mpi.Undefined, 0)), mpi.CommNull)
	refused(errorOf(world.Split(0, 1<<32)), mpi.ErrArg)

	all := must(world.Group())
	members := func(g mpi.Group, err error) []int {
		ok(err)
		defer func() { ok(g.Free()) }()
		return must(g.Translate(all, count(must(g.Size()))...))
	}
	evens := must(all.RangeIncl(mpi.Range{Last: size - 1, Stride: 2}))
	evenRanks, oddRanks := table((size+1)/2, func(i int) int { return 2 * i }), table(size/2, func(i int) int { return 2*i + 1 })
	same(members(all.Intersection(evens)), evenRanks)
	same(members(all.Difference(evens)), oddRanks)
	same(members(evens.Union(all)), slices.Concat(evenRanks, oddRanks))
	same(members(all.Incl(size-1)), []int{size - 1})
	same(members(all.Excl(0)), count(size)[1:])
	same(members(all.RangeExcl(mpi.Range{Last: size - 1, Stride: 2})), oddRanks)
	same(must(all.Compare(mpi.GroupEmpty)), mpi.Unequal)
	if created := must(world.Create(evens)); rank%2 == 0 {
		same([]int{must(evens.Rank()), created.Rank(), must(world.CreateGroup(evens, 3)).Rank()}, []int{rank / 2, rank / 2, rank / 2})
	} else {
		same([]int{must(evens.Rank()), int(created)}, []int{mpi.Undefined, int(mpi.CommNull)})
	}
	if size == 1 {
		return
	}

	half := must(world.Split(rank%2, 0))
	inter := must(half.Intercomm(0, world, 1-rank%2, 5))
	others := [][]int{oddRanks, evenRanks}[rank%2]
	same([]any{inter.IsInter(), half.IsInter(), inter.RemoteSize()}, []any{true, false, len(others)})
	same(members(inter.RemoteGroup()), others)
	heard := make([]int, len(others))
	ok(mpi.Allgather(inter, []int{rank}, heard))
	same(heard, others)
	switch total := []int{0}; {
	case rank == 0:
		ok(mpi.Reduce(inter, nil, total, mpi.Sum, mpi.Root))
		same(total[0], size/2)
		clear(heard)
		ok(mpi.Gather(inter, nil, heard, mpi.Root))
		same(heard, others)
	case rank%2 == 0:
		ok(mpi.Reduce[int](inter, nil, nil, mpi.Sum, mpi.ProcNull))
		ok(mpi.Gather[int](inter, nil, nil, mpi.ProcNull))
	default:
		ok(mpi.Reduce(inter, []int{1}, nil, mpi.Sum, 0))
		ok(mpi.Gather(inter, []int{rank}, nil, 0))
	}
	same(members(must(inter.Merge(rank%2 == 0)).Group()), slices.Concat(oddRanks, evenRanks))
}

func topologies() {
	same(must(mpi.Dims(12, 0, 0)), []int{4, 3})
	same(must(world.Topology()), mpi.NoTopology)

	grid := must(world.Cart([]int{size, 1}, []bool{true, false}))
	dims, periodic, err := grid.CartDims()
	ok(err)
	same([]any{must(grid.Topology()), dims, periodic}, []any{mpi.Cartesian, []int{size, 1}, []bool{true, false}})
	same(must(grid.CartCoords(rank)), []int{rank, 0})
	same(must(grid.CartRank(rank+1, 0)), right)
	refused(errorOf(grid.CartRank(0)), mpi.ErrDims)
	same(must(grid.CartSub(false, true)).Size(), 1)
	heard := []int{-1, -1, -1, -1}
	ok(mpi.NeighborAllgather(grid, []int{rank}, heard))
	same(heard, []int{left, right, -1, -1})

	graph := must(world.Graph(table(size, func(i int) []int { return []int{(i + size - 1) % size, (i + 1) % size} })))
	same(must(graph.GraphNeighbors(rank)), []int{left, right})
	ok(finish(mpi.IneighborAllgatherv(graph, []int{rank + 10}, heard, []int{1, 1}, []int{3, 2})))
	same(heard, []int{left, right, right + 10, left + 10})

	out, in := mpi.Edge{From: rank, To: right, Weight: rank}, mpi.Edge{From: left, To: rank, Weight: left}
	for _, ring := range []mpi.Comm{must(world.DistGraph(out)), must(world.DistGraphAdjacent([]mpi.Edge{in}, []mpi.Edge{out}))} {
		sources, destinations, err := ring.Neighbors()
		ok(err)
		inWeights, outWeights, err := ring.Weights()
		ok(err)
		same(slices.Concat(sources, destinations, inWeights, outWeights), []int{left, right, left, rank})

		send, recv, one := []int{rank}, []int{-1}, []int{1}
		sends, recvs := []mpi.Buffer{mpi.Whole(send)}, []mpi.Buffer{mpi.Whole(recv)}
		arrives := func(err error) {
			ok(err)
			same(recv[0], left)
			recv[0] = -1
		}
		arrives(finish(mpi.IneighborAllgather(ring, send, recv)))
		arrives(mpi.NeighborAllgatherv(ring, send, recv, one, nil))
		arrives(mpi.NeighborAlltoall(ring, send, recv))
		arrives(finish(mpi.IneighborAlltoall(ring, send, recv)))
		arrives(mpi.NeighborAlltoallv(ring, send, one, nil, recv, one, nil))
		arrives(finish(mpi.IneighborAlltoallv(ring, send, one, nil, recv, one, nil)))
		arrives(mpi.NeighborAlltoallw(ring, sends, recvs))
		arrives(finish(mpi.IneighborAlltoallw(ring, sends, recvs)))
	}
}

func hints() {
	info := must(mpi.NewInfo("b", "1", "a", "2", "c", "3"))
	ok(info.Delete("c"))
	refused(info.Delete("c"), mpi.ErrInfoNoKey)
	same(must(must(info.Dup()).Keys()), []string{"b", "a"})
	value, found, err := info.Get("a")
	ok(err)
	same([]any{value, found}, []any{"2", true})
	value, found, err = info.Get("c")
	ok(err)
	same([]any{value, found}, []any{"", false})

	const key = "mpi_assert_no_any_tag"
	ok(info.Set(key, "true"))
	dup := must(world.DupWithInfo(info))
	ok(info.Set(key, "false"))
	ok(dup.SetInfo(info))
	value, _, err = must(dup.Info()).Get(key)
	ok(err)
	same(value, "false")
	ok(info.Free())
	refused(info.Set("a", "b"), mpi.ErrInfo)
	refused(errorOf(mpi.NewInfo("odd")), mpi.ErrArg)
	refused(errorOf(mpi.NewInfo("", "no key")), mpi.ErrInfoKey)
}
