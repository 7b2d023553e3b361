package catalog

import (
	"fmt"
	"slices"

	"github.com/wrun-dev/wrun/host/internal/component"
	"github.com/wrun-dev/wrun/host/internal/component/canon"
	"github.com/wrun-dev/wrun/host/internal/component/wit"
	"github.com/wrun-dev/wrun/host/internal/names"
)

// ProvideType returns a catalog that has one more of the embedder's resource types.
func (c *Catalog) ProvideType(p *component.ProvidedType) (*Catalog, error) {
	if c.ProvidedType(p.Name) != nil {
		return nil, fmt.Errorf("%s is provided twice", p.Name)
	}
	if err := c.checkOwner(p.Name, ownedByEmbedder); err != nil {
		return nil, err
	}
	next := *c
	next.Types = append(slices.Clip(c.Types), p)
	return &next, nil
}

// ProvidedType returns the embedder's resource type of that full name, or nil.
func (c *Catalog) ProvidedType(name string) *component.ProvidedType {
	return c.findType(func(other string) bool { return canon.Fold(other) == canon.Fold(name) })
}

func (c *Catalog) findType(matches func(name string) bool) *component.ProvidedType {
	for _, p := range c.Types {
		if matches(p.Name) {
			return p
		}
	}
	return nil
}

// WithTypes returns t for [component.Bind], with the embedder's types for the resources that they are named after.
func (c *Catalog) WithTypes(t *wit.Func) *wit.Func {
	return component.WithProvided(t, func(r *wit.Resource) *component.ProvidedType {
		matches := namedAfter(r.Interface, r.Name)
		return c.findType(func(name string) bool { return matches(names.Split(name)) })
	})
}
