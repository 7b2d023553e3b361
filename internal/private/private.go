// Package private tells whether a file is the user's alone.
package private

import "io/fs"

// What others must be kept from doing.
const (
	FromWriting  fs.FileMode = 0o022
	FromAnything fs.FileMode = 0o077
)

// Is reports whether the user owns the file, and it has none of the forbidden
// permission bits. On Windows it trusts the access list that a file inherits
// from the user's profile.
func Is(info fs.FileInfo, forbidden fs.FileMode) bool { return is(info, forbidden) }
