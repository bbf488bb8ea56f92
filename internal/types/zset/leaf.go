package zset

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/sorreldb/sorrel/internal/btree"
	"github.com/sorreldb/sorrel/internal/mem"
)

const (
	prefixAt   = 8
	shiftAt    = prefixAt + 16
	leafHeader = shiftAt + 1
	byName     = 0x80 // in the byte of the shift
	maxHint    = math.MaxUint16
	slotSize   = mem.RefSize + 2
	refBits    = 8 * mem.RefSize

	// A leaf's block grows and shrinks in steps, so that it is nearly full
	// however many slots it has.
	leafStep     = 64
	maxLeafBlock = 1024
	maxSlots     = (maxLeafBlock - btree.LeafOverhead - leafHeader) / slotSize
	maxJoined    = maxSlots * 3 / 4
	maxLeafSlack = 4 * leafStep
)

// leaf is the data of a tree leaf:
//
//	8 bytes   the base key
//	16 bytes  the base prefix
//	1 byte    the shift, and whether hints go by name
//	7 bytes   for each member, in order: the ref of its record, then its hint
//
// A hint is 16 bits of how far a member's key is from the base. Hints rise with
// keys, so a search reads records only among equal hints, and mostly none. In a
// leaf that was made of members with one key, they measure prefixes instead.
type leaf []byte

func slotOffset(i int) int { return leafHeader + i*slotSize }

// leafSize returns how much data to allocate for a number of slots.
func leafSize(slots int) int {
	return (btree.LeafOverhead+slotOffset(slots)+leafStep-1)&^(leafStep-1) - btree.LeafOverhead
}

// slot returns a hint and a ref as one number, by loading the byte before too.
func (f leaf) slot(i int) uint64 { return binary.LittleEndian.Uint64(f[slotOffset(i)-1:]) >> 8 }

func (f leaf) ref(i int) mem.Ref { return mem.Ref(f.slot(i) & (1<<refBits - 1)) }

func (f leaf) hint(i int) uint64 { return f.slot(i) >> refBits }

func (f leaf) setRef(i int, r mem.Ref) { r.Store(f[slotOffset(i):]) }

func (f leaf) set(i int, r mem.Ref, t target) {
	f.setRef(i, r)
	binary.LittleEndian.PutUint16(f[slotOffset(i)+mem.RefSize:], uint16(f.hintOf(t)))
}

func (f leaf) hintOf(t target) uint64 {
	base, shift := binary.LittleEndian.Uint64(f), uint(f[shiftAt])
	switch {
	case shift < byName:
		return min((max(t.key, base)-base)>>(shift&63), maxHint)
	case t.key < base:
		return 0
	case t.key > base:
		return maxHint
	}
	distance, below := btree.PrefixOf(t.member).Sub(f.basePrefix())
	switch shift -= byName; {
	case below != 0:
		return 0
	case shift >= 64:
		return min(distance.High>>(shift-64), maxHint)
	case distance.High>>shift != 0:
		return maxHint
	}
	return min(distance.High<<(64-shift)|distance.Low>>shift, maxHint)
}

func (f leaf) basePrefix() btree.Prefix {
	return btree.Prefix{High: binary.LittleEndian.Uint64(f[prefixAt:]), Low: binary.LittleEndian.Uint64(f[prefixAt+8:])}
}

// setScale spreads the hints over members from low to high and a margin for later
// ones. Those beyond that share the first or the last hint.
func (f leaf) setScale(low, high target) {
	if spread := high.key - low.key; spread > 0 {
		binary.LittleEndian.PutUint64(f, low.key-min(spread/8, low.key))
		f[shiftAt] = shiftFor(bits.Len64(spread))
		return
	}
	base := btree.PrefixOf(low.member)
	spread, _ := btree.PrefixOf(high.member).Sub(base)
	width := bits.Len64(spread.Low)
	if spread.High > 0 {
		width = 64 + bits.Len64(spread.High)
	}
	binary.LittleEndian.PutUint64(f, low.key)
	binary.LittleEndian.PutUint64(f[prefixAt:], base.High)
	binary.LittleEndian.PutUint64(f[prefixAt+8:], base.Low)
	f[shiftAt] = byName | shiftFor(width)
}

// shiftFor fits a spread of so many bits in half of the hints.
func shiftFor(width int) byte { return byte(max(width+1-16, 0)) }

// firstHint returns the first of count slots with at least the given hint.
func (f leaf) firstHint(count int, hint uint64) int {
	below := func(i int) int { return int(int64(f.hint(i)-hint) >> 63) } // all ones if so
	i := 0
	for ; count > 1; count -= count / 2 {
		i += count / 2 & below(i+count/2)
	}
	return i - below(i)
}

// indexOf returns the slot of a record that is at t, or -1.
func (f leaf) indexOf(count int, r mem.Ref, t target) int {
	hint := f.hintOf(t)
	for i := f.firstHint(count, hint); i < count && f.hint(i) == hint; i++ {
		if f.ref(i) == r {
			return i
		}
	}
	return -1
}

// move shifts the slots from one index up to count, to start at another.
func (f leaf) move(count, from, to int) {
	copy(f[slotOffset(to):], f[slotOffset(from):slotOffset(count)])
}

func (f leaf) insert(count, i int, r mem.Ref, t target) {
	f.move(count, i, i+1)
	f.set(i, r, t)
}

// sparse reports whether count slots leave too much of the block unused.
func (f leaf) sparse(count int) bool {
	size := leafSize(count)
	return len(f)-size >= min(maxLeafSlack, size)
}

func (f leaf) appendRefs(dst []mem.Ref, from, to int) []mem.Ref {
	for i := from; i < to; i++ {
		dst = append(dst, f.ref(i))
	}
	return dst
}
