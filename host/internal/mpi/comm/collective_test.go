package comm

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/wrun-dev/wrun/abi"
	"github.com/wrun-dev/wrun/host/internal/mpi/collective"
	"github.com/wrun-dev/wrun/host/internal/mpi/datatype"
)

// trial is a collective on doubles, with what a model needs to tell its result.
type trial struct {
	kind, root, count                  int // root is a rank of the world
	blocking, inPlace, strided, byUser bool
}

// spaced is a double followed by a gap.
var spaced = must(datatype.Resized(datatype.Double, 0, 16))

func drawTrial(t *rapid.T, ranks int, inter bool) trial {
	kinds := []int{
		abi.CollBarrier, abi.CollBcast, abi.CollGather, abi.CollGatherv, abi.CollScatter, abi.CollScatterv,
		abi.CollAllgather, abi.CollAllgatherv, abi.CollAlltoall, abi.CollAlltoallv, abi.CollReduce, abi.CollAllreduce,
	}
	if !inter {
		kinds = append(kinds, abi.CollReduceScatterBlock, abi.CollScan, abi.CollExscan)
	}
	tr := trial{
		kind: rapid.SampledFrom(kinds).Draw(t, "kind"), root: rapid.IntRange(0, ranks-1).Draw(t, "root"),
		count:    rapid.SampledFrom([]int{0, 1, 3, 70, 3001 / ranks, 40_003 / ranks / ranks}).Draw(t, "count"),
		blocking: rapid.Bool().Draw(t, "blocking"), inPlace: rapid.Bool().Draw(t, "in place"),
		strided: rapid.Bool().Draw(t, "strided"), byUser: rapid.Bool().Draw(t, "user's operation"),
	}
	if ranks < 10 && rapid.IntRange(0, 15).Draw(t, "large") == 15 {
		tr.count = 19_000 // enough to go in bulk
		if tr.kind != abi.CollBcast && tr.kind != abi.CollReduce && tr.kind != abi.CollAllreduce {
			tr.count /= bits.Len(uint(max(ranks/2, 1)))
		}
	}
	return tr
}

// numbers returns doubles of such different sizes that their sum depends on its order.
func numbers(count, from, to int) []byte {
	random := rand.New(rand.NewPCG(uint64(from), uint64(to)))
	data := make([]byte, 0, 8*count)
	for range count {
		data = binary.LittleEndian.AppendUint64(data, math.Float64bits(math.Ldexp(random.NormFloat64(), random.IntN(40))))
	}
	return data
}

// combine adds or, as the user's operation, subtracts.
func (tr trial) combine(a, b []byte) []byte {
	sum := make([]byte, 0, len(a))
	for i := 0; i < len(a); i += 8 {
		x, y := math.Float64frombits(binary.LittleEndian.Uint64(a[i:])), math.Float64frombits(binary.LittleEndian.Uint64(b[i:]))
		if tr.byUser {
			y = -y
		}
		sum = binary.LittleEndian.AppendUint64(sum, math.Float64bits(x+y))
	}
	return sum
}

func (tr trial) tree(operands [][]byte) []byte {
	if len(operands) == 1 {
		return operands[0]
	}
	half := 1 << (bits.Len(uint(len(operands)-1)) - 1)
	return tr.combine(tr.tree(operands[:half]), tr.tree(operands[half:]))
}

// scatters reports whether a rank sends each peer a block of its own.
func (tr trial) scatters() bool {
	return slices.Contains([]int{abi.CollScatter, abi.CollScatterv, abi.CollAlltoall, abi.CollAlltoallv}, tr.kind)
}

// block returns what goes from one rank of the world to another.
func (tr trial) block(from, to int) []byte {
	count := tr.count
	if !tr.scatters() {
		to = 0
	}
	if tr.kind >= abi.CollFirstVarying {
		count = count * ((from + to) % 3) / 2
	}
	return numbers(count, from, to)
}

func (tr trial) buffer(stream []byte) datatype.Buffer {
	typ := datatype.Double
	if tr.strided {
		typ = spaced
	}
	count := int64(len(stream) / 8)
	b := must(datatype.NewBuffer(make([]byte, count*typ.Extent()), 0, count, typ))
	b.Unpack(stream, 0)
	return b
}

func (tr trial) fill(side *collective.Side, blocks [][]byte) {
	if !side.Varies {
		side.Data = tr.buffer(slices.Concat(blocks...))
		return
	}
	for _, block := range blocks {
		side.Blocks = append(side.Blocks, tr.buffer(block))
	}
}

// prepareMoves fills in a collective that only moves data, and returns what is to arrive.
func (tr trial) prepareMoves(c *Comm, call *collective.Call, me int) []byte {
	var out, want, before [][]byte
	peer := func(each bool, i int) int {
		if !each {
			return tr.root
		}
		return c.JobRank(i)
	}
	for i := range call.Send.N {
		out = append(out, tr.block(me, peer(tr.scatters(), i)))
	}
	for i := range call.Recv.N {
		want = append(want, tr.block(peer(!slices.Contains([]int{abi.CollBcast, abi.CollScatter, abi.CollScatterv}, tr.kind), i), me))
		before = append(before, make([]byte, len(want[i])))
	}
	switch side := call.InPlaceSide(); {
	case !tr.inPlace || side == nil:
		tr.fill(&call.Send, out)
	case side == &call.Recv:
		call.InPlace = true
		tr.fill(&call.Send, out)
		return nil
	case tr.scatters():
		call.InPlace, before = true, out
	default:
		call.InPlace, before[c.Rank()] = true, out[0]
	}
	tr.fill(&call.Recv, before)
	return slices.Concat(want...)
}

// prepareReduction fills in a reduction, and returns its result for this rank.
func (tr trial) prepareReduction(c *Comm, call *collective.Call, me int) (want []byte) {
	total := tr.count
	if tr.kind == abi.CollReduceScatterBlock {
		total, call.Offset = tr.count*c.Size(), int64(8*tr.count*c.Rank())
	}
	mine := tr.buffer(numbers(total, me, 0))
	if call.Op = (collective.Op{Handle: uint32(datatype.Sum), Type: mine.Type()}); tr.byUser {
		call.Op.Handle = abi.FirstUserOp + uint32(me)
	}
	if call.Send.N > 0 {
		call.Send.Data = mine
	}
	if call.Recv.N == 0 || tr.kind == abi.CollExscan && me == 0 {
		return nil
	}
	call.Recv.Data = tr.buffer(make([]byte, 8*tr.count))
	if tr.inPlace && call.InPlaceSide() != nil {
		call.InPlace, call.Recv.Data = true, mine.Slice(0, int64(tr.count))
	}
	var operands [][]byte
	for rank := range c.Peers() {
		operands = append(operands, numbers(total, c.JobRank(rank), 0))
	}
	if tr.kind != abi.CollScan && tr.kind != abi.CollExscan {
		return tr.tree(operands)[call.Offset:][:8*tr.count]
	}
	if tr.kind == abi.CollScan {
		me++
	}
	want = operands[0]
	for _, operand := range operands[1:me] {
		want = tr.combine(want, operand)
	}
	return want
}

// taken is how a collective was done.
type taken struct {
	path  collective.Path
	parts int
}

// start starts the trial, and returns the function that checks it.
func (tr trial) start(c *Comm) (verify func() taken) {
	me := c.rank.Number
	root := c.PeerGroup().RankOf(c.World.Addresses[tr.root])
	if root < 0 {
		if root = abi.ProcNull; me == tr.root {
			root = abi.Root
		}
	}
	call := must(c.Prepare(tr.kind, root, tr.blocking))
	var want []byte
	if call.Reduces {
		want = tr.prepareReduction(c, call, me)
	} else {
		want = tr.prepareMoves(c, call, me)
	}
	results := append(slices.Clone(call.Recv.Blocks), call.Recv.Data)
	name, q := call.Name, must(c.Start(call))
	return func() (how taken) {
		if q == nil {
			how = taken{call.Path, 0}
		}
		if q != nil {
			check(c.rank.Settle(q))
			if fold := collective.TakeFold(q); fold != nil {
				for a, b, ok := fold.Next(); ok; a, b, ok = fold.Next() {
					result := datatype.Of(tr.combine(a, b))
					fold.Combined(&result)
				}
			}
			how = taken{call.Path, call.Parts}
			must(q.Finish())
		}
		var got []byte
		for _, result := range results {
			got = result.AppendTo(got)
		}
		expect(bytes.Equal(got, want), "%s (%+v) gave the wrong result", name, tr)
		return how
	}
}

func TestCollectivesAgreeWithAModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		l, first := drawLayout(t), 0
		if rapid.Bool().Draw(t, "intercommunicator") {
			first = rapid.IntRange(0, l.size()-1).Draw(t, "ranks in the first group")
		}
		trials := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) trial { return drawTrial(t, l.size(), first > 0) }), 6, 12).Draw(t, "trials")
		l.mustRun(t, func(c *Comm) {
			if first > 0 {
				c = halves(c, first)
			} else if l.size() < 4 {
				pollBarriers(c)
			}
			var open []func() taken
			for _, tr := range trials {
				if verify := tr.start(c); tr.blocking {
					verify()
				} else {
					open = append(open, verify)
				}
			}
			for _, verify := range slices.Backward(open) {
				verify()
			}
		})
	})
}

func TestNeighborsInAGridThatWrapsOntoItself(t *testing.T) {
	eachPair(t, func(c *Comm) {
		grid := must(c.CartCreate([]int32{2, 1, 1}, []int32{1, 1, 0}))
		call := must(grid.Prepare(abi.CollNeighborAlltoall, 0, true))
		mine, theirs := byte(10*c.Rank()), byte(10-10*c.Rank())
		got := bytes.Repeat([]byte{99}, 6)
		call.Send.Data, call.Recv.Data = datatype.Of([]byte{mine, mine + 1, mine + 2, mine + 3, 0, 0}), datatype.Of(got)
		must(c.rank.Wait(must(grid.Start(call))))
		expect(bytes.Equal(got, []byte{theirs + 1, theirs, mine + 3, mine + 2, 99, 99}), "the blocks are %v", got)
	})
}

func TestMeetSharesValuesAndTradesBetweenProcesses(t *testing.T) {
	for _, l := range layouts {
		l.mustRun(t, func(c *Comm) {
			me := c.Here
			status := must(c.rank.Wait(c.Meet("meet", c.Rank(), func(a *Assembly) error {
				for _, member := range c.Local {
					a.SetBytes(member, int64(a.Values[member].(int)))
				}
				var to [][]byte
				for process, data := range must(a.Exchange([]byte{byte(me)})) {
					to = append(to, []byte{byte(me), data[0], byte(process)})
				}
				for process, data := range must(a.Trade(to)) {
					expect(bytes.Equal(data, []byte{byte(process), byte(me), byte(me)}), "process %d sent %v", process, data)
				}
				return nil
			})))
			expect(int(status.Bytes) == c.Rank(), "the status is %v", status)
		})
	}
}
