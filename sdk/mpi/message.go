package mpi

import (
	"cmp"
	"unsafe"

	"github.com/wrun-dev/wrun/sdk/internal/raw"
)

// Numbers that stand in for a rank, a tag or an index.
const (
	AnySource = raw.AnySource
	AnyTag    = raw.AnyTag
	// ProcNull is a rank with which every operation succeeds at once, and moves nothing.
	ProcNull = raw.ProcNull
	// Root is what the root passes for itself in a collective on an intercommunicator.
	Root      = raw.Root
	Undefined = raw.Undefined
	// MaxTag is the largest tag.
	MaxTag = raw.TagMax
)

// Send sends data to rank dest. It returns when data may be changed again, which
// may be only once it has been received.
func Send[T any](c Comm, data []T, dest, tag int) error {
	return send("Send", raw.SendStandard, c, regionOf(data), dest, tag, nil)
}

// Ssend is [Send] that always waits until the receive has started.
func Ssend[T any](c Comm, data []T, dest, tag int) error {
	return send("Ssend", raw.SendSynchronous, c, regionOf(data), dest, tag, nil)
}

// Bsend is [Send] that never waits. It needs room from [AttachBuffer].
func Bsend[T any](c Comm, data []T, dest, tag int) error {
	return send("Bsend", raw.SendBuffered, c, regionOf(data), dest, tag, nil)
}

// Rsend is [Send] with the promise that the receive has started.
func Rsend[T any](c Comm, data []T, dest, tag int) error {
	return send("Rsend", raw.SendReady, c, regionOf(data), dest, tag, nil)
}

// Isend starts a [Send].
func Isend[T any](c Comm, data []T, dest, tag int) (Request, error) {
	return isend("Isend", raw.SendStandard, c, regionOf(data), dest, tag)
}

// Issend starts an [Ssend].
func Issend[T any](c Comm, data []T, dest, tag int) (Request, error) {
	return isend("Issend", raw.SendSynchronous, c, regionOf(data), dest, tag)
}

// Ibsend starts a [Bsend].
func Ibsend[T any](c Comm, data []T, dest, tag int) (Request, error) {
	return isend("Ibsend", raw.SendBuffered, c, regionOf(data), dest, tag)
}

// Irsend starts an [Rsend].
func Irsend[T any](c Comm, data []T, dest, tag int) (Request, error) {
	return isend("Irsend", raw.SendReady, c, regionOf(data), dest, tag)
}

func send(call string, mode int32, c Comm, r region, dest, tag int, request *int32) error {
	if r.fault != nil {
		return r.fault.in(call)
	}
	return check(call, raw.Send(mode, r.at, int64(r.count), int32(r.datatype), narrow(dest), narrow(tag), int32(c), request))
}

func isend(call string, mode int32, c Comm, r region, dest, tag int) (Request, error) {
	return started(send(call, mode, c, r, dest, tag, &scratch.request), held{send: r.at})
}

// Recv waits for a message and puts it at the start of data. A longer message is
// [ErrTruncate].
func Recv[T any](c Comm, data []T, source, tag int) (Status, error) {
	r := regionOf(data)
	err := recv("Recv", c, r, source, tag, nil)
	return scratch.status.decode(r.size), err
}

// Irecv starts a [Recv].
func Irecv[T any](c Comm, data []T, source, tag int) (Request, error) {
	r := regionOf(data)
	return started(recv("Irecv", c, r, source, tag, &scratch.request), held{recv: r.at, size: r.size})
}

func recv(call string, c Comm, r region, source, tag int, request *int32) error {
	status := freshStatus()
	if r.fault != nil {
		return r.fault.in(call)
	}
	return check(call, raw.Recv(r.at, int64(r.count), int32(r.datatype), narrow(source), narrow(tag), int32(c), status, request))
}

// RecvNew receives a message of any length into a new slice.
func RecvNew[T any](c Comm, source, tag int) ([]T, Status, error) {
	r := regionOf[T](nil)
	if r.fault != nil {
		return nil, Status{}, r.fault.in("RecvNew")
	}
	message, status, err := c.Mprobe(source, tag)
	if err != nil {
		return nil, status, err
	}
	data := make([]T, status.Bytes/max(r.size, 1))
	status, err = Mrecv(message, data)
	return data, status, err
}

// Sendrecv sends and receives at once, so a ring of ranks cannot deadlock in it.
// Send and recv may be the same slice.
func Sendrecv[T any](c Comm, send []T, dest, sendTag int, recv []T, source, recvTag int) (Status, error) {
	r := regionOf(recv)
	err := sendrecv("Sendrecv", c, regionOf(send), dest, sendTag, r, source, recvTag, nil)
	return scratch.status.decode(r.size), err
}

// Isendrecv starts a [Sendrecv].
func Isendrecv[T any](c Comm, send []T, dest, sendTag int, recv []T, source, recvTag int) (Request, error) {
	s, r := regionOf(send), regionOf(recv)
	return started(sendrecv("Isendrecv", c, s, dest, sendTag, r, source, recvTag, &scratch.request), held{s.at, r.at, r.size})
}

func sendrecv(call string, c Comm, s region, dest, sendTag int, r region, source, recvTag int, request *int32) error {
	status := freshStatus()
	if fault := cmp.Or(s.fault, r.fault); fault != nil {
		return fault.in(call)
	}
	return check(call, raw.Sendrecv(
		s.orInPlace(r.holds(s, 0, r.count)), int64(s.count), int32(s.datatype), narrow(dest), narrow(sendTag),
		r.at, int64(r.count), int32(r.datatype), narrow(source), narrow(recvTag), int32(c), status, request))
}

// orInPlace gives an address for an import. The number that stands for "in place"
// must not be stored: Go takes it for a corrupt pointer when it moves a stack.
func (r region) orInPlace(inPlace bool) unsafe.Pointer {
	if inPlace {
		return pointer(raw.InPlace)
	}
	return r.at
}

// A Message is one that a matched probe has taken, and that only [Mrecv] or
// [Imrecv] can now receive.
type Message int32

// Probe waits until a message could be received, and describes it.
func (c Comm) Probe(source, tag int) (Status, error) {
	return c.probe("Probe", source, tag, nil, nil)
}

// Iprobe is [Comm.Probe] without blocking.
func (c Comm) Iprobe(source, tag int) (status Status, found bool, err error) {
	status, err = c.probe("Iprobe", source, tag, &scratch.found, nil)
	return status, scratch.found != 0, err
}

// Mprobe is [Comm.Probe] that also takes the message.
func (c Comm) Mprobe(source, tag int) (m Message, status Status, err error) {
	status, err = c.probe("Mprobe", source, tag, nil, (*int32)(&m))
	return m, status, err
}

// Improbe is [Comm.Mprobe] without blocking.
func (c Comm) Improbe(source, tag int) (m Message, status Status, found bool, err error) {
	status, err = c.probe("Improbe", source, tag, &scratch.found, (*int32)(&m))
	return m, status, scratch.found != 0, err
}

func (c Comm) probe(call string, source, tag int, found, message *int32) (Status, error) {
	scratch.found = 0
	err := check(call, raw.Probe(narrow(source), narrow(tag), int32(c), found, message, freshStatus()))
	return scratch.status.decode(0), err
}

// Mrecv receives the message of a matched probe.
func Mrecv[T any](m Message, data []T) (Status, error) {
	r := regionOf(data)
	err := mrecv("Mrecv", m, r, nil)
	return scratch.status.decode(r.size), err
}

// Imrecv starts an [Mrecv].
func Imrecv[T any](m Message, data []T) (Request, error) {
	r := regionOf(data)
	return started(mrecv("Imrecv", m, r, &scratch.request), held{recv: r.at, size: r.size})
}

func mrecv(call string, m Message, r region, request *int32) error {
	status := freshStatus()
	if r.fault != nil {
		return r.fault.in(call)
	}
	return check(call, raw.RecvMatched(r.at, int64(r.count), int32(r.datatype), (*int32)(&m), status, request))
}

// BufferAutomatic is the size of a buffer that grows as it is needed.
const BufferAutomatic = raw.BufferAutomatic

// AttachBuffer allows that many bytes of the rank's buffered sends to be under way.
func AttachBuffer(size int) error {
	return check("AttachBuffer", raw.SendBuffer(raw.BufferAttach, raw.CommNull, int64(size), nil))
}

// DetachBuffer waits until the buffered sends are gone, and allows no more.
func DetachBuffer() error {
	return check("DetachBuffer", raw.SendBuffer(raw.BufferDetach, raw.CommNull, 0, nil))
}
