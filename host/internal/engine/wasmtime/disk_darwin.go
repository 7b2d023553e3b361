//go:build cgo && (amd64 || arm64)

package wasmtime

import "errors"

// moveToDisk fails, as macOS may refuse to run code from a file that is not signed.
func moveToDisk([]byte, int) error { return errors.ErrUnsupported }
