package host

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/wrun-dev/wrun/abi"
	"github.com/wrun-dev/wrun/host/internal/param"
)

// The functions by which a member of a framework takes part in a selection.
const (
	funcAvailable = "available"
	funcQuery     = "query"
	funcUnquery   = "unquery"
)

// Select is [Scope.Select] in the default scope.
func (rt *Runtime) Select(ctx context.Context, framework string, request []byte) (string, error) {
	return rt.defaultScope.Select(ctx, framework, request)
}

// Select returns the name of the member of a framework that bids highest for a
// request. If none bids, the error matches [ErrNotFound] and says why.
//
// A member that has a function available is asked it once, and is out if it
// fails. Its function query takes the request and replies with a bid in decimal,
// where 0 or less declines; without one it bids its param priority. A tie goes by
// name. The members that bid through query and lose get a call of unquery.
func (s *Scope) Select(ctx context.Context, framework string, request []byte) (string, error) {
	return s.choose(ctx, nil, framework, request)
}

func (s *Scope) choose(ctx context.Context, caller *instance, framework string, request []byte) (string, error) {
	if err := s.rt.loadBuiltins(ctx, framework); err != nil {
		return "", err
	}
	winner, _, err := s.selectMember(ctx, caller, s.rt.registry.Load(), framework, request)
	if err != nil {
		return "", err
	}
	return winner.component.name, nil
}

// selectMember also reports whether the outcome depends on a query.
func (s *Scope) selectMember(
	ctx context.Context, caller *instance, r *registry, framework string, request []byte,
) (winner *version, asked bool, err error) {
	bids, err := r.standingBids(framework)
	if err != nil {
		return nil, false, err
	}
	members := r.members(framework)
	for i, v := range members {
		if bids[i].Declined == "" {
			if err := s.askForBid(ctx, caller, v, request, &bids[i]); err != nil {
				return nil, false, err
			}
			asked = asked || bids[i].Queries
		}
	}
	best := bestBid(bids)
	for i, v := range members {
		if bid := bids[i]; i != best && bid.Queries && bid.Declined == "" && v.funcByName[funcUnquery] != nil {
			_, err := s.hostFunc(bid.Member+"."+funcUnquery).call(ctx, caller, nil, request)
			s.rt.warnIf(err)
		}
	}
	if best < 0 {
		var reasons strings.Builder
		for _, bid := range bids {
			fmt.Fprintf(&reasons, "; %s: %s", bid.Member, bid.Declined)
		}
		return nil, asked, because(ErrNotFound, "no member of %s bids%s", framework, &reasons)
	}
	return members[best], asked, nil
}

// askForBid completes a member's standing bid by running its code.
func (s *Scope) askForBid(ctx context.Context, caller *instance, v *version, request []byte, bid *Bid) error {
	if v.funcByName[funcAvailable] != nil {
		answer, err := s.askIfAvailable(ctx, caller, v)
		if err != nil {
			return err
		}
		if answer.refusal != nil {
			bid.Declined = "it is not available: " + guestText(answer.refusal)
			return nil
		}
	}
	if !bid.Queries {
		return nil
	}
	reply, err := s.hostFunc(bid.Member+"."+funcQuery).call(ctx, caller, nil, request)
	if err != nil {
		return err
	}
	if bid.Priority, err = strconv.ParseInt(string(bytes.TrimSpace(reply)), 10, 64); err != nil {
		return fmt.Errorf("%s.%s replied %.40q, which is not a priority in decimal", bid.Member, funcQuery, reply)
	}
	if bid.Priority <= 0 {
		bid.Declined = "it declines"
	}
	return nil
}

// availability is what a version of a member answered.
type availability struct {
	version *version
	refusal error
}

// askIfAvailable asks each version once.
func (s *Scope) askIfAvailable(ctx context.Context, caller *instance, v *version) (*availability, error) {
	slot, err := s.slotFor(ctx, v.component)
	if err != nil {
		return nil, err
	}
	if answer := slot.available.Load(); answer != nil && answer.version == v {
		return answer, nil
	}
	_, err = s.hostFunc(v.component.name+"."+funcAvailable).call(ctx, caller, nil, nil)
	if _, returned := errors.AsType[*CallError](err); err != nil && !returned {
		return nil, err
	}
	answer := &availability{v, err}
	slot.available.Store(answer)
	return answer, nil
}

// standingBids returns what can be told of the members' bids without running them.
func (r *registry) standingBids(framework string) ([]Bid, error) {
	members := r.members(framework)
	if len(members) == 0 {
		return nil, because(ErrNotFound, "%s: no such framework", framework)
	}
	field, _ := r.params.Lookup(framework)
	list, exclude := strings.CutPrefix(strings.TrimSpace(field.Value.Text), "^")
	listed := strings.FieldsFunc(strings.ToLower(list), func(r rune) bool { return r == ',' || r == ' ' })
	bids, names := make([]Bid, len(members)), make([]string, len(members))
	for i, v := range members {
		_, names[i] = splitName(strings.ToLower(v.component.name))
		_, hasPriority := v.paramByName["priority"]
		bid := Bid{Member: v.component.name, Priority: r.priority(v), Queries: v.funcByName[funcQuery] != nil}
		if !hasPriority {
			bid.Priority = 1
		}
		if len(listed) > 0 && slices.Contains(listed, names[i]) == exclude {
			bid.Declined = fmt.Sprintf("%s=%s leaves it out", framework, field.Value.Text)
		} else if !bid.Queries && bid.Priority <= 0 {
			bid.Declined = fmt.Sprintf("its priority is %d", bid.Priority)
		}
		bids[i] = bid
	}
	for _, name := range listed {
		if !slices.Contains(names, name) {
			err := fmt.Errorf("there is no member %q; there are %s", name, strings.Join(names, ", "))
			return nil, &param.Error{Name: framework, Source: field.Source, Err: err}
		}
	}
	return bids, nil
}

// bestBid returns the place of the first of the highest bids, or -1.
func bestBid(bids []Bid) int {
	best := -1
	for i, bid := range bids {
		if bid.Declined == "" && (best < 0 || bid.Priority > bids[best].Priority) {
			best = i
		}
	}
	return best
}

// selects reports whether the members of a framework compete. Tools stack instead.
func selects(framework string) bool { return framework != "" && framework != toolFramework }

// frameworks lists the frameworks that have members.
func (r *registry) frameworks() []string {
	var names []string
	for name := range r.byName {
		if framework, _ := splitName(name); selects(framework) {
			names = append(names, framework)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// checkFields refuses a framework's param that names a member that is not there,
// unless it had that value in before.
func (r *registry) checkFields(before *param.Set) error {
	for _, framework := range r.frameworks() {
		if r.params.Of(framework) == before.Of(framework) {
			continue
		}
		if _, err := r.standingBids(framework); err != nil {
			return err
		}
	}
	return nil
}

// hostFunc returns a function that the host calls for its own purposes.
func (s *Scope) hostFunc(name string) *Func { return &Func{scope: s, name: name, forHost: true} }

// members returns a framework's members by name.
func (r *registry) members(framework string) []*version {
	var members []*version
	for _, v := range r.versions {
		if owner, _ := splitName(v.component.name); owner == framework && selects(owner) {
			members = append(members, v)
		}
	}
	slices.SortFunc(members, func(a, b *version) int { return strings.Compare(a.component.name, b.component.name) })
	return members
}

// priority returns the value of a component's priority param, or 0.
func (r *registry) priority(v *version) int64 {
	index, ok := v.paramByName["priority"]
	if !ok {
		return 0
	}
	switch v.params[index].Type {
	case abi.ParamInt32, abi.ParamInt64, abi.ParamUint64:
		return int64(r.params.Of(v.component.name).Values[index].Bits)
	}
	return 0
}
