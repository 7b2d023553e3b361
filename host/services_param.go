package host

import (
	"github.com/wrun-dev/wrun/abi"
	"github.com/wrun-dev/wrun/host/internal/param"
)

func (in *services) Param(index int) ([]byte, error) {
	if index < 0 || index >= len(in.registered.Params) {
		return nil, abi.Errorf(abi.ErrArg, "there is no param %d", index)
	}
	if in.version.manifest == nil {
		return in.version.component.probeParam(in.registered, index)
	}
	name := in.registered.Params[index].Name
	at, ok := in.version.paramByName[name]
	if !ok {
		return nil, abi.Errorf(abi.ErrNotFound, "param %s was not there when the module first registered", name)
	}
	return encodeParam(in.params.Specs[at].Type, in.params.Values[at]), nil
}

// visible finds a param that the instance may see.
func (in *services) visible(name string) (param.Param, error) {
	if in.phase == registering {
		return param.Param{}, errRegistering
	}
	c := in.version.component
	if p, ok := in.seen.params.Lookup(name); ok && p.Owner == c.name {
		return p, nil
	}
	if job := in.scope.job; job != nil && job.program == c {
		params := job.registryForOthers(in.seen).params
		p, ok := params.Lookup(name)
		if !ok {
			return p, abi.Errorf(abi.ErrNotFound, "%w", params.NotFound(name))
		}
		if p.Owner != hostName && !p.Secret {
			return p, nil
		}
	}
	return param.Param{}, abi.Errorf(abi.ErrAccess, "%s: %s may not use that param", name, c.name)
}

func (in *services) ReadParam(name string) (string, error) {
	p, err := in.visible(name)
	if err != nil {
		return "", err
	}
	return formatParam(p), nil
}

func (in *services) WriteParam(name, value string) error {
	p, err := in.visible(name)
	if err != nil {
		return err
	}
	if err := in.scope.rt.Params().Set(p.Name, value); err != nil {
		return abi.Errorf(abi.ErrArg, "%w", err)
	}
	return nil
}

func (in *services) HostParam(name string) uint64 {
	p, _ := in.scope.rt.registry.Load().params.Lookup(name)
	return p.Value.Bits
}
