package zset

import (
	"bytes"
	"math"
	"slices"

	"github.com/sorreldb/sorrel/internal/cell"
	"github.com/sorreldb/sorrel/internal/types/packed"
)

// Builder is a sorted set that has no key yet. The zero Builder is empty. One
// that has members must end with Store or Discard, or be freed as garbage.
type Builder struct {
	large   *Large
	longest int
	// Until there is large, the members are here, in no order.
	few    packed.Draft
	scores [packed.DraftLen]float64
}

// Add gives a member a score, which must not be NaN.
func (b *Builder) Add(s *cell.Store, member []byte, score float64) { b.merge(s, member, score, latest) }

// AddSpan adds some members of z, which b does not have, from the lowest or in
// reverse. If gradual, b acts as a key would that is packed until it outgrows
// that, which shows only in that its first zeros lose their sign.
func (b *Builder) AddSpan(s *cell.Store, z ZSet, span Span, reverse, gradual bool) {
	var many Loader
	count := b.Len()
	if span.Len() > packed.DraftLen {
		if b.large == nil {
			b.grow(s)
		}
		many.large = b.large
		b.large.members.Reserve(s.Alloc, count+span.Len())
	}
	z.Each(span, reverse, func(member []byte, score float64) {
		count++
		if gradual = gradual && fitsPacked(s, count, len(member), 0); gradual {
			score += 0
		}
		if many.large == nil {
			b.Add(s, member, score)
			return
		}
		b.longest = max(b.longest, len(member))
		many.add(s.Alloc, member, score)
	})
	many.Finish(s.Alloc)
}

// merge adds a member, or folds a score into the one that it has.
func (b *Builder) merge(s *cell.Store, member []byte, score float64, aggregate Aggregate) {
	b.longest = max(b.longest, len(member))
	hash := s.Env.Hash(member)
	if b.large == nil {
		if i := b.few.Index(hash, member); i >= 0 {
			b.scores[i] = aggregate.fold(b.scores[i], score)
			return
		}
		if b.few.Append(hash, member) {
			b.scores[b.few.Len()-1] = score
			return
		}
		b.grow(s)
	}
	old := b.large.find(hash, member)
	if !old.live {
		b.large.add(s.Alloc, hash, member, 0, score)
	} else if score = aggregate.fold(old.score, score); math.Float64bits(score) != math.Float64bits(old.score) {
		b.large.move(s.Alloc, hash, member, old, score) // even from one zero to the other
	}
}

// grow moves the members to a table and a tree.
func (b *Builder) grow(s *cell.Store) {
	b.large = newLarge(s)
	for i := range b.few.Len() {
		member := b.few.At(i)
		b.large.add(s.Alloc, s.Env.Hash(member), member, 0, b.scores[i])
	}
	b.few.Reset()
}

func (b *Builder) remove(s *cell.Store, member []byte) {
	if b.Len() == 0 {
		return
	}
	if b.large == nil {
		b.grow(s)
	}
	hash := s.Env.Hash(member)
	if old := b.large.find(hash, member); old.live {
		b.large.remove(s.Alloc, hash, member, old)
	}
	if b.large.order.Len() == 0 {
		*b = Builder{} // an empty table and tree hold no blocks
	}
}

// Len returns the number of members so far.
func (b *Builder) Len() int {
	if b.large != nil {
		return b.large.order.Len()
	}
	return b.few.Len()
}

// ZSet returns the members so far.
func (b *Builder) ZSet(s *cell.Store) ZSet {
	if b.large != nil {
		return OfObject(b.large)
	}
	order := make([]uint8, b.few.Len(), packed.DraftLen)
	for i := range order {
		order[i] = uint8(i)
	}
	slices.SortFunc(order, func(i, j uint8) int {
		switch x, y := b.scores[i], b.scores[j]; {
		case x < y:
			return -1
		case x > y:
			return 1
		}
		return bytes.Compare(b.few.At(int(i)), b.few.At(int(j)))
	})
	sorted, at := make(small, smallHeader+len(b.few.Bytes())+len(order)*(1+floatSize)), smallHeader
	sorted.setLen(len(order))
	for _, i := range order {
		at = sorted.put(at, b.few.At(int(i)), encodeScore(b.scores[i]))
	}
	return ZSet{env: s.Env, small: sorted[:at]}
}

// Store replaces whatever c holds, and its deadline, with the members, or
// deletes the key if there are none. It empties the builder.
func (b *Builder) Store(c *cell.Cell) {
	switch count := b.Len(); {
	case count == 0 && c.Exists():
		c.Delete()
	case count == 0:
	case !fitsPacked(c.Store, count, b.longest, 0) || !b.storePacked(c):
		if b.large == nil {
			b.grow(c.Store)
		}
		c.PutObject(b.large, cell.Never)
		b.large = nil
	}
	b.Discard(c.Store)
}

// storePacked reports false if the members take too many bytes for an entry.
func (b *Builder) storePacked(c *cell.Cell) bool {
	for i := range b.few.Len() {
		b.scores[i] += 0 // as packedScore does; a draft is never too long
	}
	z, size := b.ZSet(c.Store), smallHeader
	if z.Packed() {
		copy(c.Put(cell.KindZSet, len(z.small), cell.Never), z.small)
		return true
	}
	z.Each(z.All(), false, func(member []byte, score float64) { size += pairSize(member, packedScore(score)) })
	if size > cell.MaxInline {
		return false
	}
	s, at := small(c.Put(cell.KindZSet, size, cell.Never)), smallHeader
	s.setLen(z.Len())
	z.Each(z.All(), false, func(member []byte, score float64) { at = s.put(at, member, packedScore(score)) })
	return true
}

// Discard frees the members.
func (b *Builder) Discard(s *cell.Store) {
	b.few.Reset()
	if b.longest = 0; b.large != nil {
		s.Discard(b.large)
		b.large = nil
	}
}

// FreeSome implements cell.Garbage.
func (b *Builder) FreeSome(s *cell.Store) bool { return b.large == nil || b.large.FreeSome(s) }
