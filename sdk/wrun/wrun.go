// Package wrun is the SDK for components written in Go.
//
// A component is a main package that registers what it has from init, or from the
// initialisers of its variables, and does nothing else there:
//
//	var step = wrun.Param("step", 1, "how much each call adds")
//	var count int
//
//	func init() {
//		wrun.Component("counter", "1.0.0")
//		wrun.Keep("count", &count)
//		wrun.Func("next", "add step and return the count", func([]byte) ([]byte, error) {
//			count += step.Get()
//			return []byte(strconv.Itoa(count)), nil
//		})
//	}
//
//	func main() {}
//
// Build it with wrun build, or with GOOS=wasip1 GOARCH=wasm go build -buildmode=c-shared.
// It also compiles natively, for tests that use package wruntest.
package wrun

import (
	"github.com/wrun-dev/wrun/sdk/internal/guest"
	"github.com/wrun-dev/wrun/sdk/internal/raw"
)

// Component gives the component's name and version. Without it, the component
// has the name of its file.
func Component(name, version string) { guest.Registered(raw.Component(name, version)) }

// Stateless says that any instance can serve any call, so that calls run in parallel.
func Stateless() { guest.Registered(raw.Stateless()) }

// Func registers a function. A panic in it becomes the call's error.
//
// The next call overwrites in, so fn must copy any part that it stores. It may
// return in itself, or a buffer that it uses again.
func Func(name, doc string, fn func(in []byte) ([]byte, error)) {
	guest.Registered(raw.Function(name, doc, guest.Add(fn)))
}

// Claim takes the property key of each new scope. An error from fn undoes the scope.
func Claim(key string, fn func(value string) error) {
	guest.Registered(raw.Claim(key, guest.Add(func(in []byte) ([]byte, error) { return nil, fn(string(in)) })))
}

// Level is the importance of a message, with the values of slog.Level.
type Level int32

// The levels of [Log].
const (
	LevelDebug Level = raw.LogDebug
	LevelInfo  Level = raw.LogInfo
	LevelWarn  Level = raw.LogWarn
	LevelError Level = raw.LogError
)

// Log writes a message to the host's log.
func Log(level Level, message string) { raw.Log(int32(level), message) }

// refuse fails the load.
func refuse(reason string) { guest.Registered(raw.Refuse(reason)) }
