//go:build !linux || !cgo

package process

// KeepHeapsSmall does nothing without glibc.
func KeepHeapsSmall() {}
