package wasm

import (
	"fmt"
	"slices"
	"strconv"
	"unsafe"

	"github.com/wrun-dev/wrun/host/internal/engine"
	"github.com/wrun-dev/wrun/internal/wasmfile"
	"github.com/wrun-dev/wrun/internal/wasmfile/op"
)

// ImportCall lies at ImportCallAt in the memory that WithPollPage adds.
type ImportCall struct {
	// Number is that of the import among the module's own.
	Number uint32
	// Blocks is set to 1 by TryImport to have RunImport follow, which sets it to 0.
	Blocks uint32
	// Stack has the arguments, and then the results.
	Stack [MaxImportValues]uint64
}

// ImportCallAt is the address of the ImportCall.
const ImportCallAt = PageSize

// The only functions that the first member imports after WithPollPage, both from ImportModule.
// RunImport may also be called without TryImport before it.
const (
	ImportModule = "wrun:engine"
	TryImport    = "try"
	RunImport    = "run"
)

// pollPages is the size of the memory that WithPollPage adds.
var pollPages = limits{2, 2}

// PollPageKey sums up all that WithPollPage gives.
func (u Unit) PollPageKey() []byte {
	if u.linked {
		return fmt.Append(nil, u.digest, u.program.GuardsNull)
	}
	return fmt.Append(nil, u.digest, u.program.GuardsNull, u.program.Memories)
}

// WithPollPage returns the valid module with one more memory, of two pages.
//
// Each check reads the first page, and the host stops the guest by making it
// unreadable: one load and no branch. The load is atomic because a compiler would
// take a plain one out of its loop.
//
// The second page holds the ImportCall. If values were passed as such, wasmtime would
// convert each of them twice on a fiber, which costs more than the rest of the call.
//
// The first member defines all memories of the Program, each with a greatest size, and
// then this one. The others import theirs, so that they keep their indices, and name
// their imports by number: see [Program.PollPageImports].
func (u Unit) WithPollPage(c *Code) []byte {
	var r *rewrite
	page := byte(len(c.memories))
	if u.linked {
		r = u.newRewrite(c, 0)
		for i, imp := range c.imports {
			r.importAs("", strconv.Itoa(i), imp.item)
		}
		for i := range u.program.Members[u.member].Defines {
			r.importAs("", strconv.Itoa(len(c.imports)+i), item{kind: KindMemory})
		}
		r.add(wasmfile.Import, pollPages.append(importEntry("", strconv.Itoa(len(r.added[wasmfile.Import])), KindMemory)))
	} else {
		r, page = u.newRewrite(c, uint32(len(c.funcs))), byte(len(u.program.Memories))
		for i, m := range u.program.Memories {
			r.add(wasmfile.Memory, limits{uint32(m.Min / PageSize), uint32(m.Max / PageSize)}.append(nil))
			r.export(MemoryExport(i), KindMemory, uint32(i))
		}
		r.add(wasmfile.Memory, pollPages.append(nil))
		r.export(MemoryExport(int(page)), KindMemory, uint32(page))
		r.wrapImports(page)
	}
	if state := r.addSnapshots(); !u.linked && c.Movable() {
		for i, g := range state {
			r.export(StateGlobal(i), KindGlobal, g)
		}
	}
	if u.program.ForDebugger && r.keepOffsets() {
		return r.finishWithDWARF()
	}
	// wasmtime has the host do these. If that meets a null pointer, the next check is what traps.
	r.checksFollowCopies = true
	r.tunes = u.program.GuardsNull
	const wordAligned = 2
	r.readZero = []byte{op.I32Const, 0, op.PrefixAtomic, op.AtomicI32Load, wordAligned | memoryIndexed, page, 0}
	r.insertChecks(func(code []byte, _ uint32, _ site) []byte { return append(append(code, r.readZero...), op.Drop) })
	return r.finish()
}

// PollPageImports returns what a member other than the first imports after WithPollPage.
func (p *Program) PollPageImports(member int) []Source {
	m := &p.Members[member]
	sources := slices.Clone(m.Imports)
	for _, memory := range m.Defines {
		sources = append(sources, Source{0, MemoryExport(memory)})
	}
	return append(sources, Source{0, MemoryExport(len(p.Memories))})
}

// MemoryExport returns the name under which the first member exports one of
// Program.Memories after WithPollPage.
func MemoryExport(index int) string { return reserved + "memory" + strconv.Itoa(index) }

// StateGlobal returns the names, counting from 0, under which a Movable module that
// stands alone exports the globals with its state after WithPollPage.
func StateGlobal(index int) string { return reserved + "global" + strconv.Itoa(index) }

// wrapImports appends the function that stands in for each import. To keep the indices
// of all others, the first import becomes RunImport and each later one TryImport.
func (r *rewrite) wrapImports(memory byte) {
	const run, try = 0, 1
	var call ImportCall
	// The loads, and the stores, are in the order of the number types.
	access := func(code []byte, first byte, t engine.ValueType, offset uintptr) []byte {
		return wasmfile.AppendUint(append(code, first+typeI32-byte(t), memoryIndexed, memory), ImportCallAt+uint32(offset))
	}
	slot := func(i int) uintptr { return unsafe.Offsetof(call.Stack) + 8*uintptr(i) }
	noValues := r.addType(engine.Signature{})
	for i, imp := range r.imports {
		name := TryImport
		if i == run {
			name = RunImport
		}
		r.add(wasmfile.Import, wasmfile.AppendUint(importEntry(ImportModule, name, KindFunc), noValues))

		sig := r.signature(imp.index)
		code := wasmfile.AppendInt([]byte{op.I32Const, 0, op.I32Const}, int64(i))
		code = access(code, op.I32Store, engine.I32, unsafe.Offsetof(call.Number))
		for at, t := range sig.Params {
			code = access(append(code, op.I32Const, 0, op.LocalGet, byte(at)), op.I32Store, t, slot(at))
		}
		if len(r.imports) > try {
			code = access(append(code, op.Call, try, op.I32Const, 0), op.I32Load, engine.I32, unsafe.Offsetof(call.Blocks))
			code = append(code, op.If, typeEmpty, op.Call, run, op.End)
		} else {
			code = append(code, op.Call, run)
		}
		for at, t := range sig.Results {
			code = access(append(code, op.I32Const, 0), op.I32Load, t, slot(at))
		}
		r.addFunc(r.funcs[imp.index], code)
	}
}
