package build

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wrun-dev/wrun/sdk/build/internal/finish"
	"github.com/wrun-dev/wrun/sdk/build/internal/object"
	"github.com/wrun-dev/wrun/sdk/build/internal/prototype"
)

// withLibrariesFound replaces each -l by its file. The C library's folder is searched last.
func (d *driver) withLibrariesFound(inputs []string) (found []string) {
	folders := append(slices.Clip(inputs), "-L"+filepath.Dir(d.tools.Start))
	for _, word := range inputs {
		found = append(found, object.FindLibrary(word, folders))
	}
	return found
}

func (d *driver) linkCommand(ctx context.Context, inputs []string) ([]string, error) {
	entry, archives, err := d.tools.runtime(ctx)
	flags := slices.Clone(linkFlags)
	if d.tools.dialect == CXX {
		flags = append(flags, cxxLinkFlags...)
	}
	// The first object gets the function pointer 1, which to MPI means MPI_COMM_DUP_FN.
	// An earlier definition replaces a later one: the user's wrun's, and wrun's the C library's.
	return slices.Concat(d.tools.Linker, flags, []string{entry, d.tools.Start}, d.withLibrariesFound(inputs), archives, d.tools.Libraries), err
}

// link makes a module.
func (d *driver) link(ctx context.Context, inputs []string) error {
	if err := d.runLinker(ctx, inputs); err != nil {
		return err
	}
	return finish.C(d.output, d.debug)
}

// runLinker links again with adapters if some calls do not match their functions.
func (d *driver) runLinker(ctx context.Context, inputs []string) error {
	words, err := d.linkCommand(ctx, inputs)
	if err != nil {
		return err
	}
	output := []string{"-o", d.output}
	said, err := d.try(commandOf(ctx, words, output))
	adapters := prototype.Find(said)
	if adapters == nil || err != nil {
		d.messages.WriteString(said + explain(said))
		return err
	}
	for i, file := range words {
		if i < len(d.tools.Linker) || slices.Contains(d.tools.Libraries, file) {
			continue
		}
		if words[i], err = d.adapt(file, adapters); err != nil {
			return fmt.Errorf("%s: %w", file, err)
		}
	}
	name := filepath.Join(d.scratch, "adapters")
	if err := os.WriteFile(name+".c", []byte(adapters.Source()), 0o600); err != nil {
		return err
	}
	if err := d.compile(ctx, []string{"-O2", "-fno-builtin", "-c", "-o", name + ".o"}, source{name + ".c", "c"}); err != nil {
		return err
	}
	if !d.silent {
		d.messages.WriteString(adapters.Warnings())
	}
	return d.run(commandOf(ctx, words, []string{name + ".o"}, output))
}

// adapt returns a copy of a link's input whose mismatched calls go to adapters, or the input if it has none.
func (d *driver) adapt(file string, adapters *prototype.Adapters) (string, error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return file, nil // a flag
	}
	changed := false
	data, err = object.Rename(data, func(name string, call object.Signature) string {
		adapter := adapters.Rename(name, call)
		changed = changed || adapter != name
		return adapter
	})
	if err != nil || !changed {
		return file, err
	}
	adapted := filepath.Join(d.scratch, digest(file)+"-"+filepath.Base(file))
	return adapted, os.WriteFile(adapted, data, 0o600)
}

// linkLibrary makes what stands in for a shared library, which a module cannot load: an archive
// whose first member is all of its objects, so that a program gets all or none, and whose
// others are the libraries that it needs.
func (d *driver) linkLibrary(ctx context.Context, inputs []string) error {
	inputs = d.withLibrariesFound(inputs)
	var own []string
	var needed []object.Member
	whole := false
	for _, word := range inputs {
		whole = word == "--whole-archive" || whole && word != "--no-whole-archive"
		data, _ := os.ReadFile(word) // it may be a flag
		if whole || !object.IsArchive(data) {
			own = append(own, word)
			continue
		}
		members, err := object.Members(data)
		if err != nil {
			return fmt.Errorf("%s: %w", word, err)
		}
		needed = append(needed, members...)
	}
	joined := filepath.Join(d.scratch, "joined.o")
	if err := d.run(commandOf(ctx, d.tools.Linker, []string{"-r", "-o", joined}, own)); err != nil {
		return err
	}
	data, err := os.ReadFile(joined)
	if err != nil {
		return err
	}
	return os.WriteFile(d.output, object.Archive(append([]object.Member{{Name: filepath.Base(d.output) + ".o", Data: data}}, needed...)), 0o777)
}

// explain returns advice for a linker's complaint that comes from how wasm differs.
func explain(messages string) string {
	switch {
	case strings.Contains(messages, "unable to find library") || strings.Contains(messages, "unknown file type"):
		return "wrun: a module cannot use this machine's libraries; build each from its source with wrun cc\n"
	case strings.Contains(messages, "undefined symbol: __cxa_") || strings.Contains(messages, "undefined symbol: operator "):
		return "wrun: this program has C++ in it; link it with wrun c++\n"
	}
	return ""
}
