//go:build linux

package soak

import (
	"debug/buildinfo"
	"fmt"
	"net/http"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"testing"

	"codemode/internal/testkit"
)

// usage is what a process holds.
type usage struct {
	goroutines, descriptors, children, runs int
	// These are in MiB. The heap's goal is twice what the last collection found in use.
	resident, heapGoal, granted int
}

func (u usage) String() string {
	return fmt.Sprintf("%d goroutines, %d descriptors, %d children, %d runs, %d MiB resident, heap goal %d MiB, %d MiB granted to runs",
		u.goroutines, u.descriptors, u.children, u.runs, u.resident, u.heapGoal, u.granted)
}

func (p *process) metrics(t *testing.T, adminKey string) testkit.Reply {
	t.Helper()
	reply, err := p.client(adminKey).HTTP(t.Context(), http.MethodGet, "/metrics", nil, nil)
	if err != nil || reply.Status != http.StatusOK {
		t.Fatalf("/metrics: %v %s", err, reply.Body)
	}
	return reply
}

func (p *process) usage(t *testing.T, adminKey string) usage {
	t.Helper()
	reply := p.metrics(t, adminKey)
	return usage{
		goroutines: sum(t, reply, "go_goroutines"), descriptors: sum(t, reply, "process_open_fds"),
		children: len(p.children()), runs: sum(t, reply, "codemode_runs_active"),
		resident: sum(t, reply, "process_resident_memory_bytes") >> 20, heapGoal: sum(t, reply, "go_memstats_next_gc_bytes") >> 20,
		granted: sum(t, reply, "codemode_memory_used_bytes") >> 20,
	}
}

// sum adds up the series of one metric.
func sum(t *testing.T, metrics testkit.Reply, name string) int {
	t.Helper()
	total, found := 0.0, false
	for line := range strings.Lines(metrics.Body) {
		if strings.HasPrefix(line, name+" ") || strings.HasPrefix(line, name+"{") {
			fields := strings.Fields(line)
			value, err := strconv.ParseFloat(fields[len(fields)-1], 64)
			total, found = total+value, err == nil
		}
	}
	if !found {
		t.Fatalf("/metrics has no %s", name)
	}
	return int(total)
}

// memoryAllowance is the MiB that a process at rest may hold beyond its baseline: the latest answers,
// SQLite's caches, and what Go has yet to return. The race detector never returns its own.
func memoryAllowance(t *testing.T) int {
	build, err := buildinfo.ReadFile(testkit.Binary(t))
	if err == nil && slices.Contains(build.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		return 4096
	}
	return 48
}

// backAt allows for the descriptors of the store's pool, which grows under load.
func (u usage) backAt(baseline usage, memoryAllowance int) bool {
	return u.runs == 0 && u.granted == 0 && u.children <= baseline.children &&
		u.goroutines <= baseline.goroutines+2 && u.descriptors <= baseline.descriptors+10 &&
		u.resident <= baseline.resident+memoryAllowance
}

func (u usage) atLeast(v usage) usage {
	return usage{max(u.goroutines, v.goroutines), max(u.descriptors, v.descriptors), max(u.children, v.children), max(u.runs, v.runs),
		max(u.resident, v.resident), max(u.heapGoal, v.heapGoal), max(u.granted, v.granted)}
}
