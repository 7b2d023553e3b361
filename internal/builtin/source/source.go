// Package source finds the sources of the built-in components, for their
// generator and for the test that they are current.
package source

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"go/build"
	"os"
	"path/filepath"
	"strings"

	"github.com/wrun-dev/wrun/abi"
)

// SumsFile records the Sum that each committed module was built from. Like the
// other paths here, it is relative to the folder of package builtin.
const SumsFile = "sources.json"

const module, root = "github.com/wrun-dev/wrun/", "../.."

// Builtin is the source of a built-in component.
type Builtin struct {
	Name, Dir string
	// Sum covers its own code, what it imports from the modules folder, the planners'
	// base, and the ABI's version. It leaves out the rest of the SDK and the compiler,
	// because each new copy of a module stays in the repository's history for good.
	Sum string
}

// List finds each FRAMEWORK/MEMBER that is a main package, in order of name.
func List() ([]Builtin, error) {
	mains, err := filepath.Glob(root + "/modules/*/*/main.go")
	if err != nil {
		return nil, err
	}
	var list []Builtin
	for _, main := range mains {
		dir := filepath.Dir(main)
		framework, member := filepath.Base(filepath.Dir(dir)), filepath.Base(dir)
		if framework == "examples" {
			continue
		}
		code, err := appendCode(fmt.Append(nil, abi.Version), dir)
		if err != nil {
			return nil, err
		}
		list = append(list, Builtin{framework + "." + member, dir, fmt.Sprintf("%x", sha256.Sum256(code))})
	}
	return list, nil
}

func appendCode(code []byte, dir string) ([]byte, error) {
	target := build.Default
	target.GOOS, target.GOARCH = "wasip1", "wasm"
	pkg, err := target.ImportDir(dir, 0)
	if err != nil {
		return nil, err
	}
	for _, name := range pkg.GoFiles {
		text, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			return nil, err
		}
		code = append(code, strings.ReplaceAll(string(text), "\r\n", "\n")...) // as git may check it out
	}
	for _, path := range pkg.Imports {
		if local := strings.TrimPrefix(path, module); local == "sdk/fcoll" || strings.HasPrefix(local, "modules/") {
			if code, err = appendCode(code, filepath.Join(root, local)); err != nil {
				return nil, err
			}
		}
	}
	return code, nil
}

// Sums reads SumsFile.
func Sums() (byName map[string]string, err error) {
	data, err := os.ReadFile(SumsFile)
	if err != nil {
		return nil, err
	}
	err = json.Unmarshal(data, &byName)
	return byName, err
}
