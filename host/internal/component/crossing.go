package component

import (
	"github.com/wrun-dev/wrun/host/internal/component/canon"
	"github.com/wrun-dev/wrun/host/internal/component/wit"
)

// crossing is one call across the boundary of one component instance, in either
// direction. It is that instance as package canon sees it.
type crossing struct {
	in *Instance
	*options
	reader canon.Reader
	image  canon.Image
	call   Call
	// outside says that the caller is not within the component.
	outside bool

	// lent has the handles that the guest has lent for an import.
	lent []uint32
	// borrows counts the borrowed handles that the guest has yet to drop.
	borrows int
	// taken has the resources that have gone outside in the result, or the embedder's that an import has taken.
	taken []entry

	stack   [wit.MaxFlatParams]uint64
	realloc [4]uint64
	scratch [canon.MaxFlatSize]byte
}

func (in *Instance) push(o *options, outside bool) *crossing {
	if in.depth == len(in.crossings) {
		x := &crossing{in: in}
		x.reader.Handles, x.call = x, Call{Reader: &x.reader, Result: &x.image, from: x}
		in.crossings = append(in.crossings, x)
	}
	x := in.crossings[in.depth]
	in.depth++
	x.options, x.outside, x.borrows, x.image.Home = o, outside, 0, nil
	return x
}

func (in *Instance) pop(x *crossing) {
	for _, index := range x.lent {
		in.tables[x.part.index].entries[index].lends--
	}
	if x.lent = x.lent[:0]; len(x.taken) > 0 {
		x.forgetTaken()
	}
	x.image.End()
	in.depth--
}

func (x *crossing) forgetTaken() {
	clear(x.taken)
	x.taken = x.taken[:0]
}

// Allocate implements [canon.Target].
func (x *crossing) Allocate(align, size uint32) (uint32, error) {
	x.realloc = [4]uint64{0, 0, uint64(align), uint64(size)}
	err := x.in.callConfined(x.options.realloc, x.realloc[:])
	return uint32(x.realloc[0]), err
}

// Memory implements [canon.Target].
func (x *crossing) Memory() []byte { return x.in.memory(x.memory) }

// Wrote implements [canon.Target].
func (x *crossing) Wrote(view []byte) { x.in.log.Wrote(view) }

// receive readies the reader for a value that the guest has passed, as core values or by a pointer.
func (x *crossing) receive(t *wit.Type, flat []uint64, inMemory bool) ([]byte, error) {
	var memory []byte
	if inMemory || t.Has&wit.Pointers != 0 {
		memory = x.Memory()
	}
	x.reader.Begin(memory, x.encoding)
	if inMemory {
		return canon.Span(memory, uint32(flat[0]), uint64(t.Size), t.Align)
	}
	return x.scratch[:], canon.Unflatten(t, flat, x.scratch[:])
}

// lower returns the core function through which a guest with those options calls callee.
func lower(callee any, o options) hostFunc {
	f, ok := callee.(*imported)
	if !ok {
		target := callee.(*lifted)
		entered := target.part.enteredFrom(o.part)
		f = &imported{typ: target.typ, call: func(in *Instance, c *Call) error {
			return in.invoke(target, entered, none, false, Relay{c, target.typ})
		}}
	}
	return hostFunc{name: f.name, imported: f, matched: f.matched, options: o}
}

// serveLowered answers a guest's call of a lowered function.
func (in *Instance) serveLowered(f *hostFunc, stack []uint64) (err error) {
	if err := in.checkMayLeave(); err != nil {
		return err
	}
	x := in.push(&f.options, false)
	if f.matched != nil {
		err = f.matched.serve(x, stack)
	} else {
		err = x.serve(f.imported, stack)
	}
	in.pop(x)
	return err
}

func (x *crossing) serve(f *imported, stack []uint64) (err error) {
	t := f.typ
	if x.call.Args, err = x.receive(t.Params, stack, t.ParamsInMemory()); err != nil {
		return err
	}
	if err := x.beginResult(t); err != nil {
		return err
	}
	err = f.call(x.in, &x.call)
	x.dropTaken()
	if err != nil || t.Result == nil {
		x.call.dropResult()
		return err
	}
	return x.deliver(t, stack)
}

// beginResult readies x.call for the result of an import.
func (x *crossing) beginResult(t *wit.Func) error {
	if x.call.Type = t; t.Result == nil {
		return nil
	}
	if t.Result.Size > canon.MaxFlatSize && int(t.Result.Size) > len(x.Memory()) {
		return canon.Faultf("a pointer to a result of %d bytes, which is more than its memory has", t.Result.Size)
	}
	x.image.Begin(t.Result, x.encoding)
	return nil
}

// deliver gives the guest the result in the image.
func (x *crossing) deliver(t *wit.Func, stack []uint64) error {
	if t.Result.Has&wit.Handles != 0 {
		if err := x.image.LowerHandles(x.lowerHandle); err != nil {
			return err
		}
	}
	value, _, err := x.image.Place(x, false)
	if err != nil {
		return err
	}
	if !t.ResultInMemory() {
		canon.Flatten(t.Result, value, stack)
		return nil
	}
	address := stack[len(t.Lifted().Params)]
	view, err := canon.Span(x.Memory(), uint32(address), uint64(len(value)), t.Result.Align)
	if err == nil {
		x.Wrote(view[:copy(view, value)])
	}
	return err
}

// Relay is the Exchange by which a guest's Call becomes a call of a function of type To.
type Relay struct {
	*Call
	To *wit.Func
}

// PutArgs implements [Exchange].
func (r Relay) PutArgs(im *canon.Image) error {
	return r.Reader.Copy(r.Type.Params, r.Args, r.To.Params, im, canon.Root)
}

// TakeResult implements [Exchange].
func (r Relay) TakeResult(reader *canon.Reader, src []byte) error {
	return reader.Copy(r.To.Result, src, r.Type.Result, r.Result, canon.Root)
}
