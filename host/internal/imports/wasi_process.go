package imports

import (
	"context"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"runtime"

	"github.com/wrun-dev/wrun/host/internal/wasi"
)

// le is the byte order of wasm, and so of WASI's records.
var le = binary.LittleEndian

func errnoOf(err error) int32 {
	if _, ok := errors.AsType[badPointer](err); ok {
		return int32(wasi.ErrFault)
	}
	return int32(wasi.ErrnoOf(err))
}

// records returns a view of count records of a size.
func (e *Env) records(address, count, size uint32) ([]byte, error) {
	length := uint64(count) * uint64(size)
	view, ok := e.Bytes(address, uint32(length))
	if !ok || uint64(len(view)) != length {
		return nil, wasi.ErrFault
	}
	return view, nil
}

func (e *Env) argsGet(pointers, text uint32) error {
	return e.putStrings(e.System.Args(), pointers, text)
}

func (e *Env) argsSizesGet(count, size *uint32) error {
	*count, *size = measureStrings(e.System.Args())
	return nil
}

func (e *Env) environGet(pointers, text uint32) error {
	return e.putStrings(e.System.Environ(), pointers, text)
}

func (e *Env) environSizesGet(count, size *uint32) error {
	*count, *size = measureStrings(e.System.Environ())
	return nil
}

func measureStrings(list []string) (count, size uint32) {
	for _, s := range list {
		size += uint32(len(s)) + 1
	}
	return uint32(len(list)), size
}

// putStrings lays out a list as C does: pointers to texts that each end in a zero.
func (e *Env) putStrings(list []string, pointersAt, textAt uint32) error {
	count, size := measureStrings(list)
	pointers, ok1 := sliceAt[uint32](e, pointersAt, count)
	text, ok2 := e.Bytes(textAt, size)
	if !ok1 || !ok2 {
		return wasi.ErrFault
	}
	text = text[:0]
	for i, s := range list {
		pointers[i] = textAt + uint32(len(text))
		text = append(append(text, s...), 0)
	}
	return nil
}

func (e *Env) clockResGet(clock uint32, resolution *uint64) error {
	_, err := e.System.Now(wasi.Clock(clock))
	*resolution = 1
	return err
}

func (e *Env) clockTimeGet(clock uint32, _ uint64, time *uint64) (err error) {
	*time, err = e.System.Now(wasi.Clock(clock))
	return err
}

func (e *Env) pollOneoff(subscriptionsAt, eventsAt, count uint32, ready *uint32) error {
	const subscriptionSize, eventSize = 48, 32
	in, err1 := e.records(subscriptionsAt, count, subscriptionSize)
	out, err2 := e.records(eventsAt, count, eventSize)
	if err := errors.Join(err1, err2); err != nil {
		return err
	}
	if count > 4*wasi.MaxDescriptors {
		return wasi.ErrInval
	}
	subscriptions := make([]wasi.Subscription, count)
	for i := range subscriptions {
		r := in[i*subscriptionSize:]
		subscriptions[i] = wasi.Subscription{
			UserData: le.Uint64(r), Type: wasi.EventType(r[8]),
			Source: le.Uint32(r[16:]), Time: le.Uint64(r[24:]), Absolute: r[40]&1 != 0,
		}
	}
	events, err := e.System.Poll(e, subscriptions)
	for i, event := range events {
		var hangUp uint64
		if event.Ended {
			hangUp = 1
		}
		putWords(out[i*eventSize:], event.UserData, uint64(event.Errno)|uint64(event.Type)<<16, event.Bytes, hangUp)
	}
	*ready = uint32(len(events))
	return e.haltIfInterrupted(err)
}

// haltIfInterrupted ends a guest whose wait was cut short. Runtimes take a
// failed sleep for a fatal error, or try it again for ever.
func (e *Env) haltIfInterrupted(err error) error {
	if err != nil && wasi.ErrnoOf(err) == wasi.ErrCanceled {
		return Halt(context.Cause(e.Context()))
	}
	return err
}

func putWords(record []byte, words ...uint64) {
	for i, word := range words {
		le.PutUint64(record[8*i:], word)
	}
}

func (*Env) procExit(code uint32) error { return Halt(Exit{Code: int(int32(code))}) }

func (*Env) procRaise(uint32) error { return wasi.ErrNoSys }

func (*Env) randomGet(out []byte) error {
	_, err := rand.Read(out)
	return err
}

func (*Env) schedYield() error {
	runtime.Gosched()
	return nil
}

func (e *Env) sockAccept(fd, _, _ uint32) error        { return e.System.Socket(fd) }
func (e *Env) sockRecv(fd, _, _, _, _, _ uint32) error { return e.System.Socket(fd) }
func (e *Env) sockSend(fd, _, _, _, _ uint32) error    { return e.System.Socket(fd) }
func (e *Env) sockShutdown(fd, _ uint32) error         { return e.System.Socket(fd) }
