package replication

import (
	"crypto/rand"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/sorreldb/sorrel/internal/resptest"
	"github.com/sorreldb/sorrel/test/program"
	"github.com/sorreldb/sorrel/test/workload"
)

func TestProcesses(t *testing.T) {
	if testing.Short() {
		t.Skip("builds and runs the program")
	}
	t.Parallel()
	sorrel := program.Build(t)
	for _, kinds := range [][2]string{{"sorrel", "sorrel"}, {"redis", "sorrel"}, {"valkey", "sorrel"}, {"redis7", "sorrel"}, {"sorrel", "redis"}} {
		t.Run(kinds[1]+" follows "+kinds[0], func(t *testing.T) {
			t.Parallel()
			testPairing(t, binaryOf(t, kinds[0], sorrel), binaryOf(t, kinds[1], sorrel), kinds[0] == kinds[1], kinds[0])
		})
	}
	for name, test := range map[string]func(*testing.T, string){
		"clean restarts": testCleanRestarts, "empty primary": testEmptyPrimary, "sentinel": testSentinel,
		"kill while replacing data": testKillWhileReplacingData, "shutdown waits": testShutdownWaits,
		"clean restart while empty": testEmptyRestartKeepsTheOrigin, "Redis resumes": testRedisResumesAfterACleanRestart,
		"Sorrel starts empty":  func(t *testing.T, sorrel string) { testPrimaryStartsEmpty(t, sorrel, sorrel, "no") },
		"Redis starts empty":   func(t *testing.T, sorrel string) { testPrimaryStartsEmpty(t, binaryOf(t, "redis", ""), sorrel, "no") },
		"Valkey loses its log": func(t *testing.T, sorrel string) { testPrimaryStartsEmpty(t, binaryOf(t, "valkey", ""), sorrel, "yes") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, sorrel)
		})
	}
}

func testPairing(t *testing.T, primaryBinary, replicaBinary string, filters bool, primaryKind string) {
	primary, w := launch(t, primaryBinary, "--appendonly", "yes", "--repl-backlog-size", "64mb"), newWriter(t, filters)
	if primaryKind == "valkey" {
		w.depth = 1 // it stops answering some of these pipelines, even without a replica
	}
	link := newProxy(t, primary.Addr)
	w.write(primary.node, func() {})
	primary.Expect(ok, "SET", "bulk", incompressible(200_000))

	// Each side is killed while half of the snapshot has arrived.
	link.hangAfter(100_000)
	replica := launch(t, replicaBinary, append(following(link.addr), "--appendonly", "yes")...)
	replica.awaitSnapshotBytes(50_000)
	replica.Kill()
	replica.restart()
	replica.awaitSnapshotBytes(50_000)
	primary.Kill()
	link.allow(0)
	primary.restart()
	w.write(primary.node, func() { link.allow(-1) })
	primary.awaitInfo("slave0", "online") // Redis may resume only once it has confirmed its snapshot
	replica.expectDataOf(primary.node)
	fullSyncs := primary.Info("sync_full") // a FLUSHALL makes Redis give up a snapshot

	w.write(primary.node, func() {})
	replica.expectDataOf(primary.node)
	w.write(primary.node, func() { link.allow(20_000) }) // it is cut again in the middle of a command
	link.allow(-1)
	replica.expectDataOf(primary.node)
	if primary.expectInfo("sync_partial_err", "0"); replica.Info("server_name") == "sorrel" {
		primary.expectInfo("sync_full", fullSyncs) // after some cuts, Redis does not ask to resume
	}

	w.write(primary.node, replica.Kill)
	replica.restart()
	replica.expectDataOf(primary.node)

	client, commands := primary.client(), w.next(primary.node)
	go func() { _, _ = workload.Run(client, commands) }() // it is cut short
	primary.Do("PING")
	primary.Kill()
	primary.restart()
	w.write(primary.node, func() {})
	replica.expectDataOf(primary.node)
}

func incompressible(size int) string {
	text := make([]byte, size)
	_, _ = rand.Read(text) // it never fails
	return string(text)
}

func (n *node) awaitSnapshotBytes(least int) {
	n.t.Helper()
	resptest.Await(n.t, "part of a snapshot", func() bool {
		read, _ := strconv.Atoi(n.Info("master_sync_read_bytes"))
		return read >= least
	})
}

func testKillWhileReplacingData(t *testing.T, sorrel string) {
	primary, replica := start(t), launch(t, sorrel)
	primary.Expect(ok, "SET", "new", "1")
	replica.Expect(ok, "SET", "old", "1")
	replica.Expect(ok, "CONFIG", "SET", "rdb-key-save-delay", "100000000")
	replica.replicaOf(primary.addr)
	replica.awaitInfo("aof_rewrite_in_progress", "1")
	replica.expectError("LOADING", "GET", "new") // nobody sees what a crash would take back
	replica.Kill()
	replica.restart()
	replica.Expect("*1\r\n$3\r\nold\r\n", "KEYS", "*")

	replica.follow(primary.addr)
	replica.Kill()
	replica.restart()
	replica.Expect("*1\r\n$3\r\nnew\r\n", "KEYS", "*")
}

func testCleanRestarts(t *testing.T, sorrel string) {
	for _, logged := range []string{"yes", "no"} {
		primary, w := launch(t, sorrel, "--appendonly", logged), newWriter(t, true)
		replica := launch(t, sorrel, append(following(primary.Addr), "--appendonly", logged)...)
		w.write(primary.node, func() { replica.awaitInfo("master_link_status", "up") })
		primary.Do("SELECT", "2")
		primary.Do("INCR", "n")
		replica.catchUp(primary.node)
		replica.shutDown()
		primary.Do("INCR", "n")
		replica.restart()
		replica.expectDataOf(primary.node)
		primary.expectInfo("sync_full", "1")

		primary.Do("INCR", "n")
		primary.shutDown()
		primary.restart()
		w.write(primary.node, func() {})
		replica.expectDataOf(primary.node)
		primary.expectInfo("sync_full", "0")
		if logged == "no" {
			continue
		}
		// The replica's log alone has it all.
		want := primary.dump()
		primary.Kill()
		replica.Kill()
		replica.restart()
		if differences := replica.dump().Diff(want, 0); len(differences) > 0 {
			t.Fatalf("after a kill: %v", differences)
		}
	}
}

func testEmptyPrimary(t *testing.T, sorrel string) {
	primary := launch(t, sorrel, "--appendonly", "no", "--save", "")
	replica := launch(t, sorrel, following(primary.Addr)...)
	primary.Expect(ok, "SET", "a", "1")
	replica.catchUp(primary.node)
	primary.Expect(ok, "FLUSHALL")
	primary.Expect(ok, "SET", "b", "1")
	replica.expectDataOf(primary.node)
	primary.Kill()
	primary.restart()
	replica.awaitInfo("master_link_error", "the primary is empty")
	replica.expectInfo("master_link_stopped", "1")
	replica.Expect("$1\r\n1\r\n", "GET", "b")
	replica.follow(primary.Addr)
	replica.Expect(":0\r\n", "DBSIZE")
}

// TestMoveInAndBack follows the steps in docs/replication.md.
func TestMoveInAndBack(t *testing.T) {
	t.Parallel()
	from, to := at(t, resptest.StartRedis(t, "--repl-diskless-sync-delay", "0").Addr), start(t, "--appendonly", "yes")
	w := newWriter(t, false)
	from.wasPrimary = true
	w.write(from, func() {})
	w.write(from, func() { to.follow(from.addr) })
	for range 2 {
		from.Expect(ok, "CLIENT", "PAUSE", "60000", "WRITE")
		to.expectDataOf(from)
		to.Expect(ok, "REPLICAOF", "NO", "ONE")
		from.replicaOf(to.addr)
		from.Expect(ok, "CLIENT", "UNPAUSE")
		from.expectError("READONLY", "SET", "a", "1")
		w.write(to, func() {})
		from.expectDataOf(to)
		from, to = to, from
	}
}

func TestFilterNeverPassesRedisBy(t *testing.T) {
	t.Parallel()
	primary, redis := start(t), at(t, resptest.StartRedis(t).Addr)
	primary.Expect(ok, "SET", "a", "1")
	redis.follow(primary.addr)
	primary.Expect(":1\r\n", "BF.ADD", "seen", "x")
	primary.Expect(ok, "SET", "a", "2")
	resptest.Await(t, "the refusal to name the key", func() bool {
		reply, _ := primary.client().Do("PSYNC", "?", "-1") // until a snapshot has met it, the link is just closed
		return reply.IsError() && strings.Contains(reply.Text, `"seen"`)
	})
	// Redis falls back to SYNC when PSYNC fails, and would exit on loading the filter.
	fallback := at(t, primary.addr)
	fallback.Expect(ok, "REPLCONF", "listening-port", "6379")
	fallback.expectError(`NOMASTERLINK the key "seen"`, "SYNC")
	primary.Expect(ok, "CONFIG", "RESETSTAT")
	primary.awaitInfo("errorstat_NOMASTERLINK", "count=") // Redis itself has been refused
	redis.awaitInfo("master_link_status", "down")
	redis.Expect("$1\r\n1\r\n", "GET", "a")
	primary.Expect(":1\r\n", "DEL", "seen")
	redis.expectDataOf(primary)
}

func TestLinkStopsAtWhatCannotBeApplied(t *testing.T) {
	t.Parallel()
	redis, replica := at(t, resptest.StartRedis(t, "--repl-diskless-sync-delay", "0").Addr), start(t)
	replica.follow(redis.addr)
	redis.Expect(ok, "SET", "a", "1")
	redis.Pipeline([]string{"MULTI"}, []string{"SET", "a", "2"}, []string{"ARSET", "array", "0", "x"}, []string{"EXEC"})
	replica.awaitInfo("master_link_error", "ARSET")
	replica.expectInfo("master_link_stopped", "1")
	replica.replicaOf(redis.addr)
	replica.awaitInfo("master_link_error", `key "array"`)
	replica.Expect("$1\r\n1\r\n", "GET", "a")
	redis.Expect(":1\r\n", "DEL", "array")
	replica.follow(redis.addr)
	replica.expectDataOf(redis)
}

func TestBackupByRedisCLI(t *testing.T) {
	t.Parallel()
	binaryOf(t, "redis", "")
	primary, dir := start(t), t.TempDir()
	newWriter(t, true).write(primary, func() {})
	_, port := split(primary.addr)
	if output, err := exec.Command("redis-cli", "-h", "127.0.0.1", "-p", port, "--rdb", filepath.Join(dir, "dump.rdb")).CombinedOutput(); err != nil {
		t.Fatalf("%v:\n%s", err, output)
	}
	if differences := start(t, "--dir", dir).dump().Diff(primary.dump(), 0); len(differences) > 0 {
		t.Fatal(differences)
	}
}

func TestFailoverWithRedis(t *testing.T) {
	t.Parallel()
	from, to := at(t, resptest.StartRedis(t, "--repl-diskless-sync-delay", "0").Addr), start(t)
	to.follow(from.addr)
	for range 2 {
		from.Do("INCR", "n")
		from.Expect(":1\r\n", "WAIT", "1", "0")
		from.Expect(ok, "FAILOVER")
		from.expectError("READONLY", "INCR", "n")
		to.awaitInfo("role", "master")
		to.Do("INCR", "n")
		from.expectDataOf(to)
		from, to = to, from
	}
	to.Expect("$1\r\n4\r\n", "GET", "n")
}

func TestValkeysFarDeadlineErasesNothing(t *testing.T) {
	t.Parallel()
	valkey, replica := at(t, resptest.StartValkey(t, "--repl-diskless-sync-delay", "0").Addr), start(t)
	valkey.Expect(":1\r\n", "HSETEX", "far", "PXAT", "9000000000000000", "FIELDS", "1", "f", "v")
	replica.Expect(ok, "SET", "old", "1")
	replica.replicaOf(valkey.addr)
	replica.awaitInfo("master_link_error", `key "far"`)
	replica.Expect(":1\r\n", "EXISTS", "old")
}

func TestReplicaTakesWhatOnlyItsPrimaryAccepts(t *testing.T) {
	for kind, requests := range map[string][][]string{
		"redis7": {{"RPUSH", "l", " 2", "", "1\x00x", "3", "3"}, {"SORT", "l", "STORE", "sorted"}, {"LREM", "l", "-9223372036854775808", "3"}},
		"valkey": {
			{"RPUSH", "l", "2", "1\x00x"}, {"SORT", "l", "STORE", "sorted"}, {"HSET", "h", "a", "1", "b", "2"}, {"HGETDEL", "h", "FIELD", "1", "a"},
			{"HSETEX", "h", "EX", "1000", "EX", "2000", "FIELDS", "1", "b", "3"}, {"HSETEX", "h", "KEEPTTL", "KEEPTTL", "FIELDS", "1", "b", "4"},
		},
	} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			primary, replica := launch(t, binaryOf(t, kind, "")), start(t)
			replica.follow(primary.Addr)
			for _, reply := range primary.Pipeline(requests...) {
				if reply.IsError() {
					t.Fatal(reply)
				}
			}
			replica.expectDataOf(primary.node)
		})
	}
}

func TestRedisFollowsSorrelsOwnCommands(t *testing.T) {
	t.Parallel()
	primary, redis := start(t), at(t, resptest.StartRedis(t).Addr)
	primary.Do("LOCK", "synced", "me", "1000000")
	redis.follow(primary.addr)
	for _, reply := range primary.Pipeline(
		[]string{"LOCK", "streamed", "me", "1000000"}, []string{"LOCKEXTEND", "streamed", "me", "2000000"},
		[]string{"UNLOCK", "synced", "me"}, []string{"CL.THROTTLE", "rate", "5", "1", "100000"},
	) {
		if reply.IsError() {
			t.Fatal(reply)
		}
	}
	redis.expectDataOf(primary)
	redis.expectInfo("unexpected_error_replies", "0")
}
