package component

import (
	"encoding/binary"
	"unicode/utf8"

	"github.com/wrun-dev/wrun/host/internal/component/adapter"
	"github.com/wrun-dev/wrun/host/internal/component/canon"
	"github.com/wrun-dev/wrun/host/internal/component/wit"
)

// plain describes a function that takes bytes, and gives bytes or fails. Such a call needs
// no image and has no handles, and without that work it takes a third less time.
type plain struct {
	text, textReply bool // it takes a string, and gives one
	length          int  // where in the stage the length of a fetched reply is
	// reply and failing are as [canon.Success] returns them.
	reply, failing *wit.Type
}

// plainType returns nil for any other function.
func plainType(f *lifted) *plain {
	reply, failing := canon.Success(f.typ)
	if !canon.TakesBytes(f.typ, f.encoding) || reply == nil || !reply.IsBytes() || f.typ.Has()&wit.Handles != 0 {
		return nil
	}
	p := &plain{f.typ.Params.Fields[0].Type.Kind == wit.String, reply.Kind == wit.String, adapter.FetchedResult + 4, reply, failing}
	if failing != nil {
		p.length += int(failing.Fields[0].Offset)
	}
	return p
}

// pass is [Instance.Call] for a plain function. It reports false, and has done nothing,
// for any other function and for input that is long or bad.
func (in *Instance) pass(e *Export, input []byte, to *reply) (passed bool, _ error) {
	p, stage := e.plain, in.stage
	if p == nil || len(input) > in.module.maxCopied {
		return false, nil
	}
	staged := stage[adapter.Bytes:][:len(input)]
	if !canon.CopyASCII(staged, input) && p.text && !utf8.Valid(input) {
		return false, nil
	}
	if err := in.enter(e.entered); err != nil {
		return true, asTrap(err)
	}
	x := &in.passing
	x.stack[0], x.stack[1] = adapter.Bytes, uint64(adapter.Bytes+len(input))
	if err := in.log.CallWith(in.coreFunc(e.adapter), staged, (*[2]uint64)(x.stack[:])); err != nil {
		return true, in.explainAdapter(err)
	}
	progress := adapter.Progress(uint32(x.stack[0]))
	if progress == adapter.Fetched && (p.failing == nil || stage[adapter.FetchedResult] == 0) {
		if to.take(&x.reader, stage[adapter.Bytes:][:binary.LittleEndian.Uint32(stage[p.length:])], p.textReply) {
			in.leave(e.entered)
			return true, nil
		}
	}
	x.options, x.stack[0] = &e.options, binary.LittleEndian.Uint64(stage[adapter.CoreResult:])
	return true, x.finishPlain(e, progress, to)
}

// finishPlain reads a result that is long, an err, or bad.
func (x *crossing) finishPlain(e *Export, progress adapter.Progress, to *reply) error {
	src, outcome := x.result(e.typ, progress)
	if outcome == nil && e.plain.failing != nil {
		src, outcome = x.reader.Outcome(e.plain.failing, src)
	}
	if outcome == nil {
		if src, outcome = x.reader.Bytes(e.plain.reply, src); outcome == nil {
			to.take(&x.reader, src, false)
		}
	}
	if err := x.finish(progress, outcome); err != nil {
		return asTrap(err)
	}
	x.in.leave(e.entered)
	return outcome
}

// reply takes what a plain function gives.
type reply struct {
	// data is appended to, unless the reply is to be a string.
	data     []byte
	isString bool
}

// take reports false if src has to be UTF-8 and is not.
func (to *reply) take(r *canon.Reader, src []byte, check bool) bool {
	switch {
	case to.isString:
		text, ascii := r.KeepBytes(src)
		if check && !ascii && !utf8.Valid(src) {
			return false
		}
		to.data = text
	case check && !canon.IsText(src):
		return false
	case to.data == nil:
		to.data = canon.Clone(src)
	default:
		to.data = append(to.data, src...)
	}
	return true
}
