package process

// // gdb learns of a guest's code through two symbols of wasmtime, which a stripped program has to
// // export. cgo allows no flag for only those.
// #cgo LDFLAGS: -rdynamic
// void wrun_fix_trim_threshold(void);
import "C"

// KeepHeapsSmall is for a process that compiles again and again. glibc would raise its
// threshold for trimming as it goes, and keep that much at the end of each thread's heap.
func KeepHeapsSmall() { C.wrun_fix_trim_threshold() }
