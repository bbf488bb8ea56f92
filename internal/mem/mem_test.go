package mem

import (
	"bytes"
	"testing"

	"pgregory.net/rapid"
)

func TestEverySizeGetsTheSmallestClassThatHoldsIt(t *testing.T) {
	var classes classTable
	classes.init()
	for size := 1; size <= maxSlabBlock; size++ {
		i := classes.of(size)
		if classes.all[i].size < size || i > 0 && classes.all[i-1].size >= size {
			t.Fatalf("size %d got class %d of %d bytes", size, i, classes.all[i].size)
		}
	}
	for _, c := range classes.all {
		if c.pages*pageSize < c.size {
			t.Fatalf("a slab of %d pages cannot hold %d bytes", c.pages, c.size)
		}
	}
}

func TestBlocksNeverOverlapAndAllComeBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		h := NewHeap()
		defer h.Close()
		workers := []*Allocator{h.NewAllocator(), h.NewAllocator()}
		type block struct {
			ref  Ref
			fill byte
		}
		var live []block
		free := func(a *Allocator) {
			b := live[0]
			live = live[1:]
			if data := h.Block(b.ref); bytes.Count(data, []byte{b.fill}) != len(data) {
				t.Fatalf("block %x was overwritten", b.ref)
			}
			a.Free(b.ref)
		}
		worker := rapid.IntRange(0, len(workers)-1) // a failure prints each draw
		t.Repeat(map[string]func(*rapid.T){
			"alloc": func(t *rapid.T) {
				size := rapid.IntRange(1, 1<<rapid.IntRange(3, 21).Draw(t, "bits")).Draw(t, "size")
				a := workers[worker.Draw(t, "worker")]
				for range min(100, 1+100_000/size) {
					b := block{a.Alloc(size), byte(len(live))}
					data := h.Block(b.ref)
					if len(data) < size || len(data) != h.BlockSize(size) {
						t.Fatalf("asked for %d bytes, got %d", size, len(data))
					}
					copy(data, bytes.Repeat([]byte{b.fill}, len(data)))
					live = append(live, b)
				}
			},
			"free": func(t *rapid.T) {
				a := workers[worker.Draw(t, "worker")]
				for range rapid.IntRange(0, len(live)).Draw(t, "count") {
					free(a)
				}
			},
			"trim": func(*rapid.T) { h.Trim() },
			"": func(t *rapid.T) {
				want := workers[0].Cached() + workers[1].Cached()
				for _, b := range live {
					want += int64(h.Size(b.ref))
				}
				if s := h.Stats(); s.Used != want || s.Active < s.Used || s.Retained < s.Active || s.Mapped < s.Retained {
					t.Fatalf("%+v with %d bytes out", s, want)
				}
			},
		})
		for len(live) > 0 {
			free(workers[0])
		}
		workers[0].Flush()
		workers[1].Flush()
		for more := true; more; {
			more = h.Trim()
		}
		if s := h.Stats(); s != (Stats{}) {
			t.Fatalf("an empty heap holds %+v", s)
		}
	})
}

func TestFreesWaitForTheViewsThatCanReachThem(t *testing.T) {
	h := NewHeap()
	defer h.Close()
	a := h.NewAllocator()
	inUse := func() int64 {
		for more := true; more; {
			more = a.FreeSome()
		}
		return h.Used() - a.Cached()
	}
	var o Owner
	early, late := o.Alloc(a, 16), o.Alloc(a, 32)
	first := o.Freeze()
	o.Free(a, early)
	second := o.Freeze()
	o.Free(a, late)
	third := o.Freeze()
	second.Release(a)
	if got := inUse(); got != 48 {
		t.Fatalf("the first view keeps %d bytes, want 48", got)
	}
	first.Release(a)
	if got := inUse(); got != 0 || o.Bytes() != 0 || !o.Frozen() {
		t.Fatalf("a view taken after the frees keeps %d bytes", got)
	}
	third.Release(a)
	if o.Frozen() {
		t.Fatal("frozen with no view out")
	}
}
