package comm

import "github.com/wrun-dev/wrun/host/internal/datatype"

// The most that one rank, and all together, put in a pool.
const (
	shareLimit = 32 << 10
	poolLimit  = 1 << 20
)

// pool has copies of what crowded ranks bring to a small collective in which all give and
// all take. Each core then serves its own ranks, and touches nothing of the others'.
type pool struct {
	complete bool // it has the part of every rank that has come
	each     int
	room     []byte // the parts by seat, and then the result of a reduction
}

func (call *Collective) fitsPool(each int) bool {
	return call.blocking && call.Send.Len() == int64(each) && (!call.Reduces || call.kernel != nil && each <= chunkBytes)
}

// begin readies the pool for a meeting, whose first call this is.
func (p *pool) begin(m *meeting, call *Collective) {
	s, size := m.space, call.Send.Len()
	p.complete = s.world.crowded() && len(s.processes) == 1 && !s.inter() &&
		call.shape.send&call.shape.recv&atEach != 0 && !call.shape.scans && !call.Send.Varies &&
		0 < size && size <= shareLimit && size*int64(len(s.seats)) <= poolLimit
	if p.complete {
		p.each, p.room = int(size), m.loans.borrow(int(size)*(len(s.seats)+1))
	}
}

func (p *pool) add(c *Comm, call *Collective) {
	switch {
	case !p.complete:
	case call.fitsPool(p.each):
		pack(p.part(c.seat)[:0], &call.Send.Data)
	default:
		p.complete = false
	}
}

func (p *pool) part(seat int) []byte { return p.room[seat*p.each:][:p.each] }

// reduce computes the result, if there is one, on the thread of r.
func (p *pool) reduce(m *meeting, r *Rank) {
	if m.shape.reduces {
		copy(p.part(len(m.calls)), r.reduceParts(m.kernel, len(m.calls), p.part))
	}
}

func (p *pool) deliver(q *Request) error {
	if !q.part.Reduces {
		return q.comm.readParts(q.part, p.part)
	}
	q.part.store(p.part(q.comm.Size()), 0)
	return nil
}

// reduceParts reduces copies of the operands of all seats, each of at most chunkBytes. The
// result is valid until the next call.
func (r *Rank) reduceParts(kernel datatype.Kernel, seats int, part func(seat int) []byte) []byte {
	r.nodes = r.nodes[:0]
	for seat := range seats {
		r.nodes = appendNode(r.nodes, 0, seat, 0, part(seat))
	}
	return r.reducer.reduce(kernel, r.nodes, 0, int64(len(r.nodes[0].data)))
}

// readParts fills the buffers of a call that only moves data from copies of what each seat sends.
func (c *Comm) readParts(call *Collective, part func(seat int) []byte) (err error) {
	var in, out datatype.Buffer
	sources := c.sources(call)
	for seat := sources.first; seat < sources.end(); seat++ {
		data := part(seat)
		if call.shape.send&split != 0 {
			each := len(data) / c.peers.size
			data = data[c.seat*each:][:each]
		}
		if flat := call.Recv.flatBlock(seat); len(flat) == len(data) && len(data) > 0 {
			copy(flat, data)
			continue
		}
		out.SetBytes(data)
		if failure := copyBlock(call.Recv.block(seat, &in), &out, seat, 0, 1); failure != nil {
			err = failure
		}
	}
	return err
}
