// Package adapter generates core modules that make a whole call of a component in
// one entry into the engine: the allocations, the call and its post-return function.
// An entry costs about ten times as much as a call between two core instances.
//
// The host lays out the arguments as a [canon.Image] in the stage, a small memory of the
// adapters' own. It cannot borrow room in the guest's memory for that, since some
// guests free all that realloc gave after each call. Where a module can have only one
// memory, a second module, the window, reads and writes the guest's for them.
//
// The package knows nothing of instances, and has no locks.
package adapter

import (
	"github.com/wrun-dev/wrun/host/internal/component/canon"
	"github.com/wrun-dev/wrun/host/internal/component/wit"
	"github.com/wrun-dev/wrun/host/internal/engine"
	"github.com/wrun-dev/wrun/internal/wasmfile/op"
)

// The layout of the stage, beside that of the image in it.
const (
	// StageSize leaves room for the last block to be read a whole chunk at a time.
	StageSize = 1<<16 - chunk
	// Phase is the offset of a byte that says what the adapter is doing.
	Phase = 0
	// CoreResult is the offset of what the core function returned.
	CoreResult = 8
	// FetchedResult is the offset of a result that was copied to the stage.
	FetchedResult = 16

	// Bytes is the offset of the string or the list<u8> in that result.
	Bytes = 32

	word  = 8
	chunk = 4 * word // bytes that one call of the window writes
)

// MaxCopied returns the length of the longest string or list that is worth copying by way
// of the stage. The host reaches a longer one in the guest's memory, at the cost of one more entry.
func MaxCopied(direct bool) int {
	if direct {
		return 4096
	}
	return 256
}

// The phases.
const (
	Calling  = iota // or doing nothing
	Confined        // in realloc or in post-return
	Copying         // a trap now is for a bad pointer from realloc
)

// Progress is the result of an adapter, whose parameters are those of [canon.Image.Stage].
type Progress uint32

// How far an adapter has come.
const (
	// Returned leaves it to the host to read the result, and then to call post-return.
	Returned Progress = iota
	// Finished says that post-return has run, and the result is the core result.
	Finished
	// Fetched says that post-return has run, and the result is in the stage.
	Fetched
)

// MaxFuncs is the most functions that Add takes.
const MaxFuncs = 1000

// Func is a lifted function.
type Func struct {
	// Name is unique among the functions. Stack traces show it.
	Name       string
	Type       *wit.Func
	Encoding   wit.Encoding
	Core       engine.Ref
	PostReturn *engine.Ref
}

func (f Func) export() string { return "the call of " + f.Name }

// Add adds to g an adapter for each function. They share a memory and, unless it is nil, a realloc.
// Direct says that the engine lets them have that memory beside the stage.
func Add(g *engine.Graph, direct bool, memory engine.Ref, realloc *engine.Ref, funcs []Func) (stage engine.Ref, adapters []engine.Ref) {
	var page module
	page.exportPage("stage")
	stage = engine.Export(addMember(g, page.encode(), nil), "stage")
	a := &adapterModule{direct: direct}
	a.useMemory(stage)
	if direct {
		a.useMemory(memory)
	} else {
		member := addMember(g, windowModule(), []engine.Ref{memory})
		a.window.write = a.use(engine.Export(member, "write"), writeType)
		a.window.read = a.use(engine.Export(member, "read"), readType)
		a.window.limit = a.use(engine.Export(member, "limit"), limitType)
	}
	if realloc != nil {
		a.realloc = a.use(*realloc, signature([]engine.ValueType{i32, i32, i32, i32}, i32))
	}
	cores, posts := make([]int, len(funcs)), make([]int, len(funcs))
	for i, f := range funcs {
		if cores[i] = a.use(f.Core, f.Type.Lifted()); f.PostReturn != nil {
			posts[i] = a.use(*f.PostReturn, engine.Signature{Params: f.Type.Lifted().Results})
		}
	}
	if a.definePut(); realloc != nil {
		a.definePlace()
	}
	a.defineFetch()
	for i, f := range funcs {
		a.defineAdapter(f, cores[i], posts[i])
	}
	member := addMember(g, a.encode(), a.refs)
	for _, f := range funcs {
		adapters = append(adapters, engine.Export(member, f.export()))
	}
	return stage, adapters
}

func addMember(g *engine.Graph, binary []byte, imports []engine.Ref) int {
	g.Modules, g.Members = append(g.Modules, binary), append(g.Members, engine.Member{Module: len(g.Modules), Imports: imports})
	return len(g.Members) - 1
}

type adapterModule struct {
	module
	refs   []engine.Ref
	direct bool
	window window
	// These are functions.
	realloc, put, place, fetch int
}

func (a *adapterModule) useMemory(ref engine.Ref) {
	a.refs = append(a.refs, ref)
	a.importMemory()
}

func (a *adapterModule) use(ref engine.Ref, t engine.Signature) int {
	a.refs = append(a.refs, ref)
	return a.importFunc(t)
}

func (c *code) phase(phase int) *code { return c.i32(0).i32(phase).access(op.I32Store8, Phase) }

// definePlace defines the function that allocates and copies the blocks from first to end.
func (a *adapterModule) definePlace() {
	const first, end, header, address = 0, 1, 2, 3
	c := new(code)
	field := func(offset int) *code { return c.get(header).access(op.I32Load, offset) }
	eachBlock := func(body func()) {
		c.get(first).set(header).while(func() { c.get(header).get(end).op(op.I32LtU) }, func() {
			body()
			field(canon.BlockSize).i32(canon.BlockHeader + 7).op(op.I32Add).i32(-8).op(op.I32And).get(header).op(op.I32Add).set(header)
		})
	}
	c.phase(Confined)
	eachBlock(func() {
		c.i32(0).i32(0)
		field(canon.BlockAlign)
		field(canon.BlockSize).call(a.realloc).set(address)
		c.get(header).get(address).access(op.I32Store, canon.BlockAddress)
		field(canon.BlockPointer).get(address).access(op.I32Store, 0)
	})
	c.phase(Copying)
	eachBlock(func() {
		field(canon.BlockAddress).set(address)
		field(canon.BlockAlign).i32(-1).op(op.I32Add).get(address).op(op.I32And).then(func() { c.op(op.Unreachable) })
		c.get(address).get(header).i32(canon.BlockHeader).op(op.I32Add)
		field(canon.BlockSize).call(a.put)
	})
	c.phase(Calling)
	a.place = a.define("the passing of arguments", signature([]engine.ValueType{i32, i32}), []engine.ValueType{i32, i32}, c)
}

// defineFetch defines the function that copies a result with a short string or list<u8>
// at an offset to the stage. It returns 0 for all that is long or doubtful.
func (a *adapterModule) defineFetch() {
	const result, offset, address, n, limit, pair = 0, 1, 2, 3, 4, 5
	c := new(code)
	giveUp := func() { c.i32(0).op(op.Return) }

	a.limit(c).set(limit)
	c.get(result).op(op.I64ExtendU).i64(2*word).op(op.I64Add).get(limit).op(op.I64GtU).get(result).i32(3).op(op.I32And, op.I32Or).then(giveUp)
	a.read(c.get(result).get(offset).op(op.I32Add)).set(pair)
	c.get(pair).op(op.I32Wrap).set(address).get(pair).i64(32).op(op.I64ShrU, op.I32Wrap).set(n)
	c.end(address, n).i64(word).op(op.I64Add).get(limit).op(op.I64GtU).i32(MaxCopied(a.direct)).get(n).op(op.I32LtU, op.I32Or).then(giveUp)
	c.get(offset).then(func() { a.read(c.i32(0).get(result)).access(op.I64Store, FetchedResult) })
	c.get(offset).i32(Bytes).access(op.I32Store, FetchedResult).get(offset).get(n).access(op.I32Store, FetchedResult+4)
	a.copyToStage(c.i32(Bytes).get(address).get(n).set(copyLength).set(copyFrom).set(copyTo))
	a.fetch = a.define("", signature([]engine.ValueType{i32, i32}, i32), []engine.ValueType{i32, i32, i64, i64}, c.i32(1))
}

// bytesOffset returns where each value of type t has a string or a list<u8>, if that is all that it has.
func bytesOffset(t *wit.Type) (offset int, ok bool) {
	if t.Kind != wit.Result {
		return 0, t.IsBytes()
	}
	success, failure := t.Fields[0].Type, t.Fields[1].Type
	return int(t.Fields[0].Offset), success != nil && failure != nil && success.IsBytes() && failure.IsBytes()
}

func (a *adapterModule) defineAdapter(f Func, core, post int) {
	const first, end, address, result = 0, 1, 2, 3
	c, t := new(code), f.Type.Lifted()
	if canon.TakesBytes(f.Type, f.Encoding) {
		length := func() *code { return c.get(end).get(first).op(op.I32Sub) }
		c.phase(Confined).i32(0).i32(0).i32(1)
		length().call(a.realloc).set(address).phase(Copying).get(address).get(first)
		length().call(a.put).phase(Calling).get(address)
		length()
	} else {
		if f.Type.Params.Has&wit.Pointers != 0 || f.Type.ParamsInMemory() {
			c.get(first).get(end).call(a.place)
		}
		for i, param := range t.Params {
			c.i32(0).access(loadOf(param), canon.ImageFlat+8*i)
		}
	}
	c.call(core)
	for _, r := range t.Results {
		c.set(result).i32(0).get(result).access(storeOf(r), CoreResult)
	}
	finish := func(progress Progress) {
		if c.phase(Confined); t.Results != nil {
			c.get(result)
		}
		c.call(post).phase(Calling).i32(int(progress)).op(op.Return)
	}
	if f.PostReturn != nil && !f.Type.ResultInMemory() {
		finish(Finished)
	} else if f.PostReturn != nil && f.Encoding == wit.UTF8 {
		if offset, ok := bytesOffset(f.Type.Result); ok {
			c.get(result).i32(offset).call(a.fetch).then(func() { finish(Fetched) })
		}
	}
	a.define(f.export(), signature([]engine.ValueType{i32, i32}, i32), append([]engine.ValueType{i32}, t.Results...), c.i32(int(Returned)))
}
