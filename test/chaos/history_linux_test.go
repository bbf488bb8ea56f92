package chaos

import (
	"cmp"
	"math"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"
)

// access is a read or a write of a register. Every write has a value of its own.
type access struct {
	key, value string
	write      bool
	began      int64
	ended      int64 // never, if no answer came
}

const never = math.MaxInt64

// history is what the clients have seen.
type history struct {
	origin   time.Time
	mu       sync.Mutex
	accesses []access
	pushed   map[string]bool // whether it was answered, for each element that was not refused
	tokens   map[string]int64
	wroteAt  map[string]int64 // when each tag's latest answered write began
}

func newHistory() *history {
	return &history{origin: time.Now(), pushed: map[string]bool{}, tokens: map[string]int64{}, wroteAt: map[string]int64{}}
}

func (h *history) now() int64 { return int64(time.Since(h.origin)) }

func (h *history) locked(f func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	f()
}

var register = porcupine.Model{
	Init: func() any { return "" },
	Step: func(state, input, _ any) (bool, any) {
		a := input.(access)
		return a.write || a.value == state, a.value
	},
}

// checkLinearizable spares porcupine the unanswered writes: one that nobody read may
// never have happened, and one that somebody read had happened by then.
func (h *history) checkLinearizable(t *testing.T) {
	readBy := map[string]int64{}
	for _, a := range h.accesses {
		if !a.write {
			readBy[a.value] = min(cmp.Or(readBy[a.value], never), a.ended)
		}
	}
	byKey := map[string][]porcupine.Operation{}
	for _, a := range h.accesses {
		if a.ended == never {
			a.ended = readBy[a.value]
		}
		if a.ended != 0 {
			byKey[a.key] = append(byKey[a.key], porcupine.Operation{Input: a, Call: a.began, Return: max(a.ended, a.began)})
		}
	}
	for key, operations := range byKey {
		if result := porcupine.CheckOperationsTimeout(register, operations, time.Minute); result != porcupine.Ok {
			t.Errorf("porcupine finds the %d operations on %s %s", len(operations), key, result)
			h.showStaleRead(t, key)
		}
	}
}

// showStaleRead points at the simplest kind of fault, if there is one.
func (h *history) showStaleRead(t *testing.T, key string) {
	writes := slices.DeleteFunc(slices.Clone(h.accesses), func(a access) bool { return a.key != key || !a.write })
	for _, read := range h.accesses {
		if read.key != key || read.write {
			continue
		}
		var seen access
		if at := slices.IndexFunc(writes, func(w access) bool { return w.value == read.value }); at >= 0 {
			seen = writes[at]
		}
		if at := slices.IndexFunc(writes, func(w access) bool { return w.began > seen.ended && w.ended < read.began }); at >= 0 {
			t.Logf("%+v, at %v, missed %+v", read, h.origin.Add(time.Duration(read.began)).Format(time.StampMilli), writes[at])
			return
		}
	}
}

func (h *history) checkPushes(t *testing.T, found []string) {
	present := map[string]bool{}
	for _, element := range found {
		if _, sent := h.pushed[element]; present[element] || !sent {
			t.Errorf("%s was pushed twice, or though it was refused", element)
		}
		present[element] = true
	}
	lost := 0
	for element, answered := range h.pushed {
		if answered && !present[element] {
			lost++
		}
	}
	if lost > 0 {
		t.Errorf("%d of %d pushes are lost", lost, len(h.pushed))
	}
}
