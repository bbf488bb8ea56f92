package set

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"github.com/sorreldb/sorrel/internal/cell"
	"github.com/sorreldb/sorrel/internal/config"
	"github.com/sorreldb/sorrel/internal/types/packed"
)

const (
	integersHeader = 1
	wordsHeader    = 2
	maxIntegers    = (cell.MaxInline - integersHeader) / 8
	maxWords       = math.MaxUint16 >> 1
)

// integers is the members of a small set of integers, without its header.
type integers struct {
	data  []byte
	width int
}

func integersOf(value []byte) integers { return integers{value[integersHeader:], int(value[0] >> 1)} }

func newIntegers(value []byte, width int) integers {
	value[0] = byte(width<<1 | 1)
	return integersOf(value)
}

func widthOf(n int64) int { return bits.Len64(uint64(n^n>>63))/8 + 1 }

func integersFit(cfg *config.Config, count int) bool {
	return count <= min(cfg.SetMaxIntsetEntries, maxIntegers)
}

func (v integers) len() int { return int(uint32(len(v.data)) / uint32(v.width)) }

func (v integers) at(i int) int64 {
	var word uint64
	if rest := v.data[i*v.width:]; len(rest) >= 8 {
		word = binary.LittleEndian.Uint64(rest)
	} else {
		for j, b := range rest {
			word |= uint64(b) << (8 * j & 63)
		}
	}
	unused := uint(64-8*v.width) & 63
	return int64(word<<unused) >> unused
}

// unpack fills dst with the members from an index on.
func (v integers) unpack(dst []int64, from int) {
	i, unused := 0, uint(64-8*v.width)&63
	for at := from * v.width; i < len(dst) && at+8 <= len(v.data); i, at = i+1, at+v.width {
		dst[i] = int64(binary.LittleEndian.Uint64(v.data[at:at+8])<<unused) >> unused
	}
	for ; i < len(dst); i++ {
		dst[i] = v.at(from + i)
	}
}

func (v integers) put(i int, n int64) {
	for j := range v.width {
		v.data[i*v.width+j] = byte(n)
		n >>= 8
	}
}

// search returns the index that n has or would have, and whether it is there.
func (v integers) search(n int64) (int, bool) {
	// The fixed number of steps lets the compiler do without a branch in each.
	low := 0
	for span := v.len(); span > 1; span -= span / 2 {
		if middle := low + span/2; v.at(middle) <= n {
			low = middle
		}
	}
	found := v.at(low)
	if found < n {
		low++
	}
	return low, found == n
}

func (v integers) has(n int64) bool {
	_, found := v.search(n)
	return found
}

func (v integers) each(visit func(Member)) {
	for i := range v.len() {
		visit(Member{n: v.at(i)})
	}
}

// insertInteger gives the set in c a new member at index i.
func insertInteger(c *cell.Cell, i int, n int64) {
	old := integersOf(c.Value())
	count, oldWidth, width := old.len(), old.width, max(old.width, widthOf(n))
	if width > oldWidth {
		wide := newIntegers(c.Splice(cell.KindSet, len(c.Value()), 0, count*(width-oldWidth)), width)
		for j := count - 1; j >= 0; j-- {
			wide.put(j, integers{wide.data, oldWidth}.at(j))
		}
	}
	integersOf(c.Splice(cell.KindSet, integersHeader+i*width, 0, width)).put(i, n)
}

// words is the whole value of any other small set.
type words []byte

func wordsFit(cfg *config.Config, count, longest, size int) bool {
	return count <= min(cfg.SetMaxListpackEntries, maxWords) && longest <= cfg.SetMaxListpackValue && size <= cell.MaxInline
}

func (w words) len() int { return int(binary.LittleEndian.Uint16(w) >> 1) }

func (w words) setLen(n int) { binary.LittleEndian.PutUint16(w, uint16(n<<1)) }

// find returns the offset of a member, or a negative number.
func (w words) find(member []byte) int {
	at := packed.Find(w[wordsHeader:], member, 1)
	if at < 0 {
		return at
	}
	return wordsHeader + at
}

func (w words) each(visit func(Member)) {
	for at := wordsHeader; at < len(w); {
		var text []byte
		text, at = packed.Next(w, at)
		visit(Member{text: text})
	}
}

// appendWord gives the set in c, which has count members, another.
func appendWord(c *cell.Cell, count int, member []byte) {
	size := len(c.Value())
	at := max(size, wordsHeader)
	w := words(c.Splice(cell.KindSet, size, 0, at-size+packed.Size(len(member))))
	packed.Put(w, at, member)
	w.setLen(count + 1)
}

// packIntegers returns a set that is not empty in the integer form, or nil.
func packIntegers(cfg *config.Config, s Set) []byte {
	if !integersFit(cfg, s.Len()) {
		return nil
	}
	members, width, all := make([]int64, 0, 32), 1, true
	s.Each(func(m Member) {
		if all {
			var n int64
			n, all = m.integer()
			members, width = append(members, n), max(width, widthOf(n))
		}
	})
	if !all {
		return nil
	}
	slices.Sort(members)
	value := make([]byte, integersHeader+len(members)*width)
	v := newIntegers(value, width)
	for i, n := range members {
		v.put(i, n)
	}
	return value
}

// packWords returns a set in the word form, or nil.
func packWords(cfg *config.Config, s Set) []byte {
	if !wordsFit(cfg, s.Len(), 0, 0) {
		return nil
	}
	var digits Digits
	size, longest := wordsHeader, 0
	s.Each(func(m Member) {
		length := len(m.Bytes(&digits))
		size, longest = size+packed.Size(length), max(longest, length)
	})
	if !wordsFit(cfg, s.Len(), longest, size) {
		return nil
	}
	w, at := make(words, size), wordsHeader
	w.setLen(s.Len())
	s.Each(func(m Member) { at = packed.Put(w, at, m.Bytes(&digits)) })
	return w
}
