package durable

import (
	"context"
	"fmt"
	"io"

	"github.com/sorreldb/sorrel/internal/keyspace"
	"github.com/sorreldb/sorrel/internal/rdb"
	"github.com/sorreldb/sorrel/internal/types/hash"
)

// What replication needs of the keeper.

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
// told LOADING. The log starts anew afterwards, and until it has a base, a restart
// finds the old data. After an error there is no data. The gate must be closed.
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
		l.reset()
		r := rdb.NewReader(attended{snapshot, l.attendant(context.Background(), func() error { return nil })})
		err := l.snapshot(r, false)
		if stats = keys.Stats; err != nil {
			l.reset()
		}
		return err
	})
	keys.Stats.Changes = stats.Changes // they count towards the next scheduled save
	k.setProgress(func(p *progress) { p.loading = false })
	if !k.Over() {
		k.setEnding(false)
		k.nudge()
	}
	return err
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
