// Package soak runs a primary and its replica under every kind of work at once,
// for as long as -duration says:
//
//	go test ./test/soak -v -timeout 0 -duration 30m -rate 20 -seed 1
//
// A run is a series of laps. During a lap, actors send commands side by side and
// check the replies that they can predict. Between laps the servers are at rest:
// both must then agree with the models and with each other, and memory is
// sampled. At the end a restart must hold the same data, each store must pass its
// audit, and no goroutine or descriptor may be left. A run of at least nine laps
// must also end with flat memory.
//
// The seed fixes each actor's choices, but not how the actors interleave.
package soak
