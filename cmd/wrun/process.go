package main

import libc "github.com/wrun-dev/wrun/internal/process" // The command owns its process.

// prepareForEdits keeps the memory that each edit's compiler frees from adding up.
func prepareForEdits() { libc.KeepHeapsSmall() }
