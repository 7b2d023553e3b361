package component

import (
	"encoding/binary"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"unsafe"

	"github.com/wrun-dev/wrun/host/internal/component/canon"
	"github.com/wrun-dev/wrun/host/internal/component/wit"
)

// goFunc is a function of a Library, matched with the type that one component gives it.
//
// Most of WASI takes handles, and gives a handle or nothing. Those go straight between the
// core values and the Go variables, which saves a quarter of the time of such a call.
type goFunc struct {
	index  int // in Instance.frames
	params []goValue
	// value is what it gives on success. Its plan is nil if that is nothing.
	value goValue
	// inMemory says that the parameters come by a pointer, and reads that some need the Reader.
	inMemory, reads bool
	// bare says that a success needs no image.
	bare                 bool
	hasFailure, hasError bool
	// out is the core parameter that has the address for the result, or none.
	out         int
	size, align uint32 // of the result

	typ     *wit.Func
	failure *canon.Plan  // nil unless the err has a payload
	state   reflect.Type // nil if it takes none
	fn      Direct
}

// goValue is a parameter or a result.
type goValue struct {
	// resource is set for a handle that is a core value of its own.
	resource *wit.Resource
	impl     *canon.HostResource
	borrowed bool
	// slot is the first core value of a parameter. Offset counts from the start of them all, or of the result.
	slot, offset uint32
	plan         *canon.Plan
	typ          *wit.Type
}

func newGoValue(t *wit.Type, goType reflect.Type, d canon.Direction) (v goValue, err error) {
	v.typ, v.borrowed = t, t.Kind == wit.Borrow
	if v.plan, err = canon.Compile(t, goType, d); err == nil && v.plan.Resource != nil && t.Elem.Resource.Impl == v.plan.Resource {
		v.resource, v.impl = t.Elem.Resource, v.plan.Resource
	}
	return v, err
}

// goFrame has a variable for each parameter of a function, and then for each result.
// An instance needs only one for each function, since it cannot be in two calls of the same import.
type goFrame struct {
	// addresses leaves out the state, which stays set.
	addresses []unsafe.Pointer
	run       func()
	// Between calls the variables are zero. Most are pointers, which are quicker to clear without reflection.
	pointers []*unsafe.Pointer
	others   []reflect.Value
}

func (f *goFunc) newFrame(in *Instance) *goFrame {
	fn, frame := reflect.ValueOf(f.fn.fn), new(goFrame)
	var vars []reflect.Value
	var pointers []any
	for i, t := range slices.AppendSeq(slices.Collect(fn.Type().Ins()), fn.Type().Outs()) {
		p := reflect.New(t)
		vars, pointers = append(vars, p.Elem()), append(pointers, p.Interface())
		switch {
		case i == 0 && f.state != nil:
			p.Elem().Set(in.state(f.state))
			continue
		case t.Kind() == reflect.Pointer:
			frame.pointers = append(frame.pointers, (*unsafe.Pointer)(p.UnsafePointer()))
		case t != reflect.TypeFor[error](): // Each call sets that, and it holds little.
			frame.others = append(frame.others, p.Elem())
		}
		frame.addresses = append(frame.addresses, p.UnsafePointer())
	}
	if f.fn.bind != nil {
		frame.run = f.fn.bind(pointers)
		return frame
	}
	args, results := vars[:fn.Type().NumIn()], vars[fn.Type().NumIn():]
	frame.run = func() {
		for i, result := range fn.Call(args) {
			results[i].Set(result)
		}
	}
	return frame
}

func newGoFunc(fn Direct, state reflect.Type, t *wit.Func) (*goFunc, error) {
	f, goType, first := &goFunc{fn: fn, typ: t, inMemory: t.ParamsInMemory(), out: none}, reflect.TypeOf(fn.fn), 0
	if goType.NumIn() > 0 && goType.In(0) == state {
		f.state, first = state, 1
	}
	if goType.NumIn()-first != len(t.Params.Fields) {
		return nil, fmt.Errorf("the host's function has %d parameters", goType.NumIn()-first)
	}
	slot := 0
	for i, p := range t.Params.Fields {
		v, err := newGoValue(p.Type, goType.In(first+i), canon.FromGuest)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", p.Name, err)
		}
		if v.slot, v.offset = uint32(slot), p.Offset; f.inMemory {
			v.resource = nil
		}
		f.params, f.reads, slot = append(f.params, v), f.reads || v.resource == nil, slot+len(p.Type.Flat)
	}
	if t.ResultInMemory() {
		f.out, f.size, f.align = len(t.Lifted().Params), t.Result.Size, t.Result.Align
	}
	return f, f.matchResults(goType, t)
}

func (f *goFunc) matchResults(goType reflect.Type, t *wit.Func) (err error) {
	n, used := goType.NumOut(), 0
	if f.hasError = n > 0 && goType.Out(n-1) == reflect.TypeFor[error](); f.hasError {
		n--
	}
	success, result := canon.Success(t)
	if success != nil {
		if n == 0 {
			return errors.New("the host's function returns nothing")
		}
		if f.value, err = newGoValue(success, goType.Out(0), canon.ToGuest); err != nil {
			return fmt.Errorf("its result: %w", err)
		}
		if used++; result != nil {
			f.value.offset = result.Fields[0].Offset
		}
	}
	f.bare = success == nil || f.value.resource != nil && goType.Out(0).Kind() == reflect.Pointer
	if f.hasFailure = result != nil && used < n && goType.Out(used).Kind() == reflect.Pointer; f.hasFailure {
		if failure := result.Fields[1].Type; failure != nil {
			if f.failure, err = canon.Compile(failure, goType.Out(used).Elem(), canon.ToGuest); err != nil {
				return fmt.Errorf("its err: %w", err)
			}
		}
		used++
	}
	if used < n {
		return errors.New("the host's function returns more")
	}
	return nil
}

// serve answers a guest's call.
func (f *goFunc) serve(x *crossing, stack []uint64) error {
	in := x.in
	if in.frames == nil {
		in.frames = make([]*goFrame, in.module.goFuncs)
	}
	frame := in.frames[f.index]
	if frame == nil {
		frame = f.newFrame(in)
		in.frames[f.index] = frame
	}
	err := f.loadArgs(x, stack, frame.addresses)
	if err == nil {
		frame.run()
		err = f.storeResults(x, stack, frame.addresses[len(f.params):])
	}
	for _, p := range frame.pointers {
		*p = nil
	}
	for _, v := range frame.others {
		v.SetZero()
	}
	return err
}

func (f *goFunc) loadArgs(x *crossing, stack []uint64, args []unsafe.Pointer) (err error) {
	src := x.scratch[:]
	if f.inMemory {
		if src, err = x.receive(f.typ.Params, stack, true); err != nil {
			return err
		}
	} else if f.reads {
		x.reader.Begin(x.Memory(), x.encoding)
	}
	for i := range f.params {
		p := &f.params[i]
		if p.resource != nil {
			var value any
			if value, err = x.liftValue(p.resource, p.borrowed, uint32(stack[p.slot])); value != nil {
				p.impl.Set(args[i], value)
			}
		} else {
			if !f.inMemory {
				err = canon.Unflatten(p.typ, stack[p.slot:], src[p.offset:])
			}
			if err == nil {
				err = p.plan.Load(&x.reader, src[p.offset:], args[i])
			}
		}
		if err != nil {
			return fmt.Errorf("%s: %w", f.typ.Params.Fields[i].Name, err)
		}
	}
	return nil
}

func (f *goFunc) storeResults(x *crossing, stack []uint64, out []unsafe.Pointer) error {
	var err error
	var failure unsafe.Pointer
	if f.hasError {
		err, out = *(*error)(out[len(out)-1]), out[:len(out)-1]
	}
	if f.hasFailure {
		failure = *(*unsafe.Pointer)(out[len(out)-1])
	}
	if f.bare && err == nil && failure == nil {
		return f.succeed(x, stack, out)
	}
	if err := x.beginResult(f.typ); err != nil {
		return err
	}
	switch c := &x.call; {
	case err != nil && f.hasFailure && !errors.As(err, new(Abort)):
	case err != nil:
		err = c.Fail(err)
	case failure == nil:
		err = f.value.plan.Store(c.Result, c.Succeed(), out[0])
	case f.failure == nil:
		c.Result.PutCase(canon.Root, f.typ.Result, 1)
	default:
		err = f.failure.Store(c.Result, c.Result.PutCase(canon.Root, f.typ.Result, 1), failure)
	}
	if err != nil {
		return err
	}
	return x.deliver(f.typ, stack)
}

// succeed gives the guest a bare success: a handle, or the ok of a result with a handle or with nothing.
func (f *goFunc) succeed(x *crossing, stack []uint64, out []unsafe.Pointer) (err error) {
	const ok = 0
	var index uint32
	if v := &f.value; v.resource != nil {
		if *(*unsafe.Pointer)(out[0]) == nil {
			return canon.ErrNilResource
		}
		var e *entry
		if e, index, err = x.in.add(x.part, v.resource); err != nil {
			x.in.discard(&entry{resource: v.resource, Ref: canon.Ref{Value: v.impl.Get(out[0])}})
			return err
		}
		e.Value = v.impl.Get(out[0])
	}
	if f.out == none {
		if f.typ.Result != nil {
			stack[0] = uint64(index) // or ok
		}
		return nil
	}
	view, err := canon.Span(x.Memory(), uint32(stack[f.out]), uint64(f.size), f.align)
	if err != nil {
		return err
	}
	written := 1
	if view[0] = ok; index != 0 {
		binary.LittleEndian.PutUint32(view[f.value.offset:], index)
		written = int(f.value.offset) + 4
	}
	x.Wrote(view[:written])
	return nil
}
