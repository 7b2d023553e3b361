package host

import (
	"fmt"
	"path/filepath"
	"strings"
)

// hostName is the owner of the host's own params.
const hostName = "host"

const maxNameLength = 128

// splitName splits a dotted name before its last part.
func splitName(name string) (owner, last string) {
	dot := strings.LastIndexByte(name, '.')
	return name[:max(dot, 0)], name[dot+1:]
}

// firstPart returns the part of a dotted name that says who owns it.
func firstPart(name string) string {
	first, _, _ := strings.Cut(name, ".")
	return first
}

func nameRune(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '_' || r == '-'
}

// checkName refuses a name that does not have from fewest to most parts.
func checkName(what, name string, fewest, most int) error {
	parts := strings.Split(name, ".")
	for _, part := range parts {
		if part == "" || strings.ContainsFunc(part, func(r rune) bool { return !nameRune(r) }) {
			return fmt.Errorf("%s %q: a name is made of letters, digits, _ and -", what, name)
		}
	}
	switch {
	case len(name) > maxNameLength:
		return fmt.Errorf("%s %q: a name has at most %d characters", what, name, maxNameLength)
	case len(parts) < fewest:
		return fmt.Errorf("%s %q: the name needs a first part, as in app.%[2]s", what, name)
	case len(parts) > most:
		return fmt.Errorf("%s %q: the name has too many dots", what, name)
	}
	return nil
}

// nameOfFile is the name of a module that registers none.
func nameOfFile(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute // so that "." has a name
	}
	base := filepath.Base(path)
	if stem := strings.TrimSuffix(base, filepath.Ext(base)); stem != "" {
		base = stem
	}
	name := strings.Map(func(r rune) rune {
		if nameRune(r) {
			return r
		}
		return '_'
	}, base)
	if strings.EqualFold(name, hostName) {
		return name + "_program"
	}
	return name[:min(len(name), maxNameLength)]
}

// The kinds of owner that the first part of a name can have.
const (
	ownedByComponent = "a component"
	ownedByFramework = "a framework"
	ownedByEmbedder  = "the embedding program"
)

func ownerKind(framework string) string {
	if framework == "" {
		return ownedByComponent
	}
	return ownedByFramework
}

// checkOwner refuses a name whose first part belongs to another kind of owner.
func (r *registry) checkOwner(name, kind string) error {
	first := firstPart(name)
	if strings.EqualFold(first, hostName) {
		return fmt.Errorf("the name %s is taken: %s is wrun's own", name, hostName)
	}
	conflict := func(other, otherKind string) error {
		if otherKind == kind || firstPart(other) != first {
			return nil
		}
		return fmt.Errorf("the name %s is taken: %s belongs to %s (%s)", name, first, otherKind, other)
	}
	for other := range r.byName {
		framework, _ := splitName(other)
		if err := conflict(other, ownerKind(framework)); err != nil {
			return err
		}
	}
	for other := range r.provided {
		if err := conflict(other, ownedByEmbedder); err != nil {
			return err
		}
	}
	return nil
}
