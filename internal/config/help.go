package config

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
)

const usageHead = `Usage: sorrel [redis.conf] [--setting value ...]
       sorrel check [--salvage NEWDIR] DIR
       sorrel cli [flag ...] [command ...]
       sorrel cluster create | rebalance [flag ...]
       sorrel --help | --version

Each setting is a flag, or a line of the file without the dashes. Flags override
the file, and the last value wins. "include PATH" reads another file. BYTES may
end in k, m or g (powers of 1000), or kb, mb or gb (powers of 1024).

Settings (CONFIG SET can change those marked *):
`

const usageTail = `
Settings that tune the internals of Redis or Valkey are accepted and change
nothing. Those of a feature that Sorrel lacks accept only the value that
CONFIG GET shows, such as --mptcp no.
`

// Usage writes the text of --help.
func Usage(w io.Writer) {
	fmt.Fprint(w, usageHead)
	working, _, _ := Describe()
	for _, s := range working {
		mark := " "
		if s.Mutable {
			mark = "*"
		}
		fmt.Fprintf(w, "%s --%s %s (default %q)\n      %s\n", mark, strings.Join(s.Names, ", --"), s.Syntax, s.Default, s.Doc)
	}
	fmt.Fprint(w, usageTail)
}

// nearestName returns the known name that is the fewest edits from name.
func nearestName(name string) string {
	name = name[:min(len(name), 64)]
	candidates := []string{"include"}
	for _, s := range table {
		candidates = append(candidates, s.names...)
	}
	nearest, least := "", math.MaxInt
	for _, candidate := range candidates {
		if d := editDistance(name, candidate); d < least {
			nearest, least = candidate, d
		}
	}
	return nearest
}

// editDistance counts insertions, deletions, replacements and swaps of neighbours.
func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	var above, twoAbove []int
	for i := range len(a) {
		twoAbove, above = above, slices.Clone(row)
		row[0] = i + 1
		for j := range len(b) {
			replace := above[j]
			if a[i] != b[j] {
				replace++
			}
			row[j+1] = min(replace, above[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], twoAbove[j-1]+1)
			}
		}
	}
	return row[len(b)]
}
