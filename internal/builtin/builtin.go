// Package builtin holds the built-in components, compiled and compressed. Their
// sources are the folders modules/FRAMEWORK/MEMBER, apart from the examples.
package builtin

import (
	"embed"
	"strings"

	"github.com/klauspost/compress/zstd"
)

//go:generate go run ./gen

//go:embed *.wasm.zst
var files embed.FS

const suffix = ".wasm.zst"

// Names lists the built-in components in order, such as "tool.profile".
func Names() []string {
	entries, _ := files.ReadDir(".") // the compiler has checked that it exists
	var names []string
	for _, entry := range entries {
		names = append(names, strings.TrimSuffix(entry.Name(), suffix))
	}
	return names
}

// Read returns the module of a built-in component, or false if there is none
// of that name. Each call decompresses it anew.
func Read(name string) ([]byte, bool) {
	packed, err := files.ReadFile(name + suffix)
	if err != nil {
		return nil, false
	}
	wasm, err := zstd.DecodeTo(nil, packed)
	if err != nil {
		panic("builtin: the binary's copy of " + name + " is damaged: " + err.Error())
	}
	return wasm, true
}
