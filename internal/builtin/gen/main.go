// Command gen rebuilds the built-in components whose source has changed. It runs
// in the folder that holds them. With -all it rebuilds each, as a mended SDK calls for.
package main

import (
	"context"
	"encoding/json"
	"flag"
	"log"
	"log/slog"
	"os"

	"github.com/klauspost/compress/zstd"

	"github.com/wrun-dev/wrun/internal/builtin/source"
	"github.com/wrun-dev/wrun/sdk/build"
)

func main() {
	all := flag.Bool("all", false, "rebuild those that are current too")
	flag.Parse()
	log.SetFlags(0)
	if err := generate(*all); err != nil {
		log.Fatal(err)
	}
}

func generate(all bool) error {
	builtins, err := source.List()
	if err != nil {
		return err
	}
	before, err := source.Sums()
	if err != nil {
		return err
	}
	sums := map[string]string{}
	for _, b := range builtins {
		if _, missing := os.Stat(packed(b.Name)); all || missing != nil || before[b.Name] != b.Sum {
			if err := pack(b); err != nil {
				return err
			}
		}
		sums[b.Name] = b.Sum
		delete(before, b.Name)
	}
	for name := range before {
		if err := os.Remove(packed(name)); err != nil {
			return err
		}
	}
	text, err := json.MarshalIndent(sums, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(source.SumsFile, append(text, '\n'), 0o666)
}

func packed(name string) string { return name + ".wasm.zst" }

func pack(b source.Builtin) error {
	wasm, _, err := build.Builder{Logger: slog.Default()}.Read(context.Background(), b.Dir)
	if err != nil {
		return err
	}
	encoder, err := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedBestCompression))
	if err != nil {
		return err
	}
	return os.WriteFile(packed(b.Name), encoder.EncodeAll(wasm, nil), 0o666)
}
