package main

import (
	"errors"

	"github.com/wrun-dev/wrun/sdk/mpi"
	"github.com/wrun-dev/wrun/sdk/wrun"
)

var (
	words  = wrun.Param("words", int32(1), "how many numbers")
	rounds = wrun.Param("rounds", int32(1), "how often")
)

func init() {
	wrun.Component("exchange", "1.0.0")
	wrun.OnStep(step)
}

func step() (done bool, err error) {
	world := mpi.World()
	other, out, in := 1-world.Rank(), make([]int32, words.Get()), make([]int32, words.Get())
	for round := range rounds.Get() {
		out[0] = round
		if _, err := mpi.Sendrecv(world, out, other, 0, in, other, 0); err != nil {
			return true, err
		}
		if err := mpi.Allreduce(world, in, out, mpi.Sum); err != nil {
			return true, err
		}
	}
	if out[0] != 2*(rounds.Get()-1) {
		return true, errors.New("the sum is wrong")
	}
	return true, nil
}

func main() {}
