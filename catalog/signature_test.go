package catalog_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"codemode/catalog"
	"codemode/internal/testkit/expect"
)

var update = flag.Bool("update", false, "rewrite the signatures in testdata")

const goldenMark = "-- signature --\n"

// goldenTools reads the tool at the top of each file in testdata/signatures.
func goldenTools(t testing.TB) map[string]*catalog.Tool {
	paths, _ := filepath.Glob("testdata/signatures/*.txt")
	tools := map[string]*catalog.Tool{}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		definition, _, _ := strings.Cut(string(data), goldenMark)
		tools[path] = &catalog.Tool{Server: "srv"}
		if err != nil || json.Unmarshal([]byte(definition), tools[path]) != nil {
			t.Fatalf("cannot read %s: %v", path, err)
		}
	}
	if len(tools) == 0 {
		t.Fatal("no cases")
	}
	return tools
}

func TestSignatures(t *testing.T) {
	for path, tool := range goldenTools(t) {
		got := of(&catalog.Server{Name: "srv", Tools: []*catalog.Tool{tool}}).Signature(tool) + "\n"
		data, _ := os.ReadFile(path)
		definition, want, _ := strings.Cut(string(data), goldenMark)
		if *update {
			expect.NoError(t, os.WriteFile(path, []byte(definition+goldenMark+got), 0o644))
		} else if got != want {
			t.Errorf("%s: got\n%s\nwant\n%s", path, got, want)
		}
	}
}

func TestSignatureTellsRulesSkillsAndShapes(t *testing.T) {
	shape, _ := catalog.Learn(nil, []byte(`{"sha": "abc"}`))
	git := server("git", "push", "log")
	git.Tools[1].OutputSchema = json.RawMessage(`{"type":"array"}`)
	c := catalog.New(catalog.Source{
		Servers:  []*catalog.Server{git},
		Skills:   []*catalog.Skill{{Name: "release", Body: "Call git.push last."}},
		Rules:    []catalog.Rule{{Tools: []string{"git/p*"}, Text: "Call git.diff first.", Code: "unread", Skill: "release"}},
		Observed: func(string) *catalog.Shape { return shape },
	})
	expect.Contains(t, c.Signature(git.Tools[0]), "Rule: Call git.diff first.", "unread", `search({skill: "release"})`,
		"Used in skills: release", "observed", "Promise<{sha: string}>")
	if got := c.Signature(git.Tools[1]); got != "git.log(): Promise<unknown[]>" {
		t.Errorf("a tool with a declared result and no rule: %s", got)
	}
	expect.Contains(t, c.Signature(&catalog.Tool{Server: "git", Name: "brand-new"}), `git["brand-new"](`)
}

func TestShortSignatures(t *testing.T) {
	for schema, want := range map[string]string{
		`{"type":"object","properties":{}}`: "srv.tool()",
		`{"required":["repo"],"properties":{"repo":{"type":"string","description":"Its name"},"state":{"enum":["open","closed"]},
			"page":{"type":"integer","minimum":1},"labels":{"type":"array","items":{"type":"string"}},"any":{}}}`: `srv.tool({repo, state?: "open" | "closed", page?: number, labels?: string[], any?: unknown})`,
		`{"properties":{"next":{"$ref":"#"}}}`: "srv.tool({next?: {next?: {next?: {/*…*/}}}})",
	} {
		if c, tool := withSchema(schema); c.ShortSignature(tool) != want {
			t.Errorf("got %s, want %s", c.ShortSignature(tool), want)
		}
	}
	c, tool := withSchema(wideSchema(150))
	expect.Contains(t, c.ShortSignature(tool), "field149, /* 139 more optional */")
}

func wideSchema(properties int) string {
	var members []string
	for i := range properties {
		members = append(members, fmt.Sprintf(`"field%d":{"type":"string","description":"What field %d is for"}`, i, i))
	}
	return fmt.Sprintf(`{"type":"object","required":["field%d"],"properties":{%s}}`, properties-1, strings.Join(members, ","))
}

func TestFoldedTypeOpens(t *testing.T) {
	c, tool := withSchema(wideSchema(150))
	expect.Contains(t, c.Signature(tool), `In full: search({query: "srv.tool"})`, "field149: string", "more optional")
	whole := c.Search(catalog.Query{Text: "srv.tool", Count: count}).Text
	expect.Contains(t, whole, "field148?: string // What field 148 is for")
	expect.Lacks(t, whole, "In full")

	expect.Contains(t, c.Search(catalog.Query{Text: "srv.tool", Budget: 400, Count: count}).Text, `search({query: "srv.tool#1"})`)
	if pages := readPages(t, c, 400, func(page string) catalog.Query { return catalog.Query{Text: "srv.tool" + page} }); pages != whole {
		t.Errorf("the pages do not add up to the signature:\n%s", pages)
	}
}

func hostileSchemas() map[string]string {
	chain := func(n int, link string) string {
		var definitions []string
		for i := range n {
			definitions = append(definitions, fmt.Sprintf(`"d%d":`+link, i, i+1))
		}
		return `{"properties":{"a":{"$ref":"#/$defs/d0"}},"$defs":{` + strings.Join(definitions, ",") + `}}`
	}
	nest := func(n int, open, end string) string { return strings.Repeat(open, n) + "{}" + strings.Repeat(end, n) }
	return map[string]string{
		"doubling unions":  chain(60, `{"anyOf":[{"$ref":"#/$defs/d%[2]d"},{"$ref":"#/$defs/d%[2]d"}]}`),
		"doubling objects": chain(200, `{"properties":{"l":{"$ref":"#/$defs/d%[2]d"},"r":{"$ref":"#/$defs/d%[2]d"}}}`),
		"long chain":       chain(20000, `{"$ref":"#/$defs/d%d"}`),
		"deep":             nest(4000, `{"properties":{"a":`, `}}`),
		"too deep":         nest(200000, `{"items":`, `}`),
		"deep default":     `{"properties":{"a":{"default":` + nest(5000, "[", "]") + `}}}`,
		"wide":             wideSchema(20000),
		"repeated types":   nest(40, `{"type":["object","object","array"],"properties":{"a":`, `}}`),
		"long enum":        `{"properties":{"a":{"enum":[` + strings.Repeat(`"abc",`, 100000) + `"z"]}}}`,
		"not JSON":         `{"properties":`,
	}
}

func TestHostileSchemasAreBounded(t *testing.T) {
	for name, schema := range hostileSchemas() {
		t.Run(name, func(t *testing.T) {
			c, tool := withSchema(schema)
			if text := c.Signature(tool); len(text) > 3000 || !strings.Contains(text, "srv.tool(args") {
				t.Errorf("%d bytes: %.300s", len(text), text)
			}
			if line := c.ShortSignature(tool); len(line) > 400 || strings.Contains(line, "\n") {
				t.Errorf("%d bytes: %.300s", len(line), line)
			}
			equal(t, c.Search(catalog.Query{Text: "srv.tool"}).Hits, "srv/tool")
			equal(t, c.Search(catalog.Query{Text: "tool"}).Hits, "srv/tool")
		})
	}
}
