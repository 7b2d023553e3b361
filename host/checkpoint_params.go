package host

import (
	"fmt"

	"github.com/wrun-dev/wrun/host/internal/checkpoint"
	"github.com/wrun-dev/wrun/host/internal/param"
)

// storedParams lists the params that go into a checkpoint.
func storedParams(params *param.Set) []checkpoint.Param {
	changed := map[string]bool{}
	for _, assignment := range params.Changes() {
		changed[assignment.Name] = true
	}
	var list []checkpoint.Param
	for _, p := range params.All() {
		if !p.Secret && (p.Owner != hostName || changed[p.Name]) {
			list = append(list, checkpoint.Param{Name: p.Name, Value: formatParam(p), Changed: changed[p.Name]})
		}
	}
	return list
}

// storedChanges lists the params that were set while running. The built-ins that they
// are for have to be loaded, so that the next checkpoint has them too.
func storedChanges(stored *checkpoint.Checkpoint) []param.Assignment {
	var changes []param.Assignment
	for _, p := range stored.Params {
		if p.Changed {
			changes = append(changes, param.Assignment{Name: p.Name, Text: p.Value})
		}
	}
	return changes
}

// restoredLayer holds the changes that the checkpoint of a program has brought.
func restoredLayer(program string) param.Layer {
	return param.Layer{Kind: param.Checkpoint, Name: program}
}

// restoreParams brings a checkpoint's changes into r, and reports whether any
// param now differs from what it was.
func restoreParams(r *registry, stored *checkpoint.Checkpoint) (differs bool, err error) {
	if r.params, err = r.params.WithLayer(restoredLayer(stored.Program), storedChanges(stored)); err != nil {
		return false, err
	}
	for _, was := range stored.Params {
		p, ok := r.params.Lookup(was.Name)
		if !ok || p.Secret || p.Owner == hostName || formatParam(p) == was.Value {
			continue
		}
		if p.ReadOnly {
			return false, fmt.Errorf("%s is read-only, and was %s when the checkpoint was written; it is now %s",
				p.Name, was.Value, formatParam(p))
		}
		differs = true
	}
	return differs, nil
}
