// Package bounded reads files that a user names, any of which may be a data file
// or an endless device that was named by mistake.
package bounded

import (
	"bytes"
	"fmt"
	"io"
	"os"
)

// MaxModuleSize is the size of the largest module that an engine takes.
const MaxModuleSize = 256 << 20

// TooLargeError says that a file has more than Limit bytes.
type TooLargeError struct {
	Path  string
	Limit int64
}

func (e *TooLargeError) Error() string {
	return fmt.Sprintf("%s is larger than %d MiB", e.Path, e.Limit>>20)
}

// ReadFile is [os.ReadFile] for a file of up to limit bytes.
func ReadFile(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if info.Size() > limit {
		return nil, &TooLargeError{path, limit}
	}
	data := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	if n, err := data.ReadFrom(io.LimitReader(file, limit+1)); n <= limit {
		return data.Bytes(), err
	}
	return nil, &TooLargeError{path, limit}
}
