//go:build linux

package main

import "slices"

func hashCases() []benchCase {
	g := &group{key: "hashes", title: "Pipelined hashes and field deadlines", goal: bar{each: 2.5}, floor: bar{mean: 2, each: 1}}
	stall := &group{key: "hash-stall", title: "Another client's longest wait, with a hash of 1M", limit: 20}
	huge := bigHash(million)
	expiring := fill(million, "HSETEX key:{i} EX 3600 FIELDS 4 field:0 {x:16} field:1 {x:16} field:2 {x:16} field:3 {x:16} -> :1")
	counted := slices.Concat(smallHashes(), fill(million, "HINCRBY key:{i} visits 1000 -> :1000"))
	return []benchCase{
		{group: g, name: "HGETALL of 4", setup: smallHashes(), probes: pipelined("HGETALL key:{r} -> *8")},
		{group: g, name: "HINCRBY", setup: counted, probes: pipelined("HINCRBY key:{r} visits 1 -> :")},
		{group: g, name: "HSET+HGET of 1M", setup: huge, probes: pipelined("HSET hash mem:{r} {x:16} -> :0", "HGET hash mem:{r} -> ${x:16}")},
		{group: g, name: "HEXPIRE+HTTL", setup: expiring, probes: pipelined("HEXPIRE key:{r} 3600 FIELDS 1 field:{r:4} -> *1", "HTTL key:{r} FIELDS 1 field:{r:4} -> *1")},
		{group: g, name: "HEXPIRE of 1M", setup: huge, probes: pipelined("HEXPIRE hash 3600 FIELDS 1 mem:{r} -> *1")},
		{group: stall, name: "HGETALL", setup: huge, probes: longestWait("HGETALL hash -> *2000000")},
	}
}
