//go:build linux

package main

import (
	"context"
	"errors"
	"os"
	"slices"
	"strconv"
	"time"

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
	twin.openControl()
	if err := twin.prepare(ctx, &benchCase{}); err != nil {
		defer twin.stop()
		return nil, twin.explain(err)
	}
	return twin, nil
}

func (s *server) startPartner(ctx context.Context, core unix.CPUSet, flags ...string) error {
	port, err := freePort()
	if err == nil {
		s.partner, err = s.startTwin(ctx, core, port, flags...)
	}
	return err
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
