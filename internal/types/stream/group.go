package stream

import (
	"slices"

	"github.com/sorreldb/sorrel/internal/cell"
	"github.com/sorreldb/sorrel/internal/mem"
)

const (
	// Unknown is the EntriesRead of a group that cannot tell.
	Unknown = -1
	// NeverActive is the ActiveTime of a consumer that has been given nothing.
	NeverActive = -1
)

// Group is a consumer group.
//
// Its pending entries are needed in order of ID, of age, and of ID for each
// consumer. Most are delivered once, in order of ID, so for them the first two
// orders are one: they are in inOrder, and cost 56 bytes with their consumer's
// record. The rest are in outOfOrder and also in byAge.
type Group struct {
	Name        string
	LastID      ID
	EntriesRead int64

	inOrder, outOfOrder, byAge index
	nacked                     int
	serial                     uint64 // orders the deliveries of one millisecond
	changes                    uint64 // tells a PendingCursor to find its place again
	// The greatest ever pending. An entry above both needs no search.
	greatestID   ID
	greatestRank uint64

	consumers []*Consumer // by name
	numbered  []*Consumer // by number; 0, for no consumer, and the spare ones are nil
	spare     []uint32
}

// Consumer is a member of a group. Its times are Unix milliseconds.
type Consumer struct {
	Name       string
	SeenTime   int64
	ActiveTime int64

	number  uint32
	pending index
}

func (g *Group) name() string    { return g.Name }
func (c *Consumer) name() string { return c.Name }

// searchName is a binary search that makes no string of the name.
func searchName[T interface{ name() string }](sorted []T, name []byte) (int, bool) {
	low, high := 0, len(sorted)
	for low < high {
		middle := (low + high) >> 1
		switch found := sorted[middle].name(); {
		case found == string(name):
			return middle, true
		case found < string(name):
			low = middle + 1
		default:
			high = middle
		}
	}
	return low, false
}

// Groups returns the groups in order of name.
func (s *Stream) Groups() []*Group { return s.groups }

// Group returns the named group, or nil.
func (s *Stream) Group(name []byte) *Group {
	if i, ok := searchName(s.groups, name); ok {
		return s.groups[i]
	}
	return nil
}

// CreateGroup adds a group. It returns nil if the name is taken.
func (s *Stream) CreateGroup(name []byte, last ID, entriesRead int64) *Group {
	i, taken := searchName(s.groups, name)
	if taken {
		return nil
	}
	g := &Group{
		Name: string(name), LastID: last, EntriesRead: entriesRead,
		inOrder: s.newIndex(pendingWidth), outOfOrder: s.newIndex(pendingWidth), byAge: s.newIndex(2 * idSize),
		numbered: make([]*Consumer, 1),
	}
	s.groups = slices.Insert(s.groups, i, g)
	return g
}

// DestroyGroup removes a group from the stream that c holds, if it is there.
func (s *Stream) DestroyGroup(c *cell.Cell, name []byte) bool {
	i, ok := searchName(s.groups, name)
	if ok {
		s.discard(c, s.groups[i])
		s.groups = slices.Delete(s.groups, i, i+1)
	}
	return ok
}

// Consumers returns the consumers in order of name.
func (g *Group) Consumers() []*Consumer { return g.consumers }

// Consumer returns the named consumer, or nil.
func (g *Group) Consumer(name []byte) *Consumer {
	if i, ok := searchName(g.consumers, name); ok {
		return g.consumers[i]
	}
	return nil
}

// Join returns the named consumer, which is created, as seen now, if need be.
func (g *Group) Join(name []byte, now int64) (c *Consumer, created bool) {
	i, ok := searchName(g.consumers, name)
	if ok {
		return g.consumers[i], false
	}
	c = &Consumer{Name: string(name), SeenTime: now, ActiveTime: NeverActive}
	c.pending = index{heap: g.inOrder.heap, owner: g.inOrder.owner, width: idSize}
	if last := len(g.spare) - 1; last >= 0 {
		c.number, g.spare = g.spare[last], g.spare[:last]
		g.numbered[c.number] = c
	} else {
		c.number, g.numbered = uint32(len(g.numbered)), append(g.numbered, c)
	}
	g.consumers = slices.Insert(g.consumers, i, c)
	return c, true
}

// DeleteConsumer removes a consumer and its pending entries.
func (g *Group) DeleteConsumer(a *mem.Allocator, c *Consumer) {
	for c.Len() > 0 {
		g.Ack(a, loadID(c.pending.last()))
	}
	i, _ := searchName(g.consumers, []byte(c.Name))
	g.consumers = slices.Delete(g.consumers, i, i+1)
	g.numbered[c.number], g.spare = nil, append(g.spare, c.number)
}

// FreeSome implements cell.Garbage.
func (g *Group) FreeSome(store *cell.Store) bool {
	const consumersAtOnce = 64
	a := store.Alloc
	for range min(len(g.consumers), consumersAtOnce) {
		if !g.consumers[0].pending.drain(a, false) {
			return false
		}
		g.consumers = g.consumers[1:]
	}
	return len(g.consumers) == 0 && g.inOrder.drain(a, false) && g.outOfOrder.drain(a, false) && g.byAge.drain(a, false)
}

func (g *Group) view() *Group {
	view, copies := *g, make([]Consumer, len(g.consumers))
	view.consumers, view.numbered = make([]*Consumer, len(copies)), make([]*Consumer, len(g.numbered))
	for i, c := range g.consumers {
		copies[i] = *c
		view.consumers[i], view.numbered[c.number] = &copies[i], &copies[i]
	}
	return &view
}

// Advance records that a group has read the entry after its last, which has the given ID.
func (s *Stream) Advance(g *Group, id ID) {
	if g.EntriesRead != Unknown && !g.LastID.Less(s.first) && !s.hasGapFrom(g.LastID) {
		g.EntriesRead++
	} else {
		g.EntriesRead = s.position(id)
	}
	g.LastID = id
}

// Lag returns how many entries a group has yet to read, if the counters tell.
func (s *Stream) Lag(g *Group) (int64, bool) {
	read := g.EntriesRead
	switch {
	case s.length == 0:
		return 0, true
	case g.LastID.Less(s.first) && s.header.MaxDeletedID.Less(s.first):
		return int64(s.length), true
	case read == Unknown || s.hasGapFrom(g.LastID):
		read = s.position(g.LastID)
	}
	return int64(s.header.EntriesAdded) - read, read != Unknown
}

// hasGapFrom reports whether an entry at or after id was deleted.
func (s *Stream) hasGapFrom(id ID) bool {
	deleted := s.header.MaxDeletedID
	return !deleted.IsZero() && !deleted.Less(id)
}

// position returns how many entries were ever added up to id, in a stream that
// is not empty. Only at its two ends is that not Unknown.
func (s *Stream) position(id ID) int64 {
	added, deleted := int64(s.header.EntriesAdded), s.header.MaxDeletedID
	switch {
	case !id.IsZero() && id.Less(deleted):
		return Unknown
	case id == s.header.LastID:
		return added
	case !deleted.Less(s.first) || s.first.Less(id):
		return Unknown
	case id == s.first:
		return added - int64(s.length) + 1
	}
	return added - int64(s.length)
}
