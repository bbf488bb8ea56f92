package chaos

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/sorreldb/sorrel/internal/resptest"
	"github.com/sorreldb/sorrel/internal/slot"
	"github.com/sorreldb/sorrel/test/program"
)

var (
	rounds      = flag.Int("rounds", len(faults), "how many faults to cause")
	seed        = flag.Uint64("seed", 1, "chooses the faults, though not how they interleave")
	nodeTimeout = flag.Int("node-timeout", 700, "cluster-node-timeout")
)

const writers = 4

func TestChaos(t *testing.T) {
	binary := program.Build(t)
	for name, shape := range map[string][2]int{"group": {3, 1}, "cluster": {5, 2}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := &run{fleet: newFleet(t, binary, shape[0], shape[1]), history: newHistory(), rand: rand.New(rand.NewPCG(*seed, 0))}
			r.disturb()
			r.check()
		})
	}
}

type run struct {
	*fleet
	history    *history
	rand       *rand.Rand
	generation atomic.Int64
	moves      atomic.Int64
	outages    []time.Duration // after a primary was killed
}

// A fault ends with every process running.
var faults = []struct {
	name  string
	cause func(r *run, victim *node)
}{
	{"kill until another takes over", func(r *run, victim *node) {
		r.awaitHealth()
		wasPrimary, began := victim.leads(), time.Now()
		victim.Kill()
		if r.awaitWrites(); wasPrimary {
			r.outages = append(r.outages, time.Since(began))
		}
		victim.restart()
	}},
	{"freeze", func(r *run, victim *node) {
		r.signal(victim, syscall.SIGSTOP)
		r.pause()
		r.signal(victim, syscall.SIGCONT)
	}},
	{"isolate", func(r *run, victim *node) {
		for _, n := range r.nodes {
			r.sever(victim.host, n.host)
		}
		r.pause()
		r.heal()
	}},
	{"empty", func(r *run, victim *node) {
		r.awaitHealth() // so it is not the last in-sync copy
		id := victim.info("node_id")
		victim.Kill()
		r.empty(victim, id)
	}},
	{"kill a shard", func(r *run, victim *node) {
		members := r.members(victim.shard)
		for _, n := range members {
			n.Kill()
		}
		for _, at := range r.rand.Perm(len(members)) {
			members[at].restart()
		}
	}},
	{"cut some links", func(r *run, victim *node) {
		for range len(r.nodes) / 2 {
			r.sever(victim.host, r.any().host)
			victim = r.any()
		}
		r.pause()
		r.heal()
	}},
	{"kill, cut off from a replica", func(r *run, victim *node) {
		members := r.members(victim.shard)
		r.sever(victim.host, members[r.rand.IntN(len(members))].host)
		r.pause()
		victim.Kill()
		r.heal()
		r.pause()
		victim.restart()
	}},
	{"kill and restart at once", func(_ *run, victim *node) {
		victim.Kill()
		victim.restart()
	}},
	{"stop cleanly", func(r *run, victim *node) {
		r.signal(victim, syscall.SIGTERM)
		if err := victim.Wait(); err != nil {
			r.Errorf("%s ended with %v", victim.host, err)
		}
		victim.restart()
	}},
	{"ask for a failover", func(r *run, _ *node) {
		r.any().do([]string{"GROUP", "CLUSTER"}[min(r.shards-1, 1)], "FAILOVER") // it may be refused
	}},
}

func (r *run) any() *node { return r.nodes[r.rand.IntN(len(r.nodes))] }

func (r *run) signal(n *node, signal syscall.Signal) {
	if err := n.Process.Signal(signal); err != nil {
		r.Fatal(err)
	}
}

// pause is as often shorter than a lease as it is longer than a failover.
func (r *run) pause() {
	time.Sleep(time.Duration(r.rand.IntN(2**nodeTimeout+500)) * time.Millisecond)
}

func (r *run) awaitWrites() {
	r.Helper()
	h := r.history
	since := h.now()
	resptest.Await(r.T, "writes to resume", func() (resumed bool) {
		h.locked(func() { resumed = !slices.ContainsFunc(tags, func(tag string) bool { return h.wroteAt[tag] < since }) })
		return resumed
	})
}

func (r *run) disturb() {
	ctx, cancel := context.WithCancel(r.Context())
	var clients sync.WaitGroup
	defer clients.Wait()
	defer cancel()
	for number := range writers + len(r.nodes) {
		c, rest := r.newClient(r.history, number), 2*time.Millisecond
		if number >= writers {
			c.pinned, rest = r.nodes[number-writers], 10*time.Millisecond
		}
		clients.Go(func() {
			defer c.close()
			for ; ctx.Err() == nil; time.Sleep(rest) {
				c.act(r.generation.Load())
			}
		})
	}
	if r.shards > 1 {
		clients.Go(func() { r.moveSlots(ctx) })
	}
	var order []int
	for round := 0; round < *rounds && !r.Failed(); round++ {
		if round%len(faults) == 0 {
			order = r.rand.Perm(len(faults))
		}
		r.awaitWrites()
		r.generation.Store(int64(round / 2))
		fault, victim := faults[order[round%len(faults)]], r.any()
		if r.rand.IntN(3) > 0 {
			victim = r.primary(r.members(victim.shard))
		}
		r.Logf("%s, round %d: %s %s", time.Now().Format(time.StampMilli), round, fault.name, victim.host)
		fault.cause(r, victim)
	}
	r.awaitHealth()
	r.awaitWrites()
}

// moveSlots asks any node for any tag's slot. Most refuse, for one reason or another.
func (r *run) moveSlots(ctx context.Context) {
	for choose := rand.New(rand.NewPCG(*seed, 1)); ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
		number := strconv.Itoa(slot.Of([]byte(tags[choose.IntN(len(tags))])))
		r.operator.Lock()
		if !r.nodes[choose.IntN(len(r.nodes))].do("CLUSTER", "MIGRATION", "IMPORT", number, number).IsError() {
			r.moves.Add(1)
		}
		r.operator.Unlock()
	}
}

func (r *run) check() {
	c, h := r.newClient(r.history, -1), r.history
	defer c.close()
	var elements []string
	for _, tag := range tags {
		resptest.Await(r.T, "a list", func() bool {
			reply, result := c.send(tag, "LRANGE", tag+"list", "0", "-1")
			if result == answered {
				elements = append(elements, reply.Strings()...)
			}
			return result == answered
		})
		for generation := range r.generation.Load() + 1 {
			resptest.Await(r.T, "a register", func() bool { return c.read(tag, fmt.Sprint(tag, generation)) == answered })
		}
	}
	h.checkPushes(r.T, elements)
	h.checkLinearizable(r.T)
	if r.shards > 1 && r.moves.Load() == 0 {
		r.Error("no slot was moved")
	}
	slices.Sort(r.outages)
	r.Logf("%d reads and writes, %d pushes, %d moves begun; writes resumed after %v", len(h.accesses), len(elements), r.moves.Load(), r.outages)
}
