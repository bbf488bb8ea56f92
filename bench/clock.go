//go:build linux

package main

import "time"

// absence is more than a spinning generator takes between two readings of its clock.
const absence = 200 * time.Microsecond

// A clock tells a generator the time.
type clock struct {
	epoch time.Time
	last  time.Duration

	// skipsAbsences stops the clock while the system has taken the generator's core away. A server
	// cannot cause that, since it is on another core and the generator waits in no call.
	skipsAbsences bool
}

func (c *clock) at(t time.Time) time.Duration {
	if gap := t.Sub(c.epoch) - c.last; c.skipsAbsences && gap > absence {
		c.epoch = c.epoch.Add(gap)
	} else {
		c.last += gap
	}
	return c.last
}
