package mem

import (
	"cmp"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"unsafe"

	"github.com/sorreldb/sorrel/internal/invariants"
)

const (
	hugePage = 2 << 20
	allPages = math.MaxUint64
	// A heap asks for huge pages only past this size, so a small server stays small.
	hugePagesFrom = chunkSize
	// trimPages keeps one step of Trim to about a tenth of a millisecond.
	trimPages = 16
)

type chunk struct {
	blockSize [pagesPerChunk]uint32
	slabs     [pagesPerChunk]*slab
	free      uint64 // pages in no slab
	returned  uint64 // free pages that take no memory
	huge      bool   // it was mapped with huge pages
	split     bool   // huge pages are off, since some pages were returned
	number    int
	memory    []byte
	mapping   []byte // memory, with slack to align it
}

func mustMap(size int) []byte {
	b, err := mapMemory(size)
	if err != nil {
		panic(fmt.Errorf("out of memory: cannot map %d bytes: %w", size, err))
	}
	return b
}

func (c *chunk) ref(page int) Ref {
	return Ref(c.number)<<offsetBits | Ref(page)<<(pageBits-unitBits)
}

func (c *chunk) unmap() {
	if !invariants.Enabled {
		unmap(c.mapping)
	}
}

// addChunk maps size bytes. The caller holds h.mu.
func (h *Heap) addChunk(size int) *chunk {
	c := &chunk{number: len(h.chunks)}
	if invariants.Enabled {
		c.memory = make([]byte, size) // Go memory, which the race detector watches
	} else {
		c.mapping = mustMap(size + hugePage)
		c.memory = c.mapping[-uintptr(unsafe.Pointer(&c.mapping[0]))%hugePage:][:size]
		if c.huge = h.mapped >= hugePagesFrom; c.huge {
			adviseHugePages(c.mapping, fillsHugePages(size))
		}
	}
	if last := len(h.spare) - 1; last >= 0 {
		c.number, h.spare = h.spare[last], h.spare[:last]
		h.chunks[c.number] = c
	} else {
		h.chunks = append(h.chunks, c)
	}
	h.index[c.number] = chunkEntry{unsafe.Pointer(&c.memory[0]), c}
	h.mapped += int64(size)
	return c
}

// fillsHugePages reports whether little is wasted by the last huge page of a
// mapping, all of which becomes resident.
func fillsHugePages(size int) bool { return -size&(hugePage-1) <= size/8 }

// forgetChunk takes c out of the heap, to be unmapped. The caller holds h.mu.
func (h *Heap) forgetChunk(c *chunk) {
	h.index[c.number] = chunkEntry{}
	h.chunks[c.number] = nil
	h.spare = append(h.spare, c.number)
	h.mapped -= int64(len(c.memory))
}

func roundToPage(size int) int { return (size + pageSize - 1) &^ (pageSize - 1) }

func pageMask(first, count int) uint64 { return (1<<count - 1) << first }

func pageBytes(mask uint64) int64 { return int64(bits.OnesCount64(mask)) * pageSize }

// firstRun returns where count set bits in a row start, or 64.
func firstRun(set uint64, count int) int {
	for ; count > 1; count-- {
		set &= set >> 1
	}
	return bits.TrailingZeros64(set)
}

func (h *Heap) roomyPosition(c *chunk) (int, bool) {
	return slices.BinarySearchFunc(h.roomy, c.number, func(c *chunk, n int) int { return cmp.Compare(c.number, n) })
}

func (h *Heap) setFreePages(c *chunk, free uint64) {
	c.free = free
	switch i, listed := h.roomyPosition(c); {
	case listed && free == 0:
		h.roomy = slices.Delete(h.roomy, i, i+1)
	case !listed && free != 0:
		h.roomy = slices.Insert(h.roomy, i, c)
	}
}

// findPages prefers low chunks, so that high ones empty and can be unmapped.
func (h *Heap) findPages(count int) (*chunk, int) {
	for _, c := range h.roomy {
		if first := firstRun(c.free, count); first < pagesPerChunk {
			return c, first
		}
	}
	return h.addBlankChunk(), 0
}

func (h *Heap) addBlankChunk() *chunk {
	c := h.addChunk(chunkSize)
	h.setFreePages(c, allPages)
	c.returned = allPages
	h.returned += chunkSize
	return c
}

func (h *Heap) newSlab(cl *class) *slab {
	h.mu.Lock()
	defer h.mu.Unlock()
	c, first := h.findPages(cl.pages)
	mask := pageMask(first, cl.pages)
	h.setFreePages(c, c.free&^mask)
	h.returned -= pageBytes(c.returned & mask)
	h.activate(pageBytes(mask))
	h.warmAfter(c, c.returned&mask)
	c.returned &^= mask
	if c.split && c.returned == 0 {
		c.split = false
		adviseHugePages(c.mapping, true)
	}
	s := &slab{start: c.ref(first), capacity: int32(cl.capacity())}
	for page := first; page < first+cl.pages; page++ {
		c.blockSize[page], c.slabs[page] = uint32(cl.size), s
	}
	return s
}

func (h *Heap) freeSlab(s *slab, cl *class) {
	h.mu.Lock()
	defer h.mu.Unlock()
	c, first := h.chunks[s.start.chunk()], int(s.start.offset()>>pageBits)
	clear(c.slabs[first : first+cl.pages])
	mask := pageMask(first, cl.pages)
	h.setFreePages(c, c.free|mask)
	h.active -= pageBytes(mask)
}

// Trim returns one freed mapping, an empty chunk or a few free pages to the system,
// and reports whether there were any.
func (h *Heap) Trim() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(h.freed) > 0 {
		h.forgetOldestFreed().unmap()
		return true
	}
	h.warmers.Wait() // or one could touch what is returned here
	for _, c := range slices.Backward(h.roomy) {
		if c.free == allPages {
			h.setFreePages(c, 0)
			h.returned -= pageBytes(c.returned)
			h.forgetChunk(c)
			c.unmap()
			return true
		}
		if c.free&^c.returned != 0 {
			h.returnPages(c)
			return true
		}
	}
	return false
}

// returnPages returns one run of c's free pages. The caller holds h.mu.
func (h *Heap) returnPages(c *chunk) {
	if !c.split {
		// Left on, the kernel would fill the holes again to make huge pages.
		adviseHugePages(c.mapping, false)
		// Those made the pages that were never used resident too.
		h.returned -= pageBytes(c.returned)
		c.split, c.returned = true, 0
	}
	dirty := c.free &^ c.returned
	first := bits.TrailingZeros64(dirty)
	count := min(bits.TrailingZeros64(^(dirty >> first)), trimPages)
	c.returned |= pageMask(first, count)
	h.returned += int64(count) * pageSize
	if !invariants.Enabled {
		discard(c.memory[first*pageSize:][:count*pageSize])
	}
}
