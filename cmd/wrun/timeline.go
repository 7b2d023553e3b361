package main

import (
	"fmt"
	"path/filepath"

	"github.com/wrun-dev/wrun/cmd/wrun/internal/trace"
)

// openTimeline begins the file of --trace. Each process of a job has one of its own.
func (s *session) openTimeline() (err error) {
	path := s.flags.trace
	if path == "" {
		return nil
	}
	if index, _ := s.rt.Process(); index > 0 {
		ext := filepath.Ext(path)
		path = fmt.Sprintf("%s.%d%s", path[:len(path)-len(ext)], index, ext)
	}
	if s.timeline, err = trace.Create(path, s.started); err != nil {
		return usagef("--trace: %w", err)
	}
	return nil
}

func (s *session) closeTimeline() error {
	if s.timeline == nil {
		return nil
	}
	if dropped := s.timeline.Dropped(); dropped > 0 {
		s.console.Say(fmt.Sprintf("the trace is full, and lacks the last %d calls", dropped))
	}
	return s.timeline.Close()
}
