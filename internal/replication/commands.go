package replication

import (
	"fmt"
	"strings"
	"time"

	"github.com/sorreldb/sorrel/internal/admin"
	"github.com/sorreldb/sorrel/internal/command"
	"github.com/sorreldb/sorrel/internal/config"
	"github.com/sorreldb/sorrel/internal/keyspace"
	"github.com/sorreldb/sorrel/internal/session"
)

// Commands returns the rows for the command table.
func (n *Node) Commands() []command.Spec {
	const (
		operator = command.Admin | command.NoScript
		anyTime  = command.Loading | command.Stale
		syncs    = operator | command.NoAsyncLoading | command.NoMulti | command.Exclusive
		follows  = operator | command.NoAsyncLoading | command.Stale | command.Exclusive
	)
	return append(command.Family("server", 0, []command.Spec{
		{Name: "replicaof", Arity: 3, Flags: follows, Run: n.replicaof, Syntax: "<host port | NO ONE>", Summary: "Follows a primary, or becomes one."},
		{Name: "slaveof", Arity: 3, Flags: follows, Run: n.replicaof, Syntax: "<host port | NO ONE>", Summary: "Is an older name of REPLICAOF."},
		{
			Name: "failover", Arity: -1, Flags: operator | command.Stale | command.Exclusive, Run: n.failOver,
			Syntax: "[TO host port [FORCE]] [ABORT] [TIMEOUT milliseconds]", Summary: "Changes places with a replica, losing no write.",
		},
		{
			Name: "role", Arity: 1, Flags: command.NoScript | anyTime | command.Fast, Categories: command.CatAdmin | command.CatDangerous,
			Run: n.role, Summary: "Returns the server's part in replication.",
		},
		{
			Name: "replconf", Arity: -1, Flags: operator | anyTime | command.AllowBusy, Run: n.replconf,
			Syntax: "[option value [option value ...]]", Summary: "Describes a replica to its primary.",
		},
		{Name: "sync", Arity: 1, Flags: syncs, Run: n.sync, Summary: "Streams a snapshot, and then every write."},
		{
			Name: "psync", Arity: -3, Flags: syncs, Run: n.sync,
			Syntax: "id offset", Summary: "Streams the writes from an offset on, after a snapshot if need be.",
		},
	}), command.Family("generic", command.CatConnection, []command.Spec{
		{
			Name: "wait", Arity: 3, Flags: command.Blocking, Run: n.wait,
			Syntax: "replicas milliseconds", Summary: "Waits until so many replicas have the connection's writes.",
		},
		{
			Name: "waitaof", Arity: 4, Flags: command.Blocking, Run: n.waitAOF,
			Syntax: "local replicas milliseconds", Summary: "Waits until the connection's writes are synced to disk, here or on replicas.",
		},
	})...)
}

func (n *Node) replicaof(c *command.Call) error {
	s := session.Of(c)
	if n.failover != nil {
		return command.Error("ERR REPLICAOF not allowed while failing over.")
	}
	s.EndRun() // refusals are looked for only when a run starts
	if command.Is(c.Args[1], "no") && command.Is(c.Args[2], "one") {
		if n.supervisor != nil {
			return n.supervisor.ReplicaOf(c, config.Address{})
		}
		n.promote(c.Keys)
		return c.ReplyOK()
	}
	if s.Fed() {
		return command.Error("ERR Command is not valid when client is a replica.")
	}
	port, err := c.IntIn(2, 0, 65535, command.Error("ERR Invalid master port"))
	if err != nil {
		return err
	}
	primary := config.Address{Host: string(c.Args[1]), Port: int(port)}
	if primary.Host == "" || strings.ContainsFunc(primary.Host, func(r rune) bool { return r <= ' ' }) {
		return command.Error("ERR Invalid master host")
	}
	if n.supervisor != nil {
		return n.supervisor.ReplicaOf(c, primary)
	}
	same := false
	n.locked(func() {
		l := n.link
		if same = l != nil && !l.stopped && strings.EqualFold(l.primary.String(), primary.String()); same && l.state != connected {
			l.ordered = true
		}
	})
	if same {
		c.Out.Status("OK Already connected to specified master")
		return nil
	}
	n.demote(c.Keys, primary)
	return c.ReplyOK()
}

// demote follows a primary. The gate must be closed.
func (n *Node) demote(keys *keyspace.Worker, primary config.Address) {
	l := n.newLink(primary)
	l.ordered = true
	n.setLink(keys, l)
	n.log.Info("becoming a replica", "primary", primary.String())
}

// promote ends any following. The gate must be closed.
func (n *Node) promote(keys *keyspace.Worker) {
	if n.link == nil {
		return
	}
	if n.setLink(keys, nil); n.source != unfed {
		n.lead(keys)
	}
	n.log.Info("becoming a primary")
}

func (n *Node) setLink(keys *keyspace.Worker, l *link) {
	var primary config.Address
	n.locked(func() {
		if n.link != nil {
			n.link.cancel()
		}
		if n.link = l; l != nil {
			primary = l.primary
			l.start()
		}
		n.refuse()
	})
	n.engine.Follow(keys, l != nil)
	if n.supervisor == nil {
		n.engine.Space.Settings.SetPrimary(primary)
	}
}

func (n *Node) role(c *command.Call) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	out := c.Out
	if l := n.link; l != nil {
		offset := int64(-1)
		if l.state == connected {
			offset = n.backlog.end
		}
		out.Array(5)
		out.Text("slave")
		out.Text(l.primary.Host)
		out.Int(l.primary.Port)
		out.Text(string(l.state))
		return c.ReplyInt64(offset)
	}
	replicas := n.inStage(online)
	out.Array(3)
	out.Text("master")
	out.Int64(n.backlog.end)
	out.Array(len(replicas))
	for _, r := range replicas {
		out.Array(3)
		out.Text(r.ip)
		out.BulkInt(int64(r.port))
		out.BulkInt(r.acked)
	}
	return nil
}

// Describe gives INFO and DEBUG their parts about replication.
func (n *Node) Describe(a *admin.Admin) {
	a.AddInfo("Replication", n.info)
	a.AddInfo("Stats", func(in *admin.Info) {
		n.locked(func() {
			in.Set("sync_full", n.stats.full)
			in.Set("sync_partial_ok", n.stats.partial)
			in.Set("sync_partial_err", n.stats.partialRefused)
			in.Set("total_net_repl_input_bytes", n.stats.bytesIn)
			in.Set("total_net_repl_output_bytes", n.stats.bytesOut)
		})
	})
	a.OnResetStats(func() { n.locked(func() { n.stats = stats{} }) })
	a.AddDebug(admin.Debug{Name: "change-repl-id", Arity: 2, Summary: "Starts a new history, so replicas need a full sync.", Run: func(c *command.Call) error {
		n.locked(func() { n.history = history{id: admin.RandomID()} })
		return c.ReplyOK()
	}})
}

func (n *Node) info(in *admin.Info) {
	_ = n.engine.Commit() // so that the offset covers every answered write
	n.mu.Lock()
	defer n.mu.Unlock()
	if in.Set("role", "master"); n.link != nil {
		n.link.info(in)
	}
	in.Set("connected_slaves", len(n.replicas))
	if n.checksReplicas() {
		in.Set("min_slaves_good_slaves", n.goodReplicas())
	}
	for i, r := range n.replicas {
		state := [...]string{waiting: "wait_bgsave", saving: "wait_bgsave", sending: "send_bulk", online: "online"}[r.stage]
		if r.stage == online && r.psync && !r.confirmed {
			state = "send_bulk"
		}
		in.Set(fmt.Sprint("slave", i), fmt.Sprintf("ip=%s,port=%d,state=%s,offset=%d,lag=%d", r.ip, r.port, state, r.acked, r.lag()/time.Second))
	}
	in.Set("master_failover_state", n.failover.state())
	in.Set("master_replid", n.id)
	in.Set("master_replid2", strings.Repeat("0", len(n.id)))
	in.Set("master_repl_offset", n.backlog.end)
	if in.Set("second_repl_offset", -1); n.formerID != "" {
		in.Set("master_replid2", n.formerID)
		in.Set("second_repl_offset", n.formerEnd+1)
	}
	in.Set("repl_backlog_active", n.source != unfed)
	in.Set("repl_backlog_size", n.settings.BacklogSize)
	if in.Set("repl_backlog_first_byte_offset", 0); n.source != unfed {
		in.Set("repl_backlog_first_byte_offset", n.backlog.start()+1)
	}
	in.Set("repl_backlog_histlen", n.backlog.end-n.backlog.start())
}

func secondsSince(t time.Time) int64 {
	if t.IsZero() {
		return -1
	}
	return int64(time.Since(t).Seconds())
}

func (l *link) info(in *admin.Info) {
	n := l.node
	in.Set("role", "slave")
	in.Set("master_host", l.primary.Host)
	in.Set("master_port", l.primary.Port)
	in.Set("master_link_status", "down")
	if in.Set("master_last_io_seconds_ago", -1); l.state == connected {
		in.Set("master_link_status", "up")
		in.Set("master_last_io_seconds_ago", secondsSince(l.heardAt))
	}
	in.Set("master_sync_in_progress", l.state == syncing)
	in.Set("slave_repl_offset", n.backlog.end)
	if l.state == syncing {
		in.Set("master_sync_total_bytes", l.awaited)
		in.Set("master_sync_read_bytes", l.received)
		in.Set("master_sync_last_io_seconds_ago", secondsSince(l.heardAt))
	}
	if l.state != connected {
		in.Set("master_link_down_since_seconds", secondsSince(l.lostAt))
		in.Set("master_link_stopped", l.stopped)
	}
	if l.problem != nil {
		in.Set("master_link_error", l.problem)
	}
	in.Set("slave_priority", n.settings.Priority)
	in.Set("slave_read_only", !n.refusing.writable)
	in.Set("replica_announced", n.settings.Announced)
}
