//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"
)

// A cost measures a job of size n on an empty server, and returns what one item of it took.
type cost struct {
	unit    string
	measure func(ctx context.Context, s *server, n int) (float64, error)
}

// tenfold compares the cost of an item at ten times the usual size with that at the usual size.
func tenfold(usual int, c cost) []probe {
	take := func(ctx context.Context, s *server, _ time.Duration) (sample, error) {
		large, err := c.measure(ctx, s, 10*usual)
		if err != nil {
			return sample{}, err
		}
		if err := s.renew(ctx); err != nil {
			return sample{}, err
		}
		small, err := c.measure(ctx, s, usual)
		return sample{value: large / small, detail: figure(small) + " to " + figure(large) + " " + c.unit}, err
	}
	return []probe{{unit: unit{name: "times the cost of an item at the usual size", isRatio: true}, take: take, spoils: true, once: true}}
}

// renew replaces a server with an empty one.
func (s *server) renew(ctx context.Context) error {
	s.profiler.stop()
	s.profiler = nil
	s.kill()
	<-s.exited
	if err := errors.Join(os.RemoveAll(s.dir), os.Mkdir(s.dir, 0o700), s.launch(ctx)); err != nil {
		return err
	}
	return errors.Join(s.awaitPort(), s.identify(ctx))
}

// A dataset is the steps that make n items.
type dataset func(n int) []step

func nothing(int) []step { return nil }

// timeEach is the server's CPU time for work, which returns how many items it handled.
func timeEach(data dataset, work func(ctx context.Context, s *server, n int) (items int, err error)) cost {
	return cost{"ns", func(ctx context.Context, s *server, n int) (float64, error) {
		if err := s.load(data(n)); err != nil {
			return 0, err
		}
		var items int
		cpu, _, err := s.measure(func() (err error) {
			items, err = work(ctx, s, n)
			return err
		})
		return float64(cpu) / float64(items), err
	}}
}

// sized replaces {n} in a template.
func sized(template string, n int) string {
	return strings.ReplaceAll(template, "{n}", strconv.Itoa(n))
}

func loadingTime(data dataset) cost {
	return timeEach(nothing, func(_ context.Context, s *server, n int) (int, error) { return n, s.load(data(n)) })
}

// lookupTime is for a template that picks one of n items with {r:{n}}, which is widened to 8 digits.
func lookupTime(data dataset, template string) cost {
	return timeEach(data, func(_ context.Context, s *server, n int) (int, error) {
		zeros := strings.Repeat("0", maxDigits-len(strconv.Itoa(n-1)))
		return million, s.load(fill(million, sized(strings.Replace(template, ":{r:", ":"+zeros+"{r:", 1), n)))
	})
}

// wholeTime is for one command on all the items, with any work that it puts off.
func wholeTime(data dataset, template string) cost {
	return timeEach(data, func(_ context.Context, s *server, n int) (int, error) {
		return n, errors.Join(s.load(fill(1, sized(template, n))), s.awaitIdle())
	})
}

// awaitIdle returns once the server has all but stopped using its core.
func (s *server) awaitIdle() error {
	const window = 100 * time.Millisecond
	for last := -window; ; time.Sleep(window) {
		used, err := cpuTime(s.pid)
		if err != nil || used-last < window/50 {
			return err
		}
		last = used
	}
}

func scanningTime() cost {
	return timeEach(shortStrings, func(ctx context.Context, s *server, n int) (int, error) {
		return n, s.scan(ctx, "SCAN {cursor} COUNT 1000", n)
	})
}

// restartingTime is the CPU time of a new server, up to when it has loaded what command left.
func restartingTime(command string) cost {
	return cost{"ns", func(ctx context.Context, s *server, n int) (float64, error) {
		if err := s.load(shortStrings(n)); err != nil {
			return 0, err
		}
		if _, err := s.restart(ctx, command); err != nil {
			return 0, err
		}
		cpu, err := cpuTime(s.pid)
		return float64(cpu) / float64(n), err
	}}
}

func expiringTime() cost {
	return cost{"ns", func(ctx context.Context, s *server, n int) (float64, error) {
		deadline, err := expiring(n)(s)
		if err != nil {
			return 0, err
		}
		cpu, _, err := s.measure(func() error {
			time.Sleep(time.Until(deadline))
			return s.awaitIdle()
		})
		left, errLeft := s.control.DBSize(ctx).Result()
		if left > 0 {
			errLeft = fmt.Errorf("%d keys did not expire", left)
		}
		return float64(cpu) / float64(n), errors.Join(err, errLeft)
	}}
}

// loadTime is for a template sent by so many connections, at such a depth, so many times in all.
func loadTime(data dataset, shape func(n int) (connections, depth int), times int, template string) cost {
	return cost{"ns", func(_ context.Context, s *server, n int) (float64, error) {
		g, err := newGenerator(s)
		if err != nil {
			return 0, err
		}
		defer g.Close()
		connections, depth := shape(n)
		f, err := g.connect(connections, depth, template)
		if err = errors.Join(err, s.load(data(n))); err != nil {
			return 0, err
		}
		cpu, _, err := s.measure(func() error { return g.send(f, times) })
		return float64(cpu) / float64(times), err
	}}
}

// valueTime is for each kilobyte of values of n, written and read back.
func valueTime() cost {
	const total = 500 << 10
	return timeEach(nothing, func(_ context.Context, s *server, n int) (int, error) {
		g, err := newGenerator(s)
		if err != nil {
			return 0, err
		}
		defer g.Close()
		f, err := g.connect(1, 1, sized("SET key {x:{n}} -> +OK", n<<10), "GET key -> $")
		if err != nil {
			return 0, err
		}
		return total / n * n, g.send(f, total/n)
	})
}

func deliveryTime() cost {
	return cost{"ns", func(_ context.Context, s *server, n int) (float64, error) {
		taken, err := publishing(s, time.Second/2, n, 32)
		return million / taken.value / float64(n), err
	}}
}

func memoryEach(data dataset) cost {
	return growth(func(_ *generator, s *server, n int) error { return errors.Join(s.load(data(n)), s.awaitIdle()) })
}

func memoryPerClient() cost {
	return growth(func(g *generator, _ *server, n int) error {
		f, err := g.connect(n, 1, "GET absent -> nil")
		if err != nil {
			return err
		}
		return g.send(f, n)
	})
}

// growth is what add makes resident. The generator's connections stay open until it is measured.
func growth(add func(g *generator, s *server, n int) error) cost {
	return cost{"bytes", func(_ context.Context, s *server, n int) (float64, error) {
		g, err := newGenerator(s)
		if err != nil {
			return 0, err
		}
		defer g.Close()
		before, errBefore := residentBytes(s.pid)
		err = add(g, s, n)
		after, errAfter := residentBytes(s.pid)
		return float64(after-before) / float64(n), errors.Join(errBefore, err, errAfter)
	}}
}
