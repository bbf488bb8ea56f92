package session

import (
	"math"
	"slices"
	"time"

	"github.com/sorreldb/sorrel/internal/command"
)

func clientKill(c *command.Call) error {
	self, byAddress := Of(c), len(c.Args) == 3
	filters, err := parseKillFilters(c)
	if err != nil {
		return err
	}
	killed := 0
	for _, s := range self.Engine().sessionsByID() {
		if slices.ContainsFunc(filters, func(matches func(*Session) bool) bool { return !matches(s) }) {
			continue
		}
		if killed++; s == self {
			s.state = closing
		} else {
			s.Kill()
		}
	}
	switch {
	case !byAddress:
		return c.ReplyInt(killed)
	case killed == 0:
		return command.Error("ERR No such client")
	}
	return c.ReplyOK()
}

func parseKillFilters(c *command.Call) (filters []func(*Session) bool, err error) {
	self, skipSelf := Of(c), true
	if len(c.Args) == 3 {
		return append(filters, func(s *Session) bool { return s.link.Remote == string(c.Args[2]) }), nil
	}
	for i := 2; i < len(c.Args); i += 2 {
		switch {
		case i+1 == len(c.Args):
			return nil, command.ErrSyntax
		case command.Is(c.Args[i], "skipme"):
			if skipSelf = command.Is(c.Args[i+1], "yes"); !skipSelf && !command.Is(c.Args[i+1], "no") {
				return nil, command.ErrSyntax
			}
		default:
			filter, err := parseKillFilter(c, i)
			if err != nil {
				return nil, err
			}
			filters = append(filters, filter)
		}
	}
	return append(filters, func(s *Session) bool { return s != self || !skipSelf }), nil
}

func parseKillFilter(c *command.Call, i int) (func(*Session) bool, error) {
	e, value := Of(c).Engine(), string(c.Args[i+1])
	switch string(c.Option(i)) {
	case "id":
		id, err := c.IntIn(i+1, 1, math.MaxInt64, command.Error("ERR client-id should be greater than 0"))
		return func(s *Session) bool { return s.id == id }, err
	case "addr":
		return func(s *Session) bool { return s.link.Remote == value }, nil
	case "laddr":
		return func(s *Session) bool { return s.link.Local == value }, nil
	case "type":
		kind, err := parseKind(c.Args[i+1])
		return func(s *Session) bool { return s.kind() == kind }, err
	case "user":
		if e.Users.Named(value) == nil {
			return nil, command.Errorf("No such user '%s'", value)
		}
		return func(s *Session) bool { return s.UserName() == value }, nil
	case "maxage":
		age, err := c.IntIn(i+1, math.MinInt64, math.MaxInt64, command.Error("ERR maxage is not an integer or out of range"))
		if err == nil && age <= 0 {
			err = command.Error("ERR maxage should be greater than 0")
		}
		now := e.Space.Clock.Uptime()
		return func(s *Session) bool { return int64((now-s.openedAt)/time.Second) >= age }, err
	}
	return nil, command.ErrSyntax
}
