package comm

import (
	"github.com/wrun-dev/wrun/host/internal/datatype"
	"github.com/wrun-dev/wrun/host/internal/sched"
)

// pushLimit is the most that is better copied by its sender alone. The sender has the
// data in its cache; a rank that fetches it makes the sender pay again for each line
// that it next writes.
const pushLimit = 8 << 20

// transfer moves a message from the sender's memory to the receiver's.
type transfer struct {
	work
	send, receive *Request
}

// copyMessage moves a message that has found its receive. R has started one of the two.
func (r *Rank) copyMessage(send, receive *Request, e envelope) {
	size := receive.expect(e, send.data.Len())
	mine, other := send, receive.rank
	if other == r {
		mine, other = receive, send.rank
	}
	_, sendFlat := send.data.Bytes()
	_, receiveFlat := receive.data.Bytes()
	flat, effort, parts := sendFlat && receiveFlat, size, 1
	if !flat {
		effort *= 2
	}
	if other != r {
		parts = r.world.partsFor(effort, 2)
	}
	pushed := flat && size <= pushLimit && !r.world.Crowded()
	if parts == 1 || pushed && mine == send {
		datatype.Copy(&receive.data, 0, &send.data, 0, size)
		receive.completeBy(r)
		send.completeBy(r)
		return
	}
	if mine.transfer == nil {
		mine.transfer = new(transfer)
	}
	t := mine.transfer
	t.send, t.receive = send, receive
	home := 0
	switch {
	case pushed:
		t.start(t, 1)
		t.leaveTo(other)
	case r.world.Crowded():
		t.start(t, parts)
		r.world.runInCrowd(&t.work, parts, effort, r)
		return
	default:
		t.start(t, parts)
		if r.index > other.index {
			home = parts / 2
		}
		other.recruit(&t.work, parts/2-home, effort)
	}
	t.run(home, r)
}

// leaveTo gives a rank that may be spinning a moment to take the work.
func (w *work) leaveTo(r *Rank) {
	r.invite(w, 0)
	for i := 0; i < 2*sched.BusyPolls && w.open.Load() != 0 && r.loadState().phase() == awake; {
		i++
	}
}

func (t *transfer) runPart(part, parts int) {
	from, to := share(t.receive.Status.Bytes, lineSize, part, parts)
	datatype.Copy(&t.receive.data, from, &t.send.data, from, to-from)
}

func (t *transfer) finish(by *Rank) {
	send, receive := t.send, t.receive
	receive.completeBy(by)
	send.completeBy(by)
}
