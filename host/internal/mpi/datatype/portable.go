//go:build !amd64

package datatype

// Move is copy for data that another core may read next.
func Move(dst, src []byte) { copy(dst, src) }

func (*opTable) vectorize(*Type) {}
