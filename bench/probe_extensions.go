//go:build linux

package main

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"
)

// dueLateness measures the p99 of the time from a job's score to a blocked worker's having it.
func dueLateness() []probe {
	const jobs, lead, gap = 500, 50, 4 // in milliseconds
	take := func(ctx context.Context, s *server, _ time.Duration) (sample, error) {
		var lateness []time.Duration
		_, _, err := s.measure(func() error {
			at, members := time.Now().UnixMilli()+lead, make([]redis.Z, jobs)
			for i := range members {
				at += 1 + rand.Int64N(2*gap-1)
				members[i] = redis.Z{Score: float64(at), Member: i}
			}
			err := s.control.ZAdd(ctx, "jobs", members...).Err()
			for i := 0; i < jobs && err == nil; i++ {
				err = s.control.Do(ctx, "BZPOPDUE", "jobs", 1).Err()
				lateness = append(lateness, time.Since(time.UnixMilli(int64(members[i].Score))))
			}
			return err
		})
		if err != nil {
			return sample{}, err
		}
		if slices.Min(lateness) < -time.Millisecond { // the server's clock may differ by so much
			return sample{}, errors.New("a job came before it was due")
		}
		return sample{value: milliseconds(quantile(lateness, 0.99))}, nil
	}
	return []probe{{unit: unit{name: "milliseconds"}, take: take, alone: true}}
}

// memoryReport measures how long a client waits for one MEMORY subcommand.
func memoryReport(subcommand string) []probe {
	probes := sorrelOnly(answerTime("MEMORY", subcommand))
	probes[0].label = subcommand
	return probes
}
