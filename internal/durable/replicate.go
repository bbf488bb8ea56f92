package durable

import (
	"context"
	"fmt"
	"io"

	"github.com/sorreldb/sorrel/internal/keyspace"
	"github.com/sorreldb/sorrel/internal/persist"
	"github.com/sorreldb/sorrel/internal/rdb"
	"github.com/sorreldb/sorrel/internal/types/hash"
)

// What replication needs of the keeper.

const (
	progressNote = "sorrel-progress"
	originNote   = "sorrel-origin"
)

// snapshotFile is where a snapshot goes.
type snapshotFile interface {
	Write(rdb.Chunk) error
	Commit(position int64) error
	Abort()
}

// export is a snapshot that is no part of the data folder.
type export struct {
	*rdb.FileWriter
	begin func(*keyspace.Worker, *rdb.Encoder)
}

func (e *export) Commit(int64) error { return e.Finish() }

func (*export) Abort() {}

// flushStream leaves nothing that the tap has not had. The gate must be closed.
func (k *Keeper) flushStream(keys *keyspace.Worker) {
	keys.AppendEffects()
	_ = k.stream.Flush() // the journal keeps the error
}

// Tap shows tap the effects from now on, log or no log, or with nil ends that. It
// returns the stream's position. The gate must be closed.
func (k *Keeper) Tap(keys *keyspace.Worker, tap func(run []byte)) int64 {
	// The worker's own effects stay where they are: they may be half a transaction.
	_ = k.stream.Flush() // the journal keeps the error
	k.stream.SetTap(tap)
	if k.tapped = tap != nil; k.tapped && keys.Space.Stream() == nil {
		keys.SetStream(k.stream)
	} else if !k.tapped && k.journal.Load() == nil {
		keys.SetStream(nil)
	}
	return k.stream.Cut()
}

// Synced returns the stream's position up to which a power cut loses nothing, or
// -1 if the log is off or has no base yet.
func (k *Keeper) Synced() int64 {
	j := k.journal.Load()
	if j == nil {
		return -1
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if !j.based {
		return -1
	}
	return j.synced
}

// Position returns the stream's end.
func (k *Keeper) Position() int64 { return k.stream.End() }

// Kept returns the stream's position up to which the log is as safe as appendfsync
// asks of an answered write, or -1 while a restart would find other data altogether.
func (k *Keeper) Kept() int64 {
	if k.outdated.Load() {
		return -1
	}
	if j := k.journal.Load(); j != nil {
		j.mu.Lock()
		defer j.mu.Unlock()
		if j.always && j.based {
			return j.synced
		}
	}
	return k.stream.Flushed()
}

// Progress counts the effects that made the data, and leaps: see session.Engine.Leap.
func (k *Keeper) Progress() int64 { return k.engine.ProgressBesideStream().Load() + k.stream.Count() }

func (k *Keeper) restoreProgress(to int64) {
	k.engine.ProgressBesideStream().Store(to - k.stream.Count())
}

// Origin returns what SetOrigin set, here or wherever the last snapshot loaded came from.
func (k *Keeper) Origin() string {
	if origin := k.origin.Load(); origin != nil {
		return *origin
	}
	return ""
}

// SetOrigin names where the data began. Snapshots carry the name.
func (k *Keeper) SetOrigin(origin string) { k.origin.Store(&origin) }

// Export writes a snapshot into dst, after any that is running. At its instant, when
// the tap has all the effects before it, begin is called behind the gate.
func (k *Keeper) Export(ctx context.Context, dst io.WriterAt, begin func(notes *rdb.Encoder)) error {
	file := &export{rdb.NewFileWriter(dst), func(keys *keyspace.Worker, notes *rdb.Encoder) {
		k.flushStream(keys)
		begin(notes)
	}}
	result := make(chan error, 1)
	order := func() {
		result <- k.record(&k.exports, "a snapshot for replicas", false, func(ctx context.Context) error {
			_, err := k.takeSnapshot(ctx, file, ctx.Err)
			return err
		})
	}
	for orders := k.orders; ; orders = nil {
		select {
		case orders <- order:
		case err := <-result:
			return err
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// CanLoad returns why Import would refuse the record that r has just returned, if it would.
func (k *Keeper) CanLoad(r *rdb.Reader, rec *rdb.Record) error {
	switch {
	case !rec.Kind.IsKey():
	case !k.values.Holds(rec):
		return fmt.Errorf("key %.200q in database %d has the type %s, which Sorrel cannot hold", rec.Name, rec.DB, rec.TypeName())
	case rec.DB >= k.engine.Space.Databases():
		return k.engine.Space.CheckDatabase(rec.DB)
	case rec.FieldTTLs:
		var latest int64
		// An error sticks, and comes with the next record.
		_ = r.Elements(func(e *rdb.Element) error {
			latest = max(latest, e.ExpireAt)
			return nil
		})
		if latest > hash.MaxDeadline { // Valkey allows later ones than Redis does
			return fmt.Errorf("key %.200q in database %d has a field whose deadline is too far away", rec.Name, rec.DB)
		}
	}
	return nil
}

// Import replaces the data with a snapshot, expired keys included, while clients are
// told LOADING. It then replaces what the folder holds too; if that fails, the keeper goes
// on trying, and Kept says so. After an error there is no data. The gate must be closed.
func (k *Keeper) Import(keys *keyspace.Worker, snapshot io.Reader) error {
	k.setEnding(true) // a snapshot of the old data is of no more use
	if err := k.await(keys, func() error {
		if k.journal.Load() == nil {
			return nil
		}
		return k.closeLog()
	}, nothing); err != nil {
		k.logger.Warn("the old log was closed with some of it unwritten", "error", err)
	}
	stats := keys.Stats
	k.setProgress(func(p *progress) { p.loading, p.startedAt, p.done, p.total = true, keys.Space.Clock.Now(), 0, 0 })
	err := k.replay(keys, func(l *load) error {
		l.keepExpired = true
		before, attend := k.Progress(), l.attendant(context.Background(), func() error { return nil })
		l.reset()
		k.restoreProgress(before) // for a snapshot that has none
		k.outdated.Store(true)
		err := l.snapshot(rdb.NewReader(attended{snapshot, attend}), false)
		if stats = keys.Stats; err != nil {
			l.reset()
			return err
		}
		_ = k.await(keys, k.storeImport, attend) // it is logged, and shown by INFO
		return nil
	})
	keys.Stats.Changes = stats.Changes // they count towards the next scheduled save
	k.setProgress(func(p *progress) { p.loading = false })
	if !k.Over() {
		k.setEnding(false)
		k.nudge()
	}
	return err
}

// storeImport is the keeper's part in Import.
func (k *Keeper) storeImport() error {
	switch {
	case k.Over():
		return ErrStopped
	case k.currentSettings().AppendOnly:
		return k.compact(true)
	case !persist.IsEmpty(k.folderOptions()):
		return k.dump(true)
	}
	k.outdated.Store(false)
	return nil
}

// attended is a reader that calls a function now and then.
type attended struct {
	io.Reader
	attend func()
}

func (a attended) Read(p []byte) (int, error) {
	a.attend()
	return a.Reader.Read(p)
}

// Over reports whether Stopped is closed.
func (k *Keeper) Over() bool {
	select {
	case <-k.stopped:
		return true
	default:
		return false
	}
}

// SavedAll reports, after Close, whether the folder holds the data as it last was.
func (k *Keeper) SavedAll() bool { return k.whole && k.fs == nil }
