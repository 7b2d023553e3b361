package handle

import (
	"sync/atomic"

	"github.com/wrun-dev/wrun/abi"
)

// Account counts the host's memory that lies behind the handles which one component has
// made. One instance at a time makes handles with it, and any may free them. A nil account has no limit.
type Account struct {
	// Limit bounds that memory and the guest's own together, in bytes. 0 is no limit.
	Limit int64

	used atomic.Int64
	made uint64
}

// Mark returns a value for [Set.Free] that stands for the handles made from now on.
func (a *Account) Mark() uint64 { return a.made }

// Owner is whoever makes a handle.
type Owner struct {
	Account *Account
	// Memory is the size of the guest's own memory.
	Memory int64
}

func (o Owner) affords(more int64) bool {
	a := o.Account
	return a == nil || a.Limit == 0 || o.Memory+a.used.Load()+more <= a.Limit
}

// afford returns an error if so many more bytes would take the owner past its limit.
func (o Owner) afford(more int64) error {
	if a := o.Account; !o.affords(more) {
		return abi.Errorf(abi.ErrNoMem, "the component's memory (%d bytes) and its MPI objects (%d bytes) "+
			"would pass its memory limit of %d bytes; free some, or raise the limit", o.Memory, a.used.Load()+more, a.Limit)
	}
	return nil
}

// charge is what one object costs an account.
type charge struct {
	account *Account
	serial  uint64 // how many objects the account had made before
	bytes   int64
}

func (c *charge) open(a *Account, bytes int64) {
	if a != nil {
		c.account, c.serial = a, a.made
		a.made++
		c.set(bytes)
	}
}

func (c *charge) set(bytes int64) {
	if bytes != c.bytes && c.account != nil {
		c.account.used.Add(bytes - c.bytes)
		c.bytes = bytes
	}
}
