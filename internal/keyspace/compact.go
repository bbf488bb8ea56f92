package keyspace

import (
	"slices"

	"github.com/sorreldb/sorrel/internal/cell"
	"github.com/sorreldb/sorrel/internal/mem"
)

// Compaction is one worker's job. A pass marks sparse slabs, walks every table
// and large value to move their blocks out, and unmarks the slabs that are left.
const (
	// lookEvery spaces looks at the heap, in milliseconds.
	lookEvery = 100
	// A pass must stand to gain this much, and this share of the heap.
	leastGain      = 256 << 10
	leastGainShare = 64
	// A heap that changes by this share between looks is left to settle.
	unsettledShare = 64
	// restFactor is how many times its own length a pass is followed by rest.
	restFactor = 4
)

type compaction struct {
	lookAt    int64
	lastUsed  int64
	postponed bool  // there is something to gain, soon
	restUntil int64 // an Uptime in milliseconds
	stubborn  int64 // recoverable bytes that the last pass could not get
	usedThen  int64 // when that pass began
	pass      *pass
}

type pass struct {
	*mem.Evacuation
	startedAt int64
	marked    bool
	db        int
	cursor    uint64
	large     [][]byte // the keys with objects in the last segment
	place     cell.Place
	skipped   bool // a value was frozen
}

// compactSome does a step of compaction if that is worthwhile, and reports
// whether it did.
func (w *Worker) compactSome() bool {
	c, s := &w.compaction, w.Space
	switch p := c.pass; {
	case p == nil:
		return w.id == 0 && w.lookAtHeap()
	case !p.marked:
		p.marked = p.MarkSome()
	case len(p.large) > 0:
		w.compactValue(p)
	case p.db < len(s.dbs):
		w.compactSegment(p)
	default:
		if w.Alloc.Flush(); p.UnmarkSome() {
			w.endPass(p)
		}
	}
	return true
}

// lookAtHeap reports whether it started a pass.
func (w *Worker) lookAtHeap() bool {
	c, s := &w.compaction, w.Space
	if w.Now < c.lookAt && c.lookAt <= w.Now+lookEvery {
		return false
	}
	s.measureRoom(w.Now)
	stats, gain := s.Heap.Stats(), int64(0)
	least := max(leastGain, stats.Active/leastGainShare)
	if stats.Active-stats.Used > least {
		gain = s.Heap.Recoverable()
	}
	change, uptime := max(stats.Used-c.lastUsed, c.lastUsed-stats.Used), s.Clock.Uptime().Milliseconds()
	c.lookAt, c.lastUsed, c.stubborn = w.Now+lookEvery, stats.Used, min(c.stubborn, c.leftBehind(gain, stats.Used))
	c.postponed = gain-c.stubborn > least && gain+stats.Free() > worthReturning(stats)
	if !c.postponed || change > stats.Active/unsettledShare || uptime < c.restUntil {
		return false
	}
	w.Alloc.Flush()
	c.pass, c.postponed = &pass{Evacuation: s.Heap.Evacuate(), startedAt: uptime}, false
	c.usedThen = stats.Used
	return true
}

// leftBehind takes from what is recoverable the holes that the last pass came too early for.
// It can fall later: a slab that the pass emptied lasts while another worker caches a block of it.
func (c *compaction) leftBehind(recoverable, used int64) int64 {
	return max(recoverable-max(c.usedThen-used, 0), 0)
}

func (w *Worker) endPass(p *pass) {
	c, uptime := &w.compaction, w.Space.Clock.Uptime().Milliseconds()
	c.stubborn = c.leftBehind(w.Space.Heap.Recoverable(), w.Space.Heap.Used())
	c.pass, c.restUntil = nil, uptime+restFactor*(uptime-p.startedAt)
	if p.skipped {
		c.stubborn, c.restUntil = 0, c.restUntil+longestSleep.Milliseconds()
	}
	w.Stats.Compactions++
	w.trimAll()
}

// Compacting reports whether a pass is under way. The gate must be closed.
func (s *Space) Compacting() bool { return s.workers[0].compaction.pass != nil }

func (w *Worker) compactSegment(p *pass) {
	s := w.Space
	d := s.dbs[p.db].Load()
	if d == nil {
		p.db++
		return
	}
	if shard := d.nextPopulated(s.shardOf(p.cursor)); shard == len(d.shards) {
		p.cursor = 0
	} else {
		w.db = d
		sh, at := w.visit(shard), max(p.cursor, s.shardStart(shard))
		if s.objects.Len() > 0 {
			w.refs = sh.AppendSegment(w.refs[:0], at)
			for _, r := range w.refs {
				if w.scanned.Peek(w.Store, r); w.scanned.Kind() == cell.KindObject {
					p.large = append(p.large, slices.Clone(w.scanned.Name()))
				}
			}
		}
		w.Expect(nil)
		p.cursor = sh.Compact(w.Alloc, at, true)
		w.Unlock()
	}
	if p.cursor == 0 && len(p.large) == 0 {
		p.db++
	}
}

func (w *Worker) compactValue(p *pass) {
	last := len(p.large) - 1
	name, done := p.large[last], true
	hash := w.Hash(name)
	w.db = w.Space.db(p.db)
	w.scanned.Find(w.Store, &w.visit(w.Space.shardOf(hash)).Index, name, hash)
	o := w.scanned.Object()
	if value, ok := o.(cell.Compacter); ok && o.Owner().Frozen() {
		p.skipped = true
	} else if ok {
		done = value.Compact(w.Alloc, &p.place)
	}
	if w.Unlock(); done {
		if p.large, p.place = p.large[:last], (cell.Place{}); last == 0 && p.cursor == 0 {
			p.db++
		}
	}
}
