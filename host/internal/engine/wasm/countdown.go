package wasm

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"

	"github.com/wrun-dev/wrun/host/internal/engine"
	"github.com/wrun-dev/wrun/internal/wasmfile"
	"github.com/wrun-dev/wrun/internal/wasmfile/op"
)

// The globals that WithCountdown exports.
const (
	// StopGlobal makes the guest trap at its next pause, once it is not zero.
	StopGlobal = reserved + "stop"
	// WhereGlobal holds the index of the function that paused last.
	WhereGlobal = reserved + "where"
	// FloorGlobal, which only a Sampled program has, is the count below which the guest pauses.
	// Each pause calls the empty function SampleExport, and then sets it to zero.
	FloorGlobal  = reserved + "floor"
	SampleExport = reserved + "sample"
)

const (
	// checksPerPause is some tens of microseconds of work.
	checksPerPause = 1 << 14
	// bulkShift makes 64 bytes of a bulk instruction count as one check.
	bulkShift = 6
)

// HostModule is the module from which the first member imports after WithCountdown.
// The name of each import is its number.
const HostModule = "wrun:host"

// CountdownKey sums up all that WithCountdown gives.
func (u Unit) CountdownKey() []byte {
	member := &u.program.Members[u.member]
	key := fmt.Append(nil, u.digest, u.memories, u.hasLines(), u.program.tags > 0, member.tags, u.program.Sampled)
	for _, source := range member.Imports {
		key = strconv.AppendQuote(key, source.Name)
	}
	return key
}

// WithCountdown returns the valid module with checks that count down, and at
// zero pause: they run memory.grow 0, which in wazero returns to Go and so lets
// the scheduler and the collector in, and then test StopGlobal.
//
// A member other than the first has each import from a module whose name is for
// [Member.Exporter]. It may have one memory, which loses its greatest size: the host has to enforce that.
func (u Unit) WithCountdown(c *Code) []byte {
	r := u.newRewrite(c, 0)
	for i, imp := range c.imports {
		if c.thrown == nil {
			imp.module, imp.name = u.countdownImport(i)
		}
		r.importAs(imp.module, imp.name, imp.item)
	}
	if len(c.memories) == 0 {
		r.add(wasmfile.Memory, limits{}.append(nil))
	} else if c.importCount[KindMemory] == 0 {
		r.add(wasmfile.Memory, limits{c.memories[0].min, maxPages}.append(nil))
	}
	r.addSnapshots()
	left, stop, where, length := r.addGlobal(typeI32), r.addGlobal(typeI32), r.addGlobal(typeI32), r.addGlobal(typeI32)
	r.export(StopGlobal, KindGlobal, stop)
	r.export(WhereGlobal, KindGlobal, where)
	if c.thrown != nil {
		r.export(ThrownGlobal, KindGlobal, *c.thrown)
	}

	get := func(g uint32) []byte { return instruction(op.GlobalGet, g) }
	set := func(g uint32) []byte { return instruction(op.GlobalSet, g) }
	getFloor, sample, clearFloor := []byte{op.I32Const, 0}, []byte(nil), []byte(nil)
	if u.program.Sampled {
		floor, function := r.addGlobal(typeI32), r.addFunc(r.addType(engine.Signature{}))
		r.export(FloorGlobal, KindGlobal, floor)
		r.export(SampleExport, KindFunc, function)
		getFloor, clearFloor = get(floor), append([]byte{op.I32Const, 0}, set(floor)...)
		sample = instruction(op.Call, function)
	}
	pause := r.addFunc(r.addType(engine.Signature{Params: []engine.ValueType{engine.I32}}),
		[]byte{op.LocalGet, 0}, set(where), sample,
		[]byte{op.I32Const, 0, op.MemoryGrow, 0, op.Drop}, clearFloor,
		get(stop), []byte{op.If, typeEmpty, op.Unreachable, op.End},
		wasmfile.AppendInt([]byte{op.I32Const}, checksPerPause), set(left))
	// spend takes the amount that the given code pushes off the countdown, and
	// opens a block that runs if it was not enough.
	spend := func(amount []byte) []byte {
		return slices.Concat(get(left), amount, []byte{op.I32Sub}, set(left),
			get(left), getFloor, []byte{op.I32LtS, op.If, typeEmpty})
	}
	spendOne := spend([]byte{op.I32Const, 1})
	spendLength := slices.Concat(set(length), get(length), spend(append(get(length), op.I32Const, bulkShift, op.I32ShrU)))
	r.insertChecks(func(code []byte, function uint32, s site) []byte {
		if s.bulk {
			code = append(code, spendLength...)
		} else {
			code = append(code, spendOne...)
		}
		code = wasmfile.AppendInt(append(code, op.I32Const), int64(function))
		return append(wasmfile.AppendUint(append(code, op.Call), pause), op.End)
	})
	if u.hasLines() {
		return appendOffsetDWARF(r.finish())
	}
	return r.finish()
}

// countdownImport returns the names of one of the original's imports after WithCountdown.
func (u Unit) countdownImport(number int) (module, name string) {
	if u.linked {
		return strconv.Itoa(number), u.program.Members[u.member].Imports[number].Name
	}
	return HostModule, strconv.Itoa(number)
}

// Exporter returns the member that a module's name in an import stands for after WithCountdown.
func (m *Member) Exporter(module string) int {
	if number, err := strconv.Atoi(module); err == nil {
		return m.Imports[number].Member
	}
	return 0
}

// appendOffsetDWARF gives a module DWARF in which one line has all code. Only for an
// instruction that has a line does wazero put the offset in a trace.
func appendOffsetDWARF(module []byte) []byte {
	const (
		version4, addressSize = "\x04\x00", "\x04"
		zero, one, most       = "\x00\x00\x00\x00", "\x01\x00\x00\x00", "\xff\xff\xff\x7f"
		// A compilation unit without children, with stmt_list, low_pc and high_pc.
		abbreviations = "\x01\x11\x00" + "\x10\x17" + "\x11\x01" + "\x12\x01" + "\x00\x00\x00"
		unit          = version4 + zero + addressSize + "\x01" + zero + one + most
		// The sizes of instructions, the range of special opcodes, no folders, and the file "-".
		header = "\x01\x01\x01\x00\x01\x01" + "\x00" + "-\x00\x00\x00\x00" + "\x00"
		// A row, then set_address and end_sequence.
		program = "\x01" + "\x00\x05\x02" + most + "\x00\x01\x01"
	)
	sized := func(content string) string {
		return string(binary.LittleEndian.AppendUint32(nil, uint32(len(content)))) + content
	}
	module = wasmfile.AppendCustom(module, ".debug_abbrev", []byte(abbreviations))
	module = wasmfile.AppendCustom(module, ".debug_info", []byte(sized(unit)))
	return wasmfile.AppendCustom(module, ".debug_line", []byte(sized(version4+sized(header)+program)))
}
