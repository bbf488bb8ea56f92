//go:build linux

package main

import "time"

// absence is more than a spinning generator takes between two readings of its clock.
const absence = 200 * time.Microsecond

// A clock tells a generator the time.
type clock struct {
	epoch         time.Time
	last, skipped time.Duration

	// skipsAbsences stops the clock while the system has taken the generator's core away. A server
	// cannot cause that, since it is on another core and the generator waits in no call.
	skipsAbsences bool
}

func (c *clock) now() time.Duration { return c.after(time.Since(c.epoch)) }

func (c *clock) after(elapsed time.Duration) time.Duration {
	if gap := elapsed - c.skipped - c.last; c.skipsAbsences && gap > absence {
		c.skipped += gap
	} else {
		c.last += gap
	}
	return c.last
}
