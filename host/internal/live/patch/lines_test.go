package patch

import (
	"path"
	"testing"

	"github.com/wrun-dev/wrun/host/internal/live/livetest"
	"github.com/wrun-dev/wrun/internal/linetable"
	"github.com/wrun-dev/wrun/internal/wasmfile"
)

func TestAddedCodeHasTheLinesOfItsOwnFunction(t *testing.T) {
	t.Parallel()
	_, base, err := Start(livetest.Folder(t)(livetest.Files{
		"main.c":  "int puts(const char *), greet(void);\nint main(void) { return greet() + puts(\"main\"); }",
		"greet.c": "int puts(const char *);\nint greet(void) { return puts(\"greet\") + 1; }",
	}), nil)
	if err != nil {
		t.Fatal(err)
	}
	sections, _ := wasmfile.Split(base)
	var code []byte
	custom := map[string][]byte{}
	for _, s := range sections {
		if custom[s.Name] = s.Content; s.ID == wasmfile.Code {
			code = s.Content
		}
	}
	lines, bodies, found := linetable.Read(custom, len(code)), wasmfile.NewReader(code), false
	for range bodies.Count() {
		files := map[string]bool{}
		for size := len(bodies.Sized()); size > 0; size-- {
			if at := lines.At(uint64(bodies.Pos() - size)); at[len(at)-1].File != "" {
				files[path.Base(at[len(at)-1].File)] = true
			}
		}
		if found = found || files["greet.c"]; (files["greet.c"] || files["main.c"]) && len(files) > 1 {
			t.Errorf("one function has lines of %v", files)
		}
	}
	if !found {
		t.Error("greet has no lines")
	}
}
