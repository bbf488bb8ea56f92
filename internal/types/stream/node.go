package stream

import (
	"encoding/binary"
	"math"

	"github.com/sorreldb/sorrel/internal/mem"
	"github.com/sorreldb/sorrel/internal/types/packed"
)

const (
	// A node's block opens with its base ID, then the size and number of its names.
	nodeHeader = idSize + 8
	slotSize   = 2
	nodeWidth  = idSize + mem.RefSize + 18 // of a node's record in the index
	// maxEntryHead is room for an entry's ID and number of fields.
	maxEntryHead = 3 * binary.MaxVarintLen64
)

// node describes a block of entries. A view has its own copy of the
// description, so appending and trimming need not copy the block.
type node struct {
	block      []byte
	ref        mem.Ref
	last       ID     // the last ID that it ever held
	born       uint32 // the owner's epoch when the block was made
	used       uint32 // bytes at the start of the block
	weight     uint32 // the size of the listpack that Redis would have
	first, end uint16 // the slots in use
	added      uint16 // the entries that it ever held
}

func (n *node) load(heap *mem.Heap, record []byte) {
	n.last, n.ref = loadID(record), mem.LoadRef(record[idSize:])
	n.block = heap.Block(n.ref)
	r := record[linkWidth:nodeWidth]
	n.first, n.end, n.added = binary.LittleEndian.Uint16(r), binary.LittleEndian.Uint16(r[2:]), binary.LittleEndian.Uint16(r[4:])
	n.born, n.used, n.weight = binary.LittleEndian.Uint32(r[6:]), binary.LittleEndian.Uint32(r[10:]), binary.LittleEndian.Uint32(r[14:])
}

func (n *node) store(record []byte) {
	n.ref.Store(record[idSize:])
	r := record[linkWidth:nodeWidth]
	binary.LittleEndian.PutUint16(r, n.first)
	binary.LittleEndian.PutUint16(r[2:], n.end)
	binary.LittleEndian.PutUint16(r[4:], n.added)
	binary.LittleEndian.PutUint32(r[6:], n.born)
	binary.LittleEndian.PutUint32(r[10:], n.used)
	binary.LittleEndian.PutUint32(r[14:], n.weight)
}

// recordLen is node.len for a node's record.
func recordLen(record []byte) int {
	return int(binary.LittleEndian.Uint16(record[linkWidth+2:]) - binary.LittleEndian.Uint16(record[linkWidth:]))
}

func (n *node) len() int { return int(n.end - n.first) }

// size returns how much of the block is needed.
func (n *node) size() int { return int(n.used) + slotSize*int(n.end) }

// entriesStart returns the offset that slots count from.
func (n *node) entriesStart() int {
	return nodeHeader + int(binary.LittleEndian.Uint32(n.block[idSize:]))
}

func (n *node) nameCount() int { return int(binary.LittleEndian.Uint32(n.block[idSize+4:])) }

// slot returns the block from the i-th slot on. Slots run backwards from its end.
func (n *node) slot(i int) []byte { return n.block[len(n.block)-slotSize*(i+1):] }

func uvarint(b []byte, at int) (value uint64, next int) {
	for shift := 0; ; shift += 7 {
		c := b[at]
		at++
		if value |= uint64(c&0x7f) << (shift & 63); c < 0x80 {
			return value, at
		}
	}
}

// id returns the ID in the i-th slot, and the offset of the rest of that entry.
func (n *node) id(i int) (ID, int) {
	id := loadID(n.block)
	ms, at := uvarint(n.block, n.entriesStart()+int(binary.LittleEndian.Uint16(n.slot(i))))
	seq, at := uvarint(n.block, at)
	if ms == 0 {
		return ID{id.Ms, id.Seq + seq}, at
	}
	return ID{id.Ms + ms, seq}, at
}

// search returns the first slot whose ID is at least id, or the end.
func (n *node) search(id ID) int {
	low, high, base := int(n.first), int(n.end), loadID(n.block)
	switch {
	case !base.Less(id):
		return low
	case n.last.Less(id):
		return high
	}
	probe := max(id.interpolate(base, n.last, high-1), low)
	for guesses := guessedProbes; low < high; guesses-- {
		if guesses <= 0 {
			probe = (low + high) >> 1
		}
		switch at, _ := n.id(probe); {
		case at == id:
			return probe
		case at.Less(id):
			low, probe = probe+1, probe+1
		default:
			high, probe = probe, probe-1
		}
	}
	return low
}

// searchAfter returns the first slot whose ID is over id, or the end.
func (n *node) searchAfter(id ID) int {
	if !id.Less(n.last) {
		return int(n.end)
	}
	next, _ := id.Next()
	return n.search(next)
}

// open makes n an empty node that shares the names in fields.
func (n *node) open(a *mem.Allocator, owner *mem.Owner, id ID, fields [][]byte, size int) {
	*n = node{ref: owner.Alloc(a, size), born: owner.Epoch()}
	n.block = a.Block(n.ref)
	at, weight := nodeHeader, emptyNodeWeight+intWeight(int64(len(fields)/2))
	for i := 0; i < len(fields); i += 2 {
		at = packed.Put(n.block, at, fields[i])
		weight += textWeight(fields[i])
	}
	id.store(n.block)
	binary.LittleEndian.PutUint32(n.block[idSize:], uint32(at-nodeHeader))
	binary.LittleEndian.PutUint32(n.block[idSize+4:], uint32(len(fields)/2))
	n.used, n.weight = uint32(at), uint32(weight)
}

// move gives n a new block of at least size bytes.
func (n *node) move(a *mem.Allocator, owner *mem.Owner, size int) {
	old := n.ref
	n.copyTo(a, owner, size)
	owner.Free(a, old)
}

// copyTo is move without freeing the old block.
func (n *node) copyTo(a *mem.Allocator, owner *mem.Owner, size int) {
	old := *n
	n.ref, n.born = owner.Alloc(a, size), owner.Epoch()
	n.block = a.Block(n.ref)
	copy(n.block, old.block[:n.used])
	copy(n.slot(int(n.end)-1), old.slot(int(n.end)-1))
}

// addressable reports whether a slot could point at one more entry.
func (n *node) addressable() bool { return int(n.used)-n.entriesStart() <= math.MaxUint16 }

func (n *node) hasNames(fields [][]byte) bool {
	if len(fields) != 2*n.nameCount() {
		return false
	}
	var name []byte
	for i, at := 0, nodeHeader; i < len(fields); i += 2 {
		if name, at = packed.Next(n.block, at); string(name) != string(fields[i]) {
			return false
		}
	}
	return true
}

// add appends an entry whose packed names and values take at most size bytes.
func (n *node) add(a *mem.Allocator, owner *mem.Owner, id ID, fields [][]byte, size int) {
	if need := n.size() + slotSize + maxEntryHead + size; need > len(n.block) {
		n.move(a, owner, max(need, 2*n.size()))
	}
	block, at, base := n.block, int(n.used), loadID(n.block)
	binary.LittleEndian.PutUint16(n.slot(int(n.end)), uint16(at-n.entriesStart()))
	seq := id.Seq
	if id.Ms == base.Ms {
		seq -= base.Seq
	}
	weight := intWeight(0) + intWeight(int64(id.Ms-base.Ms)) + intWeight(int64(id.Seq-base.Seq))
	ownNames, step, items := 0, 2, len(fields)/2+3
	if !n.hasNames(fields) {
		ownNames, step, items = len(fields)/2, 1, len(fields)+4
		weight += intWeight(int64(ownNames))
	}
	at += binary.PutUvarint(block[at:], id.Ms-base.Ms)
	at += binary.PutUvarint(block[at:], seq)
	at += binary.PutUvarint(block[at:], uint64(ownNames))
	for i := step - 1; i < len(fields); i += step {
		at = packed.Put(block, at, fields[i])
		weight += textWeight(fields[i])
	}
	n.weight += uint32(weight + intWeight(int64(items)))
	n.used, n.last, n.end, n.added = uint32(at), id, n.end+1, n.added+1
}

// remove drops the i-th slot; those after it keep their numbers. The entry's
// bytes stay until the node goes.
func (n *node) remove(a *mem.Allocator, owner *mem.Owner, i int) {
	if first := int(n.first); i > first {
		if owner.Shared(n.born) {
			n.move(a, owner, len(n.block))
		}
		copy(n.slot(i), n.slot(i - 1)[:slotSize*(i-first)])
	}
	n.first++
}
