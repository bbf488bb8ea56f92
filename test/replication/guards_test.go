package replication

import (
	"bytes"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/sorreldb/sorrel/test/program"
)

func (p *process) awaitOutput(part string) {
	p.t.Helper()
	program.Await(p.t, "the log to have "+part, func() bool { return bytes.Contains(p.Output(), []byte(part)) })
}

func testPrimaryStartsEmpty(t *testing.T, primaryBinary, sorrel, logged string) {
	primary := launch(t, primaryBinary, "--appendonly", logged, "--save", "")
	link := newProxy(t, primary.Addr)
	replica := launch(t, sorrel, following(link.addr)...)
	primary.Expect(ok, "SET", "precious", "1")
	replica.expectDataOf(primary.node)

	// A replica that has crashed still knows where its data came from.
	replica.Kill()
	primary.Expect(ok, "SET", "later", "1")
	replica.restart()
	replica.expectDataOf(primary.node)

	link.allow(0)
	primary.Kill()
	if os.RemoveAll(primary.Dir) != nil || os.Mkdir(primary.Dir, 0o700) != nil {
		t.Fatal("the folder cannot be emptied")
	}
	primary.restart()
	primary.Expect(ok, "SET", "stray", "1")
	link.allow(-1)
	replica.awaitInfo("master_link_error", "the primary started empty")
	replica.Expect(":2\r\n", "EXISTS", "precious", "later")
	replica.follow(link.addr)
	replica.expectDataOf(primary.node)
}

func TestValkeyIsRefusedByName(t *testing.T) {
	t.Parallel()
	primary := start(t)
	primary.Expect(ok, "SET", "a", "1")
	valkey := launch(t, binaryOf(t, "valkey", ""), following(primary.addr)...)
	valkey.awaitOutput("would skip the commands")
	primary.expectInfo("sync_full", "0")
	primary.Expect(ok, "CONFIG", "SET", "repl-check-replicas", "no")
	valkey.catchUp(primary)
	valkey.Expect("$1\r\n1\r\n", "GET", "a")
}

func TestUnfitRedisRejectsItsSnapshot(t *testing.T) {
	for kind, test := range map[string]struct{ databases, complaint string }{
		"redis":  {"4", "configured to handle more than 4 databases"},
		"redis7": {"16", "Can't handle RDB format version"},
	} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			unfit, primary := launch(t, binaryOf(t, kind, ""), "--databases", test.databases), start(t)
			// As a former primary it could resume, were it trusted.
			primary.follow(unfit.Addr)
			primary.Expect(ok, "REPLICAOF", "NO", "ONE")
			unfit.replicaOf(primary.addr)
			unfit.awaitOutput(test.complaint)
			primary.expectInfo("sync_partial_ok", "0")
		})
	}
}

func TestSnapshotForAForeignReplicaNamesTheNewestFormat(t *testing.T) {
	t.Parallel()
	replica := start(t)
	replica.Expect(ok, "REPLCONF", "listening-port", "6379")
	replica.Send("SYNC")
	var got []byte
	for piece := make([]byte, 4096); !bytes.Contains(got, []byte("ctime")); {
		size, err := replica.Client.NetConn().Read(piece)
		if got = append(got, piece[:size]...); err != nil {
			t.Fatalf("%v after %q", err, got)
		}
	}
	if !bytes.Contains(got, []byte("\r\nREDIS0014")) {
		t.Fatalf("SYNC sent %q", got)
	}
}

func testShutdownWaits(t *testing.T, sorrel string) {
	primary := launch(t, sorrel)
	slow := at(t, primary.Addr)
	slow.Send("PSYNC", "?", "-1")
	primary.awaitInfo("connected_slaves", "1")
	primary.Expect(ok, "SET", "a", "1")
	closer, writer := at(t, primary.Addr), at(t, primary.Addr)
	closer.Send("SHUTDOWN")
	program.Await(t, "the shutdown to wait", func() bool { return primary.info("shutdown_in_milliseconds") != "" })
	writer.Send("INCR", "a")
	writer.ExpectSilence(moment)
	primary.Expect("$1\r\n1\r\n", "GET", "a")
	primary.Expect(ok, "SHUTDOWN", "ABORT")
	closer.ExpectNext("-ERR Errors trying to SHUTDOWN. Check logs.\r\n")
	writer.ExpectNext(":2\r\n")

	if primary.Process.Signal(syscall.SIGTERM) != nil { // Windows has no such signal
		closer.Send("SHUTDOWN")
	}
	program.Await(t, "the shutdown to wait", func() bool { return primary.info("shutdown_in_milliseconds") != "" })
	slow.Send("REPLCONF", "ACK", primary.info("master_repl_offset"))
	if err := primary.Wait(); err != nil {
		t.Fatal(err)
	}

	for _, args := range [][]string{{"SHUTDOWN", "NOW"}, {"SHUTDOWN"}} {
		primary.restart()
		if len(args) == 1 {
			primary.Expect(ok, "CONFIG", "SET", "shutdown-timeout", "1")
		}
		at(t, primary.Addr).Send("PSYNC", "?", "-1")
		primary.awaitInfo("connected_slaves", "1")
		primary.Send(args...)
		if err := primary.Wait(); err != nil || strings.Contains(string(primary.Output()), "after shutdown-timeout") != (len(args) == 1) {
			t.Fatalf("%q ended with %v:\n%s", args, err, primary.Output())
		}
	}
}
