// Package process fits the C library's settings for the whole process to running
// guests: the size of threads' stacks, and the number and size of heaps. To import
// it is to ask for that, so only a main package may. Without cgo, or off Linux, it does nothing.
package process
