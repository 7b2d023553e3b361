package main

import (
	"bytes"
	"cmp"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/wrun-dev/wrun/cmd/wrun/internal/hottest"
	"github.com/wrun-dev/wrun/cmd/wrun/internal/outfile"
	"github.com/wrun-dev/wrun/host"
)

// inspectFlags are the flags for the tools that look inside guests.
type inspectFlags struct {
	profile        string
	debug, perfMap bool
}

func (f *inspectFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.profile, "profile", "", "sample the guests, and write the profile for pprof to `FILE`")
	cmd.Flags().BoolVar(&f.perfMap, "perf-map", false, "name the guests' functions for a perf that did not start wrun")
	cmd.Flags().BoolVar(&f.debug, "debug", false, "build and run for gdb: gdb --args wrun run --debug ...")
}

// profileFile is the file of --profile. The runtime writes the profile when it is closed.
type profileFile struct {
	data bytes.Buffer
	file *os.File // nil until the components are loaded
}

// instrument adds to a config what the flags ask for.
func (s *session) instrument(config *host.Config) {
	flags := s.flags.inspect
	// perf sets this variable for the command that it starts.
	config.PerfMap = flags.perfMap || os.Getenv("PERF_BUILDID_DIR") != ""
	if flags.profile != "" {
		config.Profile, config.Protect = &s.profile.data, append(config.Protect, flags.profile)
	}
	if config.Debug = flags.debug; config.Debug {
		// Clocks go on while a debugger holds the process.
		config.Defaults["host.reload_time"], config.Defaults["host.link_timeout"] = "0", "0"
	}
}

// openProfile comes before the work, whose profile would otherwise be lost to a wrong path.
func (s *session) openProfile() (err error) {
	if path := s.flags.inspect.profile; path != "" {
		if s.profile.file, err = outfile.Create(s.ownFile(path), "a profile", hottest.IsProfile); err != nil {
			return usagef("--profile: %w", err)
		}
	}
	return nil
}

func (s *session) closeProfile() error {
	file, data := s.profile.file, s.profile.data.Bytes()
	if file == nil {
		return nil
	}
	_, err := file.Write(data)
	summary, unreadable := hottest.Summary(data)
	if err := cmp.Or(err, file.Close(), unreadable); err != nil {
		return fmt.Errorf("--profile: %w", err)
	}
	if index, _ := s.rt.Process(); index == 0 {
		s.console.Say(file.Name() + " has " + summary)
	}
	return nil
}
