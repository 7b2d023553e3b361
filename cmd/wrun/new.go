package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/wrun-dev/wrun/cmd/wrun/internal/scaffold"
)

func newCommand() *cobra.Command {
	languages := scaffold.Languages()
	var names []string
	for _, language := range languages {
		names = append(names, language.Name)
	}
	choices := strings.Join(names, ", ")
	return &cobra.Command{
		Use:   "new LANG DIR",
		Short: "Start a component's project",
		Long: "Write a small component into DIR, with a copy of its SDK. No file is overwritten.\n\n" +
			"LANG is one of: " + choices + ".",
		Example: "  wrun new rust demo\n  wrun call --watch demo greet world",
		ValidArgsFunction: func(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
			if len(args) == 0 {
				return names, cobra.ShellCompDirectiveNoFileComp
			}
			return nil, cobra.ShellCompDirectiveFilterDirs
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) != 2 || args[1] == "" {
				return usagef("new takes a language (%s) and a folder", choices)
			}
			i, dir := slices.Index(names, strings.ToLower(args[0])), args[1]
			if i < 0 {
				return usagef("new: no template for %q; the languages are %s", args[0], choices)
			}
			if err := languages[i].Create(dir); err != nil {
				return usagef("new: %w", err)
			}
			fmt.Fprintf(cmd.ErrOrStderr(), "wrun: made %s; run this, then edit %s\n  wrun call --watch %s greet world\n",
				dir, filepath.Join(dir, languages[i].Source), shellWord(dir))
			return nil
		},
	}
}

// shellWord spells a path so that a shell passes it on, and wrun does not take it for a flag.
func shellWord(path string) string {
	if strings.HasPrefix(path, "-") {
		path = "./" + path
	}
	if strings.ContainsAny(path, " \t\n'\"`$&|;<>()[]{}*?!#~") {
		return "'" + strings.ReplaceAll(path, "'", `'\''`) + "'"
	}
	return path
}
