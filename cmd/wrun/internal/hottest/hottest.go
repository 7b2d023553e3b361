// Package hottest sums up a profile for the terminal. It knows only pprof's format.
package hottest

import (
	"cmp"
	"compress/gzip"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/google/pprof/profile"

	"github.com/wrun-dev/wrun/cmd/wrun/internal/excerpt"
)

const (
	mostFunctions = 10
	leastPercent  = 0.5
	// maxBytes is more than a profile takes, and less than an archive may.
	maxBytes = 256 << 20
)

type function struct {
	name string
	// self is the time in its own code, and total includes that in what it calls.
	self, total int64
	lines       map[string]int64 // self, by file and line
}

// IsProfile reports whether a file is a profile as wrun writes them.
func IsProfile(file io.Reader) bool {
	unzipped, err := gzip.NewReader(file)
	if err == nil {
		_, err = profile.Parse(io.LimitReader(unzipped, maxBytes))
	}
	return err == nil
}

// Summary says how much time a profile has, and lists on further lines the functions with the most.
func Summary(encoded []byte) (string, error) {
	p, err := profile.ParseData(encoded)
	if err != nil {
		return "", err
	}
	functions, all := addUp(p)
	if all == 0 {
		return "no samples, since the guests hardly ran", nil
	}
	percent := func(part int64) float64 { return 100 * float64(part) / float64(all) }
	var text strings.Builder
	fmt.Fprintf(&text, "%v of running time\n  %6s %6s", time.Duration(all).Round(time.Millisecond), "self", "total")
	for _, f := range functions[:min(len(functions), mostFunctions)] {
		if percent(f.self) < leastPercent {
			break
		}
		fmt.Fprintf(&text, "\n  %5.1f%% %5.1f%%  %s", percent(f.self), percent(f.total), f.name)
		if places := slices.Sorted(maps.Keys(f.lines)); len(places) > 0 {
			text.WriteString(", most at " + slices.MaxFunc(places, func(a, b string) int { return cmp.Compare(f.lines[a], f.lines[b]) }))
		}
	}
	return text.String(), nil
}

// addUp returns the functions, the hottest first, and the time of all.
func addUp(p *profile.Profile) (functions []*function, all int64) {
	byName := make(map[string]*function)
	for _, sample := range p.Sample {
		spent, seen := sample.Value[len(sample.Value)-1], make(map[*function]bool)
		all += spent
		for _, location := range sample.Location {
			for _, at := range location.Line {
				f := byName[at.Function.Name]
				if f == nil {
					f = &function{name: at.Function.Name, lines: make(map[string]int64)}
					functions, byName[f.name] = append(functions, f), f
				}
				if len(seen) == 0 {
					if f.self += spent; at.Line > 0 {
						f.lines[fmt.Sprintf("%s:%d", excerpt.Shorten(at.Function.Filename), at.Line)] += spent
					}
				}
				if !seen[f] {
					f.total, seen[f] = f.total+spent, true
				}
			}
		}
	}
	slices.SortStableFunc(functions, func(a, b *function) int { return cmp.Compare(b.self, a.self) })
	return functions, all
}
