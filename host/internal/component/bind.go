package component

import (
	"fmt"
	"reflect"
	"sync"
	"unsafe"

	"github.com/wrun-dev/wrun/host/internal/component/canon"
	"github.com/wrun-dev/wrun/host/internal/component/wit"
)

// Binding says how the Go types In and Out fit the type of a function.
type Binding[In, Out any] struct {
	params, result *canon.Plan
	// failing is the function's result, if its err is to be the call's error.
	failing *wit.Type
	// plain says that In and Out are each a string or a []byte, and text that Out is a string.
	plain, text bool
	spare       sync.Pool // of *values, so that a call allocates nothing
}

func isBytes(t reflect.Type) bool {
	return t.Kind() == reflect.String || t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8
}

// Bind matches Go types with t. In has a field for each parameter, or is a lone
// parameter itself. Out is the result, or struct{} if there is none. The err of an
// outermost result is returned as a [canon.Failure], unless Out has a field for it.
func Bind[In, Out any](t *wit.Func, params canon.Direction) (*Binding[In, Out], error) {
	b, out := new(Binding[In, Out]), reflect.TypeFor[Out]()
	var err error
	if b.params, err = canon.CompileParams(t, reflect.TypeFor[In](), params); err != nil {
		return nil, err
	}
	results := canon.ToGuest + canon.FromGuest - params
	success, failing := canon.Success(t)
	if b.failing = failing; success != nil {
		b.result, err = canon.Compile(success, out, results)
	} else if out.Size() != 0 {
		err = fmt.Errorf("it has no value, which takes struct{} and not the Go type %s", out)
	}
	if err != nil && failing != nil {
		if whole, wholeErr := canon.Compile(failing, out, results); wholeErr == nil {
			b.result, b.failing, err = whole, nil, nil
		}
	}
	if err != nil {
		return nil, fmt.Errorf("the result: %w", err)
	}
	b.plain, b.text = isBytes(reflect.TypeFor[In]()) && isBytes(out), out.Kind() == reflect.String
	b.spare.New = func() any { return &values[In, Out]{Binding: b} }
	return b, nil
}

// values is the [Exchange] for Go values. Its out has to be zero before the call.
type values[In, Out any] struct {
	*Binding[In, Out]
	in  In
	out Out
}

// PutArgs implements [Exchange].
func (v *values[In, Out]) PutArgs(im *canon.Image) error {
	return v.params.Store(im, canon.Root, unsafe.Pointer(&v.in))
}

// TakeResult implements [Exchange].
func (v *values[In, Out]) TakeResult(r *canon.Reader, src []byte) (err error) {
	if v.failing != nil {
		src, err = r.Outcome(v.failing, src)
	}
	if err != nil || v.result == nil {
		return err
	}
	return v.result.Load(r, src, unsafe.Pointer(&v.out))
}

// Call calls an export whose type was bound with [canon.ToGuest].
func (b *Binding[In, Out]) Call(in *Instance, e *Export, args In) (out Out, err error) {
	if b.plain {
		text := *(*string)(unsafe.Pointer(&args)) // A slice begins as a string does.
		to := reply{isString: b.text}
		if passed, err := in.pass(e, unsafe.Slice(unsafe.StringData(text), len(text)), &to); passed {
			if b.text {
				*(*string)(unsafe.Pointer(&out)) = unsafe.String(unsafe.SliceData(to.data), len(to.data))
			} else {
				*(*[]byte)(unsafe.Pointer(&out)) = to.data
			}
			return out, err
		}
	}
	v := b.spare.Get().(*values[In, Out])
	v.in = args
	err = in.Call(e, v)
	out, *v = v.out, values[In, Out]{Binding: b}
	b.spare.Put(v)
	return out, err
}

// Serve answers a guest's call of a function whose type was bound with [canon.FromGuest].
// An error is for [Call.Fail].
func (b *Binding[In, Out]) Serve(c *Call, run func(In) (Out, error)) error {
	var args In
	if err := b.params.Load(c.Reader, c.Args, unsafe.Pointer(&args)); err != nil {
		return err
	}
	c.from.forgetTaken() // They belong to run now.
	out, err := run(args)
	switch {
	case err != nil || b.result == nil:
		return err
	case b.failing == nil:
		return b.result.Store(c.Result, canon.Root, unsafe.Pointer(&out))
	}
	return b.result.Store(c.Result, c.Succeed(), unsafe.Pointer(&out))
}

// CallBytes is Call with plain bytes, as [canon.Image.PutInput] reads them. It appends the result to dst.
func (in *Instance) CallBytes(e *Export, dst, input []byte) ([]byte, error) {
	to := reply{data: dst}
	if passed, err := in.pass(e, input, &to); passed {
		return to.data, err
	}
	in.bytes = byteExchange{e.Type, input, dst}
	err := in.Call(e, &in.bytes)
	dst, in.bytes = in.bytes.reply, byteExchange{}
	return dst, err
}

// byteExchange is the [Exchange] of CallBytes.
type byteExchange struct {
	typ          *wit.Func
	input, reply []byte
}

// PutArgs implements [Exchange].
func (b *byteExchange) PutArgs(im *canon.Image) error {
	if success, _ := canon.Success(b.typ); success != nil && success.Has&wit.Handles != 0 {
		return canon.ErrResourceAsJSON
	}
	return im.PutInput(b.typ, b.input)
}

// TakeResult implements [Exchange].
func (b *byteExchange) TakeResult(r *canon.Reader, src []byte) (err error) {
	success, failing := canon.Success(b.typ)
	if failing != nil {
		src, err = r.Outcome(failing, src)
	}
	if err == nil && success != nil {
		b.reply, err = r.AppendValue(b.reply, success, src)
	}
	return err
}
