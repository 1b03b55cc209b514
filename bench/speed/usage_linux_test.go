package speed

import (
	"testing"
	"time"

	"github.com/prometheus/procfs"
)

// usage is what a process has taken so far. Memory is in MB.
type usage struct {
	cpu time.Duration
	// private leaves out the pages of files, such as the binary's, which processes share.
	resident, private, peak float64
}

// usageOf gives zeros for a process that has ended.
func usageOf(pid int) usage {
	process, err := procfs.NewProc(pid)
	if err != nil {
		return usage{}
	}
	stat, _ := process.Stat()
	status, _ := process.NewStatus()
	return usage{
		cpu:      time.Duration(stat.CPUTime() * float64(time.Second)),
		resident: float64(status.VmRSS) / 1e6, private: float64(status.RssAnon) / 1e6, peak: float64(status.VmHWM) / 1e6,
	}
}

// measure times a step, after one turn to warm up, and reports what codemode used for it.
func measure(b *testing.B, d door, step func()) {
	step()
	before := d.usage()
	for b.Loop() {
		step()
	}
	after := d.usage()
	b.ReportMetric((after.cpu-before.cpu).Seconds()*1000/float64(b.N), "cpu-ms/op")
	b.ReportMetric(after.peak, "peak-MB")
}
