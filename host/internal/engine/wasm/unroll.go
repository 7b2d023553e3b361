package wasm

import (
	"github.com/wrun-dev/wrun/host/internal/engine/wasm/loops"
	"github.com/wrun-dev/wrun/host/internal/engine/wasm/tune"
	"github.com/wrun-dev/wrun/internal/wasmfile/op"
)

// A check is felt only in a short loop, so such a loop is unrolled and checks
// once for several rounds.
const (
	// unrolledSize is the size in bytes that unrolling may give a loop's body.
	unrolledSize = 1024
	maxRounds    = 4
	// maxUnrolled is how many of a function's loops may be. With more, a function
	// could outgrow what wasmtime takes, and wazero's time goes with their square.
	maxUnrolled = 500
)

// shortLoop returns the size of the body of the loop that code begins with, if
// it is short, takes and gives no values, and has no call, no other site and no
// labels but those of br and br_if.
func shortLoop(code []byte) int {
	const opening = 2
	d := &decoder{data: code[:min(len(code), opening+unrolledSize/2)], pos: 1}
	if d.byte() != typeEmpty {
		return 0
	}
	for depth := 0; d.more(); {
		opcode := d.byte()
		switch opcode {
		case op.Loop, op.TryTable, op.BrTable, op.Call, op.CallIndirect, op.ReturnCall, op.ReturnCallIndirect, op.TableSet, op.RefFunc:
			return 0
		case op.PrefixMisc:
			if d.more() && d.data[d.pos] >= op.MiscMemoryInit {
				return 0
			}
		case op.Block, op.If:
			depth++
		case op.End:
			if depth--; depth < 0 {
				return d.pos - opening
			}
		}
		d.immediates(opcode)
	}
	return 0
}

// appendUnrolled completes a short loop, whose opening is the end of code.
func (r *rewrite) appendUnrolled(code, check []byte, body span) []byte {
	rounds := min(maxRounds, unrolledSize/(body.to-body.from))
	return r.instructions().Unroll(code, check, loops.Span{From: body.from, To: body.to - 1}, rounds, r.appendPatched)
}

func (r *rewrite) instructions() loops.Code {
	d := &decoder{data: r.data}
	return loops.Code{Data: r.data, FallsThrough: r.readZero != nil, Next: func(pos int) int {
		d.pos = pos
		d.skip(d.byte())
		return d.pos
	}}
}

// appendPatched is appendOriginal for a part of the function that is being written.
func (r *rewrite) appendPatched(code []byte, part loops.Span) []byte {
	for _, p := range r.patches.Within(part) {
		code = r.appendOriginal(code, span{part.From, p.From}, r.offsets)
		r.offsets.Inserted(len(code), p.From)
		code, part.From = append(code, p.Code...), p.To
	}
	return r.appendOriginal(code, span{part.From, part.To}, r.offsets)
}

// tuned returns the faster form of the function that is being written.
func (r *rewrite) tuned(function uint32, code []byte) []byte {
	if !r.tunes {
		return code
	}
	return tune.Function{Params: r.signature(function).Params, Code: code, Length: instructionLength}.Tune(r.offsets.Mover())
}

// instructionLength also knows the atomic load of a check.
func instructionLength(code []byte) int {
	d := decoder{data: code, pos: 1}
	if code[0] == op.PrefixAtomic {
		d.u32()
		d.memoryArgument()
	} else {
		d.skip(code[0])
	}
	return d.pos
}
