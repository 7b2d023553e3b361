package engines_test

import (
	"maps"
	"math"
	"runtime"
	"slices"
	"sync"
	"testing"

	"github.com/wrun-dev/wrun/host/internal/engine"
	"github.com/wrun-dev/wrun/host/internal/engine/enginetest"
)

const calls = `(module ` + ping + `
	(import "host" "mix" (func $mix (param i32 i64 f32 f64) (result f64)))
	(import "host" "ping" (func $pingAgain))
	(func (export "nothing"))
	(func (export "ping") call $ping call $pingAgain)
	(func (export "pings") (param $n i32)
		(loop call $ping (br_if 0 (local.tee $n (i32.sub (local.get $n) (i32.const 1))))))
	(func (export "mixes") (param $n i32)
		(loop (drop (call $mix (i32.const 1) (i64.const 2) (f32.const 3) (f64.const 4)))
			(br_if 0 (local.tee $n (i32.sub (local.get $n) (i32.const 1))))))
	(func (export "reverse") (param i32 i64 f32 f64) (result f64 f32 i64 i32)
		local.get 3 local.get 2 local.get 1 local.get 0)
	(func (export "mix") (param i32 i64 f32 f64) (result f64)
		(call $mix (local.get 0) (local.get 1) (local.get 2) (local.get 3)))
	(func (export "vector") (param v128))
	(global (export "global") i32 (i32.const 1)))`

// arguments has junk in the upper half of each 32-bit value.
func arguments() []uint64 {
	const junk = 0xdead << 32
	return []uint64{junk | 7, 1 << 40, junk | uint64(math.Float32bits(1.5)), math.Float64bits(-2.25)}
}

func decode(i32, i64, f32, f64 uint64) [4]float64 {
	return [4]float64{float64(int32(i32)), float64(i64), float64(math.Float32frombits(uint32(f32))), math.Float64frombits(f64)}
}

func TestValuesCrossBothWays(t *testing.T) {
	wasm := enginetest.WAT(t, calls)
	want := [4]float64{7, 1 << 40, 1.5, -2.25}
	eachSetup(t, func(t *testing.T, s setup) {
		in := s.start(t, wasm, func(index int, stack []uint64) error {
			if got := decode(stack[0], stack[1], stack[2], stack[3]); index != enginetest.Mix || got != want {
				t.Errorf("import %d got %v, want %v", index, got, want)
			}
			stack[0] = math.Float64bits(math.Pi)
			return nil
		})
		stack := arguments()
		if err := in.Func("reverse").Call(stack); err != nil {
			t.Fatal(err)
		}
		if got := decode(stack[3], stack[2], stack[1], stack[0]); got != want {
			t.Errorf("reverse returned %v, want %v", got, want)
		}
		stack = arguments()
		if err := in.Func("mix").Call(stack); err != nil || math.Float64frombits(stack[0]) != math.Pi {
			t.Errorf("mix returned %v, %v", math.Float64frombits(stack[0]), err)
		}
	})
}

func TestImportsAreFunctionsLikeAnyOther(t *testing.T) {
	wasm := enginetest.WAT(t, `(module
		(type $mix (func (param i32 i64 f32 f64) (result f64)))
		(import "host" "mix" (func $mix (type $mix))) `+ping+` (start $ping)
		(table 4 funcref) (elem (i32.const 0) $mix) (elem (i32.const 1) funcref (ref.func $mix) (ref.null func))
		(global $mix funcref (ref.func $mix))
		(export "exported" (func $mix))
		(func (export "tail") (type $mix) (return_call $mix (local.get 0) (local.get 1) (local.get 2) (local.get 3)))
		(func (export "indirect") (type $mix)
			(loop (table.set 0 (i32.const 2) (ref.func $mix)))
			(table.set 0 (i32.const 3) (global.get $mix))
			(call_indirect (type $mix) (local.get 0) (local.get 1) (local.get 2) (local.get 3) (local.get 0))))`)
	eachSetup(t, func(t *testing.T, s setup) {
		in := s.start(t, wasm, func(index int, stack []uint64) error {
			if index == enginetest.Mix {
				stack[0] = stack[1] + 1
			}
			return nil
		})
		enginetest.Call(t, in, engine.StartExport)
		for _, name := range []string{"exported", "tail", "indirect"} {
			for slot := range uint64(4) {
				if got := enginetest.Call(t, in, name, slot, 41, 0, 0); got != 42 {
					t.Errorf("%s with %d returned %d", name, slot, got)
				}
			}
		}
	})
}

func TestOnlyNumericFunctionsAreExports(t *testing.T) {
	wasm := enginetest.WAT(t, calls)
	eachEngine(t, func(t *testing.T, s setup) {
		m := s.compile(t, wasm, "")
		want := []string{"mix", "mixes", "nothing", "ping", "pings", "reverse"}
		if got := slices.Sorted(maps.Keys(m.Exports())); !slices.Equal(got, want) {
			t.Errorf("exports are %v, want %v", got, want)
		}
		if got := m.Exports()["mix"].Text(); got != "(i32, i64, f32, f64) -> (f64)" {
			t.Errorf("mix is %s", got)
		}
		in := enginetest.Instantiate(t, m, nil, s.config)
		for _, name := range []string{"vector", "global", "missing", engine.StartExport} {
			if in.Func(name) != nil {
				t.Errorf("%s is a Func", name)
			}
		}
		if in.Memory() != nil {
			t.Error("a module without a memory has one")
		}
	})
}

func TestCallsAllocateNothing(t *testing.T) {
	wasm := enginetest.WAT(t, calls)
	eachSetup(t, func(t *testing.T, s setup) {
		mix, stack := s.start(t, wasm, nil).Func("mix"), arguments()
		if n := testing.AllocsPerRun(100, func() {
			if err := mix.Call(stack); err != nil {
				t.Fatal(err)
			}
		}); n != 0 {
			t.Errorf("a call allocates %v times", n)
		}
	})
}

func TestStartFunctionWaitsToBeCalled(t *testing.T) {
	wasm := enginetest.WAT(t, `(module `+ping+` (func $start call $ping) (start $start))`)
	eachSetup(t, func(t *testing.T, s setup) {
		pings := 0
		in := s.start(t, wasm, func(int, []uint64) error { pings++; return nil })
		if pings != 0 {
			t.Fatal("instantiating ran the start function")
		}
		if enginetest.Call(t, in, engine.StartExport); pings != 1 {
			t.Errorf("the start function ran %d times", pings)
		}
	})
}

func TestImportCallsAnotherInstance(t *testing.T) {
	wasm := enginetest.WAT(t, calls)
	eachSetup(t, func(t *testing.T, s setup) {
		m, pings := s.compile(t, wasm, ""), 0
		host := enginetest.Host(func(int, []uint64) error { pings++; return nil })
		const depth = 6
		for i := range depth {
			s.config.Crowded = s.config.Crowded != (i%2 == 0)
			next := enginetest.Instantiate(t, m, host, s.config).Func("ping")
			host = func(int, []uint64) error { return next.Call(nil) }
		}
		if err := host(0, nil); err != nil || pings != 1<<depth {
			t.Errorf("got %d pings and %v, want %d", pings, err, 1<<depth)
		}
	})
}

// ring passes a token round instances that each block in an import until it comes.
func ring(t testing.TB, s setup, size, rounds int) (run func() int) {
	m := s.compile(t, enginetest.WAT(t, calls), "")
	turns := make([]chan int, size)
	funcs := make([]engine.Func, size)
	for i := range size {
		turns[i] = make(chan int, 1)
		funcs[i] = enginetest.Instantiate(t, m, func(int, []uint64) error {
			turns[(i+1)%size] <- <-turns[i] + 1
			return nil
		}, s.config).Func("pings")
	}
	return func() int {
		var wg sync.WaitGroup
		for _, f := range funcs {
			wg.Go(func() {
				if err := f.Call([]uint64{uint64(rounds)}); err != nil {
					t.Error(err)
				}
			})
		}
		turns[0] <- 0
		wg.Wait()
		return <-turns[0]
	}
}

func TestManyInstancesBlockInImports(t *testing.T) {
	eachSetup(t, func(t *testing.T, s setup) {
		if got := ring(t, s, 40, 25)(); got != 40*25 {
			t.Errorf("the token moved %d times, want %d", got, 40*25)
		}
	})
}

// Go's runtime does the most on a thread's own stack when it grows a goroutine's, or collects.
func TestTriedImportsWithstandTheCollector(t *testing.T) {
	wasm := enginetest.WAT(t, calls)
	var deep func(n int) int
	deep = func(n int) int {
		if n == 0 {
			return 0
		}
		return deep(n-1) + 1
	}
	eachSetup(t, func(t *testing.T, s setup) {
		const rounds = 300
		m := s.compile(t, wasm, "")
		var wg sync.WaitGroup
		for range 8 {
			served := 0
			f := enginetest.Instantiate(t, m, func(int, []uint64) error {
				if served += deep(served*10+1) - served*10; served%60 == 0 {
					runtime.GC()
				}
				return nil
			}, s.config).Func("mixes")
			wg.Go(func() {
				if err := f.Call([]uint64{rounds}); err != nil || served != rounds {
					t.Errorf("%d imports were served, and the call gave %v", served, err)
				}
			})
		}
		wg.Wait()
	})
}

func BenchmarkCall(b *testing.B) {
	for _, s := range setups() {
		in := s.start(b, enginetest.WAT(b, calls), nil)
		b.Run("export/"+s.String(), func(b *testing.B) {
			f := in.Func("nothing")
			for b.Loop() {
				if err := f.Call(nil); err != nil {
					b.Fatal(err)
				}
			}
		})
		b.Run("import/"+s.String(), func(b *testing.B) { enginetest.Call(b, in, "pings", uint64(b.N)) })
		b.Run("import-with-values/"+s.String(), func(b *testing.B) { enginetest.Call(b, in, "mixes", uint64(b.N)) })
		b.Run("switch/"+s.String(), func(b *testing.B) {
			run := ring(b, s, 64, b.N/64+1)
			b.ResetTimer()
			run()
		})
	}
}
