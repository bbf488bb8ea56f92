//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
)

// A slotMove is what moving half the slots between a server and its partner took.
type slotMove struct {
	keys              int64
	wall, longestWait time.Duration
}

func moveRate() []probe {
	return moving(unit{name: "thousands of keys per second", moreIsBetter: true}, func(m slotMove) float64 { return float64(m.keys) / milliseconds(m.wall) })
}

func moveStall() []probe {
	return moving(unit{name: "milliseconds"}, func(m slotMove) float64 { return milliseconds(m.longestWait) })
}

func moving(u unit, figure func(slotMove) float64) []probe {
	take := func(ctx context.Context, s *server, _ time.Duration) (sample, error) {
		m, err := moveHalf(ctx, s)
		return sample{value: figure(m)}, err
	}
	return []probe{{unit: u, take: take, alone: true}}
}

// moveHalf moves the lower slots to the partner, or back from it, while a client writes. That goes
// on for a while after, when the old owner deletes its copy.
func moveHalf(ctx context.Context, s *server) (m slotMove, err error) {
	const aftermath = 400 * time.Millisecond
	from, to := s, s.partner
	if to.control.DBSize(ctx).Val() > 0 {
		from, to = to, from
	}
	had, all := to.control.DBSize(ctx).Val(), to.control.DBSize(ctx).Val()+from.control.DBSize(ctx).Val()
	over, written := make(chan struct{}), make(chan error)
	go func() { written <- writeToEither(ctx, from, to, over, &m.longestWait) }()
	_, m.wall, err = s.measure(func() error { return to.importSlots(ctx, 0, 8191) })
	time.Sleep(aftermath)
	close(over)
	if err := errors.Join(err, <-written); err != nil {
		return m, err
	}
	has := to.control.DBSize(ctx).Val()
	if now := has + from.control.DBSize(ctx).Val(); now != all {
		return m, fmt.Errorf("%d keys became %d", all, now)
	}
	m.keys = has - had
	return m, nil
}

func (s *server) importSlots(ctx context.Context, first, last int) error {
	id, err := s.control.Do(ctx, "CLUSTER", "MIGRATION", "IMPORT", first, last).Text()
	if err != nil {
		return err
	}
	var status string
	err = await(ctx, "the move", func() bool {
		status = fmt.Sprint(s.control.Do(ctx, "CLUSTER", "MIGRATION", "STATUS", "ID", id).Val())
		return !strings.Contains(status, "in-progress")
	})
	if err == nil && !strings.Contains(status, "completed") {
		return errors.New("the move failed: " + status)
	}
	return err
}

// writeToEither overwrites random keys until over. A write's wait includes its redirections.
func writeToEither(ctx context.Context, first, second *server, over <-chan struct{}, longest *time.Duration) error {
	for {
		select {
		case <-over:
			return nil
		default:
		}
		key, start := fmt.Sprintf("key:%08d", rand.N(million)), time.Now()
		for {
			err := first.control.Set(ctx, key, strings.Repeat("x", 16), 0).Err()
			if err == nil {
				break
			}
			if !redis.HasErrorPrefix(err, "MOVED") || time.Since(start) > replyTimeout {
				return err
			}
			first, second = second, first
		}
		*longest = max(*longest, time.Since(start))
	}
}
