//go:build linux

// Package soak keeps the built binary under load while things break around it. A plain go test
// takes a short sample, and make soak the full measure. It reads /proc, so it runs on Linux.
package soak

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"codemode/internal/testkit"
)

var (
	duration = flag.Duration("duration", 5*time.Second, "how long the mixed load lasts")
	think    = flag.Duration("think", 500*time.Millisecond, "an agent's longest pause between two scenarios, which sets the load")
	kills    = flag.Int("kills", 4, "how often codemode is killed under load")
	seed     = flag.Uint64("seed", 1, "decides the scripts, the faults and the pauses between them")
)

type object = map[string]any

func TestMain(m *testing.M) {
	if os.Getenv(transportVariable) != "" {
		serveBackend()
		return
	}
	testkit.Main(m)
}

// dice make the choices of one goroutine.
type dice struct{ *rand.Rand }

func newDice(stream int) dice { return dice{rand.New(rand.NewPCG(*seed, uint64(stream)))} }

func (d dice) upTo(limit time.Duration) time.Duration { return time.Duration(d.Int64N(int64(limit))) }

func pick[T any](d dice, choices []T) T { return choices[d.IntN(len(choices))] }

// tally counts what happened, by name.
type tally struct {
	mu     sync.Mutex
	counts map[string]int
}

func (c *tally) add(name string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.counts == nil {
		c.counts = map[string]int{}
	}
	c.counts[name]++
}

func (c *tally) String() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	var lines strings.Builder
	total := 0
	for _, name := range slices.Sorted(maps.Keys(c.counts)) {
		fmt.Fprintf(&lines, "\n%7d %s", c.counts[name], name)
		total += c.counts[name]
	}
	return fmt.Sprint(total, lines.String())
}
