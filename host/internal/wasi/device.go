package wasi

import (
	"io"
	"io/fs"
	"os"
	"sync"
)

// device returns a new descriptor for one of the names in /dev that need no grant,
// or nil. Programs use them to drop output, or to get it where a file is expected.
func (s *System) device(name string) *descriptor {
	switch name {
	case "/dev/null":
		// The right to seek tells it from a terminal.
		return &descriptor{kind: CharacterDevice, in: NewInput(nil), out: io.Discard, rights: fileRights}
	case "/dev/stdin":
		return &descriptor{in: s.stdin, rights: streamRights | RightRead}
	case "/dev/stdout":
		return &descriptor{out: s.config.Stdout, rights: streamRights | RightWrite}
	case "/dev/stderr":
		return &descriptor{out: s.config.Stderr, rights: streamRights | RightWrite}
	}
	return nil
}

// fileType is the descriptor's kind. Only now is a standard stream looked at,
// since most guests never ask.
func (d *descriptor) fileType() FileType {
	if d.kind == Unknown && (isTerminal(d.out) || d.in != nil && isTerminal(d.in.source)) {
		return CharacterDevice
	}
	return d.kind
}

var nullDevice = sync.OnceValues(func() (fs.FileInfo, error) { return os.Stat(os.DevNull) })

func isTerminal(stream any) bool {
	file, ok := stream.(interface{ Stat() (fs.FileInfo, error) })
	if !ok {
		return false
	}
	info, err := file.Stat()
	null, _ := nullDevice()
	return err == nil && info.Mode()&fs.ModeCharDevice != 0 && !os.SameFile(info, null)
}
