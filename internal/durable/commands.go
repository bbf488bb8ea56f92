package durable

import (
	"time"

	"github.com/sorreldb/sorrel/internal/admin"
	"github.com/sorreldb/sorrel/internal/command"
	"github.com/sorreldb/sorrel/internal/persist"
)

const errSaving command.Error = "ERR Background save already in progress"

// Commands returns the rows for the command table.
func (k *Keeper) Commands() []command.Spec {
	const operator = command.Admin | command.NoScript
	const snapshots = operator | command.NoAsyncLoading
	return command.Family("server", 0, []command.Spec{
		{
			Name: "save", Arity: 1, Flags: snapshots | command.NoMulti | command.Exclusive, Run: k.save,
			Summary: "Writes dump.rdb, while every other client waits.",
		},
		{Name: "bgsave", Arity: -1, Flags: snapshots, Run: k.bgsave, Syntax: "[SCHEDULE]", Summary: "Writes dump.rdb in the background."},
		{Name: "bgrewriteaof", Arity: 1, Flags: snapshots, Run: k.bgrewriteaof, Summary: "Compacts the log in the background."},
		{
			Name: "lastsave", Arity: 1, Flags: command.Loading | command.Stale | command.Fast, Categories: command.CatAdmin | command.CatDangerous,
			Run: k.lastsave, Summary: "Returns the Unix time at which dump.rdb was last written.",
		},
		{
			Name: "shutdown", Arity: -1, Flags: operator | command.Loading | command.Stale | command.NoMulti | command.AllowBusy | command.Exclusive,
			Run: k.shutdownCommand, Syntax: "[NOSAVE | SAVE] [NOW] [FORCE] [ABORT]", Summary: "Makes the data durable, and ends the server.",
		},
	})
}

func (h history) busy() bool { return h.wanted || h.running }

func (k *Keeper) save(c *command.Call) error {
	k.mu.Lock()
	busy := k.dumps.busy()
	k.mu.Unlock()
	if busy {
		return errSaving
	}
	if err := k.saveNow(c); err != nil {
		return err
	}
	return c.ReplyOK()
}

func (k *Keeper) saveNow(c *command.Call) error {
	if err := k.await(c.Keys, func() error { return k.dump(false) }, nothing); err != nil {
		return command.Errorf("the snapshot could not be saved: %s", cause(err))
	}
	return nil
}

// bgsave always schedules behind a compaction, which a client cannot foresee.
func (k *Keeper) bgsave(c *command.Call) error {
	if len(c.Args) > 2 || len(c.Args) == 2 && !command.Is(c.Args[1], "schedule") {
		return command.ErrSyntax
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	switch {
	case k.dumps.busy():
		return errSaving
	case k.compactions.running || c.Atomic:
		c.Out.Status("Background saving scheduled")
	default:
		c.Out.Status("Background saving started")
	}
	k.dumps.wanted = true
	k.nudge()
	return nil
}

func (k *Keeper) bgrewriteaof(c *command.Call) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	switch {
	case k.compactions.running:
		return command.Error("ERR Background append only file rewriting already in progress")
	case k.dumps.busy() || c.Atomic:
		c.Out.Status("Background append only file rewriting scheduled")
	default:
		c.Out.Status("Background append only file rewriting started")
	}
	k.compactions.wanted = true
	k.nudge()
	return nil
}

func (k *Keeper) lastsave(c *command.Call) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	return c.ReplyInt64(k.savedAt.Unix())
}

// Describe gives INFO and DEBUG their parts about persistence.
func (k *Keeper) Describe(a *admin.Admin) {
	a.AddInfo("Persistence", k.info)
	a.AddInfo("Server", func(in *admin.Info) {
		if d := k.draining.Load(); d != nil {
			in.Set("shutdown_in_milliseconds", max(time.Until(d.deadline), 0).Milliseconds())
		}
	})
	a.OnResetStats(func() {
		k.mu.Lock()
		defer k.mu.Unlock()
		k.dumps.count, k.compactions.count = 0, 0
	})
	a.AddDebug(
		admin.Debug{Name: "reload", Arity: -2, Syntax: "[NOSAVE] [NOFLUSH] [MERGE]", Summary: "Saves dump.rdb, and loads it again.", Run: k.debugReload},
		admin.Debug{Name: "loadaof", Arity: 2, Summary: "Replaces the data with what the log holds.", Run: k.debugLoadLog},
	)
}

const errReloadInTransaction command.Error = "ERR the data cannot be reloaded inside a transaction or a script"

func (k *Keeper) debugReload(c *command.Call) error {
	given := map[string]bool{}
	for i := 2; i < len(c.Args); i++ {
		option := string(c.Option(i))
		if given[option] = true; option != "nosave" && option != "noflush" && option != "merge" {
			return command.Error("ERR DEBUG RELOAD only supports the MERGE, NOFLUSH and NOSAVE options.")
		}
	}
	if c.Atomic {
		return errReloadInTransaction
	}
	if !given["nosave"] {
		if err := k.saveNow(c); err != nil {
			return err
		}
	}
	err := k.reload(c, !given["noflush"], given["merge"], (*persist.Folder).LoadDump)
	if k.journal.Load() != nil && (given["nosave"] || err != nil) { // the log no longer leads to this data
		_ = k.await(c.Keys, func() error { return k.compact(false) }, nothing) // a failure is logged
	}
	if err != nil {
		k.logger.Error("DEBUG RELOAD failed", "error", err)
		return command.Error("ERR Error trying to load the RDB dump, check server logs.")
	}
	return c.ReplyOK()
}

func (k *Keeper) debugLoadLog(c *command.Call) error {
	if c.Atomic {
		return errReloadInTransaction
	}
	c.Keys.AppendEffects()
	err := k.await(c.Keys, func() error {
		if j := k.journal.Load(); j != nil && !j.log.NeedsBase() {
			return j.flush()
		} else if j != nil || k.currentSettings().AppendOnly {
			return k.compact(false)
		}
		return nil
	}, nothing)
	if err == nil {
		err = k.reload(c, true, false, (*persist.Folder).LoadLog)
	}
	if err != nil {
		k.logger.Error("DEBUG LOADAOF failed", "error", err)
		return command.Error("ERR Error trying to load the AOF files, check server logs.")
	}
	return c.ReplyOK()
}

// reload empties the keyspace only once there is a file to read.
func (k *Keeper) reload(c *command.Call, flush, merge bool, read func(*persist.Folder, persist.Loader) error) error {
	folder, err := k.openFolder()
	if err != nil {
		return err
	}
	return k.replay(c.Keys, func(l *load) error {
		loader := l.loader()
		loader.Begin, l.merge = nothing, merge
		if flush {
			loader.Begin = l.reset
		}
		return read(folder, loader)
	})
}

func (k *Keeper) info(in *admin.Info) {
	j := k.journal.Load()
	var status persist.Status
	if j != nil {
		status = j.log.Status()
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	p := k.progress
	in.Set("loading", p.loading)
	in.Set("async_loading", false)
	if p.loading {
		in.Set("loading_start_time", p.startedAt.Unix())
		in.Set("loading_total_bytes", p.total)
		in.Set("loading_loaded_bytes", p.done)
		in.Set("loading_loaded_perc", 100*float64(p.done)/float64(max(p.total, 1)))
		in.Set("loading_eta_seconds", int64(time.Since(p.startedAt).Seconds()*float64(p.total-p.done)/float64(max(p.done, 1))))
	}
	in.Set("rdb_changes_since_last_save", k.changes()-k.saved)
	in.Set("rdb_bgsave_in_progress", k.dumps.busy())
	in.Set("rdb_last_save_time", k.savedAt.Unix())
	in.Set("rdb_last_bgsave_status", okUnless(k.dumps.failures > 0))
	in.Set("rdb_last_bgsave_time_sec", int64(k.dumps.took.Seconds()))
	in.Set("rdb_current_bgsave_time_sec", k.dumps.runningFor())
	in.Set("rdb_saves", k.dumps.count)
	in.Set("rdb_saves_consecutive_failures", k.dumps.failures)
	in.Set("rdb_last_load_keys_expired", p.expired)
	in.Set("rdb_last_load_keys_loaded", p.keys)

	due := k.compactions.wanted || k.settings.AppendOnly && !p.loading && (j == nil || j.log.NeedsBase())
	waiting := due && !k.compactions.running && (k.dumps.busy() || !k.compactions.wanted && !k.compactions.mayRetry())
	in.Set("aof_enabled", k.settings.AppendOnly)
	in.Set("aof_rewrite_in_progress", k.compactions.running || due && !waiting)
	in.Set("aof_rewrite_scheduled", waiting)
	in.Set("aof_last_rewrite_time_sec", int64(k.compactions.took.Seconds()))
	in.Set("aof_current_rewrite_time_sec", k.compactions.runningFor())
	in.Set("aof_last_bgrewrite_status", okUnless(k.compactions.failures > 0))
	in.Set("aof_rewrites", k.compactions.count)
	in.Set("aof_rewrites_consecutive_failures", k.compactions.failures)
	in.Set("aof_last_write_status", okUnless(status.WriteErr != nil || status.SyncErr != nil))
	if j != nil {
		in.Set("aof_current_size", status.Size)
		in.Set("aof_base_size", status.BaseSize)
		in.Set("aof_pending_rewrite", waiting)
		in.Set("aof_buffer_length", j.stream.End()-j.stream.Flushed())
	}
}

func (h history) runningFor() int64 {
	if !h.running {
		return -1
	}
	return int64(time.Since(h.startedAt).Seconds())
}

func okUnless(failed bool) string {
	if failed {
		return "err"
	}
	return "ok"
}
