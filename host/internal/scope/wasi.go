package scope

import (
	"context"

	"github.com/wrun-dev/wrun/host/internal/catalog"
	"github.com/wrun-dev/wrun/host/internal/extern"
	"github.com/wrun-dev/wrun/host/internal/param"
	"github.com/wrun-dev/wrun/host/internal/wasi/outbound"
)

func (sv *services) HTTP() *outbound.Client { return sv.version.Options.HTTP }

// CallExtern implements [imports.ExternHost].
func (sv *services) CallExtern(index int, memory *extern.Memory, stack []uint64) (string, error) {
	f := sv.version.Externs[index]
	p := &catalog.Provided{Name: f.Label(), Run: func(ctx context.Context, _ []byte) ([]byte, error) { return nil, f.Call(ctx, memory, stack) }}
	_, err := callProvided(sv.ctx, (*instance)(sv), p, nil)
	return p.Name, err
}

func (sv *services) Params() *param.Group { return sv.params }
