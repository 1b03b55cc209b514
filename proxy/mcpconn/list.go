package mcpconn

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"

	"codemode/catalog"
	"codemode/proxy/downstream"
)

// Bounds on a list that does not end.
const (
	maxPages     = 10_000
	maxIdlePages = 20
	maxTools     = 100_000
	maxListBytes = 4 * downstream.MaxMessage
	maxFlaws     = 100
)

var errEndless = errors.New("the server's pages do not end, so the rest of its tools was left out")

// List asks the server for its current tools.
func (c *Conn) List(ctx context.Context) (listing *downstream.Listing, err error) {
	err = c.with(ctx, false, false, func(s *session) error {
		tools := &toolList{server: c.spec.Name, seen: map[string]bool{}}
		tools.tasks = map[string]bool{}
		if s.modern() && c.spec.Command == "" {
			tools.mirroring = map[string]*mcp.Tool{}
		}
		ttlMs, err := s.paginate(ctx, mcp.MethodToolsList, "tools", tools.add)
		fault, _ := errors.AsType[*rpcError](err)
		switch {
		case errors.Is(err, errEndless):
			tools.flaws = append(tools.flaws, err.Error())
		case fault != nil && !s.server.hasTools && fault.code == mcp.METHOD_NOT_FOUND:
			// It offers only resources or prompts.
		case err != nil:
			return fmt.Errorf("cannot list the tools: %w", err)
		}
		c.demands.Store(new(tools.demands))
		listing = &downstream.Listing{
			Version: s.server.version, Description: s.server.description, Instructions: s.server.instructions,
			Tools: tools.tools, Flaws: tools.flaws, TTLMs: ttlMs, Protocol: s.version(),
		}
		s.listResources(ctx, listing)
		return nil
	})
	return listing, err
}

// paginate gives each item of a list to add, which reports whether it took it. It returns the
// shortest time for which the server says that a page stays true, or nil.
func (s *session) paginate(ctx context.Context, method mcp.MCPMethod, member string, add func(gjson.Result) bool) (ttlMs *int64, _ error) {
	var cursor string
	seen := map[string]bool{}
	for size, idle := 0, 0; len(seen) < maxPages && size < maxListBytes && idle < maxIdlePages; idle++ {
		var page gjson.Result
		result, err := s.exchange(ctx, exchange{method: method, params: appendMember([]byte("{"), "cursor", []byte(cursor))})
		if flawed, ok := errors.AsType[*unreadableError](err); ok {
			// One tool with NaN in its schema spoils the page's JSON, but need not cost the others.
			page = gjson.GetBytes(flawed.data, "result")
		} else if err == nil {
			page = gjson.ParseBytes(result.Raw)
		}
		items := page.Get(member)
		if err != nil && !items.IsArray() {
			return nil, err
		}
		if ttl := page.Get("ttlMs"); ttl.Type == gjson.Number && (ttlMs == nil || ttl.Int() < *ttlMs) {
			ttlMs = new(max(0, ttl.Int()))
		}
		for _, item := range items.Array() {
			if add(item) {
				idle = -1
			}
		}
		next := page.Get("nextCursor")
		if next.String() == "" {
			return ttlMs, nil
		}
		cursor = strings.Clone(next.Raw)
		if seen[cursor] {
			break
		}
		seen[cursor] = true
		size += len(page.Raw)
	}
	return ttlMs, errEndless
}

// toolList gathers a server's tools. Their schemas stay as the server wrote them.
type toolList struct {
	server string
	tools  []*catalog.Tool
	flaws  []string
	seen   map[string]bool
	demands
}

// demands are what tools ask of a call to them, by their names.
type demands struct {
	// mirroring holds the tools that want arguments copied into headers. It is nil where the
	// transport or the era has no such headers.
	mirroring map[string]*mcp.Tool
	// tasks holds the tools that run only as a task.
	tasks map[string]bool
}

func (l *toolList) add(item gjson.Result) bool {
	if forAppsOnly(item.Get("_meta")) {
		return true
	}
	tool, err := l.parse(item)
	if err != nil {
		if len(l.flaws) < maxFlaws {
			l.flaws = append(l.flaws, fmt.Sprintf("tool %s was left out: %v", excerpt(cmp.Or(item.Get("name").Raw, item.Raw), 100), err))
		}
		return false
	}
	l.seen[tool.Name] = true
	l.tools = append(l.tools, tool)
	return true
}

func (l *toolList) parse(item gjson.Result) (*catalog.Tool, error) {
	tool := &catalog.Tool{Server: l.server, InputSchema: json.RawMessage(`{"type":"object"}`)}
	needsTask := false
	for key, value := range item.ForEach {
		switch key.Str {
		case "name":
			tool.Name = text(value)
		case "title":
			tool.Title = cmp.Or(text(value), tool.Title)
		case "description":
			tool.Description = text(value)
		case "inputSchema":
			if value.IsObject() {
				tool.InputSchema = schema(value)
			}
		case "outputSchema":
			if value.IsObject() && usable(schema(value)) {
				tool.OutputSchema = schema(value)
			}
		case "annotations":
			tool.Title = cmp.Or(tool.Title, text(value.Get("title")))
			tool.ReadOnly = value.Get("readOnlyHint").Type == gjson.True
			tool.Writes = value.Get("readOnlyHint").Type == gjson.False
			tool.Destructive = value.Get("destructiveHint").Type == gjson.True
		case "execution":
			needsTask = value.Get("taskSupport").Str == "required"
		}
	}
	switch {
	case tool.Name == "":
		return nil, errors.New("it has no name")
	case l.seen[tool.Name]:
		return nil, errors.New("an earlier tool has the same name")
	case len(l.tools) >= maxTools:
		return nil, fmt.Errorf("the limit is %d tools", maxTools)
	case !usable(tool.InputSchema):
		return nil, errors.New("its schema is not valid JSON, or is nested too deeply")
	}
	if l.mirroring != nil && bytes.Contains(tool.InputSchema, []byte("x-mcp-header")) {
		annotated := &mcp.Tool{Name: tool.Name, RawInputSchema: tool.InputSchema}
		if err := mcp.ValidateParamHeaderAnnotations(annotated); err != nil {
			return nil, err
		}
		l.mirroring[tool.Name] = annotated
	}
	if needsTask {
		l.tasks[tool.Name] = true
	}
	return tool, nil
}

// forAppsOnly reports whether a tool's _meta keeps it for the server's own user interface. Such a
// tool often stands for a person's click, so no model may call it.
func forAppsOnly(meta gjson.Result) bool {
	if audience := meta.Get("ui.visibility"); audience.IsArray() {
		return !slices.ContainsFunc(audience.Array(), func(who gjson.Result) bool { return who.Str == "model" })
	}
	return meta.Get("openai/visibility").Str == "private"
}

// text copies a string, so that it does not keep the whole page alive. Any other value gives "".
func text(value gjson.Result) string { return strings.Clone(strings.ToValidUTF8(value.Str, "\uFFFD")) }

func schema(value gjson.Result) json.RawMessage {
	return json.RawMessage(strings.ToValidUTF8(value.Raw, "\uFFFD"))
}

// usable reports whether a schema is JSON that can be stored and walked.
func usable(schema []byte) bool {
	const maxDepth = 1000
	decoder := jsontext.NewDecoder(bytes.NewBuffer(schema), downstream.Lenient())
	for {
		if _, err := decoder.ReadToken(); err != nil || decoder.StackDepth() > maxDepth {
			return false
		}
		if decoder.StackDepth() == 0 {
			return true
		}
	}
}
