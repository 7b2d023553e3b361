// Package wasi implements WASI, and the parts of POSIX that C programs need beyond it, on Go
// values. It knows nothing of guest memory, and reaches files only through package grant.
// No two of its locks are held at once.
package wasi

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/wrun-dev/wrun/host/internal/grant"
	"github.com/wrun-dev/wrun/internal/signals"
)

// MaxDescriptors is how many descriptors a [System] can hold at once.
const MaxDescriptors = 4096

// Config says what a guest is given. Any field may be nil.
type Config struct {
	Args []string
	Env  []string // each NAME=VALUE
	// Stdin should be an [Input] if several systems share it.
	Stdin io.Reader
	// A writer or reader is a terminal if it has a Stat method, as [os.File]
	// does, that reports a character device.
	Stdout, Stderr io.Writer
	FS             *grant.FS
}

// A Caller is the guest on whose behalf an operation runs.
type Caller interface {
	// Context ends when a wait must. It is asked for only before a wait.
	Context() context.Context
}

// A System is the world as WASI shows it to a guest. It is safe for concurrent use.
type System struct {
	config Config
	zone   atomic.Pointer[zone] // the last that was asked for
	*process
}

// process is what a guest keeps when its grants change.
type process struct {
	created time.Time
	slept   atomic.Int64 // in nanoseconds
	// lastRealtime is a recent reading of both of the machine's clocks.
	lastRealtime atomic.Pointer[time.Time]
	stdin        *Input
	output       sync.Mutex // held while a standard stream is written

	umask     atomic.Pointer[fs.FileMode] // nil until the guest sets it
	processID func() uint32
	signals   signals.Receiver

	mu     sync.RWMutex
	table  []*descriptor // nil where a number is free
	opened atomic.Uint64 // how many descriptors have been added
}

// A descriptor is a stream, a file or a folder.
type descriptor struct {
	kind    FileType
	rights  Rights
	in      *Input
	out     io.Writer
	file    grant.File // nil for a stream or a preopen
	disk    *os.File   // file, if the operating system has it; one that can be written does
	grants  *grant.FS  // under which file was opened
	serial  uint64     // its place among those that were added; 0 for one that was there from the start
	preopen preopen

	path    string // the guest's clean, absolute name for a file or folder; guarded by System.mu
	dups    int    // how many numbers it has besides the first; guarded by System.mu
	flags   atomic.Uint32
	listing atomic.Pointer[[]DirEntry]
}

// A preopen is one of the folders that a guest has from the start, or 0.
type preopen uint8

const (
	workDir preopen = iota + 1
	rootDir
	// unanchored is the working folder as ".". wasi-libc sends both relative and absolute
	// paths there, with no leading slash to tell them apart.
	unanchored
)

// New returns a system with its standard streams and preopens.
func New(config Config) *System {
	if config.FS == nil {
		config.FS = new(grant.FS)
	}
	config.Stdout, config.Stderr = cmp.Or(config.Stdout, io.Discard), cmp.Or(config.Stderr, io.Discard)
	s := &System{config: config, process: &process{created: time.Now(), stdin: NewInput(config.Stdin), processID: sync.OnceValue(nextProcessID)}}
	s.signals.Take() // earlier ones were not meant for this guest
	folder := func(p preopen) *descriptor { return &descriptor{kind: Directory, rights: folderRights, preopen: p} }
	// With the root preopened, every path reaches the host, which can say why it
	// is refused. Go and Zig take the first preopen for the working folder, and
	// wasi-libc prefers the last of two that match.
	s.table = []*descriptor{
		s.device("/dev/stdin"), s.device("/dev/stdout"), s.device("/dev/stderr"),
		folder(workDir), folder(rootDir), folder(unanchored),
	}
	return s
}

// With returns a system that shares the descriptors of s, and has other grants. It refuses
// the use of an open file that those would not let it open.
func (s *System) With(env []string, files *grant.FS) *System {
	if files == s.FS() && slices.Equal(env, s.config.Env) {
		return s
	}
	next := &System{config: s.config, process: s.process}
	next.config.Env, next.config.FS = env, files
	return next
}

// Args returns the guest's arguments, its own name first.
func (s *System) Args() []string { return s.config.Args }

// Environ returns the guest's environment.
func (s *System) Environ() []string { return s.config.Env }

// FS returns the files that the guest is granted.
func (s *System) FS() *grant.FS { return s.config.FS }

// Close closes the files that the guest left open, but nothing in the [Config].
func (s *System) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	var err error
	for _, d := range s.table {
		err = errors.Join(err, d.close())
	}
	s.table = nil
	return err
}

// close gives up one of d's numbers, and with the last its file. The caller holds System.mu.
func (d *descriptor) close() error {
	if d == nil || d.file == nil {
		return nil
	}
	if d.dups--; d.dups >= 0 {
		return nil
	}
	return d.file.Close()
}

// CloseDescriptor frees a descriptor.
func (s *System) CloseDescriptor(fd uint32) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	d := s.at(fd)
	if d == nil {
		return ErrBadF
	}
	s.table[fd] = nil
	return d.close()
}

// Mark returns the present moment, for [System.CloseSince].
func (s *System) Mark() uint64 { return s.opened.Load() }

// CloseSince closes what the guest has opened since a mark, unless that has become a standard stream.
func (s *System) CloseSince(mark uint64) (err error) {
	const standardStreams = 3
	s.mu.Lock()
	defer s.mu.Unlock()
	for fd, d := range s.table {
		if fd >= standardStreams && d != nil && d.serial > mark {
			s.table[fd], err = nil, errors.Join(err, d.close())
		}
	}
	return err
}

// Renumber closes the descriptor to, and moves from into its place.
func (s *System) Renumber(from, to uint32) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	d, old := s.at(from), s.at(to)
	if d == nil || old == nil {
		return ErrBadF
	}
	if from == to {
		return nil
	}
	s.table[from], s.table[to] = nil, d
	return old.close()
}

// Dup gives a descriptor another number, the first that is free from lowest on. Both share an offset and flags.
func (s *System) Dup(fd, lowest uint32) (uint32, error) {
	if lowest >= MaxDescriptors {
		return 0, ErrInval
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	to := lowest
	for s.at(to) != nil {
		to++
	}
	if to == MaxDescriptors {
		return 0, ErrMFile
	}
	return to, s.dupTo(fd, to)
}

// DupTo is [System.Dup] with a given number. It closes what had that number.
func (s *System) DupTo(fd, to uint32) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.dupTo(fd, to)
}

func (s *System) dupTo(fd, to uint32) error {
	d, old := s.at(fd), s.at(to)
	switch {
	case d == nil || to >= MaxDescriptors:
		return ErrBadF
	case d.preopen != 0 || old != nil && old.preopen != 0:
		return ErrBusy // the C library finds every path through the preopens
	}
	s.table = append(s.table, make([]*descriptor, max(0, int(to)+1-len(s.table)))...)
	s.table[to] = d
	d.dups++
	return old.close()
}

// Preopen returns the name under which a folder was given to the guest.
func (s *System) Preopen(fd uint32) (string, error) {
	d, err := s.get(fd, 0)
	switch {
	case err != nil || d.preopen == 0:
		return "", ErrBadF
	case d.preopen == unanchored:
		return ".", nil
	}
	return s.pathOf(d), nil
}

// Socket returns the error of any socket operation: a guest has no sockets.
func (s *System) Socket(fd uint32) error {
	if _, err := s.get(fd, 0); err != nil {
		return err
	}
	return ErrNotSock
}

func (s *System) at(fd uint32) *descriptor {
	if uint64(fd) >= uint64(len(s.table)) {
		return nil
	}
	return s.table[fd]
}

// get returns a descriptor that has the rights that are needed.
func (s *System) get(fd uint32, needs Rights) (*descriptor, error) {
	s.mu.RLock()
	d := s.at(fd)
	s.mu.RUnlock()
	if d == nil || needs&^d.rights != 0 {
		return nil, ErrBadF
	}
	if d.file != nil && d.grants != s.FS() && !s.FS().Keeps(d.grants, s.pathOf(d), d.rights&RightWrite != 0) {
		return nil, ErrAccess
	}
	return d, nil
}

func (s *System) pathOf(d *descriptor) string {
	switch d.preopen {
	case workDir, unanchored:
		return s.FS().WorkDir()
	case rootDir:
		return "/"
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	return d.path
}

// moved has the descriptors at or below a name follow it to another.
func (s *System) moved(from, to string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, d := range s.table {
		if d != nil && d.preopen == 0 && strings.HasPrefix(d.path+"/", from+"/") {
			d.path = to + d.path[len(from):]
		}
	}
}

// add gives d the lowest free number, or closes it.
func (s *System) add(d *descriptor) (uint32, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	d.serial = s.opened.Add(1)
	if fd := slices.Index(s.table, nil); fd >= 0 {
		s.table[fd] = d
		return uint32(fd), nil
	}
	if s.table == nil || len(s.table) == MaxDescriptors {
		return 0, errors.Join(ErrMFile, d.close())
	}
	s.table = append(s.table, d)
	return uint32(len(s.table) - 1), nil
}
