package mem

import "slices"

// The first touch of a huge page stalls its thread while the kernel finds and clears
// 2 MB, for milliseconds where a hypervisor must supply the memory too. So a growing
// heap has another goroutine touch its next huge page shortly before it is needed.
const (
	pagesPerHugePage = hugePage / pageSize
	// warmLead is how many pages ahead that happens. They are resident and unused.
	warmLead = 8
)

// warmAfter is told which untouched pages of c a slab has taken. The caller holds h.mu.
func (h *Heap) warmAfter(c *chunk, taken uint64) {
	switch {
	case !hasHugePages || c.split:
	case c.huge && taken&pageMask(pagesPerHugePage-warmLead, 1) != 0:
		h.warm(c.memory[hugePage:])
	case taken&pageMask(pagesPerChunk-warmLead, 1) != 0 && !h.hasBlankChunk():
		h.warm(h.addBlankChunk().memory[:hugePage])
	}
}

func (h *Heap) hasBlankChunk() bool {
	return slices.ContainsFunc(h.roomy, func(c *chunk) bool { return c.free == allPages })
}

func (h *Heap) warm(memory []byte) { h.warmers.Go(func() { populate(memory) }) }
