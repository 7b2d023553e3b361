package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/wrun-dev/wrun/host"
)

func (a *app) infoCommand() *cobra.Command {
	var flags paramFlags
	var asJSON, asTemplate, asDiff, stubImports bool
	cmd := &cobra.Command{
		Use:   "info [flags] [COMPONENT...]",
		Short: "Describe components, their functions and their params",
		Long: "Describe components, their functions and their params; with none named, the built-in ones and the host.\n" +
			"A component only registers, with no grants. Nothing else of it runs.",
		Example: "  wrun info ./heat\n" +
			"  wrun info --template ./heat > heat.conf\n" +
			"  wrun info --diff old.wasm ./heat",
		ValidArgsFunction: completeComponent,
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx, _ := untilSignal(cmd.Context())
			var options []host.Option
			if stubImports {
				options = append(options, host.StubImports())
			}
			if asDiff {
				return orCause(ctx, a.diff(ctx, cmd.OutOrStdout(), flags, args, options))
			}
			info, err := a.inspect(ctx, flags, args, options...)
			switch {
			case err != nil:
				return orCause(ctx, err)
			case asJSON:
				return writeJSON(cmd.OutOrStdout(), info)
			case asTemplate:
				return paramsTemplate(info).write(cmd.OutOrStdout())
			}
			return infoTable(info, len(args) == 0).write(cmd.OutOrStdout())
		},
	}
	flags.register(a, cmd)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	cmd.Flags().BoolVar(&asTemplate, "template", false, "print a commented params file to start from")
	cmd.Flags().BoolVar(&asDiff, "diff", false, "with two components, OLD and NEW, print what a reload would change")
	cmd.Flags().BoolVar(&stubImports, "stub-imports", false, stubImportsUsage)
	cmd.MarkFlagsMutuallyExclusive("json", "template", "diff")
	return cmd
}

func (a *app) inspect(ctx context.Context, flags paramFlags, paths []string, options ...host.Option) (*host.Info, error) {
	rt, err := a.newRuntime(flags.config())
	if err != nil {
		return nil, err
	}
	defer rt.Close()
	return rt.InspectWith(ctx, options, paths...)
}

// diff prints a line for each change, also if the reload would be refused.
func (a *app) diff(ctx context.Context, w io.Writer, flags paramFlags, paths []string, options []host.Option) error {
	if len(paths) != 2 {
		return usagef("usage: wrun info --diff OLD NEW")
	}
	rt, err := a.newRuntime(flags.config())
	if err != nil {
		return err
	}
	defer rt.Close()
	changes, err := rt.Diff(ctx, paths[0], paths[1], options...)
	if err == nil && len(changes) == 0 {
		a.console.Logger().Info("both have the same functions, params and kept values")
	}
	return cmp.Or(err, table(each(changes, func(c host.Change) []string { return []string{c.String()} })).write(w))
}

// wrapList joins names with commas after a label, in lines that fit a terminal.
func wrapList(label string, names []string) (lines []string) {
	const width = 120
	for i, name := range names {
		if i < len(names)-1 {
			name += ","
		}
		switch {
		case i == 0:
			lines = append(lines, label)
		case len(lines[len(lines)-1])+1+len(name) > width:
			lines = append(lines, strings.Repeat(" ", len(label)))
		}
		lines[len(lines)-1] += " " + name
	}
	return lines
}

// infoTable shows the host's own params if they are asked for, or have been set.
func infoTable(info *host.Info, withHost bool) table {
	var t table
	for _, c := range info.Components {
		t = append(t, []string{heading(c)})
		for _, list := range []struct {
			label string
			names []string
		}{{"keeps", c.Kept}, {"needs", c.Needs}, {"imports", c.Imports}, {"claims", c.Claims}} {
			for _, line := range wrapList("  "+list.label, list.names) {
				t = append(t, []string{line})
			}
		}
		if c.OpenParams {
			t = append(t, []string{"  takes any param " + c.Name + ".NAME as text, through wasi:config; the names are not checked"})
		}
		if len(c.Funcs) > 0 {
			t = append(t, nil, []string{"  FUNCTION", map[bool]string{false: "DOC", true: "TYPE"}[c.Standard]})
		}
		for _, f := range c.Funcs {
			t = append(t, []string{"  " + f.Name, cmp.Or(f.Type, oneLine(f.Doc))})
		}
		if len(c.Types) > 0 {
			t = append(append(t, nil), each(c.Types, func(text string) []string { return []string{"  " + text} })...)
		}
		t = append(append(t, paramRows(c.Params)...), nil)
	}
	for _, f := range info.Frameworks {
		t = append(t, []string{"framework " + f.Name + ": " + verdict(f)}, nil, []string{"  MEMBER", "BID"})
		for _, bid := range f.Bids {
			t = append(t, []string{"  " + bid.Member, describeBid(bid)})
		}
		t = append(append(t, paramRows([]host.ParamInfo{f.Param})...), nil)
	}
	own := slices.DeleteFunc(slices.Clone(info.Params), func(p host.ParamInfo) bool { return !withHost && p.Source == "default" })
	if len(own) > 0 {
		t = append(append(append(t, []string{"host"}), paramRows(own)...), nil)
	}
	return t[:max(len(t)-1, 0)]
}

func heading(c host.ComponentInfo) string {
	traits := []string{fmt.Sprint("ABI ", c.ABI)}
	if c.Standard {
		traits[0] = "standard component"
	} else if c.ABI == 0 {
		traits[0] = "made without an SDK"
	}
	for _, trait := range []struct {
		name string
		has  bool
	}{{"step program", c.Step}, {"service", c.Service}, {"tool", c.Tool}, {"stateless", c.Stateless}, {"checkpoint-ready", c.CheckpointReady}} {
		if trait.has {
			traits = append(traits, trait.name)
		}
	}
	return strings.TrimSpace(c.Name+" "+c.Version) + " (" + strings.Join(traits, ", ") + ")"
}

func paramRows(params []host.ParamInfo) table {
	if len(params) == 0 {
		return nil
	}
	t := table{nil, {"  PARAM", "TYPE", "VALUE", "SOURCE", "DOC"}}
	for _, p := range params {
		doc, notes := oneLine(p.Doc), limits(p)
		if p.Text != p.DefaultText {
			notes = append(notes, "default "+written(p, p.DefaultText))
		}
		if len(notes) > 0 {
			doc += " (" + strings.Join(notes, "; ") + ")"
		}
		t = append(t, []string{"  " + p.Name, p.Type, written(p, p.Text), p.Source, strings.TrimSpace(doc)})
	}
	return t
}

func limits(p host.ParamInfo) (notes []string) {
	if p.Allowed != "" {
		notes = append(notes, p.Allowed)
	}
	if !p.Writable {
		notes = append(notes, "read-only")
	}
	return notes
}

func oneLine(doc string) string { return strings.Join(strings.Fields(doc), " ") }

// verdict says who would win a framework, and why.
func verdict(f host.FrameworkInfo) string {
	running := slices.DeleteFunc(slices.Clone(f.Bids), func(b host.Bid) bool { return b.Declined != "" })
	best := slices.IndexFunc(running, func(b host.Bid) bool { return b.Member == f.Winner })
	switch {
	case best < 0:
		return "no member bids"
	case len(running) == 1:
		return f.Winner + " wins, as the only member in the running"
	case slices.ContainsFunc(running, func(b host.Bid) bool { return b.Queries }):
		return "the winner depends on the request; by priority alone it is " + f.Winner
	case slices.ContainsFunc(running[best+1:], func(b host.Bid) bool { return b.Priority == running[best].Priority }):
		return f.Winner + " wins a tie, by its name"
	}
	return f.Winner + " wins, with the highest priority"
}

func describeBid(bid host.Bid) string {
	switch {
	case bid.Declined != "":
		return "none: " + bid.Declined
	case bid.Queries:
		return fmt.Sprintf("made for each request (priority %d)", bid.Priority)
	}
	return fmt.Sprint(bid.Priority)
}

// paramsTemplate is a params file that changes nothing until a line is uncommented.
func paramsTemplate(info *host.Info) table {
	t := table{{"# Params for wrun --params FILE. Each shows its default: to change one, remove the # before it."}}
	add := func(section string, params ...host.ParamInfo) {
		if section != "" && len(params) > 0 {
			t = append(t, nil, []string{"[" + section + "]"})
		}
		for _, p := range params {
			notes, value := append([]string{p.Type}, limits(p)...), written(p, p.DefaultText)
			if p.Secret {
				notes, value = append(notes, "secret"), ""
			}
			t = append(t, nil,
				[]string{"# " + strings.TrimSpace(oneLine(p.Doc)+" ("+strings.Join(notes, "; ")+")")},
				[]string{"#" + strings.TrimPrefix(p.Name, section+".") + " = " + value})
		}
	}
	for _, f := range info.Frameworks {
		add("", f.Param)
	}
	for _, c := range info.Components {
		add(c.Name, c.Params...)
	}
	add("host", info.Params...)
	return t
}
