package table

import (
	"math/rand/v2"
	"slices"

	"github.com/sorreldb/sorrel/internal/mem"
)

// Scan appends to dst the records from hash position cursor on, whole buckets
// at a time, until it has count of them or has looked at as many buckets. It
// returns the position to go on from: 0 after the last possible hash, and in a
// shard, at most the next shard's first. Positions are multiples of 2^11.
//
// It starts loading the records, so a count of a few hundred is fastest.
func (t *Table) Scan(cursor uint64, count int, dst []mem.Ref) ([]mem.Ref, uint64) {
	end := after(cursor, 64-uint(t.prefix))
	if len(t.dir) == 0 {
		return dst, end
	}
	from := len(dst)
	for visited := 1; ; visited++ {
		p := t.dir[t.dirIndex(cursor)].page
		chain := len(dst)
		dst = t.env.appendChain(dst, t.env.bucketAt(p, p.index(cursor)))
		if cursor&(1<<p.shift()-1) != 0 {
			dst = dst[:chain+len(t.dropBefore(cursor, dst[chain:]))]
		}
		cursor = after(cursor, p.shift())
		if cursor == end || len(dst)-from >= count || visited >= count {
			t.env.prefetchRecords(dst[from:])
			return dst, cursor
		}
	}
}

// after returns the next multiple of 2^shift, wrapping to 0.
func after(position uint64, shift uint) uint64 { return (position>>shift + 1) << shift }

func (t *Table) dropBefore(position uint64, records []mem.Ref) []mem.Ref {
	return slices.DeleteFunc(records, func(r mem.Ref) bool { return t.env.Hash(t.env.Key(r))<<t.prefix < position<<t.prefix })
}

// Random returns a record, each with nearly the same chance, or a zero Ref.
func (t *Table) Random(rng *rand.Rand) mem.Ref {
	// Draw a place that a record might have, until one is taken.
	const rounds, together, longChain = 16, 4, 2 * maxLoad
	if t.count == 0 {
		return 0
	}
	var room [2 * longChain]mem.Ref
	for range rounds {
		var buckets [together]*bucket
		var shares [together]uint16
		drawn := 0
		for range together {
			draw := rng.Uint64()
			i, index := int(draw>>32)&(len(t.dir)-1), uint(draw>>16)%maxBuckets
			p := t.dir[i].page
			if len(t.dir) == 1 {
				index &= uint(p.mask())
			}
			if i&(t.span(p)-1) == 0 && index < uint(p.size()) {
				buckets[drawn], shares[drawn] = t.env.bucketAt(p, index), uint16(draw)
				drawn++
			}
		}
		mem.PrefetchAll(buckets[:drawn])
		for i, b := range buckets[:drawn] {
			if place := int(shares[i]) * longChain >> 16; !b.linked() {
				if place < b.len() {
					return b.ref(place)
				}
				continue
			}
			chain := t.env.appendChain(room[:0], b)
			if place := int(shares[i]) * max(len(chain), longChain) >> 16; place < len(chain) {
				return chain[place]
			}
		}
	}
	return t.nth(rng.IntN(t.count))
}

// nth counts its way to a record, for tables too lopsided to sample.
func (t *Table) nth(n int) mem.Ref {
	i := 0
	for ; n >= int(t.dir[i].count); i += t.span(t.dir[i].page) {
		n -= int(t.dir[i].count)
	}
	for index := uint(0); ; index++ {
		for b := t.env.bucketAt(t.dir[i].page, index); b != nil; b = t.env.next(b) {
			if n < b.len() {
				return b.ref(n)
			}
			n -= b.len()
		}
	}
}
