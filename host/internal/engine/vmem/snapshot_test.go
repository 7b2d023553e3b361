package vmem

import (
	"bytes"
	"errors"
	"os"
	"runtime/debug"
	"testing"
	"unsafe"

	"pgregory.net/rapid"
)

func TestSnapshotRestoresContentsAndSize(t *testing.T) {
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	defer writer.Close()
	rapid.Check(t, func(t *rapid.T) {
		r, err := newRegion(span, unit)
		if err != nil {
			t.Fatal(err)
		}
		defer r.free()
		var s Snapshot
		defer s.Free()
		s.untracked = rapid.Bool().Draw(t, "untracked")
		model := make([]byte, unit)
		var saved []byte
		for step := range rapid.IntRange(1, 20).Draw(t, "steps") {
			at, value := rapid.IntRange(0, len(model)-1).Draw(t, "at"), byte(step)
			switch rapid.IntRange(0, 6).Draw(t, "step") {
			case 0:
				more := min(rapid.SampledFrom([]int{unit, 16 * unit, 20 * unit}).Draw(t, "growth"), 40*unit-len(model))
				model = append(model, make([]byte, more)...)
				err = r.Grow(uint64(len(model)))
			case 1: // more separate pages than one scan lists
				for ; at < len(model); at += 2 * block {
					r.Bytes()[at], model[at] = value, value
				}
			case 2: // by the kernel
				model[at] = value
				if _, err = writer.Write([]byte{value}); err == nil {
					_, err = reader.Read(r.Bytes()[at:][:1])
				}
			case 3, 4:
				if err, saved = s.Take(r), bytes.Clone(model); at%2 == 0 {
					s.writes.reset(r)
				}
			default:
				if saved != nil {
					err, model = s.Restore(r), bytes.Clone(saved)
				}
			}
			if err != nil {
				t.Fatal(err)
			}
		}
		if !bytes.Equal(r.Bytes(), model) {
			t.Fatal("the region differs from the model")
		}
	})
}

func TestRestoreLeavesNothingOfGrowth(t *testing.T) {
	for _, size := range []uint64{unit, 17 * unit} {
		r, err := newRegion(span, size)
		if err != nil {
			t.Fatal(err)
		}
		defer r.free()
		var s Snapshot
		defer s.Free()
		r.Bytes()[block] = 1
		want := append(bytes.Clone(r.Bytes()), make([]byte, 2*maxRetained)...)
		err = s.Take(r)
		for round, more := range []uint64{0, unit, unit, 0, 2 * maxRetained, maxRetained, unit, 2 * maxRetained, unit} {
			if err = errors.Join(err, r.Grow(size+more)); err != nil || !bytes.Equal(r.Bytes(), want[:size+more]) {
				t.Fatalf("round %d finds what an earlier one wrote, or %v", round, err)
			}
			for at := round; at < len(r.Bytes()); at += block {
				r.Bytes()[at] = 0xff
			}
			if err = s.Restore(r); r.Size != size || !faults(unsafe.Add(r.Base, size)) {
				t.Fatalf("after round %d the growth is still usable", round)
			}
		}
	}
}

func faults(p unsafe.Pointer) (faulted bool) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() { faulted = recover() != nil }()
	*(*byte)(p) = 0
	return false
}
