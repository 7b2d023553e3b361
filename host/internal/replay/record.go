package replay

import (
	"time"

	"github.com/wrun-dev/wrun/host/internal/engine"
)

// function logs the calls of one of the engine's.
type function struct {
	instance *Instance
	inner    engine.Func
	index    int // in Instance.funcs
	engine.Signature
}

// Func implements [engine.Instance].
func (in *Instance) Func(name string) engine.Func {
	inner := in.Instance.Func(name)
	if inner == nil {
		return nil
	}
	f := in.byName[name]
	if f == nil {
		f = &function{in, inner, len(in.funcs), in.exports[name]}
		in.funcs, in.byName[name] = append(in.funcs, f), f
	}
	return f
}

func (f *function) Call(stack []uint64) (err error) {
	in := f.instance
	if in.reserve(1 + len(f.Params)) {
		in.log.add(recordCall, f.index, stack[:len(f.Params)])
	}
	if in.timed > 0 && !in.off {
		began := time.Now()
		err = f.inner.Call(stack)
		in.work += time.Since(began)
	} else {
		err = f.inner.Call(stack)
	}
	if err != nil {
		in.off = true // Where it was stopped, for one, cannot be played again.
		return err
	}
	if in.reserve(1 + len(f.Results)) {
		in.log.add(recordReturn, 0, stack[:len(f.Results)])
	}
	return nil
}

// CallWith is [Instance.Wrote] and then a call of f, which takes two values and gives one. To make
// room for both records at once saves a short call of a component a twelfth of its time.
func (in *Instance) CallWith(f engine.Func, written []byte, stack *[2]uint64) error {
	logged, ok := f.(*function)
	words := wordsFor(len(written))
	if !ok || in.timed > 0 || words == 0 || !in.reserve(words+5) {
		in.Wrote(written)
		return f.Call(stack[:])
	}
	at := len(in.log)
	in.log = in.log[:at+words+5]
	r := in.log[at:]
	r[0], r[1] = head(recordWrite, len(written)), address(written)
	r[words+2], r[words+3], r[words+4] = head(recordCall, logged.index), stack[0], stack[1]
	copy(asBytes(r[2:]), written)
	if err := logged.inner.Call(stack[:]); err != nil {
		in.off = true
		return err
	}
	if in.reserve(2) {
		in.log = append(in.log, head(recordReturn, 0), stack[0])
	}
	return nil
}

// recorder is the Host that the engine sees.
type recorder Instance

func (r *recorder) Import(index int, stack []uint64) error {
	in := (*Instance)(r)
	switch {
	case in.replay != nil:
		return in.playImport(index, stack)
	case in.off:
		return in.host.Import(index, stack)
	case in.timed > 0:
		// An import is not run again, so its time does not count. That of its calls does.
		defer func(began time.Time) { in.work -= time.Since(began) }(time.Now())
	}
	err := in.host.Import(index, stack)
	if results := len(in.hostFuncs[index].Results); err == nil && in.reserve(1+results) {
		in.log.add(recordImport, index, stack[:results])
	}
	return err
}

// Try leaves each import to Import.
func (*recorder) Try(int, []uint64) error { return engine.ErrWouldBlock }
