package set

import (
	"github.com/sorreldb/sorrel/internal/cell"
	"github.com/sorreldb/sorrel/internal/num"
	"github.com/sorreldb/sorrel/internal/types/packed"
)

// Add puts member in the set in c, which is created if need be, and reports
// whether it is new. The member must not be c's own bytes.
func Add(c *cell.Cell, member []byte) bool {
	s, cfg := Of(c), c.Store.Config
	switch {
	case s.large != nil:
		return s.large.add(c.Store, member)
	case !c.Exists():
		if n, ok := num.ParseInt(member); ok && integersFit(cfg, 1) {
			width := widthOf(n)
			newIntegers(c.Put(cell.KindSet, integersHeader+width, cell.Never), width).put(0, n)
			return true
		}
	case s.hasIntegers():
		if n, ok := num.ParseInt(member); ok {
			return addInteger(c, n, member)
		}
		value := packWords(cfg, s)
		if value == nil {
			return outgrow(c, member)
		}
		copy(c.Put(cell.KindSet, len(value), c.Deadline()), value)
		s = Of(c)
	case words(s.small).find(member) >= 0:
		return false
	}
	if !wordsFit(cfg, s.Len()+1, len(member), max(len(s.small), wordsHeader)+packed.Size(len(member))) {
		return outgrow(c, member)
	}
	appendWord(c, s.Len(), member)
	return true
}

// AddAll is Add for members that are likely to be new. It returns how many were.
func AddAll(c *cell.Cell, members [][]byte) (added int) {
	for i, member := range members {
		if l, ok := c.Object().(*Large); ok && len(members) > 1 {
			return added + l.addAll(c.Store.Alloc, members[i:])
		}
		added += oneIf(Add(c, member))
	}
	return added
}

func addInteger(c *cell.Cell, n int64, member []byte) bool {
	v := integersOf(c.Value())
	i, found := v.search(n)
	switch {
	case found:
		return false
	case !integersFit(c.Store.Config, v.len()+1):
		return outgrow(c, member)
	}
	insertInteger(c, i, n)
	return true
}

// outgrow makes a small set large, and adds a member.
func outgrow(c *cell.Cell, member []byte) bool {
	l := largeCopy(c.Store, Of(c))
	c.PutObject(l, c.Deadline())
	return l.add(c.Store, member)
}

// Remove takes member out of the set in c, and reports whether it was there.
// The key is deleted with its last member.
func Remove(c *cell.Cell, member []byte) bool {
	s := Of(c)
	if s.large != nil {
		removed := s.large.remove(c.Store, member)
		if s.Len() == 0 {
			c.Delete()
		}
		return removed
	}
	at, size := s.locate(member)
	if at < 0 {
		return false
	}
	switch count := s.Len(); {
	case count == 1:
		c.Delete()
	case s.hasIntegers():
		c.Splice(cell.KindSet, at, size, 0)
	default:
		words(c.Splice(cell.KindSet, at, size, 0)).setLen(count - 1)
	}
	return true
}

// locate returns the bytes that a member of a small set takes. The offset is
// negative if it has none.
func (s Set) locate(member []byte) (offset, size int) {
	if len(s.small) == 0 {
		return -1, 0
	}
	if !s.hasIntegers() {
		return words(s.small).find(member), packed.Size(len(member))
	}
	if n, ok := num.ParseInt(member); ok {
		v := integersOf(s.small)
		if i, found := v.search(n); found {
			return integersHeader + i*v.width, v.width
		}
	}
	return -1, 0
}

// Pop removes a random member from an existing set, once visit has seen it.
func Pop(c *cell.Cell, visit func(Member)) {
	var digits Digits
	m := Of(c).Random(c.Store.Rand)
	visit(m)
	Remove(c, m.Bytes(&digits))
}
