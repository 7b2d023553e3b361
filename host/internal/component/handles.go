package component

import (
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/wrun-dev/wrun/host/internal/component/canon"
	"github.com/wrun-dev/wrun/host/internal/component/decode"
	"github.com/wrun-dev/wrun/host/internal/component/wit"
)

// An Instance may hold one handle for each handleCost bytes of its memory limit, up to maxHandles.
const (
	maxHandles = 1 << 20
	handleCost = 512
)

// handles holds the table of each component instance.
type handles struct {
	tables      []table
	size, limit uint64 // of all tables together
	journal
}

type table struct {
	entries []entry // the first is never used
	free    []uint32
}

// entry is a handle. It is free if its resource is nil.
type entry struct {
	resource *wit.Resource
	canon.Ref
	// borrower is the call that has to drop a borrowed handle. It is nil for an owned one.
	borrower *crossing
	lends    int32
	// released says that the host's resource was dropped or given away by a call that was undone.
	released  bool
	changedIn uint64 // see journal.call
}

// add returns a new entry, for the caller to complete.
func (h *handles) add(p *part, r *wit.Resource) (*entry, uint32, error) {
	t := &h.tables[p.index]
	if len(t.free) == 0 {
		if h.size == h.limit {
			return nil, 0, fmt.Errorf("the guest holds more than %d handles, which is all that its memory limit allows", h.limit)
		}
		if h.size++; t.entries == nil {
			t.entries = make([]entry, 1, 8)
		}
		t.free, t.entries = append(t.free, uint32(len(t.entries))), append(t.entries, entry{})
	}
	index := t.free[len(t.free)-1]
	t.free = t.free[:len(t.free)-1]
	e := h.change(t, index)
	e.resource = r
	return e, index, nil
}

func (h *handles) get(p *part, r *wit.Resource, index uint32) (*entry, error) {
	entries := h.tables[p.index].entries
	if uint64(index) < uint64(len(entries)) && entries[index].resource == r {
		return &entries[index], nil
	}
	return nil, badHandle(entries, index)
}

func badHandle(entries []entry, index uint32) error {
	if uint64(index) >= uint64(len(entries)) || entries[index].resource == nil {
		return canon.Faultf("the handle %d, which it does not hold", index)
	}
	return canon.Faultf("the handle %d, which is of another resource type", index)
}

// remove frees an entry that get has found.
func (h *handles) remove(p *part, index uint32) error {
	t := &h.tables[p.index]
	if t.entries[index].lends > 0 {
		return canon.Faultf("the handle %d, which it has lent out", index)
	}
	t.free = append(t.free, index)
	*h.change(t, index) = entry{changedIn: h.call}
	return nil
}

// pass borrows or takes a handle that get has found.
func (x *crossing) pass(e *entry, borrowed bool, index uint32) error {
	switch {
	case borrowed:
		e.lends++
		x.lent = append(x.lent, index)
		return nil
	case e.borrower != nil:
		return canon.Faultf("the handle %d as its own, which it has only borrowed", index)
	}
	return x.in.remove(x.part, index)
}

// liftValue is Lift for a resource of a Library, in a call of that.
func (x *crossing) liftValue(r *wit.Resource, borrowed bool, index uint32) (any, error) {
	e, err := x.in.get(x.part, r, index)
	if err != nil {
		return nil, err
	}
	value := e.Value
	return value, x.pass(e, borrowed, index)
}

// Lift implements [canon.Handles].
func (x *crossing) Lift(t *wit.Type, index uint32) (canon.Ref, error) {
	e, err := x.in.get(x.part, t.Elem.Resource, index)
	if err != nil {
		return canon.Ref{}, err
	}
	provided := e.isProvided()
	if provided && e.released {
		return canon.Ref{}, ErrClosedHandle
	}
	owned := *e
	if err := x.pass(e, t.Kind == wit.Borrow, index); err != nil || t.Kind == wit.Borrow || !x.outside && !provided {
		return owned.Ref, err
	}
	x.taken = append(x.taken, owned)
	if _, ok := owned.resource.Impl.(*guestResource); ok {
		return canon.Ref{Value: &canon.Handle{Held: &Held{Instance: x.in, Name: t.Elem.Name, entry: owned}}}, nil
	}
	return owned.Ref, nil
}

// lowerHandle gives the guest a resource.
func (x *crossing) lowerHandle(t *wit.Type, ref canon.Ref) (uint32, error) {
	impl, ofGuest := t.Elem.Resource.Impl.(*guestResource)
	if handle, ok := ref.Value.(*canon.Handle); ok && (x.outside || HeldBy(handle).Provided() != nil) {
		held := HeldBy(handle)
		if ofGuest {
			ref = held.Ref
		}
		if t.Kind == wit.Own {
			if held.closed.Swap(true) {
				return 0, ErrClosedHandle
			}
			if !ofGuest {
				ref.Value = &canon.Handle{Held: &Held{Instance: held.Instance, Name: held.Name, entry: held.entry, provided: held.provided}}
			} else if x.in.log != nil {
				x.in.movedIn = append(x.in.movedIn, held)
			}
		}
	}
	if t.Kind == wit.Borrow && ofGuest && impl.part == x.part {
		return ref.Rep, nil
	}
	e, index, err := x.in.add(x.part, t.Elem.Resource)
	if err != nil {
		if t.Kind == wit.Own {
			x.in.discard(&entry{resource: t.Elem.Resource, Ref: ref})
		}
		return 0, err
	}
	if e.Ref = ref; t.Kind == wit.Borrow {
		e.borrower = x
		x.borrows++
	}
	return index, nil
}

// Held is a resource that is held outside the Instance that implements it.
type Held struct {
	// Instance is nil for a resource of a [ProvidedType].
	Instance *Instance
	// Name is that of its type.
	Name string
	entry
	provided providedValue
	closed   atomic.Bool
}

// HeldBy returns what a handle refers to, or nil for the zero Handle.
func HeldBy(h *canon.Handle) *Held {
	held, _ := h.Held.(*Held)
	return held
}

// Closed reports whether the resource has been dropped or given away.
func (h *Held) Closed() bool { return h.closed.Load() }

// Errors in the use of a handle from outside.
var (
	ErrClosedHandle = errors.New("the resource has been closed, or given to a function that took it over")
	ErrStaleHandle  = errors.New("the resource belongs to another instance: its component was reloaded or reset, or it is of another scope")
)

// checkHandles checks the handles that come from outside, before any of them is used.
func (x *crossing) checkHandles() error {
	var owned map[*Held]bool
	return x.image.LowerHandles(func(t *wit.Type, ref canon.Ref) (uint32, error) {
		handle, ok := ref.Value.(*canon.Handle)
		if !ok {
			return 0, nil
		}
		held := HeldBy(handle)
		_, ofGuest := t.Elem.Resource.Impl.(*guestResource)
		wasOwned, seen := owned[held]
		switch {
		case held == nil || held.Closed():
			return 0, ErrClosedHandle
		case seen && (wasOwned || t.Kind == wit.Own):
			return 0, errors.New("a resource that the function takes over is passed twice")
		case held.Name != t.Elem.Name && held.resource != t.Elem.Resource:
			return 0, fmt.Errorf("the resource is a %s, and not a %s", held.Name, t.Elem.Name)
		case ofGuest && held.Instance != x.in:
			return 0, ErrStaleHandle
		case ofGuest && held.resource != t.Elem.Resource:
			return 0, fmt.Errorf("the resource is a %s of another interface", held.Name)
		}
		if owned == nil {
			owned = make(map[*Held]bool)
		}
		owned[held] = t.Kind == wit.Own
		return 0, nil
	})
}

// Drop runs the destructor of a resource of this instance. It does nothing if that is closed.
func (in *Instance) Drop(h *Held) error {
	if h.Instance != in || h.closed.Swap(true) {
		return nil
	}
	if err := in.destroy(&h.entry, nil); err != nil {
		return asTrap(err)
	}
	return nil
}

// destroy ends a resource for its owner, which is nil for the host.
func (in *Instance) destroy(e *entry, owner *part) error {
	switch impl := e.resource.Impl.(type) {
	case *guestResource:
		entered := impl.part.enteredFrom(owner)
		if err := in.enter(entered); err != nil {
			return err
		}
		if impl.destructor != none {
			if err := in.coreFunc(impl.destructor).Call([]uint64{uint64(e.Rep)}); err != nil {
				return err
			}
		}
		in.leave(entered)
	case *canon.HostResource:
		if e.released && e.isProvided() {
			return nil
		}
		if impl == linkedResource {
			return in.config.Links.Drop(e.Value.(*canon.Handle), false)
		}
		if impl.Drop != nil && !e.released {
			impl.Drop(e.Value)
		}
	}
	return nil
}

// discard ends a resource from outside that the guest can no longer drop.
func (in *Instance) discard(e *entry) {
	if e.resource == nil || e.borrower != nil || e.released {
		return
	}
	if impl, ok := e.resource.Impl.(*canon.HostResource); impl == linkedResource {
		_ = in.config.Links.Drop(e.Value.(*canon.Handle), true) // Nobody is left to tell.
	} else if ok && impl.Drop != nil {
		impl.Drop(e.Value)
	}
}

// resourceOp returns resource.new, resource.rep or resource.drop for one component instance.
func resourceOp(op decode.Op, p *part, r *wit.Resource) func(*Instance, []uint64) error {
	return func(in *Instance, stack []uint64) error {
		arg := uint32(stack[0])
		if op == decode.ResourceRep {
			e, err := in.get(p, r, arg)
			if err == nil {
				stack[0] = uint64(e.Rep)
			}
			return err
		}
		if err := in.checkMayLeave(); err != nil {
			return err
		}
		if op == decode.ResourceNew {
			e, index, err := in.add(p, r)
			if err == nil {
				e.Rep, stack[0] = arg, uint64(index)
			}
			return err
		}
		held, err := in.get(p, r, arg)
		if err != nil {
			return err
		}
		e := *held
		if err := in.remove(p, arg); err != nil {
			return err
		}
		if e.borrower != nil {
			e.borrower.borrows--
			return nil
		}
		return in.destroy(&e, p)
	}
}
