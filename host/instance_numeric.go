package host

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/wrun-dev/wrun/host/internal/engine"
)

// A numeric export of a plain module is a function that takes and returns its
// numbers as words.

func (in *instance) callNumeric(c frame, f *function, input []byte) ([]byte, error) {
	params, results := f.numeric.Params, f.numeric.Results
	words := strings.Fields(string(input))
	if len(words) != len(params) {
		return nil, &CallError{Func: c.name, Message: fmt.Sprintf("it takes a number for each parameter of %s, and got %d", f.doc, len(words))}
	}
	stack := make([]uint64, f.numeric.Slots())
	for i, word := range words {
		var err error
		if stack[i], err = parseNumber(params[i], word); err != nil {
			return nil, &CallError{Func: c.name, Message: fmt.Sprintf("%q is not an %s", word, params[i])}
		}
	}
	if err := in.callExport(c, f.name, stack); err != nil {
		return nil, err
	}
	words = words[:0]
	for i, t := range results {
		words = append(words, formatNumber(t, stack[i]))
	}
	return []byte(strings.Join(words, " ")), nil
}

func parseNumber(t engine.ValueType, word string) (uint64, error) {
	bits := 64
	switch t {
	case engine.F32:
		f, err := strconv.ParseFloat(word, 32)
		return uint64(math.Float32bits(float32(f))), err
	case engine.F64:
		f, err := strconv.ParseFloat(word, 64)
		return math.Float64bits(f), err
	case engine.I32:
		bits = 32
	}
	// A wasm integer has no sign of its own, so both readings will do.
	if n, err := strconv.ParseInt(word, 10, bits); err == nil {
		return uint64(n), nil
	}
	return strconv.ParseUint(word, 10, bits)
}

func formatNumber(t engine.ValueType, bits uint64) string {
	switch t {
	case engine.F32:
		return strconv.FormatFloat(float64(math.Float32frombits(uint32(bits))), 'g', -1, 32)
	case engine.F64:
		return strconv.FormatFloat(math.Float64frombits(bits), 'g', -1, 64)
	case engine.I32:
		return strconv.FormatInt(int64(int32(bits)), 10)
	}
	return strconv.FormatInt(int64(bits), 10)
}
