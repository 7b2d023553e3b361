package collective

// On the Polled and Copied paths each rank leaves its part, which is a copy of all that it sends.
// Blocks that vary in size come after a table that says where each of them ends.

import (
	"encoding/binary"

	"github.com/wrun-dev/wrun/abi"
	"github.com/wrun-dev/wrun/host/internal/mpi/datatype"
)

// endSize is the size of an entry in that table.
const endSize = 2

func (s *Side) partLen() int64 { return s.Len() + endSize*int64(len(s.Blocks)) }

func (s *Side) appendPart(part []byte) []byte {
	var end int64
	for i := range s.Blocks {
		end += s.Blocks[i].Len()
		part = binary.NativeEndian.AppendUint16(part, uint16(end))
	}
	for i := range s.Blocks {
		part = s.Blocks[i].AppendTo(part)
	}
	return s.Data.AppendTo(part)
}

// blockIn returns what a member's part has for the call.
func (call *Call) blockIn(part []byte) []byte {
	switch m := call.member; {
	case call.shape.send&varying != 0:
		var start uint16
		if m.Index > 0 {
			start = binary.NativeEndian.Uint16(part[endSize*(m.Index-1):])
		}
		return part[endSize*m.Size():][start:binary.NativeEndian.Uint16(part[endSize*m.Index:])]
	case call.shape.send&split != 0:
		each := len(part) / m.Size()
		return part[m.Index*each:][:each]
	}
	return part
}

// operandCount returns how many members, from the first on, go into the result of a reduction.
func (call *Call) operandCount() int {
	switch m := call.member; call.kind {
	case abi.CollScan:
		return m.Index + 1
	case abi.CollExscan:
		return m.Index
	default:
		return m.Size()
	}
}

// readParts fills the buffers of a call from copies of what each member sends.
func (call *Call) readParts(part func(member int) []byte) (err error) {
	m, sources := call.member, call.sources()
	if call.Recv.N == 0 {
		return nil
	}
	if call.Reduces {
		if count := call.operandCount(); count > 0 {
			call.store(m.rank.reduceParts(call.kernel, count, call.shape.scans, part), 0)
		}
		return nil
	}
	var in, out datatype.Buffer
	for member := sources.First; member < sources.End(); member++ {
		data := call.blockIn(part(member))
		if flat := call.Recv.flatBlock(member); len(flat) == len(data) && len(data) > 0 {
			copy(flat, data)
			continue
		}
		out.SetBytes(data)
		if failure := copyBlock(call.Recv.Block(member, &in), &out, member, 0, 1); failure != nil {
			err = failure
		}
	}
	return err
}
