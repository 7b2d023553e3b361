//go:build cgo && (linux || darwin) && (amd64 || arm64)

package wasmtime

// #include "bridge.h"
import "C"

import (
	"bytes"
	"context"
	"debug/elf"
	"errors"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/wrun-dev/wrun/host/internal/engine"
	"github.com/wrun-dev/wrun/host/internal/engine/wasm"
)

type extension struct {
	*wasm.Extension
	code     *C.wasmtime_module_t
	imports  importLists
	attached atomic.Bool
}

// Extend implements [engine.Extensible].
func (m *module) Extend(_ context.Context, data []byte) (engine.Extension, error) {
	if m.draft != nil {
		return nil, errors.New("a draft cannot be extended")
	}
	linked, unit, err := m.program.Extend(data)
	if err != nil {
		return nil, err
	}
	e := &extension{Extension: linked}
	code, err := unit.Scan()
	if err == nil {
		err = validate(data, m.factory.scarce)
	}
	if err == nil {
		e.code, err = m.compileApart(unit.WithPollPage(code))
	}
	if err != nil {
		linked.Forget()
		return nil, err
	}
	e.imports = importLists{newImportList(linked.PollPageImports)}
	m.factory.announce(e.code, m.program, e.Name)
	return e, nil
}

// compileApart returns more code for the module's stores. It is made by a compiler that then ends,
// because each keeps its working memory, which is hundreds of times the size of a function.
func (m *module) compileApart(data []byte) (code *C.wasmtime_module_t, _ error) {
	const key = ""
	final := m.final.Load()
	apart := newNative(final.tier, m.factory.scarce)
	defer func() { time.AfterFunc(settleTime, trimHeap) }()
	defer apart.close()
	var image C.wasm_byte_vec_t
	if err := apart.compile(key, data); err != nil {
		return nil, err
	}
	if err := takeError(C.wasmtime_module_serialize(apart.modules[key], &image)); err != nil {
		return nil, err
	}
	defer C.wasm_byte_vec_delete(&image)
	err := takeError(C.wasmtime_module_deserialize(final.compiler, (*C.uint8_t)(unsafe.Pointer(image.data)), image.size, &code))
	return code, err
}

func (e *extension) Attach(to engine.Instance) error {
	e.attached.Store(true)
	in := to.(*instance)
	members := [2]C.wasmtime_instance_t{in.store.members[0]}
	return in.makeNext(e.code, e.imports[0], members[:], 1)
}

// Close cannot free code that has been attached. A store keeps all that it has ever had, and
// does not show whether a guest can still reach it. So the code stays valid, but on disk.
func (e *extension) Close() {
	if e.attached.Load() {
		image := imageBytes(e.code)
		if file, err := elf.NewFile(bytes.NewReader(image)); err == nil && file.Section(".text") != nil {
			text := file.Section(".text")
			_ = moveToDisk(image, int(text.Offset+text.Size)) // or else it stays in memory
		}
	}
	e.Forget()
	e.imports.free()
	C.wasmtime_module_delete(e.code)
}
