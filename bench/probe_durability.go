//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// answerTime measures how long a command takes to be answered.
func answerTime(command ...any) []probe {
	take := func(ctx context.Context, s *server, _ time.Duration) (sample, error) {
		_, wall, err := s.measure(func() error { return s.control.Do(ctx, command...).Err() })
		return sample{value: milliseconds(wall)}, err
	}
	return []probe{{unit: unit{name: "milliseconds"}, take: take}}
}

// restart kills the server once a command's work is done, and measures the time until a new one,
// which finds the files in the page cache, has all the keys.
func restart(command string) []probe {
	take := func(ctx context.Context, s *server, _ time.Duration) (sample, error) {
		took, err := s.restart(ctx, command)
		return sample{value: milliseconds(took)}, err
	}
	return []probe{{unit: unit{name: "milliseconds"}, take: take}}
}

func (s *server) restart(ctx context.Context, command string) (time.Duration, error) {
	keys, err := s.control.DBSize(ctx).Result()
	if err = errors.Join(err, s.control.Do(ctx, command).Err(), s.awaitSnapshots(ctx)); err != nil {
		return 0, err
	}
	s.kill()
	<-s.exited
	start := time.Now()
	if err := errors.Join(s.launch(ctx), s.awaitPort()); err != nil {
		return 0, err
	}
	for {
		loaded, err := s.control.DBSize(ctx).Result()
		switch {
		case err == nil && loaded != keys:
			return 0, fmt.Errorf("%d of %d keys came back", loaded, keys)
		case err == nil || !strings.HasPrefix(err.Error(), "LOADING"):
			return time.Since(start), err
		}
		time.Sleep(2 * time.Millisecond)
	}
}

func (s *server) awaitSnapshots(ctx context.Context) error {
	for {
		info, err := s.control.Info(ctx, "persistence").Result()
		// While its disk is slow, a peer answers writes that it has yet to log.
		unlogged := strings.Contains(info, "aof_buffer_length:") && !strings.Contains(info, "aof_buffer_length:0")
		if err != nil || !strings.Contains(info, "in_progress:1") && !unlogged {
			return err
		}
		time.Sleep(5 * time.Millisecond)
	}
}

// snapshotUnderLoad runs BGSAVE while 50 connections pipeline a write, and calls look just before
// it and then every few milliseconds. It returns the waits of a client that reads nonstop.
func snapshotUnderLoad(ctx context.Context, s *server, write string, look func() error) ([]time.Duration, error) {
	const warmUp, lookEvery = 200 * time.Millisecond, 10 * time.Millisecond
	dump := filepath.Join(s.dir, "dump.rdb")
	if err := os.RemoveAll(dump); err != nil {
		return nil, err
	}
	g, err := newGenerator(s)
	if err != nil {
		return nil, err
	}
	defer g.Close()
	writers, errWriters := g.connect(connections, 32, write)
	bystander, errBystander := g.connect(1, 1, "GET absent:{r} -> nil")
	operator, errOperator := g.connect(1, 1, "BGSAVE -> +Background saving started")
	if err := errors.Join(errWriters, errBystander, errOperator); err != nil {
		return nil, err
	}
	_, _, err = s.measure(func() error {
		err := errors.Join(g.start(writers, endless), g.runFor(warmUp), look(), g.start(bystander, endless), g.send(operator, 1))
		// Looking for the file waits while it is being renamed, which the clients must not.
		saving, saved := context.WithCancel(ctx)
		defer saved()
		go func() {
			defer saved()
			for _, missing := os.Stat(dump); errors.Is(missing, fs.ErrNotExist) && saving.Err() == nil; _, missing = os.Stat(dump) {
				time.Sleep(lookEvery)
			}
		}()
		for saving.Err() == nil && err == nil {
			err = errors.Join(g.runFor(lookEvery), look())
		}
		return errors.Join(err, g.stopAfter(bystander, lookEvery), g.stopAfter(writers, 0))
	})
	return bystander.latencies, errors.Join(err, s.awaitSnapshots(ctx))
}

func snapshotWait(write string) []probe {
	take := func(ctx context.Context, s *server, _ time.Duration) (sample, error) {
		waits, err := snapshotUnderLoad(ctx, s, write, func() error { return nil })
		if err != nil {
			return sample{}, err
		}
		return sample{value: milliseconds(slices.Max(waits))}, nil
	}
	return []probe{{unit: unit{name: "milliseconds"}, take: take}}
}

// snapshotMemory takes one round, since a second snapshot could reuse the memory of the first.
func snapshotMemory(write string) []probe {
	take := func(ctx context.Context, s *server, _ time.Duration) (sample, error) {
		var sizes []int
		_, err := snapshotUnderLoad(ctx, s, write, func() error {
			size, err := residentBytes(s.pid)
			sizes = append(sizes, size+childrenPrivateBytes(s.pid))
			return err
		})
		if err != nil {
			return sample{}, err
		}
		return sample{value: 100 * float64(slices.Max(sizes)-sizes[0]) / float64(sizes[0])}, nil
	}
	return []probe{{unit: unit{name: "percent more at the peak"}, take: take, once: true}}
}

// childrenPrivateBytes is the memory that a forked snapshot no longer shares with its server. A
// child that has just ended has none.
func childrenPrivateBytes(pid int) (total int) {
	children, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%[1]d/children", pid))
	for child := range strings.FieldsSeq(string(children)) {
		maps, _ := os.ReadFile("/proc/" + child + "/smaps_rollup")
		var kilobytes int
		if _, field, found := strings.Cut(string(maps), "Private_Dirty:"); found {
			_, _ = fmt.Sscan(field, &kilobytes)
		}
		total += kilobytes << 10
	}
	return total
}
