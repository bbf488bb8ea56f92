//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// A failover measures groups of three that lose their primaries. They mostly wait, so they run
// side by side. Its figure is the worst of them.
type failover struct {
	groups    int
	ofLeader  bool // the primary also leads Raft
	notBefore time.Duration
}

func (f failover) probes() []probe {
	return []probe{{unit: unit{name: "milliseconds"}, take: f.take, alone: true, once: true}}
}

func (f failover) take(ctx context.Context, s *server, _ time.Duration) (sample, error) {
	// The kills fall at different points between two renewals of a lease.
	const stagger = 110 * time.Millisecond
	groups := make([][]*server, f.groups)
	defer func() {
		for _, member := range slices.Concat(groups...) {
			member.stop()
		}
	}()
	for i := range groups {
		var err error
		if groups[i], err = startGroup(ctx, s); err != nil {
			return sample{}, err
		}
	}
	primaries := make([]*server, f.groups)
	for i, members := range groups {
		var err error
		if primaries[i], err = f.choosePrimary(ctx, members); err != nil {
			return sample{}, err
		}
	}
	outages, errs := make([]float64, f.groups), make([]error, f.groups)
	var running sync.WaitGroup
	for i, members := range groups {
		time.Sleep(stagger)
		running.Go(func() { outages[i], errs[i] = f.outage(ctx, members, primaries[i]) })
	}
	running.Wait()
	got := sample{value: slices.Max(outages)}
	if f.groups > 1 {
		got.detail = fmt.Sprintf("worst of %d; median %.0f", f.groups, median(outages))
	}
	return got, errors.Join(errs...)
}

// startGroup returns the members that it started, even with an error.
func startGroup(ctx context.Context, like *server) (members []*server, err error) {
	var ports [3]int
	var peers []string
	for i := range ports {
		if ports[i], err = freePort(); err != nil {
			return nil, err
		}
		peers = append(peers, "127.0.0.1:"+strconv.Itoa(ports[i]))
	}
	for _, port := range ports {
		member, err := like.startTwin(ctx, like.cores.server, port, "--group", "bench", "--group-peers", strings.Join(peers, ","))
		if err != nil {
			return members, err
		}
		members = append(members, member)
	}
	return members, nil
}

func awaitWholeGroup(ctx context.Context, members []*server) error {
	return await(ctx, "three voters in sync", func() bool {
		return !slices.ContainsFunc(members, func(m *server) bool {
			return m.raftInfo(ctx, "raft_voters") != "3" || m.raftInfo(ctx, "shard_in_sync_replicas") != "2"
		})
	})
}

func (f failover) suits(ctx context.Context, member *server) bool {
	return (member.raftInfo(ctx, "raft_is_leader") == "1") == f.ofLeader
}

func (f failover) choosePrimary(ctx context.Context, members []*server) (*server, error) {
	if err := awaitWholeGroup(ctx, members); err != nil {
		return nil, err
	}
	i := slices.IndexFunc(members, func(m *server) bool { return f.suits(ctx, m) })
	if i < 0 {
		return nil, errors.New("the group has no Raft leader")
	}
	if members[i].control.InfoMap(ctx, "replication").Item("Replication", "role") == "master" {
		return members[i], nil
	}
	return members[i], members[i].control.Do(ctx, "GROUP", "FAILOVER").Err()
}

// outage kills the primary, and returns the milliseconds until another member answers a write.
func (f failover) outage(ctx context.Context, members []*server, primary *server) (float64, error) {
	if err := awaitWholeGroup(ctx, members); err != nil {
		return 0, err
	}
	if err := primary.control.Incr(ctx, "writes").Err(); err != nil {
		return 0, err
	}
	if !f.suits(ctx, primary) {
		return 0, errors.New("the Raft leader changed; is the machine busy?")
	}
	killed, writes := time.Now(), int64(0)
	primary.kill()
	err := await(ctx, "a new primary", func() bool {
		for _, m := range members {
			if m != primary && writes == 0 {
				writes = m.control.Incr(ctx, "writes").Val()
			}
		}
		return writes > 0
	})
	took := time.Since(killed)
	switch {
	case writes == 1:
		err = errors.New("an answered write was lost")
	case took < f.notBefore:
		err = fmt.Errorf("the primary was replaced after only %v", took)
	}
	return milliseconds(took), err
}
