//go:build linux

package main

// Data that several topics use. Keys and members have 12 bytes, and values 16.

func shortStrings(n int) []step { return fill(n, "SET key:{i} {x:16} -> +OK") }

func expiringStrings(n int) []step { return fill(n, "SET key:{i} {x:16} EX 3600 -> +OK") }

func counters() []step { return fill(million, "INCRBY key:{i} 1{r:1000} -> :") }

func smallHashes() []step {
	return fill(million, "HSET key:{i} field:0 {x:16} field:1 {x:16} field:2 {x:16} field:3 {x:16} -> :4")
}

func longList(n int) []step { return fill(n, "RPUSH list {x:16} -> :") }

func bigHash(n int) []step { return fill(n, "HSET hash mem:{i} {x:16} -> :1") }

func bigSet(n int) []step { return fill(n, "SADD set mem:{i} -> :1") }

func bigSortedSet(n int) []step { return fill(n, "ZADD zset 1{r} mem:{i} -> :1") }
