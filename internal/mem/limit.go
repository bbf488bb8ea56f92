package mem

import (
	"runtime/metrics"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

// MachineLimit returns the container's memory limit, or else the machine's
// size. It is 0 if the system will not say. It is read once, since that takes
// several files.
func MachineLimit() int64 { return machineLimit() }

var machineLimit = sync.OnceValue(func() int64 {
	size, _ := memlimit.ApplyFallback(memlimit.FromCgroup, memlimit.FromSystem)()
	return int64(size)
})

// GoBytes returns the memory that the Go runtime has taken and not returned.
func GoBytes() int64 {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(samples)
	return int64(samples[0].Value.Uint64() - samples[1].Value.Uint64())
}

// Doom adds to the part of Used that is on its way to being freed.
func (h *Heap) Doom(bytes int64) { h.doomed.Add(bytes) }

// Doomed returns that part.
func (h *Heap) Doomed() int64 { return h.doomed.Load() }
