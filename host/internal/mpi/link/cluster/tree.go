package cluster

// What concerns all processes goes along the edges of one tree, so that each process sends
// the same few messages however many there are. News goes to the root, and from there down. A
// process passes a frame on under the Cluster's lock, before it acts on it. So all hear the news
// and the results of gathers in one order, and nothing that follows from a frame overtakes it.

import (
	"context"
	"encoding/binary"
	"fmt"
	"slices"

	wire "github.com/wrun-dev/wrun/host/internal/mpi/transport"
)

// fanOut is how many children a process has at most. Process 0 is the root.
const fanOut = 4

func parent(process int) int { return (process - 1) / fanOut }

func (c *Cluster) children() (children []int) {
	for child := fanOut*c.index + 1; child < min(fanOut*(c.index+1)+1, c.count); child++ {
		children = append(children, child)
	}
	return children
}

// spread sends a frame to each child. The Cluster is locked.
func (c *Cluster) spread(k kind, data []byte) {
	for _, to := range c.children() {
		c.sendControl(to, k, data)
	}
}

// signed returns data after the index of this process.
func (c *Cluster) signed(data []byte) []byte {
	return wire.AppendBytes(wire.Append(nil, int64(c.index)), data)
}

// Broadcast is Send to all other processes. It keeps its order with this process's other
// broadcasts, with what it sends to process 0, and with the news that it has left.
func (c *Cluster) Broadcast(data []byte) { c.announce(Message{Data: data}) }

func (c *Cluster) announce(m Message) {
	news := append(c.signed(m.Data), 0)
	if m.Left {
		news[len(news)-1] = 1
	}
	if c.index == 0 {
		_ = c.accept(kindNews, c.index, news) // It is well formed.
	} else {
		c.sendControl(0, kindReport, news)
	}
}

// A mailbox has the frames of one kind that have come from each neighbour.
type mailbox map[int][][]byte

// accept takes a control frame that has arrived, and ownership of data.
func (c *Cluster) accept(k kind, from int, data []byte) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	defer c.notify()
	switch k {
	case kindMessage:
		c.messages = append(c.messages, Message{From: from, Data: data})
	case kindGather, kindTally:
		if from < c.index {
			c.spread(k, data)
		}
		c.gathered[k][from] = append(c.gathered[k][from], data)
	case kindReport, kindNews:
		d := wire.Decoder{Rest: data}
		m := Message{From: d.Within(0, c.count), Data: d.Bytes(), Left: d.Number() != 0}
		if m.Left && c.left >= 0 || d.Bad {
			return d.Err()
		} else if m.Left {
			c.left = m.From
		}
		if c.spread(kindNews, data); m.From != c.index {
			m.Data = slices.Clone(m.Data) // It may still be on its way to the children.
			c.messages = append(c.messages, m)
		}
	}
	return nil
}

// Allgather returns the data of every process, by index. All call it in the
// same order. Once it has failed, the processes are out of step for good.
func (c *Cluster) Allgather(ctx context.Context, data []byte) ([][]byte, error) {
	return c.gather(ctx, kindGather, data)
}

// gather sends the data of a subtree up, and the root sends that of all down.
func (c *Cluster) gather(ctx context.Context, k kind, data []byte) ([][]byte, error) {
	c.poller.gathers.Add(1)
	defer c.poller.gathers.Add(-1)
	c.poller.wake()
	list := c.signed(data)
	for _, child := range c.children() {
		theirs, err := c.take(ctx, k, child)
		if err != nil {
			return nil, err
		}
		list = append(list, theirs...)
	}
	if c.index == 0 {
		c.mu.Lock()
		c.spread(k, slices.Clone(list))
		c.mu.Unlock()
	} else {
		c.sendControl(parent(c.index), k, list)
		whole, err := c.take(ctx, k, parent(c.index))
		if err != nil {
			return nil, err
		}
		list = slices.Clone(whole) // It may still be on its way to the children.
	}
	all, d := make([][]byte, c.count), wire.Decoder{Rest: list}
	for range all {
		from := d.Within(0, c.count)
		all[from] = d.Bytes()
	}
	return all, d.Err()
}

// take waits for the next frame of a gather from a neighbour.
func (c *Cluster) take(ctx context.Context, k kind, from int) (data []byte, err error) {
	failure := c.await(ctx, func() bool {
		if queue := c.gathered[k][from]; len(queue) > 0 {
			data = queue[0]
			c.gathered[k][from] = slices.Delete(queue, 0, 1)
		} else if k == kindGather && c.left >= 0 {
			err = fmt.Errorf("process %d of the job has ended", c.left)
		}
		return data != nil || err != nil
	})
	if failure != nil {
		return nil, failure
	}
	return data, err
}

// drain returns when every process has called it, and every frame has arrived.
func (c *Cluster) drain() error {
	c.announce(Message{Left: true})
	// Heartbeats go on until all are here. After that the count of frames sent is final. Those
	// of the tree need no count, since they come before the last tally on their edge.
	_, err := c.gather(c.ctx, kindTally, nil)
	c.stopSending()
	for onTheWay := int64(1); onTheWay != 0 && err == nil; {
		var all [][]byte
		all, err = c.gather(c.ctx, kindTally, binary.AppendVarint(nil, c.balance.Load()))
		onTheWay = 0
		for _, data := range all {
			balance, _ := binary.Varint(data)
			onTheWay += balance
		}
	}
	return err
}
