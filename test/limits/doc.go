// Package limits tries each stated limit on a real process, whose memory and
// processor time the system caps. Just past a limit a request must be refused with
// a clear error; just below it, it must be served within the caps.
//
// The cases that need gigabytes or seconds run only with -large. With -v, each
// case prints the time and memory that the server took.
package limits
