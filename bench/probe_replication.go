//go:build linux

package main

import (
	"context"
	"errors"
	"time"
)

// withReplica takes probes while a replica follows the server.
func withReplica(probes []probe) []probe {
	for i, p := range probes {
		probes[i].take = func(ctx context.Context, s *server, length time.Duration) (sample, error) {
			return withTwin(ctx, s, func(replica *server) (sample, error) {
				// Redis may hold the stream back until its replica has first confirmed.
				if err := errors.Join(replica.follow(ctx, s), s.control.Do(ctx, "SET", "ready", 1).Err(), replica.catchUp(ctx, s)); err != nil {
					return sample{}, err
				}
				got, err := p.take(ctx, s, length)
				return got, errors.Join(err, replica.catchUp(ctx, s))
			})
		}
	}
	return probes
}

// applying measures the server as the replica of one that has data and takes a write.
func applying(data []step, write string) []probe {
	take := func(ctx context.Context, s *server, length time.Duration) (sample, error) {
		return withTwin(ctx, s, func(primary *server) (sample, error) {
			defer s.control.Do(ctx, "REPLICAOF", "NO", "ONE")
			if err := errors.Join(primary.load(data), s.follow(ctx, primary)); err != nil {
				return sample{}, err
			}
			return withFlow(primary, connections, 32, []string{write}, func(g *generator, f *flow) (sample, error) {
				return rateOf(s, f, length, func(d time.Duration) error { return errors.Join(g.sendFor(f, d), s.catchUp(ctx, primary)) })
			})
		})
	}
	return []probe{{unit: unit{name: "thousands of commands per second of server CPU", moreIsBetter: true}, take: take}}
}

// fullSync measures the time from REPLICAOF until a new replica serves all the data.
func fullSync() []probe {
	take := func(ctx context.Context, s *server, _ time.Duration) (sample, error) {
		return withTwin(ctx, s, func(replica *server) (sample, error) {
			_, wall, err := s.measure(func() error { return replica.follow(ctx, s) })
			if err == nil && replica.control.DBSize(ctx).Val() != s.control.DBSize(ctx).Val() {
				err = errors.New("the replica lacks some keys")
			}
			return sample{value: milliseconds(wall)}, err
		})
	}
	return []probe{{unit: unit{name: "milliseconds"}, take: take}}
}
