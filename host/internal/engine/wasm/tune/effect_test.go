package tune

import (
	"slices"
	"testing"

	"github.com/tetratelabs/wazero"

	"github.com/wrun-dev/wrun/host/internal/engine"
	"github.com/wrun-dev/wrun/internal/wasmfile"
	"github.com/wrun-dev/wrun/internal/wasmfile/op"
)

// moduleOf has one function, which applies the instruction to its parameters. Spare zeros stand for its immediates.
func moduleOf(code []byte, params []engine.ValueType, e effect, zeros int) []byte {
	signature, body := []byte{1, 0x60, byte(len(params))}, []byte{0}
	for i, t := range params {
		signature, body = append(signature, byte(t)), append(body, op.LocalGet, byte(i))
	}
	if signature = append(signature, 0); e.kind != store {
		signature = append(signature[:len(signature)-1], 1, byte(e.typ))
	}
	module := []byte("\x00asm\x01\x00\x00\x00")
	module = wasmfile.AppendSized(append(module, wasmfile.Type), signature)
	module = append(module, wasmfile.Function, 2, 1, 0, wasmfile.Memory, 3, 1, 0, 1)
	body = slices.Concat(body, code, make([]byte, zeros), []byte{op.End})
	return wasmfile.AppendSized(append(module, wasmfile.Code), wasmfile.AppendSized([]byte{1}, body))
}

func TestEffectsAgreeWithAValidator(t *testing.T) {
	validator := wazero.NewRuntimeWithConfig(t.Context(), wazero.NewRuntimeConfigInterpreter())
	defer validator.Close(t.Context())
	valid := func(module []byte) bool {
		_, err := validator.CompileModule(t.Context(), module)
		return err == nil
	}
	for opcode := range 256 {
		for _, code := range [][]byte{{byte(opcode)}, wasmfile.AppendUint([]byte{op.PrefixSIMD}, opcode)} {
			e, _ := instruction{code: code}.effect()
			if e.kind == unknown || len(code) == 1 && code[0] == op.PrefixSIMD {
				continue
			}
			// One zero too many is an unreachable, after which anything is valid, also a result of another type.
			wrong := e
			if wrong.kind = pure; e.kind != store {
				wrong.typ = map[bool]engine.ValueType{true: i64, false: i32}[e.typ == i32]
			}
			fits := func(params []engine.ValueType) bool {
				return slices.ContainsFunc([]int{0, 1, 2, 4, 8, 16}, func(zeros int) bool {
					return valid(moduleOf(code, params, e, zeros)) && !valid(moduleOf(code, params, wrong, zeros))
				})
			}
			if !slices.ContainsFunc(operandTypes(e), fits) {
				t.Errorf("the instruction %x does not have the effect %+v", code, e)
			}
		}
	}
}

// operandTypes lists what an instruction with that effect might take.
func operandTypes(e effect) (lists [][]engine.ValueType) {
	if e.kind != pure {
		return [][]engine.ValueType{[]engine.ValueType{i32, e.typ}[:e.operands]}
	}
	for _, t := range []engine.ValueType{i32, i64, f32, f64, v128} {
		lists = append(lists, []engine.ValueType{t, t, t}[:e.operands], []engine.ValueType{v128, t, t}[:e.operands])
	}
	return lists
}
