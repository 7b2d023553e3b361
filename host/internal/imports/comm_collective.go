package imports

import (
	"math"

	"github.com/wrun-dev/wrun/abi"
	"github.com/wrun-dev/wrun/host/internal/mpi/collective"
	"github.com/wrun-dev/wrun/host/internal/mpi/comm"
	"github.com/wrun-dev/wrun/host/internal/mpi/datatype"
)

// sideArgs is the guest's arguments for one side of a collective.
type sideArgs struct {
	address        uint32
	count          int64
	counts, displs uint32
	typ            int32
}

// collectiveArgs is the guest's arguments for a collective.
type collectiveArgs struct {
	kind, width    int32
	send, recv     sideArgs
	op, root, comm int32
	request        *int32
}

func (e *Env) collective(kind int32, sendAddress uint32, sendCount int64, sendType int32,
	recvAddress uint32, recvCount int64, recvType, op, root, handle int32, request *int32,
) error {
	if kind < 0 || kind >= abi.CollFirstVarying {
		return badChoice("collective", kind)
	}
	return e.runCollective(&collectiveArgs{
		kind: kind, op: op, root: root, comm: handle, request: request,
		send: sideArgs{address: sendAddress, count: sendCount, typ: sendType},
		recv: sideArgs{address: recvAddress, count: recvCount, typ: recvType},
	})
}

func (e *Env) collectiveV(kind, width int32,
	sendAddress uint32, sendCount int64, sendCounts, sendDispls uint32, sendType int32,
	recvAddress uint32, recvCount int64, recvCounts, recvDispls uint32, recvType int32,
	op, root, handle int32, request *int32,
) error {
	if kind < abi.CollFirstVarying || kind > abi.CollNeighborAlltoallw {
		return badChoice("collective", kind)
	}
	if width != 4 && width != 8 {
		return badChoice("width of a count", width)
	}
	return e.runCollective(&collectiveArgs{
		kind: kind, width: width, op: op, root: root, comm: handle, request: request,
		send: sideArgs{sendAddress, sendCount, sendCounts, sendDispls, sendType},
		recv: sideArgs{recvAddress, recvCount, recvCounts, recvDispls, recvType},
	})
}

func (e *Env) runCollective(a *collectiveArgs) error {
	r, c, err := e.enterComm(a.comm)
	if err != nil {
		return err
	}
	// A neighbourhood collective is a point that all ranks pass as well.
	agreed := a.request == nil && c.IsWholeJob()
	return e.exitAgreeing(r, agreed, e.collectiveInTurn(r, c, a, agreed))
}

// exitAgreeing ends the turn of an import that came to err, and then passes an agreed
// point. The rank may be parked there, and others have to look at its handles meanwhile.
func (e *Env) exitAgreeing(r *Rank, agreed bool, err error) error {
	if r.exit(); err == nil && agreed {
		return e.agree()
	}
	return err
}

func (e *Env) collectiveInTurn(r *Rank, c *comm.Comm, a *collectiveArgs, agreed bool) error {
	if err := e.roomFor(r, a.request); err != nil {
		return err
	}
	call, err := c.Prepare(int(a.kind), int(a.root), a.request == nil)
	if err != nil {
		return err
	}
	if a.kind == abi.CollBcast {
		a.recv = a.send
	}
	err = e.fillCollective(c, call, a)
	if e.Observe != nil {
		e.note(call.Name, -1, max(call.Send.Len(), call.Recv.Len()))
	}
	if err != nil {
		return err
	}
	q, err := c.Start(call)
	if q == nil {
		return err
	}
	if a.request != nil {
		return e.finish(r, q, 0, a.request)
	}
	return e.conclude(r, started{request: q, agreed: agreed})
}

func (e *Env) fillCollective(c *comm.Comm, call *collective.Call, a *collectiveArgs) error {
	fillSend, fillRecv := call.Send.N > 0, call.Recv.N > 0
	switch inPlace := call.InPlaceSide(); {
	case inPlace == &call.Send && a.send.address == abi.InPlace:
		call.InPlace, fillSend = true, false
	case inPlace == &call.Recv && a.recv.address == abi.InPlace:
		call.InPlace, fillRecv = true, false
	}
	if fillSend && a.send.address == abi.InPlace || fillRecv && a.recv.address == abi.InPlace {
		return abi.Errorf(abi.ErrBuffer, "this buffer cannot be MPI_IN_PLACE on this rank")
	}
	var err error
	if call.Reduces {
		err = e.fillReduction(c, call, a)
	} else {
		if fillSend {
			err = e.fillSide(&call.Send, &a.send, a.width)
		}
		if fillRecv && err == nil {
			err = e.fillSide(&call.Recv, &a.recv, a.width)
		}
	}
	// Programs often gather from their own block of the result, which does no harm.
	harmful := call.Reduces || call.Send.N > 1 && call.Recv.N > 1
	if err == nil && harmful && a.send.address == a.recv.address && fillSend && fillRecv && call.Overlaps() {
		return abi.Errorf(abi.ErrBuffer, "the send and receive buffers are the same; use MPI_IN_PLACE")
	}
	return err
}

// times multiplies a count by a number of ranks, and keeps a bad count bad.
func times(count int64, n int) int64 {
	if count < 0 {
		return count
	}
	return min(count, 1<<40) * int64(n) // No memory has room for that many.
}

func (e *Env) counts(address uint32, n int, width int32) (counts collective.Counts, err error) {
	if width == 4 {
		counts.Narrow, err = e.ints(address, n, "counts")
		return counts, err
	}
	wide, ok := sliceAt[int64](e, address, uint32(n))
	if !ok || address == 0 {
		return counts, badPointer("counts")
	}
	return collective.Counts{Wide: wide}, nil
}

func (e *Env) fillSide(side *collective.Side, a *sideArgs, width int32) (err error) {
	if !side.Varies {
		return e.setBuffer(&side.Data, a.address, times(a.count, side.N), a.typ)
	}
	counts, err := e.counts(a.counts, side.N, width)
	if err != nil {
		return err
	}
	displs, err := e.ints(a.displs, side.N, "displacements")
	if err != nil {
		return err
	}
	var types []int32
	var typ *datatype.Type
	unit := int64(1)
	if side.Typed {
		types, err = e.ints(uint32(a.typ), side.N, "datatypes")
	} else if typ, err = e.datatype(a.typ); err == nil {
		unit = typ.Extent()
	}
	for i := 0; i < side.N && err == nil; i++ {
		var block datatype.Buffer
		if count := counts.At(i); count != 0 {
			block, err = e.varyingBlock(a.address, int64(displs[i]), unit, count, typ, types, i)
		}
		side.Blocks = append(side.Blocks, block)
	}
	return err
}

func (e *Env) varyingBlock(address uint32, displ, unit, count int64, typ *datatype.Type, types []int32, i int,
) (block datatype.Buffer, err error) {
	if types != nil {
		if typ, err = e.datatype(types[i]); err != nil {
			return block, err
		}
	}
	if displ != 0 && max(unit, -unit) > math.MaxUint32 {
		return block, abi.Errorf(abi.ErrBuffer, "the block for rank %d lies outside the guest's memory", i)
	}
	return e.bufferAt(address, displ*unit, count, typ)
}

func (e *Env) fillReduction(c *comm.Comm, call *collective.Call, a *collectiveArgs) error {
	typ, err := e.datatype(a.recv.typ)
	if err != nil {
		return err
	}
	call.Op = collective.Op{Handle: uint32(a.op), Type: typ, TypeHandle: a.recv.typ}
	total, before, mine := a.recv.count, int64(0), a.recv.count
	switch a.kind {
	case abi.CollReduceScatterBlock:
		total, before = times(mine, c.Size()), mine*int64(c.Rank())
	case abi.CollReduceScatter:
		counts, err := e.counts(a.recv.counts, c.Size(), a.width)
		if err == nil {
			total, before, mine, err = counts.Around(c.Rank())
		}
		if err != nil {
			return err
		}
	}
	if call.InPlace {
		a.send.address = a.recv.address
	}
	if call.Send.N > 0 {
		if err := e.setBuffer(&call.Send.Data, a.send.address, total, a.recv.typ); err != nil {
			return err
		}
	}
	call.Offset = before * typ.Size()
	// The first rank of an exclusive scan gets nothing, and may say so with a null pointer.
	if call.Recv.N == 0 || a.kind == abi.CollExscan && c.Rank() == 0 && a.recv.address == 0 {
		return nil
	}
	return e.setBuffer(&call.Recv.Data, a.recv.address, mine, a.recv.typ)
}
