// Package trace writes host calls as a timeline in the JSON array form of the
// Trace Event Format, which Perfetto opens.
package trace

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"sync"
	"time"

	"github.com/wrun-dev/wrun/cmd/wrun/internal/outfile"
	"github.com/wrun-dev/wrun/host"
)

// maxEvents keeps a trace, at some 130 bytes an event, to what a browser can open.
const maxEvents = 4_000_000

const header = `[{"ph":"M","pid":1,"name":"process_name","args":{"name":"wrun"}}`

// File is a timeline with one track for each rank.
type File struct {
	origin time.Time
	limit  int

	mu     sync.Mutex
	file   *os.File
	out    *bufio.Writer // keeps the first error for Close
	events int
	tracks map[int]bool
	quoted map[string][]byte // names as JSON strings
}

// Create starts a timeline whose time 0 is origin. It overwrites only another timeline.
func Create(path string, origin time.Time) (*File, error) {
	file, err := outfile.Create(path, "a trace", isTrace)
	if err != nil {
		return nil, err
	}
	f := &File{
		origin: origin, limit: maxEvents, file: file, out: bufio.NewWriterSize(file, 256<<10),
		tracks: map[int]bool{}, quoted: map[string][]byte{},
	}
	fmt.Fprint(f.out, header)
	return f, nil
}

func isTrace(file io.Reader) bool {
	start, _ := bufio.NewReader(file).Peek(len(header)) // a short file is no trace either
	return string(start) == header
}

// Add records a call. It is safe from any goroutine.
func (f *File) Add(call host.HostCall) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.events++; f.events > f.limit {
		return
	}
	track := call.Rank + 1 // Perfetto takes thread 0 for the kernel's idle task
	if !f.tracks[track] {
		f.tracks[track] = true
		fmt.Fprintf(f.out, ",\n"+`{"ph":"M","pid":1,"tid":%d,"name":"thread_name","args":{"name":"rank %d"}}`, track, call.Rank)
	}
	b := f.out.AvailableBuffer()
	b = strconv.AppendInt(append(b, ",\n"+`{"ph":"X","pid":1,"tid":`...), int64(track), 10)
	b = appendMicroseconds(append(b, `,"ts":`...), call.Start.Sub(f.origin))
	b = appendMicroseconds(append(b, `,"dur":`...), call.Duration)
	b = append(append(b, `,"name":`...), f.quote(call.Name)...)
	b = append(append(b, `,"cat":`...), f.quote(call.Component)...)
	b = strconv.AppendInt(append(b, `,"args":{"bytes":`...), call.Bytes, 10)
	if call.Peer >= 0 {
		b = strconv.AppendInt(append(b, `,"peer":`...), int64(call.Peer), 10)
	}
	if call.Result != 0 {
		b = strconv.AppendInt(append(b, `,"result":`...), int64(call.Result), 10)
	}
	_, _ = f.out.Write(append(b, "}}"...))
}

func appendMicroseconds(b []byte, d time.Duration) []byte {
	return strconv.AppendFloat(b, float64(d)/float64(time.Microsecond), 'f', -1, 64)
}

func (f *File) quote(name string) []byte {
	if f.quoted[name] == nil {
		f.quoted[name], _ = json.Marshal(name) // any string can be encoded
	}
	return f.quoted[name]
}

// Close completes the file.
func (f *File) Close() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	fmt.Fprintln(f.out, "]")
	return errors.Join(f.out.Flush(), f.file.Close())
}

// Dropped counts the calls that came after the file was full.
func (f *File) Dropped() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return max(f.events-f.limit, 0)
}
