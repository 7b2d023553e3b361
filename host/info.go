package host

import (
	"slices"

	"github.com/wrun-dev/wrun/abi"
	"github.com/wrun-dev/wrun/host/internal/engine/engines"
	"github.com/wrun-dev/wrun/host/internal/param"
	"github.com/wrun-dev/wrun/internal/builtin"
)

// Info describes components without running them.
type Info struct {
	Components []ComponentInfo
	Frameworks []FrameworkInfo
	// Params are the host's own.
	Params []ParamInfo
}

// ComponentInfo describes what a component registers.
type ComponentInfo struct {
	Name, Version string
	// ABI is the version of the ABI that it uses, or 0 if it was made without an SDK.
	ABI int
	// CheckpointReady says that it keeps values or is stateless.
	CheckpointReady       bool
	Stateless, Step, Tool bool
	// Needs has the functions that it needs, and Claims the properties that it takes.
	Needs, Claims []string
	// Kept has the names of its kept values.
	Kept   []string
	Funcs  []FuncInfo
	Params []ParamInfo
}

// FuncInfo describes a function.
type FuncInfo struct {
	// Name is the full name.
	Name, Doc string
}

// ParamInfo describes a param and its value.
type ParamInfo struct {
	// Name is the full name.
	Name, Doc string
	// Type is bool, int32, int64, uint64, double, string, size or duration.
	Type string
	// Value and Default are a bool, int32, int64, uint64 (a size too), float64,
	// string or [time.Duration]. They are nil if the param is secret.
	Value, Default any
	// Text and DefaultText are the same as they would be typed.
	Text, DefaultText string
	// Source says where the value came from.
	Source string
	// Allowed describes the range or the choices, if there are any.
	Allowed          string
	Writable, Secret bool
}

// FrameworkInfo describes a framework, as far as that is known without a request.
type FrameworkInfo struct {
	Name string
	// Param is the one that narrows the field.
	Param ParamInfo
	Bids  []Bid
	// Winner is the member that wins by priority, if any does. A member that
	// queries may bid otherwise.
	Winner string
}

// Bid is the standing of a member of a framework.
type Bid struct {
	Member   string
	Priority int64
	// Queries says that the member makes its bid for each request.
	Queries bool
	// Declined says why the member is out of the running, if it is.
	Declined string
}

// Engines lists the values that host.engine can have in this build, the default first.
func Engines() []string { return engines.Names() }

// Builtins lists the names of the built-in components.
func Builtins() []string { return builtin.Names() }

func (r *registry) componentInfo(v *version) ComponentInfo {
	info := ComponentInfo{
		Name: v.component.name, Version: v.version, CheckpointReady: v.checkpointReady(),
		Stateless: v.stateless, Step: v.step, Tool: v.tool,
		Needs: slices.Clone(v.needs), Claims: slices.Clone(v.claims),
		Funcs: v.funcInfos(), Params: r.paramInfos(v.component.name),
	}
	if !v.plain {
		info.ABI = abi.Version
	}
	for _, kept := range v.kept {
		info.Kept = append(info.Kept, kept.name)
	}
	return info
}

func (v *version) funcInfos() []FuncInfo {
	var list []FuncInfo
	for _, f := range v.funcs {
		list = append(list, FuncInfo{v.component.name + "." + f.name, f.doc})
	}
	return list
}

func (r *registry) paramInfos(owner string) []ParamInfo {
	var list []ParamInfo
	for _, spec := range r.params.Of(owner).Specs {
		name := owner
		if spec.Name != "" {
			name += "." + spec.Name
		}
		p, _ := r.params.Lookup(name)
		list = append(list, paramInfo(p))
	}
	return list
}

func paramInfo(p param.Param) ParamInfo {
	info := ParamInfo{
		Name: p.Name, Doc: p.Doc, Type: p.Type.String(), Source: p.Source, Allowed: p.Allowed(),
		Text: p.Show(p.Value), DefaultText: p.Show(p.Default), Writable: !p.ReadOnly, Secret: p.Secret,
	}
	if !p.Secret {
		info.Value, info.Default = param.Native(p.Type, p.Value), param.Native(p.Type, p.Default)
	}
	return info
}

func (r *registry) frameworkInfos() ([]FrameworkInfo, error) {
	var list []FrameworkInfo
	for _, name := range r.frameworks() {
		bids, err := r.standingBids(name)
		if err != nil {
			return nil, err
		}
		info := FrameworkInfo{Name: name, Param: r.paramInfos(name)[0], Bids: bids}
		if best := bestBid(bids); best >= 0 {
			info.Winner = bids[best].Member
		}
		list = append(list, info)
	}
	return list, nil
}
