package keyspace

import (
	"container/list"
	"slices"
	"sync/atomic"

	"github.com/sorreldb/sorrel/internal/cell"
)

// interest is the clients that watch one key or wait for it. The key's shard
// guards it.
type interest struct {
	db       *db
	name     []byte
	hash     uint64
	next     *interest // with the same hash
	watchers []*Watch
	waiters  list.List // of *Waiter, oldest first
	onLoss   int       // waiters with OnLoss
	queued   bool      // in some worker's ready list
	stale    bool      // the key had expired when it was swapped in, so losing it is no change
}

func (sh *shard) interest(name []byte, hash uint64) *interest {
	in := sh.interests[hash]
	for in != nil && string(in.name) != string(name) {
		in = in.next
	}
	return in
}

func (w *Worker) shardFor(in *interest) *shard { return &in.db.shards[w.Space.shardOf(in.hash)] }

func (w *Worker) addInterest(name []byte) *interest {
	hash := w.Hash(name)
	sh := &w.db.shards[w.Space.shardOf(hash)]
	in := sh.interest(name, hash)
	if in == nil {
		if sh.interests == nil {
			sh.interests = map[uint64]*interest{}
		}
		in = &interest{db: w.db, name: slices.Clone(name), hash: hash, next: sh.interests[hash]}
		sh.interests[hash] = in
	}
	return in
}

func (w *Worker) dropIfUnused(in *interest) {
	if len(in.watchers) > 0 || in.waiters.Len() > 0 {
		return
	}
	sh := w.shardFor(in)
	head := sh.interests[in.hash]
	link := &head
	for *link != in {
		link = &(*link).next
	}
	if *link = in.next; head != nil {
		sh.interests[in.hash] = head
	} else if delete(sh.interests, in.hash); len(sh.interests) == 0 {
		sh.interests = nil
	}
}

func (w *Worker) signal(in *interest) {
	if in == nil {
		return
	}
	in.breakWatches()
	w.queue(in)
}

func (in *interest) breakWatches() {
	for _, watch := range in.watchers {
		watch.broken.Store(true)
	}
}

func (w *Worker) queue(in *interest) {
	if in.waiters.Len() > 0 && !in.queued {
		in.queued, w.ready = true, append(w.ready, in)
	}
}

// signalLeaving signals the keys of d, which is about to lose them all.
func (w *Worker) signalLeaving(d *db) {
	w.eachOfInterest(d, func(in *interest, _ int64) {
		if !in.stale {
			w.signal(in)
		}
		in.stale = false
	})
}

// signalArrived signals the keys of d, which it has just been given.
func (w *Worker) signalArrived(d *db) {
	w.eachOfInterest(d, func(in *interest, deadline int64) {
		if in.stale = w.Expired(deadline); !in.stale {
			w.signal(in)
		}
	})
}

// eachOfInterest visits the keys of d that are of interest and stored.
func (w *Worker) eachOfInterest(d *db, visit func(in *interest, deadline int64)) {
	for sh := range d.populatedShards() {
		for _, in := range sh.interests {
			for ; in != nil; in = in.next {
				var c cell.Cell
				if c.Find(w.Store, &sh.Index, in.name, in.hash); c.Exists() {
					visit(in, c.Deadline())
				}
			}
		}
	}
}

// Watch is the keys that one client watches. The zero Watch has none.
type Watch struct {
	keys   []*interest
	broken atomic.Bool
}

// Len returns the number of keys watched.
func (watch *Watch) Len() int { return len(watch.keys) }

// Broken reports whether one of the keys has changed.
func (watch *Watch) Broken() bool { return watch.broken.Load() }

// AppendHashes appends the hashes of the keys, and reports whether they are all
// in the given database.
func (watch *Watch) AppendHashes(dst []uint64, db int) ([]uint64, bool) {
	all := true
	for _, in := range watch.keys {
		dst, all = append(dst, in.hash), all && in.db.number == db
	}
	return dst, all
}

// Watch adds a locked key to watch.
func (w *Worker) Watch(watch *Watch, name []byte) {
	w.find(name, w.Hash(name), false) // if it has expired already, that is no change
	if in := w.addInterest(name); !slices.Contains(in.watchers, watch) {
		in.watchers, watch.keys = append(in.watchers, watch), append(watch.keys, in)
	}
}

// Unwatch empties watch, whose keys are locked, and reports whether they were
// all left as they were.
func (w *Worker) Unwatch(watch *Watch) (intact bool) {
	selected := w.db
	for _, in := range watch.keys {
		w.db = in.db
		w.find(in.name, in.hash, false) // expiring is a change
		in.watchers = slices.DeleteFunc(in.watchers, func(other *Watch) bool { return other == watch })
		w.dropIfUnused(in)
	}
	w.db, watch.keys = selected, nil
	return !watch.broken.Swap(false)
}

// CountInterests returns how many keys are watched, how many are waited for,
// and how many of those by a waiter with OnLoss. The gate must be closed.
func (w *Worker) CountInterests() (watched, awaited, awaitedOnLoss int) {
	for d := range w.Space.usedDBs() {
		for i := range d.shards {
			for _, in := range d.shards[i].interests {
				for ; in != nil; in = in.next {
					watched, awaited = watched+min(len(in.watchers), 1), awaited+min(in.waiters.Len(), 1)
					awaitedOnLoss += min(in.onLoss, 1)
				}
			}
		}
	}
	return watched, awaited, awaitedOnLoss
}
