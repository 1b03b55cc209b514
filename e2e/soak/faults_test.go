//go:build linux

package soak

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"syscall"
	"time"

	"codemode/internal/testkit"
)

// injectFault does one bad thing, and returns when it is over.
func (w *world) injectFault(d dice) {
	name := pick(d, []string{"modern", "legacy"})
	remote := w.remotes[name]
	transport, victim := "HTTP", remote.command.Process
	if children := w.childBackends(); d.IntN(2) == 0 && len(children) > 0 {
		transport = "stdio"
		victim, _ = os.FindProcess(pick(d, children)) // never fails on Unix
		defer func() { _ = victim.Release() }()
	}
	switch d.IntN(6) {
	case 0:
		w.faults.add(transport + " server killed")
		defer w.startSlowWrites(d).Wait()
		if transport == "stdio" {
			_ = victim.Kill()
			return
		}
		remote.kill()
		remote.start(w.t)
	case 1:
		w.faults.add(transport + " server frozen")
		_ = victim.Signal(syscall.SIGSTOP)
		time.Sleep(d.upTo(min(*duration/4, pick(d, []time.Duration{time.Second, time.Second, time.Second, 15 * time.Second}))))
		_ = victim.Signal(syscall.SIGCONT)
	case 2:
		w.faults.add(transport + " server answers garbage")
		_ = victim.Signal(garbleSignal)
	case 3:
		w.faults.add("sessions expired")
		_ = w.remotes["legacy"].command.Process.Signal(expireSignal)
	case 4:
		w.faults.add("configuration changed")
		w.reconfigure(pick(d, servers[1:]))
	case 5:
		w.faults.add("configuration broken")
		whole := w.configuration("")
		w.home.Configure(pick(d, []string{"", "{}", whole[:len(whole)/2], "mcpServers: [\n"}))
		_ = w.codemode.Signal(syscall.SIGHUP)
	}
}

// startSlowWrites sees to it that a kill finds a side effect done and not yet answered.
func (w *world) startSlowWrites(d dice) *sync.WaitGroup {
	var writes sync.WaitGroup
	for _, server := range servers[1:] {
		for _, tenant := range tenants {
			writes.Go(func() { w.play(d, scenario{name: "write during a kill", play: (*turn).slowWrite}, tenant, server) })
		}
	}
	time.Sleep(150 * time.Millisecond)
	return &writes
}

// childBackends are the stdio servers among codemode's children.
func (w *world) childBackends() (pids []int) {
	for _, pid := range w.codemode.children() {
		if program, _ := os.Readlink(fmt.Sprintf("/proc/%d/exe", pid)); program == testBinary(w.t) {
			pids = append(pids, pid)
		}
	}
	return pids
}

// reconfigure edits the file, and waits until agents see the edit.
func (w *world) reconfigure(server string) {
	w.revision++
	w.home.Configure(w.configuration(server))
	testkit.Eventually(w.t, "the new configuration is in force", func() bool {
		time.Sleep(50 * time.Millisecond)
		reply, _ := w.codemode.client(w.keys["acme"]).call(w.t.Context(), "search", object{})
		return strings.Contains(reply.Text(), fmt.Sprintf("Revision %d", w.revision))
	})
}
