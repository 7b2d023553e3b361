package param

import (
	"slices"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"
)

// maxName is the longest name of a param, in bytes and without its owner's.
const maxName = 256

// maxFullName leaves as much again for the owner's.
const maxFullName = 2 * maxName

// key is the form in which names are compared: letter case does not count,
// and '.', '_' and '-' are alike.
func key(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' {
			return '.'
		}
		return unicode.ToLower(r)
	}, name)
}

// fullName is the name by which users know a param.
func fullName(owner, name string) string {
	if owner == "" || name == "" {
		return owner + name
	}
	return owner + "." + name
}

// isName reports whether text could be a full name. Text that could not is
// never echoed, since it may be a mistyped line that holds a secret.
func isName(text string) bool {
	return text != "" && len(text) <= maxFullName && !strings.ContainsFunc(text, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("._-", r)
	})
}

// Nearest returns the candidate that name is most likely a slip for, or "" if
// none is close. A name also matches the end of a dotted one, so "step" finds
// "counter.step".
func Nearest(name string, candidates []string) string {
	if len(name) > maxFullName {
		return ""
	}
	name = key(name)
	best, least := "", max(2, len(name)/3)+1
	for _, candidate := range candidates {
		k := key(candidate)
		distance := slips(name, k)
		if strings.HasSuffix(k, "."+name) || strings.HasSuffix(name, "."+k) {
			distance = min(distance, 1)
		} else if dot := strings.LastIndexByte(candidate, '.'); dot >= 0 {
			distance = min(distance, slips(name, key(candidate[dot+1:])))
		}
		if distance < least || distance == least && best != "" && candidate < best {
			best, least = candidate, distance
		}
	}
	return best
}

// slips is the edit distance, but letters that are merely out of order count as one.
func slips(a, b string) int {
	distance := levenshtein.ComputeDistance(a, b)
	if distance == 2 && slices.Equal(slices.Sorted(slices.Values([]rune(a))), slices.Sorted(slices.Values([]rune(b)))) {
		return 1
	}
	return distance
}
