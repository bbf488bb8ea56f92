//go:build linux

package main

import (
	"slices"
	"time"
)

const (
	// Without the delay of 0, a peer waits five seconds for more replicas.
	clusterFlags           = "--cluster-enabled yes --repl-diskless-sync-delay 0"
	clusterGet, clusterSet = "GET key:{r} -> ${x:16}", "SET key:{r} {x:16} -> +OK"
)

func clusterCases() []benchCase {
	return slices.Concat(inClusterMode(loneNodeCases()), inClusterMode(twoNodeCases()), failoverCases())
}

func inClusterMode(cases []benchCase) []benchCase {
	for i := range cases {
		cases[i].flags = clusterFlags + " " + cases[i].flags
	}
	return cases
}

func loneNodeCases() []benchCase {
	cost := &group{key: "cluster-cost", title: "Cluster mode against standalone mode", goal: bar{each: 0.9}, floor: bar{each: 0.9}}
	piped := &group{key: "cluster-pipelined", title: "Pipelined commands in cluster mode"}
	memory := &group{key: "cluster-memory", title: "Memory for 1M strings, by mode"}
	data := shortStrings(million)
	return []benchCase{
		{group: cost, name: "GET", arrange: besideStandalone(data), setup: data, probes: overPartner(pipelined(clusterGet))},
		{group: cost, name: "SET", arrange: besideStandalone(data), setup: data, probes: overPartner(pipelined(clusterSet))},
		{group: piped, name: "GET", arrange: takeAllSlots, setup: data, probes: pipelined(clusterGet)},
		{group: piped, name: "SET", arrange: takeAllSlots, setup: data, probes: pipelined(clusterSet)},
		{group: piped, name: "INCR", arrange: takeAllSlots, setup: counters(), probes: pipelined("INCR key:{r} -> :")},
		{group: piped, name: "HSET", arrange: takeAllSlots, setup: smallHashes(), probes: pipelined("HSET key:{r} field:{r:4} {x:16} -> :0")},
		{group: memory, name: "standalone", flags: "--cluster-enabled no", probes: sorrelOnly(footprint(data, clusterGet))},
		{group: memory, name: "cluster", arrange: takeAllSlots, probes: sorrelOnly(footprint(data, clusterGet))},
	}
}

func twoNodeCases() []benchCase {
	stream := &group{key: "cluster-replica", title: "Pipelined SET in a cluster: Sorrel's replica is in sync, the peers' are asynchronous", goal: bar{each: 2}, floor: bar{each: 2}}
	delay := &group{key: "cluster-latency", title: "Unpipelined SET in a cluster, with all nodes on one core"}
	move := &group{key: "cluster-move", title: "An atomic move of half the slots, with 1M keys in all"}
	stall := &group{key: "cluster-move-stall", title: "A writer's longest wait during that move"}
	data := shortStrings(million)
	return []benchCase{
		{group: stream, name: "primary", arrange: replicaOnLoadCore, setup: data, probes: keptInSync(pipelined(clusterSet))},
		{group: stream, name: "primary and replica", arrange: replicaOnLoadCore, setup: data, probes: keptInSync(chargingPartner(clusterSet, 32, 128))},
		{group: delay, name: "no replica", arrange: takeAllSlots, setup: data, probes: roundTrips(clusterSet)},
		{group: delay, name: "in-sync replica", arrange: replicaOnServerCore, setup: data, probes: keptInSync(roundTrips(clusterSet))},
		{group: move, name: "16-byte values", arrange: besideEmptyPrimary, setup: data, probes: moveRate()},
		{group: stall, name: "16-byte values", arrange: besideEmptyPrimary, setup: data, probes: moveStall()},
	}
}

func failoverCases() []benchCase {
	usual := &group{key: "cluster-failover", title: "From kill -9 of a group's primary to the next answered write", limit: 3000}
	patient := &group{key: "cluster-timeout", title: "The same with cluster-node-timeout 4000"}
	const logged = "--appendonly yes" // as by default
	return []benchCase{
		{group: usual, name: "of a Raft follower", flags: logged, probes: failover{groups: 7}.probes()},
		{group: usual, name: "of the Raft leader", flags: logged, probes: failover{groups: 7, ofLeader: true}.probes()},
		// The last lease may be a quarter of a second old.
		{group: patient, name: "of a Raft follower", flags: logged + " --cluster-node-timeout 4000", probes: failover{groups: 1, notBefore: 3750 * time.Millisecond}.probes()},
	}
}
