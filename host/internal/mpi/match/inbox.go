// Package match is MPI's point-to-point communication: it matches sends with receives, and
// moves their data within this process or to another. It knows nothing of collectives or of
// how communicators are made.
//
// A message takes one of four ways. A small one to a rank that spins goes through a ring
// (ring.go). Any other in this process is matched under the receiver's lock, and copied
// either at once, to wait, or when its receive comes (send.go, copy.go). One to another
// process goes as frames (remote.go).
//
// Locks are taken in this order: an [Inbox], a [Context], a buffer for buffered sends.
package match

import (
	"sync"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/cpu"

	"github.com/wrun-dev/wrun/abi"
	"github.com/wrun-dev/wrun/host/internal/mpi/datatype"
	"github.com/wrun-dev/wrun/host/internal/mpi/group"
	"github.com/wrun-dev/wrun/host/internal/mpi/progress"
	"github.com/wrun-dev/wrun/host/internal/mpi/transport"
)

// The memory that a rank's unreceived messages may take is a share of totalBacklog, within
// these bounds. Past that, senders wait.
const (
	totalBacklog = 256 << 20
	minBacklog   = 256 << 10
	maxBacklog   = 32 << 20
)

// Inbox is what one rank needs for messages, in all its communicators.
type Inbox struct {
	// What senders read often, and anyone writes seldom.
	rank    *progress.Rank
	backlog int64
	full    atomic.Bool // the backlog is used up
	rings   atomic.Pointer[[]*ring]
	distances
	_ cpu.CacheLinePad

	mu       sync.Mutex // guards these, and the queues of the rank's endpoints
	probe    *op        // the blocking probe that the rank is in
	messages int        // that have arrived and have not been received
	held     int64      // the memory that their copies take
	spare    progress.FreeList[message]
	ringFrom []*ring // by the index of the sender
	_        cpu.CacheLinePad

	// The rest belongs to the rank's own thread.
	ringTo  []*ring // by the index of the receiver; nil if the process is oversubscribed
	ops     progress.FreeList[op]
	serial  uint32
	buffer  *sendBuffer
	head    []byte // scratch for a frame
	balance atomic.Int64
	_       cpu.CacheLinePad
}

// NewInbox returns the inbox of a rank.
func NewInbox(r *progress.Rank) *Inbox {
	ranks := len(r.Process.Ranks)
	in := &Inbox{rank: r, backlog: int64(min(max(totalBacklog/ranks, minBacklog), maxBacklog))}
	if in.rings.Store(new([]*ring)); !r.Process.Oversubscribed() {
		in.distances = distances{make([]atomic.Int32, ranks), new(timedLine)}
		in.ringTo, in.ringFrom, r.Poller = make([]*ring, ranks), make([]*ring, ranks), in
	}
	return in
}

// HasMessages reports whether a message has reached the rank and has not been received.
func (in *Inbox) HasMessages() bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.drainRings()
	return in.messages > 0
}

// Balance returns the number of messages that the rank has sent to other processes of the
// job, less the number that have come from them.
func (in *Inbox) Balance() int64 { return in.balance.Load() }

// Context is what the local ranks of one communicator share for messages. It implements
// [transport.Handler].
type Context struct {
	table *group.Table
	// Endpoints has the endpoint of each local member, by its index.
	Endpoints []*Endpoint

	mu     sync.Mutex
	offers map[offerID]*op // sends that are not accepted yet, and receives whose data is not here yet
}

// NewContext returns a context with no endpoints.
func NewContext(t *group.Table) *Context {
	return &Context{table: t, Endpoints: make([]*Endpoint, len(t.Members))}
}

// Endpoint sends and receives for one rank in one communicator.
type Endpoint struct {
	*group.View
	context *Context
	inbox   *Inbox
	buffer  *sendBuffer
	spans   bool
	_       cpu.CacheLinePad // Senders read what is above, and write what is below.

	visible, hidden queues
}

// NewEndpoint adds the endpoint of a local member.
func (c *Context) NewEndpoint(v *group.View, in *Inbox) *Endpoint {
	c.Endpoints[v.Index] = &Endpoint{View: v, context: c, inbox: in, spans: v.Spans()}
	return c.Endpoints[v.Index]
}

// local returns the endpoint of a peer, or nil if it is in another process.
func (e *Endpoint) local(rank int) *Endpoint { return e.context.Endpoints[e.Others.First+rank] }

// queues has the receives and the messages that are unmatched.
type queues struct {
	receives queue[op]
	messages queue[message]
}

// hiddenTag is the highest tag of the messages that a program cannot see.
const hiddenTag = abi.AnyTag - 1

func (e *Endpoint) queues(tag int32) *queues {
	if tag <= hiddenTag {
		return &e.hidden
	}
	return &e.visible
}

// message has arrived before its receive. Its data is in one of three places.
type message struct {
	entry[message]
	at      *Endpoint
	size    int64
	ticket  uint32
	offered bool   // the data is still in the process from
	send    *op    // the data is still in the sender's memory
	copied  []byte // the data is here
	from    *transport.Peer
	scratch datatype.Scratch // that copied is part of
}

// cost is how much a copy of so many bytes counts against a backlog.
func cost(size int64) int64 { return size + int64(unsafe.Sizeof(message{})) }

// The methods from here to the end of the file need the inbox of the receiver locked.

// takeReceive returns the oldest receive that matches, or nil.
func (e *Endpoint) takeReceive(env envelope) *op {
	receives := &e.queues(env.tag).receives
	if found := receives.firstMatching(env); found != nil {
		return receives.take(found)
	}
	return nil
}

func (e *Endpoint) newMessage(env envelope, size int64, ticket uint32, from *transport.Peer) *message {
	m := e.inbox.spare.Get()
	m.envelope, m.at, m.size, m.ticket, m.from = env, e, size, ticket, from
	return m
}

// hold gives the message a copy of its data.
func (m *message) hold(data *datatype.Buffer) {
	m.copied = data.AppendTo(m.copied[:0])
	m.at.inbox.charge(cost(m.size))
}

func (in *Inbox) charge(bytes int64) {
	in.held += bytes
	if full := in.held >= in.backlog; full != in.full.Load() {
		in.full.Store(full)
	}
}

// enqueue keeps a message for a later receive.
func (m *message) enqueue() {
	in := m.at.inbox
	in.messages++
	m.at.queues(m.tag).messages.add(&m.entry, m)
	if o := in.probe; o != nil && o.at == m.at && m.tag > hiddenTag && o.queued.matches(m.envelope) {
		in.probe = nil
		o.found(m)
	}
}

// discard frees a message that is in no queue.
func (m *message) discard() {
	in := m.at.inbox
	if in.messages--; m.send != nil {
		m.send.message = nil
	} else if !m.offered {
		if in.charge(-cost(m.size)); m.from != nil {
			m.from.Refund(cost(m.size))
		}
	}
	if len(m.scratch) > 0 || cap(m.copied) > eagerLimit {
		m.scratch.Release()
		m.copied = nil
	}
	m.send, m.from, m.at, m.offered = nil, nil, nil, false
	in.spare.Put(m)
}

// arrive delivers a message whose data will not stay where it is.
func (e *Endpoint) arrive(env envelope, data []byte, ticket uint32, from *transport.Peer) {
	size := int64(len(data))
	if o := e.takeReceive(env); o != nil {
		if o.fill(env, data); from != nil {
			from.Refund(cost(size))
		}
		return
	}
	m, buffer := e.newMessage(env, size, ticket, from), datatype.Of(data)
	m.hold(&buffer)
	m.enqueue()
}
