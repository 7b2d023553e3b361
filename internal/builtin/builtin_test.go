package builtin

import (
	"bytes"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/wrun-dev/wrun/abi"
	"github.com/wrun-dev/wrun/internal/builtin/source"
)

func TestBuiltinsAreCurrent(t *testing.T) {
	builtins, err := source.List()
	if err != nil {
		t.Fatal(err)
	}
	sums, err := source.Sums()
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, b := range builtins {
		names = append(names, b.Name)
		if sums[b.Name] != b.Sum {
			t.Errorf("%s is stale; run go generate ./internal/builtin", b.Name)
		}
		if wasm, _ := Read(b.Name); !bytes.HasPrefix(wasm, []byte("\x00asm")) || !bytes.Contains(wasm, []byte(abi.ExportMarker)) {
			t.Errorf("%s is not a module of this ABI", b.Name)
		}
	}
	if diff := cmp.Diff(names, Names()); diff != "" {
		t.Errorf("sources (-) and modules (+) differ; run go generate ./internal/builtin:\n%s", diff)
	}
}

func TestReadKnowsOnlyBuiltins(t *testing.T) {
	for _, name := range []string{"", "tool", "../builtin/tool.profile"} {
		if _, ok := Read(name); ok {
			t.Errorf("Read(%q) found a module", name)
		}
	}
}
