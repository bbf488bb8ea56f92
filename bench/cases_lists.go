//go:build linux

package main

func listCases() []benchCase {
	queues := &group{key: "queues", title: "Pipelined queues, by length", goal: bar{each: 2.5}, floor: bar{mean: 2, each: 1.2}}
	index := &group{key: "lindex", title: "Indexing a list of 1M", goal: bar{each: 10}, floor: bar{each: 1}}
	sorting := &group{key: "sort", title: "SORT of 1,000", goal: bar{each: 1}, floor: bar{each: 1}}
	const push, pop = "LPUSH queue:{r:1000} {x:16} -> :", "RPOP queue:{same} -> ${x:16}"
	long := longList(million)
	weighted := fill(1000, "RPUSH list {i} -> :", "SET weight:{same} 1{r} -> +OK")
	// An index has no leading zero, so these reach all but the first tenth.
	var lindexes []string
	for digit := '1'; digit <= '9'; digit++ {
		lindexes = append(lindexes, "LINDEX list "+string(digit)+"{r:100000} -> ${x:16}")
	}
	return []benchCase{
		{group: queues, name: "empty", probes: pipelined(push, pop)},
		{group: queues, name: "10", setup: fill(10*1000, push), probes: pipelined(push, pop)},
		{group: queues, name: "100", setup: fill(100*1000, push), probes: pipelined(push, pop)},
		{group: queues, name: "1M", setup: long, probes: pipelined("LPUSH list {x:16} -> :", "RPOP list -> ${x:16}")},
		{group: index, name: "LINDEX", setup: long, probes: pipelined(lindexes...)},
		{group: sorting, name: "numbers", setup: fill(1000, "RPUSH list 1{r} -> :"), probes: atDepths(1)("SORT list -> *1000")},
		{group: sorting, name: "BY and LIMIT", setup: weighted, probes: atDepths(1)("SORT list BY weight:* LIMIT 0 10 -> *10")},
	}
}
