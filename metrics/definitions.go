package metrics

import "slices"

const (
	// Beside each caller's latest, a tenant keeps one catalog for its ordinary callers and one for the
	// read-only ones. More would keep old catalogs alive.
	keptCatalogs = 2
	// A caller's always-on text is counted anew for each tool that it starts to use, up to mostUsed of
	// them. By then the text has filled its budget.
	mostUsed = 32
)

// Definitions give the texts that put a caller's tools before its model. They are asked off the
// request's path, and may wait.
type Definitions interface {
	// Tools returns the caller's tools. The result is comparable, and equal until they change.
	Tools() Tools
	// AlwaysOn is what codemode shows a new conversation, once the caller has used these tools too.
	AlwaysOn(used []string) string
}

// Tools are a catalog as a client without codemode would show it.
type Tools interface {
	// FlatList holds every tool's definition, and Names their names alone.
	FlatList() string
	Names() string
	// Definition is empty for a tool that does not exist.
	Definition(server, tool string) string
}

type toolName struct{ server, tool string }

func (c *Call) name() toolName { return toolName{c.Server, c.Tool} }

// countedTools remembers the tokens of one catalog's texts. Its tenant's mutex guards it.
type countedTools struct {
	tools       Tools
	count       func(string) int64
	flat, names int64
	definitions map[toolName]int64
	byCaller    map[string]*alwaysOn
}

// alwaysOn is the size of one caller's text, as it was counted after the use of some tools.
type alwaysOn struct {
	tokens int64
	used   []toolName
}

// countedFor returns what the tenant has counted of a caller's catalog. Users who have signed in to
// different servers have different ones. The tenant's mutex is held.
func (t *tenant) countedFor(caller string, tools Tools, count func(string) int64) *countedTools {
	if last := t.lastCatalogs[caller]; last != nil && last.tools == tools {
		return last
	}
	if t.lastCatalogs == nil || len(t.lastCatalogs) >= maxCallers {
		t.lastCatalogs = map[string]*countedTools{}
	}
	t.lastCatalogs[caller] = t.counted(tools, count)
	return t.lastCatalogs[caller]
}

// counted counts a catalog, unless it is one of the last few.
func (t *tenant) counted(tools Tools, count func(string) int64) *countedTools {
	at := slices.IndexFunc(t.catalogs, func(c *countedTools) bool { return c.tools == tools })
	if at < 0 {
		at = min(len(t.catalogs), keptCatalogs-1)
		t.catalogs = append(t.catalogs[:at], &countedTools{
			tools: tools, count: count, flat: count(tools.FlatList()), names: count(tools.Names()),
			definitions: map[toolName]int64{}, byCaller: map[string]*alwaysOn{},
		})
	}
	t.catalogs[0], t.catalogs[at] = t.catalogs[at], t.catalogs[0]
	return t.catalogs[0]
}

func (c *countedTools) definition(name toolName) int64 {
	tokens, known := c.definitions[name]
	if !known {
		tokens = c.count(c.tools.Definition(name.server, name.tool))
		c.definitions[name] = tokens
	}
	return tokens
}

// alwaysOn counts the text that a new conversation would get after the run. So the figure is the
// same in a process that has just started and in one that has served for days.
func (c *countedTools) alwaysOn(run *Run) int64 {
	text, current := c.byCaller[run.Caller]
	if !current {
		if len(c.byCaller) >= maxCallers {
			clear(c.byCaller)
		}
		text = new(alwaysOn)
		c.byCaller[run.Caller] = text
	}
	for i := range run.Calls {
		if call := &run.Calls[i]; call.Outcome == OutcomeOK && len(text.used) < mostUsed && !slices.Contains(text.used, call.name()) {
			text.used = append(text.used, call.name())
			current = false
		}
	}
	if !current {
		ids := make([]string, len(text.used))
		for i, name := range text.used {
			ids[i] = name.server + "/" + name.tool
		}
		text.tokens = c.count(run.Definitions.AlwaysOn(ids))
	}
	return text.tokens
}
