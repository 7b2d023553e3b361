package host

import "fmt"

// round is one attempt at an operation, as a series of gathers that every process
// makes. One that fails between two gathers says so in the next, and that ends the
// round for all. So they stay in step without knowing where another can fail.
type round struct {
	job  *job
	over bool
}

// ballot is what a process says in a gather, or the sum of what all say.
type ballot struct {
	Failure         *failure
	Point           uint64
	Parked, Running int
	// Messages counts those that are on their way.
	Messages          int64
	Moving, Impatient bool
}

func (r *round) gather(mine ballot) (sum ballot, err error) {
	all, err := allgather(r.job.talk, r.job.rt.crew, mine)
	if err != nil {
		return sum, r.abandon(errJobEnding)
	}
	for process, b := range all {
		if b.Failure != nil {
			return sum, r.abandon(fmt.Errorf("process %d: %w", process, b.Failure.err()))
		}
		sum.Point, sum.Messages = max(sum.Point, b.Point), sum.Messages+b.Messages
		sum.Parked, sum.Running = sum.Parked+b.Parked, sum.Running+b.Running
		sum.Moving, sum.Impatient = sum.Moving || b.Moving, sum.Impatient || b.Impatient
	}
	return sum, nil
}

// vote is the last gather of a round that goes well.
func (r *round) vote() error {
	_, err := r.gather(ballot{})
	return r.abandon(err)
}

// abandon ends the round for a reason that every process knows.
func (r *round) abandon(err error) error {
	r.over = true
	return err
}

// end tells the others if this process has left the round early.
func (r *round) end(err error) {
	if !r.over {
		_, _ = r.gather(ballot{Failure: newFailure(err)}) // They know all that it could return.
	}
	r.over = true
}
