package match

import (
	"fmt"
	"math"
	"sync/atomic"

	"github.com/wrun-dev/wrun/abi"
	"github.com/wrun-dev/wrun/host/internal/mpi/datatype"
	"github.com/wrun-dev/wrun/host/internal/mpi/group"
	"github.com/wrun-dev/wrun/host/internal/mpi/progress"
	"github.com/wrun-dev/wrun/host/internal/mpi/transport"
)

type opKind uint8

const (
	sendOp opKind = iota
	receiveOp
	probeOp
	matchedProbeOp
)

// op is a send, a receive or a probe. It implements [progress.Driver].
type op struct {
	opState
	// These outlive reuse, so that their memory does.
	scratch  datatype.Scratch
	transfer *transfer
}

type opState struct {
	progress.Request
	data      datatype.Buffer
	kind      opKind
	ticket    uint32 // tells a send from the rank's others
	at        *Endpoint
	peer, tag int
	queued    entry[op] // a receive among those that are posted
	message   *message  // a send that waits for its receive, or what a probe took
	charged   *sendBuffer
	offer     offerID
	via       atomic.Pointer[transport.Peer] // the process whose link has its data
}

func (e *Endpoint) newOp(kind opKind, name string, data *datatype.Buffer, peer, tag int) *op {
	in := e.inbox
	o, outside := in.ops.Get(), e.spans && (peer == abi.AnySource || peer >= 0 && e.local(peer) == nil)
	o.Init(in.rank, o, name, e.View)
	if flat, ok := data.Bytes(); ok {
		o.data.SetBytes(flat) // To copy a struct that was just written would stall the processor.
	} else {
		o.data = *data
	}
	o.kind, o.at, o.peer, o.tag = kind, e, peer, tag
	if kind == sendOp {
		in.serial = max(in.serial+1, 1) // 0 is the ticket of the sends that cannot be cancelled.
		o.ticket = in.serial
	} else {
		o.queued.envelope = envelope{int32(peer), int32(tag)}
	}
	if outside {
		o.Outside = true
		e.Hold()
	}
	return o
}

// end completes the op.
func (o *op) end(err error) {
	if o.charged != nil {
		o.charged.refund(o.data.Len())
	}
	o.Complete(err)
}

func (o *op) Recycle() {
	if o.Outside {
		o.at.Release()
	}
	if len(o.scratch) > 0 {
		o.scratch.Release()
	}
	in := o.at.inbox
	o.opState = opState{}
	in.ops.Put(o)
}

func (o *op) Cancel() {
	switch {
	case o.peer == abi.ProcNull:
	case o.kind != sendOp:
		if o.unpost() {
			o.Status.Cancelled = true
			o.end(nil)
		}
	case o.Outside:
		o.cancelOffer()
	default:
		to := o.at.local(o.peer)
		o.at.inbox.lockFor(to.inbox)
		defer to.inbox.mu.Unlock()
		if to.dropMessage(o.envelope(), o.ticket) {
			o.Status.Cancelled = true
		}
	}
}

func (o *op) TakeBack(overdue bool) {
	switch p := o.via.Load(); {
	case o.kind == sendOp && !o.Outside:
		o.detach()
	case o.kind != sendOp && o.unpost(), (o.kind == sendOp || p != nil) && o.at.context.takeOffer(o.offer) != nil:
		o.end(progress.ErrWithdrawn)
	case overdue && p != nil:
		p.DropStalled()
	}
}

func (o *op) Missing() int {
	e := o.at
	among, need := group.Span{First: e.Others.First + o.peer, Size: 1}, 1
	if o.peer == abi.AnySource {
		if among, need = e.Others, e.Others.Size; !e.IsInter() {
			need-- // the rank itself
		}
	}
	// Whatever a rank did before it left has arrived by now, so the op's state is final.
	if count, number := e.Departed(among, math.MaxUint64); count >= need && o.unmatched() {
		return number
	}
	return -1
}

// unmatched reports whether the op still waits for another rank to come.
func (o *op) unmatched() bool {
	in := o.at.inbox
	if o.kind == sendOp {
		if o.Outside {
			return o.offered()
		}
		in = o.at.local(o.peer).inbox
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	if o.kind == sendOp {
		return o.message != nil
	}
	in.drainRings()
	return in.probe == o || o.queued.value != nil
}

func (o *op) Describe() string {
	peer, tag := fmt.Sprintf(" from rank %d", o.peer), fmt.Sprintf(", tag %d", o.tag)
	if o.kind == sendOp {
		peer = fmt.Sprintf(" to rank %d", o.peer)
	} else if o.peer == abi.AnySource {
		peer = " from any rank"
	}
	if o.tag == abi.AnyTag {
		tag = ", any tag"
	}
	return peer + tag
}

// IsSend reports whether a request is that of a send.
func IsSend(q *progress.Request) bool {
	o, ok := q.Driver.(*op)
	return ok && o.kind == sendOp
}
