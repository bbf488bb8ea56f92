package rdbvalue

import (
	"github.com/sorreldb/sorrel/internal/rdb"
	"github.com/sorreldb/sorrel/internal/types/list"
)

const (
	// leavesPerNode gives nodes of about the size that Redis makes.
	leavesPerNode = 8
	// shortPerLeaf is how many elements a leaf holds, at the least, if they are short.
	shortPerLeaf = 16
)

// listSteps first counts the leaves. Only a long list of short elements gains from being written
// in nodes, and a long element would make its node too large.
func listSteps(e *rdb.Encoder, key rdb.Key, l *list.Large) Step {
	var it list.Leaves
	it.Start(l)
	leaves, long := 0, false
	var write Step
	return func() bool {
		if write != nil {
			return write()
		}
		for range 16 * stepElements {
			if leaves, long = leaves+1, it.Long(); long || !it.Next() {
				if it.Start(l); long || leaves < leavesPerNode || l.Len() < leaves*shortPerLeaf {
					e.BeginList(key, l.Len())
					write = plainListSteps(e, &it)
				} else {
					e.BeginListOfNodes(key, (leaves+leavesPerNode-1)/leavesPerNode)
					write = listNodeSteps(e, &it)
				}
				break
			}
		}
		return false
	}
}

func plainListSteps(e *rdb.Encoder, it *list.Leaves) Step {
	return func() bool {
		list.EachOf(it.Run(), e.ListElement)
		return !it.Next()
	}
}

func listNodeSteps(e *rdb.Encoder, it *list.Leaves) Step {
	return func() (done bool) {
		for i := 0; i < leavesPerNode && !done; i++ {
			if run := it.Run(); !e.ListRun(run) {
				list.EachOf(run, e.ListElement)
			}
			done = !it.Next()
		}
		e.EndListNode()
		return done
	}
}
