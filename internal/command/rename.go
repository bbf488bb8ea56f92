package command

import (
	"errors"
	"fmt"
	"maps"
	"strings"
)

// Renamed returns a table in which a command has another name, or none if that
// is empty. The specs are shared and keep their names, as do the command's effects,
// so a log replays through [Table.Original] whatever the renaming is by then.
func (t *Table) Renamed(from, to string) (*Table, error) {
	from, to = string(AppendLower(nil, []byte(from))), string(AppendLower(nil, []byte(to)))
	spec := t.byName[from]
	switch {
	case spec == nil || strings.Contains(from, "|"):
		return nil, fmt.Errorf("there is no command %.64q", from)
	case t.byName[to] != nil && to != from:
		return nil, errors.New("the new name is taken")
	case len(to) > longestName || strings.Contains(to, "|"):
		return nil, fmt.Errorf("a name can have at most %d bytes, and no |", longestName)
	}
	next := &Table{Original: t.Original, specs: t.specs, byName: maps.Clone(t.byName)}
	if delete(next.byName, from); to != "" {
		next.byName[to] = spec
		for _, s := range append([]*Spec{spec}, spec.Subcommands...) {
			s.runAs([]byte(spec.Name))
		}
	}
	for name, s := range next.byName {
		next.addQuick(name, s)
	}
	return next, nil
}

// runAs also keeps the new name, which may be a secret, out of the slow log.
func (s *Spec) runAs(name []byte) {
	if run := s.Run; run != nil {
		s.Run = func(c *Call) error {
			c.Args[0], c.Encoded = name, nil
			return run(c)
		}
	}
}
