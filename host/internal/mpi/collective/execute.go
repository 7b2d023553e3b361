package collective

// This file fills the buffers of the local ranks.

import (
	"github.com/wrun-dev/wrun/abi"
	"github.com/wrun-dev/wrun/host/internal/mpi/datatype"
	"github.com/wrun-dev/wrun/host/internal/mpi/group"
	"github.com/wrun-dev/wrun/host/internal/mpi/progress"
)

// blockCost is what it takes to find a block, in bytes that could be copied meanwhile.
const blockCost = 256

// execute runs on the thread of by, if that is not nil.
func (o *operation) execute(by *progress.Rank) {
	var bytes int64
	for _, member := range o.Local {
		if call := o.calls[member]; o.err == nil && !o.open && call != nil && call.Recv.N > 0 {
			o.receivers = append(o.receivers, call)
			bytes += call.Recv.Len() + blockCost*int64(call.Recv.N)
		}
	}
	most := progress.MaxParts
	if o.shape.reduces {
		bytes, most = bytes+o.signature.size*int64(len(o.operands)), int(o.signature.size>>9)+1
	}
	switch o.parts = min(o.Process.PartsFor(bytes, len(o.Local)), most); {
	case len(o.receivers) == 0:
	case o.shape.reduces && o.kernel == nil:
		o.handToGuests()
	case o.parts == 1:
		o.RunPart(0, 1)
	default:
		o.work.Share(o, o.parts, bytes, by, o.ranks)
		return // The operation may be over, and in use for another.
	}
	o.Finish(by)
}

// RunPart implements [progress.Job]. A part is the blocks of some ranks, or one stripe of
// those of one rank.
func (o *operation) RunPart(part, parts int) {
	if o.shape.reduces {
		o.reduce(part, parts)
		return
	}
	// Where all send, each core copies what its own ranks have just written.
	if o.shape.send&atEach != 0 && parts > 1 && (parts >= len(o.calls) || o.Process.Oversubscribed()) && !o.Spans() && !o.IsInter() {
		senders, stripe, stripes := cut(len(o.calls), part, parts)
		for _, call := range o.receivers {
			o.deliver(senders, call, stripe, stripes)
		}
		return
	}
	receivers, stripe, stripes := cut(len(o.receivers), part, parts)
	for _, call := range o.receivers[receivers.First:receivers.End()] {
		o.deliver(call.sources(), call, stripe, stripes)
	}
}

// cut returns the ranks of one part among n. With more parts than ranks, each rank has a run
// of parts, among which its blocks are cut into stripes.
func cut(n, part, parts int) (ranks group.Span, stripe, stripes int) {
	if parts <= n {
		return group.Span{First: part * n / parts, Size: (part+1)*n/parts - part*n/parts}, 0, 1
	}
	rank := ((part+1)*n - 1) / parts
	first, end := rank*parts/n, (rank+1)*parts/n
	return group.Span{First: rank, Size: 1}, part - first, end - first
}

// sources returns the members that have a block for the call.
func (call *Call) sources() group.Span {
	if call.shape.send&atRoot != 0 {
		return group.Span{First: call.root, Size: 1}
	}
	return call.member.Others
}

// deliver copies one stripe of each block that some members have for a call.
func (o *operation) deliver(sources group.Span, call *Call, stripe, stripes int) {
	m := call.member
	var in, out datatype.Buffer
	for member := sources.First; member < sources.End(); member++ {
		src, from, source := &out, o.calls[member], member-m.Others.First
		switch {
		case from == nil:
			out.SetBytes(o.imported[o.route(member, m.Index)])
		case from == call && call.InPlace:
			continue
		default:
			src = from.Send.Block(m.Rank(), &out)
		}
		if err := copyBlock(call.Recv.Block(source, &in), src, source, stripe, stripes); err != nil && stripe == 0 {
			o.failing.Lock()
			call.Err = err
			o.failing.Unlock()
		}
	}
}

func copyBlock(dst, src *datatype.Buffer, source, stripe, stripes int) error {
	from, to := progress.PartOf(min(dst.Len(), src.Len()), progress.CacheLine, stripe, stripes)
	a, dstFlat := dst.Bytes()
	if b, srcFlat := src.Bytes(); !dstFlat || !srcFlat || !sameStart(a, b) {
		datatype.Copy(dst, from, src, from, to-from)
	}
	return checkSize(source, src.Len(), dst.Len())
}

// sameStart reports whether data is in its place already, as that from a bulk transfer may be.
func sameStart(a, b []byte) bool { return len(a) > 0 && len(b) > 0 && &a[0] == &b[0] }

func checkSize(source int, sent, expected int64) error {
	if sent == expected {
		return nil
	}
	class := abi.ErrTruncate
	if sent < expected {
		class = abi.ErrOther
	}
	return abi.Errorf(class, "%w: rank %d sent %d bytes where %d are expected", ErrMismatch, source, sent, expected)
}
