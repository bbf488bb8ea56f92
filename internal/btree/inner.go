package btree

import (
	"math"
	"math/bits"
	"unsafe"

	"github.com/sorreldb/sorrel/internal/mem"
)

const (
	maxChildren = 31
	minChildren = 8
	maxHeight   = 14 // 2 * 8^13 leaves are more than a heap can hold
	innerSize   = int(unsafe.Sizeof(inner{}))
	namedSize   = int(unsafe.Sizeof(namedInner{}))
)

// inner is three arrays of four cache lines each.
type inner struct {
	_      uint32 // the epoch
	size   uint16
	named  bool // it is the start of a namedInner
	refs   [maxChildren]mem.Ref
	keys   [maxChildren + 1]uint64 // keys[i] is before child i; the first is unused, the spare ones are the largest
	totals [maxChildren + 1]int    // child i holds totals[i+1] - totals[i] elements
}

// child is one slot of an inner node, taken out to rearrange it.
type child struct {
	ref   mem.Ref
	count int
	separator
}

type separator struct {
	key    uint64
	prefix Prefix
}

func (n *inner) separator(slot int) separator {
	if n.named {
		return separator{n.keys[slot], n.prefixes()[slot]}
	}
	return separator{key: n.keys[slot]}
}

// setChild keeps the totals right up to that slot.
func (n *inner) setChild(slot int, c child) {
	n.refs[slot], n.keys[slot], n.totals[slot+1] = c.ref, c.key, n.totals[slot]+c.count
	if n.named {
		n.prefixes()[slot] = c.prefix
	}
}

func (n *inner) len() int { return int(n.size) }

// before returns the number of elements in the children before slot.
func (n *inner) before(slot int) int { return n.totals[slot] - n.totals[0] }

func (n *inner) count(slot int) int { return n.totals[slot+1] - n.totals[slot] }

func (n *inner) subtree(slot, ownHeight int) subtree {
	return subtree{n.refs[slot], n.count(slot), ownHeight - 1}
}

// add records that a child has gained delta elements.
func (n *inner) add(slot, delta int) {
	totals := n.totals[slot+1 : n.size+1]
	if slot < len(totals) {
		totals, delta = n.totals[:slot+1], -delta
	}
	for i := range totals {
		totals[i] += delta
	}
}

// prefetchCounts starts loading all that a search by index reads, which would otherwise miss in turn.
func (n *inner) prefetchCounts() {
	mem.PrefetchWhole(&n.totals)
	mem.PrefetchWhole(&n.refs)
}

// push adds a last child to a node that has room.
func (n *inner) push(c child) {
	n.setChild(n.len(), c)
	n.size++
}

// slotOfIndex returns the child that holds an element.
func (n *inner) slotOfIndex(index int) int {
	total, slot := n.totals[0]+index, 0
	for rest := n.len(); rest > 1; rest -= rest / 2 {
		slot += rest / 2 &^ ((total - n.totals[slot+rest/2]) >> 63)
	}
	return slot
}

// slotOfKey returns the last child whose separator is below key, or the first.
// It has no branch, since each would be mispredicted half the time.
func (n *inner) slotOfKey(key uint64) int {
	below := func(slot uint64) uint64 {
		_, borrow := bits.Sub64(n.keys[slot&maxChildren], key, 0)
		return borrow
	}
	// The first probes are in different cache lines, so their misses overlap.
	slot := 8 * (below(8) + below(16) + below(24))
	slot += 2 * (below(slot+2) + below(slot+4) + below(slot+6))
	return int(slot + below(slot+1))
}

// appendChildren appends the children in slots [from, to) to dst.
func (n *inner) appendChildren(dst []child, from, to int) []child {
	for slot := from; slot < to; slot++ {
		dst = append(dst, child{n.refs[slot], n.count(slot), n.separator(slot)})
	}
	return dst
}

func (n *inner) setChildren(children []child) {
	n.size, n.totals[0] = uint16(len(children)), 0
	for slot, c := range children {
		n.setChild(slot, c)
	}
	for slot := len(children); slot < len(n.keys); slot++ {
		n.keys[slot] = math.MaxUint64
	}
}

// build appends to dst the fewest new nodes that hold children: two at most.
func (t *Tree) build(a *mem.Allocator, dst, children []child) []child {
	if len(children) > maxChildren {
		half := len(children) / 2
		dst, children = append(dst, t.newInner(a, children[:half])), children[half:]
	}
	return append(dst, t.newInner(a, children))
}

func (t *Tree) newInner(a *mem.Allocator, children []child) child {
	size := innerSize
	if t.named {
		size = namedSize
	}
	r := t.alloc(a, size)
	n := t.inner(r)
	n.named = t.named
	n.setChildren(children)
	return child{r, n.before(n.len()), children[0].separator}
}
