package engine

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/sorreldb/sorrel/internal/config"
	"github.com/sorreldb/sorrel/internal/mem"
	"github.com/sorreldb/sorrel/internal/resptest"
	"github.com/sorreldb/sorrel/internal/server"
	"github.com/sorreldb/sorrel/internal/server/servertest"
)

const (
	oomText = "OOM command not allowed when used memory > 'maxmemory'."
	oom     = "-" + oomText + "\r\n"
)

func infoNumber(c *resptest.Conn, name string) int {
	n, _ := strconv.Atoi(c.Info(name))
	return n
}

// forEach sends a command for each name, which takes the place of "?".
func forEach(t *testing.T, c *resptest.Conn, names []string, command ...string) {
	t.Helper()
	for some := range slices.Chunk(names, 1000) {
		var commands [][]string
		for _, name := range some {
			args := slices.Clone(command)
			args[slices.Index(args, "?")] = name
			commands = append(commands, args)
		}
		for _, reply := range c.Pipeline(commands...) {
			if reply.IsError() {
				t.Fatalf("%s: %v", command[0], reply)
			}
		}
	}
}

func existing(c *resptest.Conn, names []string) int {
	n, _ := c.Do(append([]string{"EXISTS"}, names...)...).Int()
	return int(n)
}

func limitTo(t *testing.T, c *resptest.Conn, bytes int) {
	t.Helper()
	c.Expect(ok, "CONFIG", "SET", "maxmemory", strconv.Itoa(bytes))
	resptest.Await(t, "memory is within the limit", func() bool { return infoNumber(c, "used_memory") <= bytes })
}

func TestEachPolicyEvictsTheKeysThatItShould(t *testing.T) {
	const n = 1000
	value := strings.Repeat("v", 400)
	lasting, cold, hot := numbered("lasting", 0, n), numbered("cold", 0, n), numbered("hot", 0, n)
	for _, policy := range strings.Fields("allkeys-lru allkeys-lfu allkeys-lrm allkeys-random volatile-lru volatile-lfu volatile-lrm volatile-random volatile-ttl") {
		t.Run(policy, func(t *testing.T) {
			everyWay(t, func(t *testing.T, r rig) {
				c := r.connect()
				scope, order, _ := strings.Cut(policy, "-")
				forEach(t, c, lasting, "SET", "?", value)
				forEach(t, c, cold, "SET", "?", value, "EX", "1000")
				forEach(t, c, hot, "SET", "?", value, "EX", "2000")
				r.Engine.Space.Clock.Advance(10 * time.Second)
				if order == "lrm" {
					forEach(t, c, hot, "APPEND", "?", "!")
					forEach(t, c, cold, "STRLEN", "?")
				} else if order != "ttl" {
					forEach(t, c, hot, "STRLEN", "?")
				}
				limitTo(t, c, infoNumber(c, "used_memory")-n/2*len(value))

				lostLasting, lostCold, lostHot := n-existing(c, lasting), n-existing(c, cold), n-existing(c, hot)
				lost := lostLasting + lostCold + lostHot
				if lost == 0 || lost > n*6/10 || lost != infoNumber(c, "evicted_keys") ||
					(lostLasting == 0) != (scope == "volatile") || (lostHot == 0) != (order != "random") {
					t.Errorf("evicted %d keys with no deadline, %d cold ones and %d hot ones", lostLasting, lostCold, lostHot)
				}
			}, "--maxmemory-policy", policy)
		})
	}
}

func TestEvictionIsAnnouncedAndSparesABusyDatabase(t *testing.T) {
	everyWay(t, func(t *testing.T, r rig) {
		c, listener, hot := r.connect(), r.connect(), numbered("hot", 0, 50)
		listener.Do("SUBSCRIBE", "__keyevent@1__:evicted")
		c.Expect(ok, "SELECT", "1")
		c.Expect(ok, "SET", "old", strings.Repeat("v", 100_000))
		c.Expect(ok, "SELECT", "0")
		r.Engine.Space.Clock.Advance(time.Minute)
		forEach(t, c, hot, "SET", "?", "v")
		limitTo(t, c, 50_000)
		listener.ExpectNext(wire("message", "__keyevent@1__:evicted", "old"))
		if n := existing(c, hot); n != len(hot) {
			t.Errorf("%d recent keys are left", n)
		}
	}, "--maxmemory-policy", "allkeys-lru", "--notify-keyspace-events", "Ee")
}

func TestWithNothingToEvictOnlyGrowthIsRefused(t *testing.T) {
	for _, policy := range []string{"noeviction", "volatile-lru"} {
		everyWay(t, func(t *testing.T, r rig) {
			c, queued := r.connect(), r.connect()
			c.Expect(ok, "MSET", "a", "1", "b", "2")
			queued.Pipeline([]string{"MULTI"}, []string{"SET", "a", "2"})
			c.SendRaw(wire("CONFIG", "SET", "maxmemory", "1") + wire("SET", "a", "2") + wire("GET", "a") + wire("DEL", "b"))
			c.ExpectNext(ok, oom, "$1\r\n1\r\n", ":1\r\n")
			queued.Expect("-EXECABORT Transaction discarded because of: "+oom[1:], "EXEC")
			c.SendRaw(wire("MULTI") + wire("GET", "a") + wire("SET", "a", "2") + wire("EXEC"))
			c.ExpectNext(ok, "+QUEUED\r\n", oom, "-EXECABORT Transaction discarded because of previous errors.\r\n")
			for script, refused := range map[string]bool{
				"return redis.call('set', 'a', 1)":                        true,
				"redis.call('del', 'b') return redis.call('set', 'a', 1)": false,
				"#!lua\nreturn 1":                                         true,
				"#!lua flags=no-writes\nreturn 1":                         false,
				"#!lua flags=allow-oom\nreturn redis.call('set', 'a', 1)": false,
			} {
				if reply := c.Do("EVAL", script, "0"); reply.IsError() != refused || strings.HasPrefix(reply.Text, oomText) != refused {
					t.Errorf("%q gave %v", script, reply)
				}
			}
			c.SendRaw(wire("CONFIG", "SET", "maxmemory", "0") + wire("SET", "a", "2"))
			c.ExpectNext(ok, ok)
		}, "--maxmemory-policy", policy)
	}
}

func TestMemoryThatIsBeingFreedEvictsNothing(t *testing.T) {
	members := numbered("member", 0, 50_000)
	for _, way := range []struct{ add, free []string }{
		{[]string{"SADD", "big"}, []string{"DEL", "big"}},
		{[]string{"SADD", "big"}, []string{"FLUSHDB"}},
		{[]string{"RPUSH", "big"}, []string{"LTRIM", "big", "0", "0"}},
	} {
		s := servertest.Start(t, "--maxmemory-policy", "allkeys-random", "--threads", "1")
		c, kept := resptest.Connect(t, s.Addr), numbered("kept", 0, 100)
		forEach(t, c, kept, "SET", "?", "v")
		c.Expect(ok, "SELECT", "1")
		for range 4 {
			c.Do(append(way.add, members...)...)
		}
		c.Pipeline([]string{"MULTI"}, way.free, []string{"CONFIG", "SET", "maxmemory", "200kb"}, []string{"EXEC"}, []string{"SET", "new", "v"})
		limitTo(t, c, 200<<10)
		if n := infoNumber(c, "evicted_keys"); n > 0 {
			t.Errorf("%d keys were evicted after %s", n, way.free[0])
		}
	}
}

func TestFrequenciesRiseSlowlyAndDecay(t *testing.T) {
	s := servertest.Start(t, "--maxmemory-policy", "allkeys-lfu")
	c := resptest.Connect(t, s.Addr)
	expect := func(low, high int64) {
		t.Helper()
		if n, _ := c.Do("OBJECT", "FREQ", "k").Int(); n < low || n > high {
			t.Errorf("the frequency is %d, want %d to %d", n, low, high)
		}
	}
	c.Expect(ok, "SET", "k", "v")
	expect(4, 5) // a minute may have ended
	forEach(t, c, slices.Repeat([]string{"k"}, 1000), "GET", "?")
	expect(12, 28)
	c.Expect(ok, "RESTORE", "k", "0", c.Do("DUMP", "k").Text, "REPLACE", "FREQ", "100")
	c.Expect(ok, "CLIENT", "NO-TOUCH", "ON")
	c.Expect(ok, "CONFIG", "SET", "lfu-log-factor", "0")
	forEach(t, c, slices.Repeat([]string{"k"}, 10), "GET", "?")
	expect(99, 100)
	s.Engine.Space.Clock.Advance(10 * time.Minute)
	expect(89, 90)
	if reply := c.Do("OBJECT", "IDLETIME", "k"); !reply.IsError() {
		t.Errorf("IDLETIME gave %v", reply)
	}
}

func TestWritesStopNearTheMachinesLimit(t *testing.T) {
	cfg, err := config.Load([]string{"--port", "0", "--dir", t.TempDir(), "--save", "", "--appendonly", "no", "--maxmemory-policy", "allkeys-lru"})
	if err != nil {
		t.Fatal(err)
	}
	limit := 2*mem.GoBytes() + 64<<20
	s, err := server.Start(server.Options{Config: cfg, MachineMemory: limit})
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	c, written := resptest.Wrap(t, s.Dial()), int64(0)
	for ; written < limit && !c.Do("SETRANGE", strconv.FormatInt(written, 10), "4000000", "x").IsError(); written += 4_000_000 {
		s.Engine.Space.Clock.Advance(time.Second)
	}
	if written == 0 || written > limit*9/10 || infoNumber(c, "evicted_keys") > 0 {
		t.Errorf("%d bytes were taken of %d", written, limit)
	}
	c.Expect(ok, "FLUSHALL")
	resptest.Await(t, "writes are taken again", func() bool { return !c.Do("SET", "k", "v").IsError() })
}

func TestClientsThatNeverReadAreClosedTogether(t *testing.T) {
	s := servertest.Start(t, "--maxmemory-clients", "2mb")
	c := resptest.Connect(t, s.Addr)
	c.Expect(ok, "SET", "k", strings.Repeat("v", 50_000))
	for range 10 {
		resptest.Wrap(t, s.Dial()).SendRaw(strings.Repeat(wire("GET", "k"), 12))
	}
	resptest.Await(t, "all but three are closed", func() bool { return infoNumber(c, "evicted_clients") == 7 && infoNumber(c, "connected_clients") == 4 })
}

func TestCompactionRecoversWhatDeletionsLeave(t *testing.T) {
	const n = 30_000
	long := strings.Repeat("x", 100)
	names := numbered(long, 0, n)
	rand.New(rand.NewPCG(1, 1)).Shuffle(n, func(i, j int) { names[i], names[j] = names[j], names[i] })
	kept, deleted := names[:n/10], names[n/10:]
	for name, way := range map[string]struct{ add, remove, read []string }{
		"keys": {[]string{"SET", "?", "v"}, []string{"DEL", "?"}, append([]string{"MGET"}, kept...)},
		"set":  {[]string{"SADD", "k", "?"}, []string{"SREM", "k", "?"}, append([]string{"SMISMEMBER", "k"}, kept...)},
		"hash": {[]string{"HSET", "k", "?", "v"}, []string{"HDEL", "k", "?"}, append([]string{"HMGET", "k"}, kept...)},
		"zset": {[]string{"ZADD", "k", "1", "?"}, []string{"ZREM", "k", "?"}, []string{"ZRANGE", "k", "0", "-1"}},
		// The rest are many values, of which most are deleted whole.
		"streams":        {[]string{"XADD", "?", "1-1", "f", long}, []string{"DEL", "?"}, []string{"XRANGE", kept[0], "-", "+"}},
		"cuckoo filters": {[]string{"CF.INSERT", "?", "CAPACITY", "256", "ITEMS", "a"}, []string{"DEL", "?"}, []string{"CF.COUNT", kept[0], "a"}},
		"lists":          {append([]string{"RPUSH", "?"}, long, long, long), []string{"DEL", "?"}, []string{"LRANGE", kept[0], "0", "-1"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := servertest.Start(t, "--list-max-listpack-size", "1")
			c := resptest.Connect(t, s.Addr)
			forEach(t, c, numbered(long, 0, n), way.add...)
			forEach(t, c, deleted, way.remove...)
			before := c.Do(way.read...).String()
			resptest.Await(t, "the slabs are dense", func() bool { return s.Engine.Space.Heap.Recoverable() <= 512<<10 })
			if c.Do(way.read...).String() != before || infoNumber(c, "compaction_passes") == 0 && infoNumber(c, "active_defrag_running") == 0 {
				t.Error("the data changed, or nothing was compacted")
			}
		})
	}
}

// Writers, long replies and the eviction that they cause all go on while blocks move.
func TestCompactionAndEvictionUnderLoad(t *testing.T) {
	s := servertest.Start(t, "--maxmemory-policy", "volatile-random", "--threads", "3")
	c, reader, writer := resptest.Connect(t, s.Addr), resptest.Wrap(t, s.Dial()), resptest.Connect(t, s.Addr)
	names := numbered(strings.Repeat("x", 100), 0, 30_000)
	for some := range slices.Chunk(names, 10) {
		c.Send(append([]string{"SADD", "frozen"}, some...)...)
		c.Send(append([]string{"SADD", "deleted"}, some...)...)
		c.ExpectNext(":10\r\n", ":10\r\n")
	}
	reader.Send("SMEMBERS", "frozen")
	c.Expect(":1\r\n", "DEL", "deleted")
	c.Expect(ok, "CONFIG", "SET", "maxmemory", "6mb")
	round := 0
	resptest.Await(t, "keys are evicted and the slabs are dense", func() bool {
		round++
		forEach(t, writer, numbered("key", 100*round, 100*round+100), "SET", "?", strings.Repeat("v", 1000), "EX", "1000")
		if round == 20 {
			if n := len(reader.Receive().Strings()); n != len(names) {
				t.Errorf("the view has %d members", n)
			}
		}
		return round >= 20 && infoNumber(c, "evicted_keys") > 0 && s.Engine.Space.Heap.Recoverable() < 512<<10
	})
	got := c.Do("SMEMBERS", "frozen").Strings()
	if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(names))) {
		t.Error("the set changed")
	}
}

func TestALimitOfOneByteRefusesTheFirstWrite(t *testing.T) {
	everyWay(t, func(t *testing.T, r rig) {
		if reply := r.connect().Do("SET", "key", "value"); !strings.HasPrefix(reply.Text, "OOM ") {
			t.Errorf("SET gave %v", reply)
		}
	}, "--maxmemory", "1")
}
