package console

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"codemode/proxy"
	"codemode/runtime"
)

// The lines of this file are what Copy adds to the switches: the file's settings that are no defaults.

type lines []string

func (l *lines) add(when bool, format string, args ...any) {
	if when {
		*l = append(*l, fmt.Sprintf(format, args...))
	}
}

func serverSettings(file proxy.Server) []string {
	var l lines
	l.add(len(file.DisabledTools) > 0, "disabledTools: %s", strings.Join(file.DisabledTools, ", "))
	l.add(file.EnabledTools != nil, "enabledTools: %s", strings.Join(file.EnabledTools, ", "))
	for _, glob := range slices.Sorted(maps.Keys(file.Budgets)) {
		l.add(true, "budgets: %s = %s", glob, budgetText(file.Budgets[glob]))
	}
	l.add(file.Shared, "shared: true")
	l.add(file.SharedInTenant, "shared: tenant")
	l.add(file.ForwardHeaders != nil, "forwardHeaders: %s", strings.Join(file.ForwardHeaders, ", "))
	l.add(file.Idle != 0, "idle: %v", file.Idle)
	return l
}

func (c *Console) generalSettings(tenant string) []string {
	policy := c.app.Config().Proxy
	var l lines
	l.add(tenant != "", "tools of the tenant: %s", strings.Join(policy.Tenants[tenant].Tools, ", "))
	l.add(len(policy.Pinned) > 0, "pinned: %s", strings.Join(policy.Pinned, ", "))
	for _, pattern := range policy.DefaultBudgets {
		l.add(true, "defaultBudgets: %s = %s", pattern.Glob, budgetText(pattern.Budget))
	}
	for _, gate := range policy.Gates {
		l.add(true, "gate: %s", gateText(gate))
	}
	set, usual := c.app.Limits(tenant), runtime.DefaultLimits()
	l.add(set.CPU != usual.CPU, "limits.cpu: %v", set.CPU)
	l.add(set.Wall != usual.Wall, "limits.wall: %v", set.Wall)
	l.add(set.Reply != usual.Reply, "limits.reply: %v", set.Reply)
	l.add(set.Memory != usual.Memory, "limits.memory: %d bytes", set.Memory)
	l.add(set.Calls != usual.Calls, "limits.calls: %d", set.Calls)
	l.add(set.Parallel != usual.Parallel, "limits.parallel: %d", set.Parallel)
	l.add(set.Output != usual.Output, "limits.output: %d", set.Output)
	l.add(set.Runs != usual.Runs, "limits.runs: %d", set.Runs)
	l.add(set.Rate != usual.Rate, "limits.rate: %d", set.Rate)
	l.add(set.Kept != usual.Kept, "limits.kept: %d bytes", set.Kept)
	return l
}

func gateText(gate proxy.Gate) string {
	words := lines{strings.Join(gate.Tools, ", ")}
	words.add(gate.Action == proxy.Approve, "needs approval")
	words.add(gate.Action != proxy.Approve, "is refused")
	words.add(gate.When != "", "when %s", gate.When)
	words.add(len(gate.After) > 0, "unless an earlier run called %s", strings.Join(gate.After, ", "))
	return strings.Join(words, " ")
}

func budgetText(budget proxy.Budget) string {
	if budget == proxy.NoBudget {
		return "none"
	}
	return strconv.Itoa(int(budget))
}
