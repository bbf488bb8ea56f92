//go:build linux

package main

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// BenchmarkWorkers feeds many workers in process, for the profiles of go test. Spin locks and
// atomics are in neither -mutexprofile nor -blockprofile, but -covermode atomic counts them.
func BenchmarkWorkers(b *testing.B) {
	const set = "SET key:{r} {x:16} -> +OK"
	var anywhere unix.CPUSet
	if err := unix.SchedGetaffinity(0, &anywhere); err != nil {
		b.Fatal(err)
	}
	for _, load := range []struct {
		name      string
		effects   sink
		templates []string
	}{
		{"GET", noEffects, []string{"GET key:{r} -> $"}},
		{"SET", discarded, []string{set}},
		{"logged", logFile, []string{set}},
		{"MSET", discarded, []string{"MSET" + strings.Repeat(" key:{r} {x:16}", 10) + " -> +OK"}},
		{"churn", noEffects, []string{"SET new:key:{r} {x:40} -> +OK", "DEL new:key:{r} -> :"}},
		{"EVAL", noEffects, append(slices.Repeat([]string{"GET key:{r} -> $"}, 9), "EVAL '"+unlockScript+"' 1 key:{r} other -> :0")},
	} {
		for _, workers := range []int{1, 2, 16, 64} {
			b.Run(fmt.Sprintf("%s/%d", load.name, workers), func(b *testing.B) {
				defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(workers + 2))
				for b.Loop() {
					rate, err := inProcess(slices.Repeat([]unix.CPUSet{anywhere}, workers), load.effects, b.TempDir(), load.templates, time.Second)
					if err != nil {
						b.Fatal(err)
					}
					b.ReportMetric(rate, "batches/s")
				}
			})
		}
	}
}
