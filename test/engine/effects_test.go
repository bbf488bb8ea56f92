package engine

import (
	"bytes"
	"strings"
	"sync"
	"testing"

	"github.com/sorreldb/sorrel/internal/effect"
	"github.com/sorreldb/sorrel/internal/keyspace"
	"github.com/sorreldb/sorrel/internal/resptest"
	"github.com/sorreldb/sorrel/internal/server/servertest"
	"github.com/sorreldb/sorrel/test/workload"
)

type recorder struct{ bytes.Buffer }

func (r *recorder) Write(run []byte) error {
	_, err := r.Buffer.Write(run)
	return err
}

func TestReplayingTheEffectsOfConcurrentClientsGivesTheSameData(t *testing.T) {
	everyWay(t, func(t *testing.T, r rig) {
		effects := new(recorder)
		r.Engine.Exclusively(func(w *keyspace.Worker) { w.SetStream(effect.NewStream(effects, 0)) })
		replica := servertest.Start(t, "--threads", "1")
		replica.Engine.Exclusively(func(w *keyspace.Worker) { w.SetReplaying(true) })
		replayer, reader := resptest.Connect(t, replica.Addr), r.connect()
		grammar := workload.Load()
		for round := range uint64(8) {
			var clients sync.WaitGroup
			for i := range uint64(3) {
				c, commands := r.connect().Client, grammar.Stream(workload.Options{Seed: 10*round + i}).Next(600)
				clients.Go(func() {
					if _, err := workload.Run(c, commands); err != nil {
						t.Error(err)
					}
				})
			}
			clients.Wait()
			want, err := workload.Dump(reader.Client)
			if err != nil {
				t.Fatal(err)
			}
			var log []byte
			r.Engine.Exclusively(func(w *keyspace.Worker) {
				err, log = r.Engine.Commit(), bytes.Clone(effects.Next(effects.Len()))
				w.SetStream(effect.NewStream(effects, 0)) // so that the next round starts with SELECT
			})
			replay(t, replayer, log)
			got, dumpErr := workload.Dump(replayer.Client)
			if differences := got.Diff(want, 0); err != nil || dumpErr != nil || len(differences) > 0 {
				t.Fatalf("round %d: %v %v %v", round, err, dumpErr, differences)
			}
		}
	})
}

func replay(t *testing.T, c *resptest.Conn, log []byte) {
	t.Helper()
	c.SendRaw(string(log) + wire("ECHO", "replayed"))
	for reply := c.Receive(); reply.Text != "replayed"; reply = c.Receive() {
		if reply.IsError() {
			t.Errorf("an effect failed: %s", reply.Text)
		}
	}
}

func TestTheEffectsOfSorrelsCommandsAreRedisCommands(t *testing.T) {
	t.Parallel()
	redis := resptest.Connect(t, resptest.StartRedis(t).Addr)
	s := servertest.Start(t)
	c, effects := resptest.Connect(t, s.Addr), new(recorder)
	s.Engine.Exclusively(func(w *keyspace.Worker) { w.SetStream(effect.NewStream(effects, 0)) })
	for command := range strings.SplitSeq("LOCK a ann 60000, LOCK a ann 70000, LOCK b bob 60000, LOCKEXTEND b bob 90000, LOCK c x 60000, UNLOCK c x,"+
		"ZADD q 1 a 2 b 3 c 4 d, ZPOPDUE q, BZPOPDUE q 0 COUNT 2 LEASE 60000, CL.THROTTLE t 5 1 60 2, MSET x:1 1 x:2 2 y 3, DELMATCH x:*", ",") {
		if reply := c.Do(strings.Fields(command)...); reply.IsError() {
			t.Fatalf("%s: %v", command, reply)
		}
	}
	want := workload.MustDump(t, c.Client)
	var log []byte
	s.Engine.Exclusively(func(*keyspace.Worker) { log = bytes.Clone(effects.Bytes()) })
	replay(t, redis, log)
	if differences := workload.MustDump(t, redis.Client).Diff(want, 0); len(differences) > 0 {
		t.Error(differences)
	}
}
