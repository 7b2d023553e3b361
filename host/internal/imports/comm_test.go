package imports

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/wrun-dev/wrun/abi"
	"github.com/wrun-dev/wrun/host/internal/engine"
	"github.com/wrun-dev/wrun/host/internal/mpi/comm"
	"github.com/wrun-dev/wrun/host/internal/mpi/datatype"
)

// loneRank is the host and the instance of the only rank of a world. A wait that would
// block ends at once.
type loneRank struct {
	Host
	engine.Instance
	rank   *Rank
	ctx    context.Context
	memory []byte
}

func (l *loneRank) Waits() (context.Context, bool) { return l.ctx, false }
func (*loneRank) ReachPoint() bool                 { return false }
func (l *loneRank) Rank() *Rank                    { return l.rank }
func (l *loneRank) Memory() []byte                 { return l.memory }
func (*loneRank) MayCommunicate() error            { return nil }
func (*loneRank) Outlives(error) bool              { return false }

func newLoneRank(t interface{ Cleanup(func()) }) *Env {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	world := comm.NewWorld(comm.Config{Ranks: 1})
	l := &loneRank{rank: NewRank(world, 0), ctx: ctx, memory: make([]byte, 4096)}
	e := &Env{Host: l, Instance: l, memory: l.memory}
	t.Cleanup(func() {
		l.rank.Release(e)
		l.rank.Close()
		world.Close()
	})
	return e
}

func TestNoArgumentsMakeACommunicationImportPanic(t *testing.T) {
	const made = 1 << 22 // the first handle of each table
	handles := []int64{
		int64(abi.CommWorld), int64(abi.CommSelf), int64(abi.GroupEmpty), int64(abi.InfoNull), int64(abi.RequestNull), made, made + 1,
	}
	plausible := func(name, kind string) []int64 {
		switch {
		case strings.HasSuffix(name, "type"):
			return []int64{int64(abi.TypeInt32), int64(abi.TypeDouble), 0x1000}
		case name == "op":
			return []int64{int64(datatype.Sum), abi.FirstUserOp}
		case slices.Contains([]string{"kind", "mode", "list", "what", "way", "width"}, name):
			return []int64{0, 1, 2, 3, 4, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21}
		case kind != "i32" && kind != "i64":
			return []int64{0, 64, 128, 512, 1024, 2048}
		case name == "comm":
			return []int64{int64(abi.CommWorld), int64(abi.CommWorld), made, made + 1}
		case slices.Contains([]string{"a", "b", "group", "info", "original", "request"}, name):
			return handles
		}
		return []int64{0, 0, 0, 1, 2}
	}
	wild := append([]int64{-1, -2, -3, -4, 1, 10, 4095, math.MaxInt32, math.MinInt32, math.MaxInt64}, handles...)
	group := abi.Groups()[slices.IndexFunc(abi.Groups(), func(g abi.Group) bool { return g.Name == "comm" })]

	rapid.Check(t, func(t *rapid.T) {
		e, random := newLoneRank(t), rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		pick := func(values []int64) uint64 {
			if random.IntN(16) == 0 {
				values = wild
			}
			return uint64(values[random.IntN(len(values))])
		}
		vector, _ := datatype.Vector(2, 1, -3, datatype.Int32)
		if err := e.Rank().Types.Add(e.owner(), make([]int32, 1), []*datatype.Type{vector}, true); err != nil {
			t.Fatal(err)
		}
		succeeded := 0
		for range 1000 {
			for i := range 4 {
				binary.LittleEndian.PutUint32(e.memory[64<<random.IntN(6)+4*i:], uint32(pick([]int64{0, 1, 1, made, made + 1})))
			}
			index := random.IntN(len(group.Imports))
			var stack []uint64
			for arg := range strings.FieldsFuncSeq(group.Imports[index].Args, func(r rune) bool { return r == ',' }) {
				name, kind, _ := strings.Cut(strings.TrimSpace(arg), " ")
				stack = append(stack, pick(plausible(name, kind)))
				if kind == "text" || kind == "buf" || kind[0] == '[' {
					stack = append(stack, pick([]int64{0, 1, 1, 2, abi.ApplyWords}))
				}
			}
			if commBindings[index].call(e, stack) == nil {
				succeeded++
			}
		}
		if succeeded < 20 {
			t.Fatalf("only %d calls got past the checks", succeeded)
		}
	})
}

func TestBuffersAtBottom(t *testing.T) {
	e := newLoneRank(t)
	if _, err := e.bufferAt(0, 0, 1, datatype.Int32); abi.ClassOf(err) != abi.ErrBuffer {
		t.Errorf("a null pointer gave %v", err)
	}
	if _, err := e.bufferAt(0, 0, 0, datatype.Int32); err != nil {
		t.Errorf("a null pointer to nothing gave %v", err)
	}
	// As an MPI_Aint, an address in the upper half of memory is negative.
	for _, address := range []int64{40, 40 - 1<<32} {
		typ, _ := datatype.Hindexed([]int64{1}, []int64{address}, datatype.Int32)
		if b, err := e.bufferAt(0, 0, 1, typ); err != nil || &b.Span()[0] != &e.memory[40] {
			t.Errorf("the absolute address %d gave %v", address, err)
		}
	}
}

func TestTryLeavesABlockingImportToImport(t *testing.T) {
	e := newLoneRank(t)
	const status = 256
	index := func(name string) int {
		return slices.IndexFunc(bindings, func(b binding) bool { return b.name == name })
	}
	recv := []uint64{64, 1, uint64(abi.TypeInt32), 0, 7, uint64(abi.CommWorld), status, 0}
	if err := e.Try(index("recv"), recv); !errors.Is(err, engine.ErrWouldBlock) {
		t.Fatalf("a receive with no message gave %v", err)
	}
	other := &Env{Host: e.Host, Instance: e.Instance, memory: e.memory}
	for _, word := range []byte{5, 6} {
		e.memory[128] = word
		if err := other.Try(index("send"), []uint64{0, 128, 1, uint64(abi.TypeInt32), 0, 7, uint64(abi.CommWorld), 0}); err != nil {
			t.Fatal(err)
		}
	}
	if err := e.Import(index("recv"), recv); err != nil || e.memory[64] != 5 || e.memory[status+4*abi.StatusTag] != 7 {
		t.Errorf("the rest of the receive gave %v, the word %d and the tag %d", err, e.memory[64], e.memory[status+4*abi.StatusTag])
	}
}

func TestActiveRequestIsNamedUntilItsMemoryIsReleased(t *testing.T) {
	e := newLoneRank(t)
	r, other := e.Rank(), &Env{Host: e.Host, Instance: e.Instance}
	requests := make([]int32, 1)
	if err := e.recv(64, 1, abi.TypeInt32, 0, 7, abi.CommWorld, 0, &requests[0]); err != nil {
		t.Fatal(err)
	}
	if got := r.ActiveRequest(e); got != "MPI_Irecv from rank 0, tag 7" || r.ActiveRequest(nil) != got || r.ActiveRequest(other) != "" {
		t.Errorf("the active request is %q", got)
	}
	r.Release(e)
	other.memoryUpTo(1)[128] = 1
	if err := other.send(abi.SendStandard, 128, 1, abi.TypeInt32, 0, 7, abi.CommWorld, nil); err != nil {
		t.Fatal(err)
	}
	if e.memory[64] != 0 || r.ActiveRequest(nil) != "" {
		t.Error("the receive went on after its memory was released")
	}
	if err := other.wait(abi.WaitOne, requests, 0, 0, nil); !errors.Is(err, abi.ErrProcAborted) {
		t.Errorf("the wait for it gave %v", err)
	}
}

// Each way to make the host hold memory ends at the limit, and all of it is given back.
func TestHandlesCountAgainstTheMemoryLimit(t *testing.T) {
	var made, info int32
	disps := make([]int64, 1002)
	for i := range disps {
		disps[i] = int64(i*3 + i%2)
	}
	disps[0], disps[1] = 1000, 1
	for name, grow := range map[string]func(e *Env, round int) error{
		"communicators": func(e *Env, _ int) error { return e.commDup(abi.CommWorld, abi.InfoNull, &made, nil) },
		"groups":        func(e *Env, _ int) error { return e.commGet(abi.CommWorld, abi.CommGroup, &made) },
		"keys":          func(e *Env, round int) error { return e.infoSet(info, strconv.Itoa(round), strings.Repeat("v", 500)) },
		"requests":      func(e *Env, _ int) error { return e.recv(64, 1, abi.TypeInt32, 0, 7, abi.CommWorld, 0, &made) },
		"freed requests": func(e *Env, _ int) error {
			return cmp.Or(e.recv(64, 1, abi.TypeInt32, 0, 7, abi.CommWorld, 0, &made), e.requestFree(&made))
		},
		"freed types that others are made of": func(e *Env, round int) error {
			var big int32
			if round > 100 {
				return errors.New("they are not counted")
			}
			return cmp.Or(e.typeCreate(abi.CombinerIndexedBlock, disps, []int32{abi.TypeInt32}, &big),
				e.typeCreate(abi.CombinerDup, nil, []int32{big}, &made), e.typeFree(big))
		},
	} {
		e := newLoneRank(t)
		e.Account = &Account{Limit: 1 << 20}
		fill := func() (rounds int) {
			err := e.infoCreate(abi.InfoNull, &info)
			for ; err == nil && rounds < 20_000; rounds++ {
				err = grow(e, rounds)
			}
			if !errors.Is(err, abi.ErrNoMem) {
				t.Errorf("%d rounds of %s ended with %v", rounds, name, err)
			}
			if err := e.send(abi.SendStandard, 64, 1, abi.TypeInt32, abi.ProcNull, 0, abi.CommWorld, nil); err != nil {
				t.Errorf("a blocking send after %s gave %v", name, err)
			}
			e.Rank().Release(e)
			return rounds
		}
		var kept int32
		if err := e.infoCreate(abi.InfoNull, &kept); err != nil {
			t.Fatal(err)
		}
		mark, first := e.Account.Mark(), fill()
		e.Rank().FreeHandles(e.Account, mark)
		if again := fill(); again != first || first < 2 {
			t.Errorf("there was room for %d rounds of %s, and then for %d", first, name, again)
		}
		if err := e.infoCount(kept, &made); err != nil {
			t.Errorf("a handle from before the mark is gone: %v", err)
		}
		if e.Rank().FreeHandles(e.Account, 0); e.infoCount(kept, &made) == nil {
			t.Error("a handle has outlived its account")
		}
	}
}
