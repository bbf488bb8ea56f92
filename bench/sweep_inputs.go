//go:build linux

package main

import (
	"context"
	"fmt"
	"time"
)

func inputCases() []benchCase {
	const long = "{x:240}:"
	var crowds []probe
	for _, n := range []int{1, 10, 100, 1000, 10_000} {
		for _, depth := range []int{1, 32} {
			crowds = append(crowds, manner{connections: n, depths: []int{depth}}.rows(line(fmt.Sprintf(
				"GET key:{r} -> ${x:16} # %d at depth %d", n, depth)))...)
		}
	}
	return []benchCase{
		{
			name:  "keys of 250 bytes",
			setup: forEach(smallKeys, "SET s:"+long+"@ {x:16} -> +OK ; HSET h:"+long+"@ field {x:16} -> :1 ; INCR n:"+long+"@ -> :1 ; ZADD z 1@ "+long+"@ -> :1 ; SADD t "+long+"@ -> :1"),
			probes: piped(smallKeys).rows(
				"GET s:"+long+"@ -> ${x:16}",
				"SET s:"+long+"@ {x:16} -> +OK",
				"INCR n:"+long+"@ -> :",
				"HSET h:"+long+"@ field {x:16} -> :0",
				"SISMEMBER t "+long+"@ -> :1 # long members",
				"ZADD z 1{r:100000} "+long+"{r:100000} -> :0 # long members",
			),
		},
		{
			name:  "Zipf",
			setup: forEach(million, "SET s:@ {x:16} -> +OK ; ZADD z 1@ m:@ -> :1"),
			probes: piped(0).rows(
				"GET s:{z:1000000} -> ${x:16}",
				"SET s:{z:1000000} {x:16} -> +OK",
				"INCR n:{z:1000000} -> :",
				"HINCRBY h:{z:100000} field:{r:10} 1 -> :",
				"ZINCRBY z 1 m:{z:1000000} -> $",
			),
		},
		{
			name: "growing to 250,000 and shrinking",
			probes: []probe{
				tide("SET s:@ {x:16} -> +OK ; DEL s:@ -> :1"),
				tide("HSET h f:@ {x:16} -> :1 ; HDEL h f:@ -> :1"),
				tide("RPUSH l {x:16} -> : ; LPOP l -> ${x:16}"),
				tide("SADD s m:@ -> :1 ; SREM s m:@ -> :1"),
				tide("ZADD z 1@ m:@ -> :1 ; ZREM z m:@ -> :1"),
			},
		},
		{name: "connections", flags: "--maxclients 11000 --tcp-backlog 4096", setup: shortStrings(million), probes: crowds},
	}
}

// tide sends a line's first template for every key, and then its second.
func tide(l line) probe {
	const keys, depth = 250_000, 64
	return l.probe(func(_ context.Context, s *server, _ time.Duration) (sample, error) {
		g, err := newGenerator(s)
		if err != nil {
			return sample{}, err
		}
		defer g.Close()
		var total time.Duration
		for _, template := range l.templates() {
			f, err := g.connect(connections, depth, string(line(template).keyed(keys)))
			if err != nil {
				return sample{}, err
			}
			cpu, err := s.costOf(func() error { return g.send(f, keys) })
			if err != nil {
				return sample{}, err
			}
			total += cpu
		}
		return sample{value: 2 * keys / total.Seconds()}, nil
	})
}
