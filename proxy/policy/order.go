package policy

import (
	"slices"

	"codemode/catalog"
)

// Order says how a call may overlap with the other calls that its run makes to the same server.
type Order struct {
	// Alone is set for a call that leaves after the earlier ones have ended, and ends before the later ones leave.
	Alone bool
	// Limit is how many of those calls may be in flight. Zero means any number.
	Limit int
}

// OrderOf returns the Order of calls to a tool. Many MCP servers read a file, change it and write it
// back with no lock, so of two writes that overlap one is lost.
func (s *Server) OrderOf(tool *catalog.Tool) Order {
	isMCP := s.Command != "" || s.URL != ""
	if s.Parallel > 0 || !isMCP {
		return Order{Limit: s.Parallel}
	}
	reads := tool.ReadOnly || !tool.Writes && !tool.Destructive && namedAsRead(tool)
	return Order{Alone: !reads}
}

// namedAsRead reports whether a name begins with a verb of reading, and has no sign of a second
// action, as "get_or_create" and "list_append" have. The server's own name may come before the verb.
func namedAsRead(tool *catalog.Tool) bool {
	const (
		reading = "get list read search find fetch describe show view lookup count retrieve inspect"
		acting  = "and or then add append clear create delete edit insert mark move pop push put remove rename replace reset save set update write " +
			"ack acquire apply cancel claim consume decrement dequeue execute increment next send toggle upload upsert"
		// These are things after a verb of reading, as in "get_post", and actions before one.
		actingFirst = "call commit deploy import invoke lock merge open post publish run start stop submit sync"
	)
	name, prefixes := wordsOf(tool.Name), append(wordsOf(tool.Server), "api", "web")
	verb := slices.IndexFunc(name, func(word string) bool { return !slices.Contains(prefixes, word) })
	if verb < 0 {
		verb = 0
	}
	if len(name) == 0 || name.has(acting) {
		return false
	}
	return name[:verb+1].has(reading) || name.has("get describe") && !name[:verb+1].has(actingFirst)
}
