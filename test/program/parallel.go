package program

import (
	"flag"
	"runtime"
	"strconv"
	"testing"
)

// RunMostlyWaiting is the TestMain of a package whose tests spend their time waiting for
// timers. It runs more of them at once than a small machine has cores, unless -parallel is given.
func RunMostlyWaiting(m *testing.M) {
	const least = 5
	if err := flag.Set("test.parallel", strconv.Itoa(max(least, runtime.GOMAXPROCS(0)))); err != nil {
		panic(err)
	}
	m.Run()
}
