package main

import (
	"slices"
	"strings"
	"testing"
)

func TestLongListsWrap(t *testing.T) {
	long := strings.Repeat("x", 100)
	got := wrapList("  imports", []string{long, "a", "b", long, long + long, "c"})
	want := []string{"  imports " + long + ", a, b,", "          " + long + ",", "          " + long + long + ",", "          c"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
