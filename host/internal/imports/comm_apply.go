package imports

import (
	"github.com/wrun-dev/wrun/abi"
	"github.com/wrun-dev/wrun/host/internal/mpi/collective"
)

func (e *Env) reduceLocal(input, output uint32, count int64, handle, op int32) error {
	typ, err := e.datatype(handle)
	if err != nil {
		return err
	}
	if count > 0 && (input == abi.InPlace || output == abi.InPlace || input == output) {
		return abi.Errorf(abi.ErrBuffer, "the two buffers must differ, and neither can be MPI_IN_PLACE")
	}
	in, err := e.bufferAt(input, 0, count, typ)
	if err != nil {
		return err
	}
	inout, err := e.bufferAt(output, 0, count, typ)
	if err != nil {
		return err
	}
	fold, err := collective.ReduceLocal(collective.Op{Handle: uint32(op), Type: typ, TypeHandle: handle}, &in, &inout)
	if fold == nil {
		return err
	}
	return e.inTurn(func(r *Rank) error { return r.StartFold(e, fold, false) })
}

func (e *Env) applyNext(address, size uint32, record []int64) error {
	scratch, ok := e.Bytes(address, size)
	if !ok {
		scratch = []byte{} // too short, which ends the reduction with an error
	}
	if len(record) < abi.ApplyWords {
		return badPointer("record")
	}
	r, err := e.enter()
	if err != nil {
		return err
	}
	agreed, err := r.StepFold(e, scratch, address, record)
	return e.exitAgreeing(r, agreed, err)
}
