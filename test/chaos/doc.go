// Package chaos kills, freezes, empties and partitions the processes of a group and of a
// cluster while clients write and slots move. The histories must be linearizable, keep
// every answered write, and have rising lock tokens. It runs on Linux.
//
//	go test ./test/chaos -v -timeout 30m -rounds 200 -node-timeout 1500 -seed 7
package chaos
