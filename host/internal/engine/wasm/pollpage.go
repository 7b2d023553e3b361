package wasm

import (
	"strconv"
	"unsafe"

	"github.com/wrun-dev/wrun/host/internal/engine"
)

// ImportCall lies at ImportCallAt in the memory that WithPollPage adds.
type ImportCall struct {
	// Number is that of the import among the module's own.
	Number uint32
	// Blocks is set to 1 by TryImport to have RunImport follow, which sets it to 0.
	Blocks uint32
	// Stack has the arguments, and then the result.
	Stack [MaxImportParams]uint64
}

// ImportCallAt is the address of the ImportCall.
const ImportCallAt = PageSize

// The only functions that a module from WithPollPage imports, both from ImportModule.
// RunImport may also be called without TryImport before it.
const (
	ImportModule = "wrun:engine"
	TryImport    = "try"
	RunImport    = "run"
)

// WithPollPage returns the valid module with one more memory, of two pages.
//
// Each check reads the first page, and the host stops the guest by making it
// unreadable: one load and no branch. The load is atomic because a compiler would
// take a plain one out of its loop.
//
// The second page holds the ImportCall. If values were passed as such, wasmtime would
// convert each of them twice on a fiber, which costs more than the rest of the call.
func (c *Code) WithPollPage() []byte {
	r := c.newRewrite(c.functions)
	r.add(sectionMemory, []byte{limitsMax, 2, 2})
	var memory byte
	if c.Memory != nil {
		memory = 1
	}
	const wordAligned = 2
	check := []byte{opI32Const, 0, prefixAtomic, atomicI32Load, wordAligned | memoryIndexed, memory, 0, opDrop}
	r.insertChecks(func(code []byte, _ uint32, _ site) []byte { return append(code, check...) })
	r.wrapImports(memory)
	if c.Movable() {
		var exports [][]byte
		for i, g := range c.globals {
			if g.mutable {
				exports = append(exports, exportEntry(globalExport(i), kindGlobal, uint32(i)))
			}
		}
		r.add(sectionExport, exports...)
	}
	return c.assemble(r.changed)
}

// wrapImports appends the function that stands in for each import. To keep the indices
// of all others, the first import becomes RunImport and each later one TryImport.
func (r *rewrite) wrapImports(memory byte) {
	const run, try = 0, 1
	var call ImportCall
	// The loads, and the stores, are in the order of the number types.
	access := func(code []byte, first byte, t engine.ValueType, offset uintptr) []byte {
		return appendU32(append(code, first+typeI32-byte(t), memoryIndexed, memory), ImportCallAt+uint32(offset))
	}
	slot := func(i int) uintptr { return unsafe.Offsetof(call.Stack) + 8*uintptr(i) }
	var imports, types, bodies [][]byte
	for i, imp := range r.imports {
		name := TryImport
		if i == run {
			name = RunImport
		}
		entry := appendSized(appendSized(nil, []byte(ImportModule)), []byte(name))
		imports = append(imports, appendU32(append(entry, kindFunc), uint32(len(r.types))))
		types = append(types, appendU32(nil, imp.typ))

		code := appendSigned([]byte{0, opI32Const, 0, opI32Const}, int64(i)) // after no locals
		code = access(code, opI32Store, engine.I32, unsafe.Offsetof(call.Number))
		for at, t := range r.types[imp.typ].Params {
			code = access(append(code, opI32Const, 0, opLocalGet, byte(at)), opI32Store, t, slot(at))
		}
		if len(r.imports) > try {
			code = access(append(code, opCall, try, opI32Const, 0), opI32Load, engine.I32, unsafe.Offsetof(call.Blocks))
			code = append(code, opIf, typeEmpty, opCall, run, opEnd)
		} else {
			code = append(code, opCall, run)
		}
		for at, t := range r.types[imp.typ].Results {
			code = access(append(code, opI32Const, 0), opI32Load, t, slot(at))
		}
		bodies = append(bodies, appendSized(nil, append(code, opEnd)))
	}
	r.changed[sectionImport] = nil
	r.add(sectionImport, imports...)
	r.add(sectionType, []byte{typeFunc, 0, 0})
	r.add(sectionFunction, types...)
	r.add(sectionCode, bodies...)
}

// Globals returns the names under which WithPollPage exports the mutable
// globals of a Movable module.
func (c *Code) Globals() []string {
	var names []string
	for i, g := range c.globals {
		if g.mutable {
			names = append(names, globalExport(i))
		}
	}
	return names
}

func globalExport(index int) string { return reserved + "global" + strconv.Itoa(index) }
