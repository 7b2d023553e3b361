package vmem

import "bytes"

const (
	// block is the unit in which a snapshot compares and copies.
	block = 4096
	// maxUnchanged is how many bytes a snapshot may compare in vain before it has
	// the written pages protected again. Until then, a guest that keeps writing
	// the same pages takes no faults.
	maxUnchanged = 1 << 20
	// maxSmall is the size of the largest region that is quicker to go through than to ask the system about.
	maxSmall = 64 << 10
	// maxRetained is how much of a region's growth stays resident, though unusable, after Restore.
	// Most guests grow by the same few pages again.
	maxRetained = 1 << 20
)

// Snapshot is a copy of one region's contents. The zero value is ready for Take.
//
// Pages that hold only zeros cost it nothing. Where the system can tell which
// pages were written, taking and restoring it cost time only for those.
type Snapshot struct {
	copy   *Region
	writes writeTracker
	// untracked says that the system has failed to tell, so that all pages count as written.
	untracked bool
	// used is the offset from which a small copy has only zeros.
	used uint64
}

var zeros [block]byte

// Take brings the snapshot up to date.
func (s *Snapshot) Take(r *Region) (err error) {
	if s.copy == nil {
		if s.copy, err = newRegion(r.span, 0); err != nil {
			return err
		}
	}
	// Most of a memory that is new, or has grown much, is not written again soon.
	grown := r.Size-s.copy.Size > maxUnchanged
	if err := s.copy.Grow(r.Size); err != nil {
		return Exhausted("memory for a snapshot", err)
	}
	saved, memory := s.copy.Bytes(), r.Bytes()
	s.eachWritten(r, grown, func(at uint64) bool { return level(saved[at:][:block], memory[at:][:block]) })
	s.used = r.Size
	for r.isSmall() && s.used > r.Guard && bytes.Equal(saved[s.used-block:s.used], zeros[:]) {
		s.used -= block
	}
	return nil
}

// Restore gives the region the size and the contents that it had at the last Take.
func (s *Snapshot) Restore(r *Region) error {
	saved, size := s.copy.Bytes(), s.copy.Size
	if r.isSmall() && r.Size == size { // To write all of it takes half as long as to compare it.
		used := max(s.used, r.Guard)
		copy(r.Bytes()[r.Guard:used], saved[r.Guard:])
		clear(r.Bytes()[used:])
		return nil
	}
	if err := r.Shrink(size + r.retainable()); err != nil {
		return err
	}
	memory := r.Bytes()
	s.eachWritten(r, false, func(at uint64) bool {
		if at >= size {
			return level(memory[at:][:block], zeros[:])
		}
		return level(memory[at:][:block], saved[at:][:block])
	})
	return r.retract(size)
}

func (r *Region) isSmall() bool { return r.Size <= maxSmall && r.tracked == 0 }

// level makes dst equal to src, and reports whether it differed.
func level(dst, src []byte) (changed bool) {
	if changed = !bytes.Equal(dst, src); changed {
		copy(dst, src)
	}
	return changed
}

// eachWritten calls visit for each block of r that may differ from the copy. Afterwards it
// protects r's pages if it is told to, or if too many did not.
func (s *Snapshot) eachWritten(r *Region, protect bool, visit func(at uint64) (changed bool)) {
	unchanged := 0
	visitRange := func(from, to uint64) {
		for at := max(from, r.Guard); at < to; at += block {
			if !visit(at) {
				unchanged += block
			}
		}
	}
	if r.isSmall() {
		visitRange(0, r.Size)
	} else if s.untracked = s.untracked || !s.writes.each(r, visitRange); s.untracked {
		visitRange(0, r.Size)
	} else if protect || unchanged > maxUnchanged {
		s.writes.reset(r)
	}
}

// Free returns the snapshot's memory to the system.
func (s *Snapshot) Free() {
	if s.copy != nil {
		s.copy.free()
	}
	*s = Snapshot{}
}
