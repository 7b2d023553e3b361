package main

import (
	"math"
	"os/exec"
)

var serialKernels = []string{"stencil", "sparse", "nbody", "matmul", "sort", "hash", "align", "queens"}

// programKernels stand for what whole programs spend their time on, beside loops.
var programKernels = []string{"elements", "blocks", "records", "numbers", "clocks"}

func init() {
	addSerial("serial/wasmtime", "wasmtime", serialKernels, Within(1.2))
	addSerial("serial/wazero", "wazero", serialKernels, Target{})
	addSerial("serial/programs", "wasmtime", programKernels, Target{})
	add(Case{
		Name:    "wasi/files",
		Rows:    []Row{{Name: "write 100 B"}, {Name: "read 100 B"}, {Name: "write 300 KB"}, {Name: "read 300 KB"}},
		Prepare: plainFiles,
	})
}

func (b *Bench) native(source string) string {
	return b.Compile(b.Command(tool("gcc"), "-O3", source, "-lm"))
}

func addSerial(name, engine string, kernels []string, target Target) {
	c := Case{Name: name}
	for _, kernel := range kernels {
		c.Rows = append(c.Rows, Row{Name: kernel})
	}
	c.Rows = append(c.Rows, Row{Name: "geometric mean", Target: target})
	c.Prepare = func(b *Bench) []Side {
		const source = "testdata/serial.c"
		wrun := b.WrunMPI()
		module, native := wrun.Build(b, source), b.native(source)
		answers := map[string]float64{}
		measure := func(cmd *exec.Cmd) (times []float64) {
			cmd.Args = append(cmd.Args, kernels...)
			numbers, logs := figures(cmd), 0.0
			for i, kernel := range kernels {
				took, answer := numbers[2*i], numbers[2*i+1]
				if other, ok := answers[kernel]; ok && !(math.Abs(answer/other-1) < 1e-6) {
					failf("%s gave both %g and %g", kernel, answer, other)
				}
				answers[kernel], times, logs = answer, append(times, took), logs+math.Log(took)
			}
			return append(times, math.Exp(logs/float64(len(times))))
		}
		return []Side{
			{"wrun", func() []float64 { return measure(wrun.Run(b, 1, "-p", "host.engine="+engine, module)) }},
			{"gcc -O3", func() []float64 { return measure(b.Command(native)) }},
		}
	}
	add(c)
}

func plainFiles(b *Bench) []Side {
	const source = "testdata/plain_files.c"
	wrun, dir := b.WrunMPI(), b.TempDir()
	module, native := wrun.Build(b, source), b.native(source)
	return []Side{
		{"wrun", func() []float64 { return figures(wrun.Run(b, 1, "--dir", dir+"::/data", module, "/data/file")) }},
		{"native", func() []float64 { return figures(b.Command(native, dir+"/file")) }},
	}
}
