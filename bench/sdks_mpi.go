package main

import "fmt"

func init() {
	const inC = "testdata/exchange/exchange.c"
	words := []int{2, 12_500}
	for _, sdk := range [][2]string{
		{"go", "testdata/exchange/go"}, {"rust", "testdata/exchange/exchange.rs"},
		{"zig", "testdata/exchange/exchange.zig"}, {"assemblyscript", "testdata/exchange/exchange.ts"},
	} {
		c := Case{Name: "sdk/" + sdk[0] + "/mpi", Prepare: func(b *Bench) []Side {
			return []Side{b.exchangeSide("wrun", sdk[1], words), b.exchangeSide("wrun, in C", inC, words)}
		}}
		for _, n := range words {
			c.Rows = append(c.Rows, Row{Name: size(4 * n)})
		}
		add(c)
	}
}

// exchangeSide times a swap and an allreduce of each number of words on two ranks, less
// the time of the job's start.
func (b *Bench) exchangeSide(name, source string, words []int) Side {
	module := b.Guest(source)
	run := func(words, rounds int) float64 {
		return timed(func() {
			output(b.WrunMPI().Run(b, 2, "-p", fmt.Sprint("exchange.words=", words), "-p", fmt.Sprint("exchange.rounds=", rounds), module))
		})
	}
	run(1, 1) // It fills the cache.
	return Side{name, func() (each []float64) {
		for _, n := range words {
			rounds := 100_000_000 / (n + 500)
			each = append(each, (run(n, rounds+1)-run(n, 1))/float64(rounds))
		}
		return each
	}}
}
