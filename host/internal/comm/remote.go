package comm

import (
	"bytes"
	"math"

	"github.com/wrun-dev/wrun/abi"
)

// remoteEagerLimit is the size of the largest message that goes to another process
// before it is asked for, while there is credit. Any other is offered, accepted and
// then sent.
const remoteEagerLimit = 1 << 20

// offerID names a message that a rank of some process has offered.
type offerID struct {
	index  int32
	ticket uint32
}

// body is what follows the head of a frame, and has not been read.
type body struct {
	size int
	read func([]byte) error
}

// bytes reads the body into memory that it adds to l.
func (b body) bytes(l *loans) ([]byte, error) {
	if b.size == 0 {
		return nil, nil
	}
	data := l.borrow(b.size)
	return data, b.read(data)
}

// messageHead returns the head of a frame about q's message.
func (q *Request) messageHead(dst []byte, kind int64) []byte {
	c := q.comm
	return appendNumbers(dst, kind, int64(c.space.id), int64(c.peers.first+q.peer), int64(c.Rank()), int64(q.tag))
}

func (p *peer) startSend(q *Request, synchronous bool) {
	if err := p.failure(); err != nil {
		q.complete(err)
		return
	}
	p.count(1)
	r, size := q.rank, q.data.Len()
	if synchronous || size > remoteEagerLimit || !p.spend(cost(size)) {
		q.offer = offerID{int32(r.index), q.ticket}
		r.head = appendNumbers(q.messageHead(r.head[:0], frameOffer), int64(q.ticket), size)
		if p.remember(p.sending, q) {
			p.send(r.head, nil, nil)
		}
		return
	}
	r.head = q.messageHead(r.head[:0], frameEager)
	if size > inlineLimit {
		p.sendData(r.head, q, size)
		return
	}
	r.head = pack(r.head, &q.data)
	p.send(r.head, nil, nil)
	q.completeBy(r)
}

func (p *peer) count(messages int64) {
	if p.sameJob {
		p.world.balance.Add(messages)
	}
}

func (p *peer) spend(bytes int64) bool {
	if p.credit.Add(-bytes) >= 0 {
		return true
	}
	p.credit.Add(bytes)
	return false
}

// refund notes that an eager message from p no longer takes up memory.
func (p *peer) refund(size int64) { p.owed.Add(cost(size)) }

func (p *peer) repay() {
	if p.owed.Load() >= repayAt {
		p.tell(frameCredit, p.owed.Swap(0))
	}
}

// sendData sends the first bytes of q's message as the body of a frame, and ends q.
func (p *peer) sendData(head []byte, q *Request, size int64) {
	data, flat := q.data.Bytes()
	if !flat {
		data = q.loans.pack(&q.data)
	}
	q.via.Store(p)
	p.send(head, data[:size], func(err error) {
		if err != nil {
			err = abi.Errorf(abi.ErrProcAborted, "the message could not be sent: %w", err)
		}
		q.complete(err)
	})
}

// remember files q under its offer, or fails it if p is lost.
func (p *peer) remember(table map[offerID]*Request, q *Request) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if err := p.failure(); err != nil {
		q.complete(err)
		return false
	}
	table[q.offer] = q
	return true
}

// take removes the request for an offer, and returns it or nil.
func (p *peer) take(table map[offerID]*Request, id offerID) *Request {
	p.mu.Lock()
	defer p.mu.Unlock()
	q := table[id]
	delete(table, id)
	return q
}

// offering reports whether q's message has been offered and not accepted.
func (p *peer) offering(q *Request) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.sending[q.offer] == q
}

func (p *peer) cancelSend(q *Request) {
	if p.offering(q) {
		p.send(appendNumbers(q.messageHead(nil, frameCancel), int64(q.ticket)), nil, nil)
	}
}

// accept asks for a message that was offered, now that it has a receive.
func (p *peer) accept(q *Request, e envelope, size int64, ticket uint32) {
	id := offerID{q.comm.seatOfPeer(int(e.source)).member.index, ticket}
	size, q.offer = q.expect(e, size), id
	q.via.Store(p)
	if p.remember(p.receiving, q) {
		p.tell(frameAccept, int64(id.index), int64(id.ticket), size)
	}
}

// readInto ends a receive whose status is set with the body of a frame.
func (p *peer) readInto(q *Request, b body) (err error) {
	size := q.Status.Bytes
	if flat, ok := q.data.Bytes(); ok && size > 0 && size == int64(b.size) {
		q.via.Store(p)
		err = b.read(flat[:size])
	} else if data, readErr := b.bytes(&q.loans); readErr != nil {
		err = readErr
	} else if int64(len(data)) < size {
		err = errGarbage
	} else {
		q.data.Unpack(data[:size], 0)
	}
	if err != nil {
		q.complete(abi.Errorf(abi.ErrProcAborted, "the message was cut short: %w", err))
	} else {
		q.complete(nil)
	}
	return err
}

func (p *peer) receive(head []byte, b body) error {
	d := &decoder{rest: head}
	kind, first := d.number(), d.number()
	hasBody := kind == frameEager || kind == frameParcel || kind == frameData || kind == frameRelay || kind == frameRelayed
	switch {
	case d.bad || kind < frameEager || kind > frameLost || b.size > 0 && !hasBody:
		return errGarbage
	case kind <= frameDeparted:
		defer p.repay()
		return p.receiveFor(spaceID(first), kind, d, b)
	case kind <= frameWithdrawn:
		return p.receiveAnswer(kind, offerID{int32(first), uint32(d.number())}, d, b)
	case kind == frameCredit:
		p.credit.Add(first)
	case kind == frameRelay:
		return p.relay(processID(first), d.rest, b)
	case kind == frameRelayed:
		if from := p.world.learn(processID(first), p); from != nil {
			return from.receive(d.rest, b)
		}
		return errGarbage
	default:
		if other := p.world.learn(processID(first), nil); other != nil && other.via == p {
			other.lose(abi.Errorf(abi.ErrProcAborted, "the process that led to it has lost it"))
		}
	}
	return nil
}

// receiveAnswer takes a frame about an offer. Its request may have been withdrawn.
func (p *peer) receiveAnswer(kind int64, id offerID, d *decoder, b body) error {
	table := p.receiving
	if kind == frameAccept || kind == frameCancelled {
		table = p.sending
	}
	switch q := p.take(table, id); {
	case q == nil && kind == frameAccept:
		p.tell(frameWithdrawn, int64(id.index), int64(id.ticket))
	case q == nil:
		_, err := b.bytes(new(loans))
		return err
	case kind == frameAccept:
		size := d.within(0, int(q.data.Len())+1)
		p.sendData(appendNumbers(nil, frameData, int64(id.index), int64(id.ticket)), q, int64(size))
	case kind == frameData:
		return p.readInto(q, b)
	case kind == frameCancelled:
		q.Status.Cancelled = true
		q.complete(nil)
	default:
		q.complete(errWithdrawn)
	}
	return d.fault()
}

// earlyFrame has arrived for a space that no local rank has made yet.
type earlyFrame struct {
	from       *peer
	kind       int64
	rest, data []byte
}

func (f earlyFrame) deliver(s *space) error {
	return f.from.receiveIn(s, f.kind, &decoder{rest: f.rest}, body{len(f.data), func(dst []byte) error {
		copy(dst, f.data)
		return nil
	}})
}

func (p *peer) receiveFor(id spaceID, kind int64, d *decoder, b body) error {
	w := p.world
	w.mu.Lock()
	s := w.spaces[id]
	w.mu.Unlock()
	if s != nil {
		return p.receiveIn(s, kind, d, b)
	}
	data, err := b.bytes(new(loans))
	if err != nil {
		return err
	}
	f := earlyFrame{p, kind, bytes.Clone(d.rest), data}
	w.mu.Lock()
	if s = w.spaces[id]; s == nil {
		w.early[id] = append(w.early[id], f)
	}
	w.mu.Unlock()
	if s != nil {
		return f.deliver(s)
	}
	return nil
}

// replayEarly delivers the frames that came before s was made. The world is locked,
// so no later one can overtake them.
func (w *World) replayEarly(s *space) {
	for _, f := range w.early[s.id] {
		if err := f.deliver(s); err != nil {
			f.from.wire.Lost(err)
		}
	}
	delete(w.early, s.id)
}

func (p *peer) receiveIn(s *space, kind int64, d *decoder, b body) error {
	if kind == frameParcel {
		id := exchangeID{uint64(d.number()), uint32(d.number())}
		parcel := borrow(b.size + len(d.rest))
		if copy((*parcel)[b.size:], d.rest); b.size > 0 {
			if err := b.read((*parcel)[:b.size]); err != nil {
				return err
			}
		}
		if d.bad || len(s.processes) == 1 {
			return errGarbage
		}
		s.receiveParcel(parcelID{id, p.id}, parcel)
		return nil
	}
	seat := d.within(0, len(s.seats))
	if kind == frameDeparted {
		if collectives := d.number(); !d.bad && s.seats[seat].member.process == p.id {
			s.depart(seat, uint64(collectives))
			return nil
		}
		return errGarbage
	}
	c := s.seats[seat].comm
	if c == nil {
		return errGarbage
	}
	e := envelope{int32(d.within(0, c.peers.size)), int32(d.within(math.MinInt32, math.MaxInt32+1))}
	if d.bad || e.tag < 0 && e.tag > hiddenTag || c.seatOfPeer(int(e.source)).member.process != p.id {
		return errGarbage
	}
	if kind == frameEager {
		return p.receiveEager(c, e, d.rest, b)
	}
	ticket := uint32(d.number())
	if kind == frameOffer {
		p.receiveOffer(c, e, ticket, int64(d.within(0, math.MaxInt)))
		return d.fault()
	}
	c.rank.inbox.mu.Lock()
	dropped := c.dropMessage(e, ticket)
	c.rank.inbox.mu.Unlock()
	if dropped {
		p.tell(frameCancelled, int64(c.seatOfPeer(int(e.source)).member.index), int64(ticket))
	}
	return d.fault()
}

func (p *peer) receiveEager(c *Comm, e envelope, inline []byte, b body) error {
	if b.size > remoteEagerLimit {
		return errGarbage
	}
	defer p.count(-1)
	in, size := &c.rank.inbox, int64(b.size)
	in.mu.Lock()
	if size == 0 {
		c.arrive(e, inline, 0, p, nil)
		in.mu.Unlock()
		return nil
	}
	q := c.takeReceive(e)
	in.mu.Unlock()
	if q != nil {
		q.expect(e, size)
		p.refund(size)
		return p.readInto(q, b)
	}
	var room loans
	defer room.repay()
	data, err := b.bytes(&room)
	if err != nil {
		return err
	}
	in.mu.Lock()
	if q = c.takeReceive(e); q == nil {
		m := c.newMessage(e, size, 0)
		m.copied, m.from = data, p
		m.loans.adopt(&room)
		c.rank.charge(cost(size))
		c.enqueue(m)
	}
	in.mu.Unlock()
	if q != nil {
		p.refund(size)
		q.fill(e, data, nil)
	}
	return nil
}

func (p *peer) receiveOffer(c *Comm, e envelope, ticket uint32, size int64) {
	defer p.count(-1)
	c.rank.inbox.mu.Lock()
	q := c.takeReceive(e)
	if q == nil {
		m := c.newMessage(e, size, ticket)
		m.from, m.offered = p, true
		c.enqueue(m)
	}
	c.rank.inbox.mu.Unlock()
	if q != nil {
		p.accept(q, e, size, ticket)
	}
}
