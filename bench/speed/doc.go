// Package speed times the built binary from outside, through stdio, HTTP and the command line. It
// holds only benchmarks, which check every answer; make bench runs them. They read /proc, so they
// need Linux.
//
// Beside the time that a client waits, each reports cpu-ms/op, the CPU time of codemode's own
// process, and peak-MB, the most resident memory that it had.
package speed
