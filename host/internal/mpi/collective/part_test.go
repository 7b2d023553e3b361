package collective

import (
	"bytes"
	"encoding/binary"
	"math"
	"testing"

	"github.com/wrun-dev/wrun/abi"
	"github.com/wrun-dev/wrun/host/internal/mpi/datatype"
)

// Package comm tests the Polled path on the few ranks that can have a core each. These tests have more.

func TestScanOfPartsGoesFromLeftToRight(t *testing.T) {
	operands := []float64{1e16, 4, 1, 1, -1e16} // The tree would add the two ones first.
	part := func(member int) []byte {
		return binary.LittleEndian.AppendUint64(nil, math.Float64bits(operands[member]))
	}
	const untouched = 7
	for kind, results := range map[int][]float64{
		abi.CollScan:   {1e16, 1e16 + 4, 1e16 + 4, 1e16 + 4, 4},
		abi.CollExscan: {untouched, 1e16, 1e16 + 4, 1e16 + 4, 1e16 + 4},
	} {
		for member, want := range results {
			data := binary.LittleEndian.AppendUint64(nil, math.Float64bits(untouched))
			err := callOf(t, len(operands), member, kind, data).readParts(part)
			if got := math.Float64frombits(binary.LittleEndian.Uint64(data)); got != want || err != nil {
				t.Errorf("%s gives member %d %v, want %v (error: %v)", shapes[kind].names[0], member, got, want, err)
			}
		}
	}
}

func TestEachMemberFindsItsBlockInAPart(t *testing.T) {
	blocks := [][]byte{[]byte("first"), nil, bytes.Repeat([]byte("long"), 300), []byte("last")}
	var side Side
	for _, block := range blocks {
		side.Blocks = append(side.Blocks, datatype.Of(block))
	}
	part := side.appendPart(nil)
	if int64(len(part)) != side.partLen() {
		t.Errorf("the part has %d bytes, and not %d", len(part), side.partLen())
	}
	for member, want := range blocks {
		if got := callOf(t, len(blocks), member, abi.CollAlltoallv, nil).blockIn(part); !bytes.Equal(got, want) {
			t.Errorf("member %d finds %q", member, got)
		}
	}
}
