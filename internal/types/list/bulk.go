package list

import (
	"github.com/sorreldb/sorrel/internal/btree"
	"github.com/sorreldb/sorrel/internal/cell"
	"github.com/sorreldb/sorrel/internal/mem"
)

// Append is Push at the tail for each of elements, but fills a leaf at a time.
func Append(c *cell.Cell, elements [][]byte) {
	for len(elements) > 0 {
		Push(c, Tail, elements[0])
		if elements = elements[1:]; len(elements) > 0 && large(c) != nil {
			elements = large(c).fillLastLeaf(c.Store.Alloc, elements)
		}
	}
}

// fillLastLeaf adds the elements that there is room for, and returns the rest.
func (l *Large) fillLastLeaf(a *mem.Allocator, elements [][]byte) [][]byte {
	var c btree.Cursor
	c.Last(&l.tree)
	f := leaf(c.EditData(a))
	start, end := f.bounds()
	limit, n := min(len(f), start+maxRunBytes), 0
	for _, element := range elements {
		next := end + encodedSize(element)
		if next > limit {
			break
		}
		run(f[end:next]).put(element)
		end, n = next, n+1
	}
	f.setBounds(start, end)
	c.Add(n)
	return elements[n:]
}

// AppendLeaf appends to dst the next elements of an iterator that started from
// the head: as many as fit, from one leaf. At the end it appends none.
func (it *Iterator) AppendLeaf(dst [][]byte) [][]byte {
	element, ok := it.Next()
	if !ok {
		return dst
	}
	dst = append(dst, element)
	rest, at := it.rest, 0
	for at < len(rest) && len(dst) < cap(dst) {
		element, at = rest.after(at)
		dst = append(dst, element)
	}
	it.rest = rest[at:]
	return dst
}
