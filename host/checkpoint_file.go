package host

import (
	"errors"
	"fmt"
	"path/filepath"
	"sync"
	"time"

	"github.com/wrun-dev/wrun/host/internal/checkpoint"
)

// stateFile is a checkpoint's path that the runtime has locked.
type stateFile struct {
	rt   *Runtime
	path string // as it was given
	file *checkpoint.File
	mu   sync.Mutex // orders the writes
}

// openStateFile locks a path, and returns the checkpoint that is there, if any.
func (rt *Runtime) openStateFile(path string) (*stateFile, *checkpoint.Checkpoint, error) {
	file, err := checkpoint.Open(path)
	if err != nil {
		return nil, nil, &LoadError{path, err}
	}
	f := &stateFile{rt: rt, path: path, file: file}
	rt.protected.Set(f, append(file.Paths(), path))
	stored, err := file.Read()
	if err != nil {
		f.close()
		return nil, nil, &LoadError{path, err}
	}
	return f, stored, nil
}

// is reports whether path, which may be empty, stands for this file.
func (f *stateFile) is(path string) bool {
	if f == nil {
		return false
	}
	absolute, _ := filepath.Abs(path)
	own, _ := filepath.Abs(f.path)
	return path == "" || absolute == own
}

func (f *stateFile) write(c *checkpoint.Checkpoint) error {
	began := time.Now()
	defer f.rt.saySlow("writing the checkpoint " + f.path)()
	if err := f.file.Write(c); err != nil {
		return fmt.Errorf("writing the checkpoint %s: %w", f.path, err)
	}
	at := ""
	if c.Program != "" {
		at = fmt.Sprintf(" at step %d", c.Step)
	}
	f.rt.infof("checkpoint %s written%s in %v", f.path, at, roughly(time.Since(began)))
	return nil
}

func (f *stateFile) close() {
	if f != nil {
		f.rt.protected.Set(f, nil)
		f.rt.warnIf(f.file.Close())
	}
}

// withStateFile runs use on the file for path: own, or another that is locked
// meanwhile. It will not have anything but a checkpoint of program overwritten.
func (rt *Runtime) withStateFile(own *stateFile, path, program string, use func(*stateFile) error) error {
	if own.is(path) {
		return use(own)
	}
	if path == "" {
		return errors.New("there is no state file, so the checkpoint needs a path")
	}
	f, stored, err := rt.openStateFile(path)
	if err != nil {
		return err
	}
	defer f.close()
	if stored != nil && stored.Program != program {
		return &LoadError{path, errOtherProgram(stored, program)}
	}
	return use(f)
}
