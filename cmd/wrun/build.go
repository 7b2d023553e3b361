package main

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2/maybe"
	"github.com/spf13/cobra"

	"github.com/wrun-dev/wrun/sdk/build"
)

func (a *app) buildCommand() *cobra.Command {
	var output string
	cmd := &cobra.Command{
		Use:   "build [-o FILE] SOURCE",
		Short: "Build a source file or folder into a .wasm",
		Args:  takes(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx, _ := untilSignal(cmd.Context())
			return orCause(ctx, a.build(ctx, args[0], output))
		},
		DisableFlagsInUseLine: true,
	}
	cmd.Flags().StringVarP(&output, "output", "o", "", "write the module to `FILE`; by default SOURCE's name with .wasm, here")
	return cmd
}

func (a *app) build(ctx context.Context, source, output string) error {
	if err := a.findCache(); err != nil {
		return err
	}
	wasm, inputs, err := a.read(ctx, source)
	if err != nil {
		return usageError{err}
	}
	if !bytes.HasPrefix(wasm, []byte("\x00asm")) {
		return usagef("%s is neither a module nor source in a language that wrun builds", source)
	}
	if output == "" || isFolder(output) {
		output = filepath.Join(output, moduleName(source))
	}
	target, err := os.Stat(output)
	if err == nil && !target.Mode().IsRegular() {
		return os.WriteFile(output, wasm, 0o666) // a device or a pipe must not be replaced
	}
	for _, input := range inputs {
		if info, err := os.Stat(input); err == nil && os.SameFile(info, target) {
			return usagef("%s is an input of the build; name another file with -o", output)
		}
	}
	return maybe.WriteFile(output, wasm, 0o666) // whole or not at all, for whoever watches it
}

// moduleName returns the name of the file that source is built into by default.
func moduleName(source string) string {
	if abs, err := filepath.Abs(source); err == nil {
		source = abs
	}
	name := filepath.Base(source)
	if !isFolder(source) {
		name = strings.TrimSuffix(name, filepath.Ext(name))
	}
	return name + ".wasm"
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func (a *app) compilerCommand(dialect build.Dialect, use, short string) *cobra.Command {
	return &cobra.Command{
		Use:                   use,
		Short:                 short,
		Long:                  short + ". The arguments are clang's; -show prints the command that would run.",
		DisableFlagParsing:    true,
		DisableFlagsInUseLine: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := a.findCache(); err != nil {
				return err
			}
			ctx, _ := untilSignal(cmd.Context())
			status, err := a.builder.RunCC(ctx, build.CC{Dialect: dialect, Args: args, Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr})
			if err != nil {
				return orCause(ctx, usageError{err})
			}
			return orCause(ctx, exitWith(status))
		},
	}
}
