//go:build linux

package main

import (
	"context"
	"errors"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"
	"golang.org/x/sys/unix"
)

// startTwin runs a second, empty server of the same product, with more flags.
func (s *server) startTwin(ctx context.Context, core unix.CPUSet, port int, flags ...string) (*server, error) {
	dir, err := os.MkdirTemp(s.dir, "twin")
	if err != nil {
		return nil, err
	}
	twin := &server{product: s.product, port: port, loadPort: port, dir: dir, cores: &cores{core, s.cores.load}}
	twin.command = slices.Concat(s.command, []string{"--port", strconv.Itoa(port), "--dir", dir}, flags)
	if err := twin.launch(ctx); err != nil {
		return nil, err
	}
	twin.control = redis.NewClient(&redis.Options{Addr: twin.address(), Protocol: 2, DisableIdentity: true, MaxRetries: -1, ReadTimeout: replyTimeout})
	if err := twin.prepare(ctx, &benchCase{}); err != nil {
		defer twin.stop()
		return nil, twin.explain(err)
	}
	return twin, nil
}

// withTwin calls use with a twin on the load's core.
func withTwin(ctx context.Context, s *server, use func(twin *server) (sample, error)) (sample, error) {
	port, err := freePort()
	if err != nil {
		return sample{}, err
	}
	twin, err := s.startTwin(ctx, s.cores.load, port)
	if err != nil {
		return sample{}, err
	}
	defer twin.stop()
	return use(twin)
}

func (s *server) follow(ctx context.Context, primary *server) error {
	if err := s.control.Do(ctx, "REPLICAOF", "127.0.0.1", primary.port).Err(); err != nil {
		return err
	}
	return s.catchUp(ctx, primary)
}

func (s *server) catchUp(ctx context.Context, primary *server) error {
	for deadline := time.Now().Add(replyTimeout); time.Now().Before(deadline); time.Sleep(2 * time.Millisecond) {
		ours := s.control.InfoMap(ctx, "replication")
		if ours.Err() != nil {
			return ours.Err()
		}
		const offset = "master_repl_offset"
		if ours.Item("Replication", "master_link_status") == "up" &&
			ours.Item("Replication", offset) == primary.control.InfoMap(ctx, "replication").Item("Replication", offset) {
			return nil
		}
	}
	return errors.New("the replica did not catch up")
}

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
			g, err := newGenerator(primary)
			if err != nil {
				return sample{}, err
			}
			defer g.Close()
			f, err := g.connect(connections, 32, write)
			if err != nil {
				return sample{}, err
			}
			return rateOf(s, f, length, func(d time.Duration) error { return errors.Join(g.sendFor(f, d), s.catchUp(ctx, primary)) })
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
