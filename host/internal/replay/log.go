package replay

// The log holds addresses of guest memory as numbers. Memories never move, and an
// address is turned back into a view only after it has been found within one.

import "unsafe"

// A log is a series of records. Each begins with a word that has its kind in the lowest
// byte, and above that a number.
type log []uint64

const (
	// recordCall has the index of a function, and is followed by the arguments.
	recordCall = iota
	// recordReturn ends that call, and is followed by the results.
	recordReturn
	// recordWrite has a length in bytes, and is followed by an address and the bytes.
	recordWrite
	// recordImport ends an import. It has its index, and is followed by the results.
	// The writes and the calls that the import made come before it.
	recordImport
)

const (
	wordSize = 8
	// The log may take leastLog bytes. A larger one leaves the processor's caches, so it grows
	// only as far as snapshots are slow, and at most to a part of the size of the guest's memories.
	leastLog     = 1 << 20
	memoryPerLog = 10
	// logPerNanosecond, times the cost of a snapshot, takes a few times that cost to write.
	logPerNanosecond = 64
)

// reserve makes room for so many words, or reports that the log is off or full. A full log
// loses nothing: Rollback needs none of the running call, and Begin takes a snapshot.
func (in *Instance) reserve(words int) bool {
	return !in.off && (words <= cap(in.log)-len(in.log) || in.grow(words))
}

func (in *Instance) grow(more int) bool {
	size, words := 0, len(in.log)+more
	for i := 0; in.MemoryAt(i) != nil; i++ {
		size += len(in.MemoryAt(i))
	}
	limit := max(leastLog, min(size/memoryPerLog, int(in.cost)*logPerNanosecond)) / wordSize
	if in.off = words > limit; !in.off {
		in.log = append(make(log, 0, min(words+words/4, limit)), in.log...)
	}
	return !in.off
}

func head(kind, number int) uint64 { return uint64(number)<<8 | uint64(kind) }

// add appends a record for which there is room.
func (l *log) add(kind, number int, values []uint64) {
	at := len(*l)
	*l = (*l)[:at+1+len(values)]
	record := (*l)[at:]
	record[0] = head(kind, number)
	for i, v := range values { // They are too few for copy to be quicker.
		record[1+i] = v
	}
}

func wordsFor(bytes int) int { return (bytes + wordSize - 1) / wordSize }

func writeSize(view []byte) int { return 2 + wordsFor(len(view)) }

func (l *log) addWrite(view []byte) {
	at := len(*l)
	*l = (*l)[:at+writeSize(view)]
	record := (*l)[at:]
	record[0], record[1] = head(recordWrite, len(view)), address(view)
	copy(asBytes(record[2:]), view)
}

func address(view []byte) uint64 { return uint64(uintptr(unsafe.Pointer(unsafe.SliceData(view)))) }

func asBytes(words []uint64) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(words))), len(words)*wordSize)
}

// reader is the rest of a log.
type reader struct{ log }

// next begins a record. Past the end it gives a kind that none has.
func (r *reader) next() (kind, number int) {
	if len(r.log) == 0 {
		return -1, 0
	}
	word := r.take(1)[0]
	return int(word & 0xff), int(word >> 8)
}

func (r *reader) take(words int) []uint64 {
	taken := r.log[:words]
	r.log = r.log[words:]
	return taken
}
