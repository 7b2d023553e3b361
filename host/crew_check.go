package host

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"runtime/debug"
	"slices"

	"github.com/wrun-dev/wrun/abi"
	"github.com/wrun-dev/wrun/host/internal/imports"
)

// checkCrew refuses a job whose processes were not all given the same.
func (j *job) checkCrew(ctx context.Context) error {
	if !j.rt.crew.several() {
		return nil
	}
	all, err := allgather(ctx, j.rt.crew, j.fingerprint())
	if err != nil {
		return err
	}
	for process, theirs := range all {
		keys := slices.Concat(slices.Sorted(maps.Keys(all[leader])), slices.Sorted(maps.Keys(theirs)))
		for _, key := range keys {
			if theirs[key] != all[leader][key] {
				return &LoadError{j.spec.Program, fmt.Errorf("processes %d and %d differ in %s", leader, process, key)}
			}
		}
	}
	return nil
}

// fingerprint has a hash of each thing that the processes of a job must share.
func (j *job) fingerprint() map[string][sha256.Size]byte {
	prints := map[string][sha256.Size]byte{}
	add := func(what string, values ...any) { prints[what] = sha256.Sum256(fmt.Appendf(nil, "%v", values)) }
	var release string
	if info, ok := debug.ReadBuildInfo(); ok {
		release = info.Main.Version + info.Main.Sum
	}
	add("the version of wrun", release, abi.Version, imports.List())
	add("the program", j.program.name)
	add("the use of a state file", j.spec.State != "")
	r := j.rt.registry.Load()
	for _, v := range r.versions {
		if !v.component.builtin {
			add("the code of "+v.component.name, v.module.key.wasm)
		}
	}
	add("the value of host.sync", r.settings.syncAtCall)
	for _, p := range r.params.All() {
		if v := r.byName[p.Owner]; v != nil && !v.component.builtin && !p.Secret {
			add("the value of "+p.Name, p.Value)
		}
	}
	return prints
}
