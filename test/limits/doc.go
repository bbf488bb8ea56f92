// Package limits tries each stated limit on a real process, whose memory and
// processor time the system caps. Just past a limit a request must be refused with
// a clear error; just below it, it must be served within the caps.
//
// The cases that need gigabytes or seconds run only with -large. With -v, each
// case prints the time and memory that the server took.
//
// Two limits are not tried: 2 TB of data, and the 160 seconds of spikes that LATENCY
// keeps. The machine's memory is tried in test/engine, which can pretend to have less.
package limits
