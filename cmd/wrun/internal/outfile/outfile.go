// Package outfile creates the files that flags name for their output. A flag whose value was
// forgotten takes the program for it, so a file of another kind is never overwritten.
package outfile

import (
	"fmt"
	"io"
	"os"
)

// Create creates or empties a file, unless it holds something that recognize rejects.
// Kind, such as "a trace", is for the error.
func Create(path, kind string, recognize func(io.Reader) bool) (*os.File, error) {
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() > 0 {
		old, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer old.Close()
		if !recognize(old) {
			return nil, fmt.Errorf("%s exists and is not %s", path, kind)
		}
	}
	return os.Create(path)
}
