package live_test

import (
	"os"
	"slices"
	"testing"

	"github.com/wrun-dev/wrun/host/internal/live/layout"
	"github.com/wrun-dev/wrun/host/internal/live/linked"
	"github.com/wrun-dev/wrun/host/internal/live/livetest"
	"github.com/wrun-dev/wrun/internal/linetable"
	"github.com/wrun-dev/wrun/internal/wasmfile"
)

func TestLinesOfOneFunctionAreThoseOfTheWhole(t *testing.T) {
	t.Parallel()
	text, err := os.ReadFile("testdata/features.cpp")
	if err != nil {
		t.Fatal(err)
	}
	m, err := linked.Read(livetest.Folder(t)(livetest.Files{"features.cpp": string(text)}))
	if err != nil {
		t.Fatal(err)
	}
	sections, size := map[string][]byte{}, len(m.Section(wasmfile.Code, ""))
	for _, s := range m.Sections {
		sections[s.Name] = s.Content
	}
	info, err := layout.Read(sections)
	if err != nil {
		t.Fatal(err)
	}
	whole, inlined := linetable.Read(sections, size), false
	for _, f := range m.Funcs {
		debug, editable := info.Functions[f.Place]
		if !editable {
			continue
		}
		one := linetable.ReadFunctions(sections, size, []linetable.Function{{Offset: f.Place, Size: uint32(len(f.Bytes)), Entry: debug.Entry}})
		for i := range f.Bytes {
			at := uint64(f.Place) + uint64(i)
			if inlined = inlined || len(whole.At(at)) > 1; !slices.Equal(one.At(at), whole.At(at)) {
				t.Fatalf("%s has %v at %d, want %v", f.Name, one.At(at), i, whole.At(at))
			}
		}
	}
	if !inlined {
		t.Error("no inlined code was compared")
	}
}
