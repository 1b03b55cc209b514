package runtime

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"
	"github.com/go-json-experiment/json/jsontext"

	"codemode/catalog"
	"codemode/jsengine"
	"codemode/metrics"
	"codemode/proxy"
)

// Search answers the search tool, within the caller's output budget.
func (rt *Runtime) Search(ctx context.Context, caller proxy.Caller, request SearchRequest) *Answer {
	started := time.Now()
	known := rt.options.Hub.View(caller).Catalog(ctx, proxy.DiscoveryWait)
	var answer *Answer
	miss := false
	only := known.Server(request.Server)
	// A server that does not exist gets the catalog's answer, with the nearest names.
	if strings.TrimSpace(request.Code) != "" && (request.Server == "" || only != nil) {
		if only != nil {
			known = catalog.New(catalog.Source{Servers: []*catalog.Server{only}})
		}
		answer = rt.searchByCode(ctx, caller, known, request.Code)
	} else {
		limits := rt.limitsOf(caller)
		found := known.Search(catalog.Query{
			Text: request.Query, Server: request.Server, Skill: request.Skill, Limit: request.Limit,
			Budget: limits.capOutput(limits.Output), Count: rt.options.Tokenizer.Count,
		})
		answer = &Answer{Content: []Content{textBlock(found.Text)}, IsError: found.Failed, Hits: found.Hits, Skills: found.Skills}
		miss = found.Miss
	}
	if rt.options.Audit == nil {
		return answer
	}
	rt.options.Audit.RecordSearch(metrics.Search{
		Tenant: caller.Tenant, Caller: caller.ID, Request: cmp.Or(request.Code, request.Query, request.Skill, request.Server),
		Answer: answer.Text(), Miss: miss, Duration: time.Since(started),
	})
	return answer
}

// searchByCode runs a script over the catalog, under the limits of a run that cannot outlive its request.
func (rt *Runtime) searchByCode(ctx context.Context, caller proxy.Caller, known *catalog.Catalog, code string) *Answer {
	r := rt.newRun(newRunID(), Request{Caller: caller})
	r.Code, r.searched, r.limits.Wall = code, known, r.limits.Reply
	if refused := r.admit(ctx, admission{fresh: true}); refused != nil {
		return &Answer{Content: []Content{textBlock(refused.text)}, IsError: true}
	}
	var missing []string
	for _, server := range known.Servers() {
		if server.Unavailable != "" {
			missing = append(missing, server.Name+" ("+clip(server.Unavailable, 100)+")")
		}
	}
	if missing != nil {
		r.Notices.add("`tools` lacks those of " + english.Plural(len(missing), "server", "") + ": " + strings.Join(missing, ", "))
	}
	defer context.AfterFunc(ctx, func() { r.abort(errCancelled) })()
	rt.launch(r, func() error {
		if err := r.compile(); err != nil {
			return err
		}
		_, err := r.vm.Run("search", mayListKeys(code))
		return err
	})
	<-r.done
	return &Answer{Content: r.answer.Content, IsError: r.answer.IsError}
}

// mayListKeys reports whether a script could tell a tool's inherited fields from its own. Own ones
// take several times as long to set up, so only such a script gets them.
func mayListKeys(code string) bool {
	return slices.ContainsFunc([]string{"...", "Object", "Reflect", "structuredClone", "OwnProperty", " in ", "delete "},
		func(sign string) bool { return strings.Contains(code, sign) })
}

// catalogForScript lists [server, is it OpenAPI, tool names] in the order of Catalog.Tools.
func catalogForScript(known *catalog.Catalog) jsengine.JSON {
	list := []byte("[")
	for _, server := range known.Servers() {
		if len(server.Tools) == 0 {
			continue
		}
		if len(list) > 1 {
			list = append(list, ',')
		}
		list, _ = jsontext.AppendQuote(append(list, '['), server.Name)
		if server.Tools[0].Operation != nil {
			list = append(list, ",true,["...)
		} else {
			list = append(list, ",false,["...)
		}
		for _, tool := range server.Tools {
			list, _ = jsontext.AppendQuote(list, tool.Name)
			list = append(list, ',')
		}
		list = append(list[:len(list)-1], "]]"...)
	}
	return append(list, ']')
}

// toolField returns one field of an item of `tools`, or nil if the tool has none.
func toolField(tool *catalog.Tool, field string) any {
	switch {
	case field == "description":
		return tool.Description
	case field == "inputSchema" && len(tool.InputSchema) == 0:
		return jsengine.JSON(`{"type":"object"}`)
	case field == "inputSchema":
		return jsengine.JSONOrText(tool.InputSchema)
	case field == "outputSchema" && len(tool.OutputSchema) > 0:
		return jsengine.JSONOrText(tool.OutputSchema)
	case tool.Operation == nil:
	case field == "method":
		return tool.Operation.Method
	case field == "path":
		return tool.Operation.Path
	case field == "tags":
		return toScript(append([]string{}, tool.Operation.Tags...))
	}
	return nil
}
