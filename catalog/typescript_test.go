package catalog_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/evanw/esbuild/pkg/api"

	"codemode/bench/search"
	"codemode/catalog"
	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
	"codemode/proxy/downstream"
	"codemode/proxy/mcpconn"
	"codemode/proxy/openapi"
)

var (
	catalogFiles = flag.String("catalogs", "", "glob of catalog files whose signatures tsc also checks")
	openAPIFiles = flag.String("openapi", "", "glob of OpenAPI documents whose signatures tsc also checks")
)

// declaration makes a TypeScript namespace of a signature. Only the callee changes: a signature shows
// how a script names the tool, which is not how TypeScript declares one.
func declaration(c *catalog.Catalog, tool *catalog.Tool, signature string, number int) string {
	callee, function := "\n"+c.Spelling(tool), "\nfunction tool"
	if strings.HasPrefix(callee, "\ncodemode.call(") {
		function += "(id: string"
	}
	return fmt.Sprintf("declare namespace n%d {%s\n}\n", number, strings.Replace("\n"+signature, callee, function, 1))
}

func list(t *testing.T, name string, conn downstream.Conn) *catalog.Catalog {
	t.Helper()
	defer conn.Close()
	listing, err := conn.List(t.Context())
	if err != nil || len(listing.Tools) == 0 {
		t.Fatalf("%s lists no tools: %v", name, err)
	}
	return of(&catalog.Server{Name: name, Tools: listing.Tools})
}

// schema mixes keywords at random, whether or not they make sense together.
func (w writer) schema(depth int) string {
	keywords := []string{
		`"type":"object"`, `"type":["array","integer","null"]`, `"type":"string"`, `"enum":[-1,"a\n",[{}]]`, `"required":["p","new"]`,
		`"$ref":"#"`, `"$ref":"#/$defs/a"`, `"$ref":"#/$defs/b"`, `"description":"text"`, `"minimum":1`, `"nullable":true`, `"items":false`,
		`"properties":{"p":%s,"q":%s}`, `"items":%s`, `"prefixItems":[%s,%s]`, `"additionalProperties":%s`, `"anyOf":[%s,%s]`, `"allOf":[%s,%s]`,
	}
	if depth == 0 {
		keywords = keywords[:12]
	}
	var members []string
	for range 1 + w.IntN(3) {
		member := keywords[w.IntN(len(keywords))]
		for strings.Contains(member, "%s") {
			member = strings.Replace(member, "%s", w.schema(depth-1), 1)
		}
		members = append(members, member)
	}
	return "{" + strings.Join(members, ",") + "}"
}

func TestTypeScriptAcceptsSignatures(t *testing.T) {
	tsc, dir := testkit.NodeBin(t, "tsc"), t.TempDir()
	var catalogs []*catalog.Catalog
	for name, args := range map[string][]string{
		"mcp-server-everything": nil, "mcp-server-memory": nil, "mcp-server-filesystem": {dir},
		"chrome-devtools-mcp": {"--no-usage-statistics", "--no-performance-crux", "--headless", "--isolated"},
	} {
		catalogs = append(catalogs, list(t, name, mcpconn.New(downstream.Spec{Name: name, Command: testkit.NodeBin(t, name), Args: args, Env: map[string]string{
			"MEMORY_FILE_PATH": filepath.Join(dir, "memory"), "CHROME_DEVTOOLS_MCP_NO_UPDATE_CHECKS": "1", "CHROME_DEVTOOLS_MCP_NO_CONFIG_DISCOVERY": "1",
		}}, downstream.Host{})))
	}
	shape, _ := catalog.Learn(nil, []byte(`[{"a-b": [1, null], "ids": {"17": {"n": 9007199254740993}}}, "text"]`))
	for _, tool := range goldenTools(t) {
		tool.Server = "x-y"
		catalogs = append(catalogs, catalog.New(catalog.Source{
			Servers:  []*catalog.Server{{Name: "x-y", Tools: []*catalog.Tool{tool}}, {Name: "x.y"}},
			Observed: func(string) *catalog.Shape { return shape },
		}))
	}
	w := newWriter(6)
	for range 300 {
		schema := fmt.Sprintf(`{"$defs":{"a":%s,"b":%s},%s`, w.schema(2), w.schema(2), w.schema(3)[1:])
		c, tool := withSchema(schema)
		tool.OutputSchema, catalogs = tool.InputSchema, append(catalogs, c)
	}
	paths, _ := filepath.Glob(*catalogFiles)
	for _, path := range paths {
		servers, err := search.LoadCatalog(path)
		expect.NoError(t, err)
		catalogs = append(catalogs, of(servers...))
	}
	paths, _ = filepath.Glob(*openAPIFiles)
	for _, path := range paths {
		catalogs = append(catalogs, list(t, "api", openapi.New(downstream.Spec{Name: "api", OpenAPI: path, BaseURL: "https://api.example"}, downstream.Host{})))
	}

	var source strings.Builder
	tools := 0
	for _, c := range catalogs {
		for _, tool := range c.Tools() {
			tools++
			folded, opened := c.Signature(tool), c.Search(catalog.Query{Text: tool.ID(), Budget: 20000})
			source.WriteString(declaration(c, tool, folded, 2*tools))
			if opened.Text != folded && strings.TrimSpace(tool.Name) == tool.Name {
				source.WriteString(declaration(c, tool, opened.Text, 2*tools+1))
			}
		}
	}
	testkit.WriteFiles(t, dir, map[string]string{"signatures.ts": source.String()})
	cmd := exec.CommandContext(t.Context(), tsc, "--noEmit", "--strict", "--lib", "es2022", "signatures.ts")
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		var line int
		_, _ = fmt.Sscanf(string(out), "signatures.ts(%d", &line)
		lines := strings.Split(source.String(), "\n")
		t.Fatalf("tsc: %v\n%.2000s\nnear:\n%s", err, out, strings.Join(lines[max(0, line-6):min(len(lines), line+5)], "\n"))
	}
	t.Logf("tsc accepts the signatures of %d tools", tools)
}

// FuzzSignature holds that whatever a server writes, its signature is one declaration and no code.
func FuzzSignature(f *testing.F) {
	for _, tool := range goldenTools(f) {
		f.Add(tool.Description, []byte(tool.InputSchema))
	}
	f.Fuzz(func(t *testing.T, description string, schema []byte) {
		c, tool := withSchema(string(schema))
		tool.Description, tool.OutputSchema = description, json.RawMessage(schema)
		source := declaration(c, tool, c.Signature(tool), 0)
		result := api.Transform(source, api.TransformOptions{Loader: api.LoaderTS, LegalComments: api.LegalCommentsNone})
		if len(result.Errors) > 0 || len(result.Code) > 0 {
			t.Errorf("%v %s in\n%s", result.Errors, result.Code, source)
		}
		equal(t, c.Search(catalog.Query{Text: "tool"}).Hits, "srv/tool")
	})
}
