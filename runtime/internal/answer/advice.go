package answer

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"codemode/catalog"
	"codemode/catalog/texts"
	"codemode/jsengine"
)

// maxListedServers is how many servers an error names before it points to search.
const maxListedServers = 20

const (
	forgetful  = "Variables do not carry over from earlier runs. "
	howToStore = "To keep a value for a later run, use await codemode.store(key, value), and there await codemode.load(key). "
)

// Scene is what a script had around it when it threw.
type Scene struct {
	Catalog *catalog.Catalog
	// Servers are the names of the caller's servers.
	Servers []string
	// Search is set for the code of a search, and Pending while a call is unsettled.
	Search, Pending bool
}

// Advise returns a line on how to repair an uncaught error of the language, or "". place quotes
// the lines where it was thrown.
func (s Scene) Advise(text, place string) string {
	reference, isReference := strings.CutPrefix(text, "ReferenceError: ")
	if name, ok := strings.CutSuffix(reference, " is not defined"); ok && isReference && len(name) < 200 {
		name = strings.Trim(name, "'")
		if advice := AdviseOnModules(place); name == "require" && advice != "" {
			return "\nScripts have no modules." + advice
		}
		return "\n" + s.adviseOnName(name, strings.Contains(place, name+"("))
	}
	if name, ok := strings.CutSuffix(reference, " is not initialized"); ok && isReference {
		if _, isServer := catalog.NewServerNames(s.Servers).Resolve(name); isServer {
			return "\nThe variable " + name + " hides the server of that name. Rename the variable."
		}
	}
	if isReference && strings.Contains(text, "could not load module") {
		return "\n" + substituteFor("require") + AdviseOnModules(text)
	}
	misused := func(sign string) bool { return strings.HasPrefix(text, "TypeError: ") && strings.Contains(text, sign) }
	if misused("not a function") && !s.Search {
		if spelling := s.toolInDots(place); spelling != "" {
			return "\nA tool's name is one word: " + spelling + "."
		}
		if misusesCodemode(place) {
			return "\ncodemode has only call, read, result, store, load, gunzip and diff. Each server is a global: call its tools as server.tool({…})."
		}
	}
	if misused("convert BigInt") {
		return "\nAn integer beyond 2^53 arrives as a BigInt. Pass it on as it is, use String(id) for its text, or compute with 1n."
	}
	if misused("of undefined") && strings.Contains(place, "globalThis.") && !s.Search {
		return "\n" + strings.TrimSpace(forgetful+howToStore)
	}
	if s.Pending && (misused("not a function") || misused("not iterable") || misused("of undefined")) {
		return "\nA call was still pending. Every call returns a promise: is an await missing?"
	}
	return ""
}

func misusesCodemode(text string) bool {
	_, rest, found := strings.Cut(text, " codemode.")
	return found && !slices.ContainsFunc([]string{"call", "read(", "result(", "store(", "load(", "gunzip(", "diff("}, func(method string) bool { return strings.HasPrefix(rest, method) })
}

// toolInDots finds a tool that a text names in steps, as github.issues.create for "issues/create".
func (s Scene) toolInDots(text string) (spelling string) {
	for path := range strings.FieldsFuncSeq(text, func(c rune) bool { return c != '.' && EndsWord(c) }) {
		if server, name, _ := strings.Cut(path, "."); strings.Contains(name, ".") {
			if tool := s.Catalog.Tool(server, catalog.Identifier(name)); tool != nil {
				return s.Catalog.Spelling(tool)
			}
		}
	}
	return ""
}

// adviseOnName takes a name that is not defined. Unless it is called, it may be a variable of an earlier run.
func (s Scene) adviseOnName(name string, called bool) string {
	if s.Search {
		return "search({code}) sees only `tools`, an array of {server, name, description, inputSchema}. To call tools, use execute."
	}
	if substitute := substituteFor(name); substitute != "" {
		return substitute
	}
	if clash := catalog.NewServerNames(s.Servers).Clash(name); len(clash) > 0 {
		return fmt.Sprintf("That spelling fits several servers (%s). Name one exactly, as in codemode.call(%q, {…}).",
			strings.Join(clash, ", "), clash[0]+"/tool")
	}
	ifVariable := ""
	if !called {
		ifVariable = "\n" + strings.TrimSpace(forgetful+howToStore)
	}
	globals := Globals(s.Servers)
	if owners := s.toolsCalled(name); len(owners) > 0 {
		return "A tool is a method of its server: " + strings.Join(owners, ", ") + "." + ifVariable
	}
	if replacement := replacementFor(name); replacement != "" {
		return "Scripts have no packages. " + replacement + ifVariable
	}
	if nearest := texts.Nearest(name, globals); len(nearest) > 0 {
		return "Did you mean the server " + strings.Join(nearest, " or ") + "?" + ifVariable
	}
	switch {
	case len(globals) == 0:
		return forgetful + howToStore + "No server is available."
	case len(globals) > maxListedServers:
		return forgetful + howToStore + "To list the servers, call search with no arguments."
	}
	return forgetful + howToStore + "The servers are: " + strings.Join(globals, ", ") + "."
}

// toolsCalled finds the tools that a bare name may mean, as in get_ticket(…) or tickets_get_ticket(…).
func (s Scene) toolsCalled(name string) (found []string) {
	for _, server := range s.Catalog.Servers() {
		bare := strings.TrimPrefix(name, "mcp__")
		bare = strings.TrimLeft(strings.TrimPrefix(bare, catalog.Identifier(server.Name)+"_"), "_")
		for _, spelling := range slices.Compact([]string{name, bare}) {
			if tool := s.Catalog.Tool(server.Name, spelling); tool != nil && len(found) < 3 {
				found = append(found, s.Catalog.Spelling(tool))
			}
		}
	}
	return found
}

// substituteFor says what to use for a global that other JavaScript hosts have, or returns "".
func substituteFor(global string) string {
	switch global {
	case "fetch", "XMLHttpRequest", "WebSocket", "Request", "Response", "Headers", "axios":
		return "Scripts have no network. Use search to find a tool that fetches, and call it as server.tool({…})."
	case "require", "module", "exports", "fs", "path", "os", "child_process", "Deno", "Bun", "__dirname":
		return "Scripts have no modules or files. Each server is already a global: call its tools as server.tool({…})."
	case "process":
		return "Scripts have no process or environment. Servers hold their own credentials. Use return to end the script."
	case "window", "self", "global", "document", "navigator":
		return "This is not a browser or Node. Use globalThis for globals, DOMParser for HTML that you have, and a browser tool for pages."
	case "AbortController", "AbortSignal":
		return "A call cannot be aborted. To stop waiting, use Promise.race with a setTimeout."
	case "sleep", "delay", "wait":
		return "To wait, write await new Promise(r => setTimeout(r, ms))."
	case "store", "load", "localStorage", "sessionStorage":
		return strings.TrimSpace(howToStore)
	case "print":
		return "Return the value, or use console.log."
	case "tools", "search":
		return "To find tools, use the search tool. In a script each server is a global: server.tool({…})."
	}
	return ""
}

// EndsWord reports whether a character cannot be part of an identifier.
func EndsWord(r rune) bool {
	return r != '_' && r != '$' && !unicode.IsLetter(r) && !unicode.IsDigit(r) && (r <= unicode.MaxASCII || !unicode.IsMark(r))
}

// Globals returns the names that a script has for those of the servers that have one.
func Globals(servers []string) (globals []string) {
	names := catalog.NewServerNames(servers)
	for _, server := range servers {
		if global, ok := names.Spelling(server); ok {
			globals = append(globals, global)
		}
	}
	return globals
}

// AdviseOnCPU says what would be cheaper than what a script was doing when it met its limit.
func AdviseOnCPU(at *jsengine.CPULimitError) string {
	switch {
	case at.InRegExp:
		return "It was matching a regular expression. Avoid nested repeats such as (a+)+, or test with includes first."
	case at.OverText:
		return "It was going through a long text piece by piece. Use split, indexOf, replace or CSV.parse, which are many times faster."
	case at.Builtin != "":
		return "It was inside " + at.Builtin + ". Call that less often or on less data: a Map or a Set spares searching in a loop."
	}
	return "Look for a loop that never ends, or do less in each run."
}
