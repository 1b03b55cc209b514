package openapi

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"codemode/internal/testkit/expect"
	"codemode/proxy/downstream"
)

func compile(t *testing.T, schema []byte) *jsonschema.Schema {
	t.Helper()
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(schema))
	expect.NoError(t, err)
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(jsonschema.SchemeURLLoader{})
	expect.NoError(t, compiler.AddResource("mem:///tool", document))
	compiled, err := compiler.Compile("mem:///tool")
	expect.NoError(t, err)
	return compiled
}

const flawed = header + `paths:
  /a/{id}:
    get: {summary: Get an item, description: With its parts., tags: [items]}
    delete: {operationId: get_a_by_id, deprecated: true}
    put: {operationId: external, requestBody: {content: {application/json: {schema: {$ref: "other.yaml#/A"}}}}}
    post: {operationId: dangling, parameters: [$ref: "#/components/parameters/none"]}
    patch: {operationId: circle, requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/A"}}}}}
    head: {operationId: misplaced, parameters: [{name: x, in: nowhere}]}
    options: {operationId: kept, responses: {200: {content: {application/json: {schema: {$ref: "#/none"}}}}}}
  /b: {$ref: "#/paths/~1c"}
  /c: {get: {}, put: 7}
components: {schemas: {A: {$ref: "#/components/schemas/A"}}}`

func TestAFlawCostsOneOperation(t *testing.T) {
	listing := list(t, open(t, flawed, downstream.Spec{Parameters: map[string]string{"typo": "x"}}))
	var tools []string
	for _, tool := range listing.Tools {
		tools = append(tools, fmt.Sprint(tool.ID(), " ", tool.ReadOnly, tool.Destructive, " ", tool.Description))
	}
	expect.Equal(t, strings.Join(tools, "\n"), `shop/get_a_by_id_2 true false Get an item. With its parts.
shop/get_a_by_id false true Deprecated. DELETE /a/{id}
shop/kept false false OPTIONS /a/{id}
shop/get_b true false GET /b
shop/get_c true false GET /c`)
	expect.Equal(t, fmt.Sprint(listing.Version, *listing.Tools[0].Operation), "1.10{GET /a/{id} [items] []}")
	expect.Equal(t, len(listing.Flaws), 7)
	for _, want := range []string{"external (PUT /a/{id})", "dangling", "circle", "misplaced", "PUT /c", "parameters.typo"} {
		if !strings.Contains(strings.Join(listing.Flaws, "\n"), want) {
			t.Errorf("%q lacks %s", listing.Flaws, want)
		}
	}
}

const dialect = header + `paths:
  /a:
    post:
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Item"}}}}
      responses: {"201": {content: {application/json: {schema: {$ref: "#/components/schemas/Item"}}}}}
components:
  schemas:
    Unused: {type: string}
    Id: {type: string, readOnly: true}
    Base: {type: object, properties: {id: {$ref: "#/components/schemas/Id"}, password: {type: string, writeOnly: true}}}
    Item:
      allOf:
        - $ref: "#/components/schemas/Base"
        - required: [id, price]
          properties:
            price: {type: integer, required: true, minimum: 0, exclusiveMinimum: true, maximum: 9007199254740993}
            state: {type: string, enum: [open, 1.0], nullable: true}
            parent: {nullable: true, allOf: [$ref: "#/components/schemas/Item"]}
            either: {oneOf: [{type: number}, {type: integer}]}
            example: {type: [string, "null"], example: 5}`

func TestSchemasAcceptWhatTheDocumentDoes(t *testing.T) {
	tool := list(t, open(t, dialect, downstream.Spec{})).Tools[0]
	schema := compile(t, tool.InputSchema)
	for args, valid := range map[string]bool{
		`{"body":{"price":9007199254740993,"state":null,"parent":null,"either":1,"example":null}}`: true,
		`{"body":{"price":1,"id":"sent back","state":"1.0","parent":{"price":2}}}`:                 true,
		`{"body":{"price":9007199254740994}}`:                                                      false,
		`{"body":{"price":0}}`:                                                                     false,
		`{"body":{"price":1,"state":"shut"}}`:                                                      false,
		`{"body":{"price":1,"parent":{}}}`:                                                         false,
		`{"body":{"price":1},"extra":1}`:                                                           false,
		`{}`:                                                                                       false,
	} {
		instance, _ := jsonschema.UnmarshalJSON(strings.NewReader(args))
		if err := schema.Validate(instance); (err == nil) != valid {
			t.Errorf("%s: %v", args, err)
		}
	}
	compile(t, tool.OutputSchema)
	mentions := func(schema []byte, word string) bool { return bytes.Contains(schema, []byte(word)) }
	expect.Equal(t, [4]bool{
		mentions(tool.InputSchema, "Unused"), mentions(tool.InputSchema, `"id"`),
		mentions(tool.OutputSchema, "password"), mentions(tool.OutputSchema, `"id"`),
	}, [4]bool{false, false, false, true})
}

// graph is a document of n operations in which every schema reaches all the others.
func graph(n int) string {
	var paths, schemas []string
	for i := range n {
		ref := func(step int) string { return fmt.Sprintf(`{"$ref":"#/components/schemas/S%d"}`, (i+step)%n) }
		content := `{"content":{"application/json":{"schema":` + ref(0) + `}}}`
		paths = append(paths, fmt.Sprintf(`"/r%d":{"post":{"requestBody":%s,"responses":{"200":%[2]s}}}`, i, content))
		schemas = append(schemas, fmt.Sprintf(`"S%d":{"description":%q,"properties":{"a":%s,"b":%s}}`, i, strings.Repeat("word ", 400), ref(1), ref(7)))
	}
	return `{"openapi":"3.1.0","paths":{` + strings.Join(paths, ",") + `},"components":{"schemas":{` + strings.Join(schemas, ",") + `}}}`
}

func TestSchemasStayBounded(t *testing.T) {
	for _, count := range []int{50, 400} {
		document := graph(count)
		tools := list(t, open(t, document, downstream.Spec{})).Tools
		expect.Equal(t, len(tools), count)
		total := 0
		for _, tool := range tools {
			if len(tool.InputSchema) > inputBudget+1024 || len(tool.OutputSchema) > outputBudget+1024 {
				t.Fatalf("%s has %d and %d bytes", tool.Name, len(tool.InputSchema), len(tool.OutputSchema))
			}
			total += len(tool.InputSchema) + len(tool.OutputSchema)
		}
		if total > 2*listingRoom(len(document)) {
			t.Errorf("a document of %d bytes gave schemas of %d", len(document), total)
		}
		compile(t, tools[0].InputSchema)
	}
}

func FuzzDocument(f *testing.F) {
	for _, document := range []string{flawed, dialect, chat, bodies, items3, endpoint} {
		f.Add(document, `{"id":"1","body":{"files":["x"],"items":[{}]}}`)
	}
	c := New(downstream.Spec{BaseURL: "http://api.example/v1", Parameters: map[string]string{"token": "t"}}, downstream.Host{}).(*conn)
	f.Fuzz(func(t *testing.T, document, args string) {
		d, err := newDeriver([]byte(document), parts{}, c.supplied)
		if err != nil {
			return
		}
		if !json.Valid([]byte(d.root.Raw)) {
			t.Fatalf("not JSON: %s", d.root.Raw)
		}
		api, err := d.derive(t.Context())
		if err != nil {
			return
		}
		for _, op := range api.Operations {
			if !json.Valid(op.Tool.InputSchema) || op.Tool.OutputSchema != nil && !json.Valid(op.Tool.OutputSchema) {
				t.Fatalf("not JSON: %s %s", op.Tool.InputSchema, op.Tool.OutputSchema)
			}
			// The request is built and never sent.
			if request, err := c.request(t.Context(), op, []byte(args)); err == nil && !strings.HasPrefix(request.URL.String(), "http://api.example/v1/") {
				t.Fatalf("left the base: %s", request.URL)
			}
		}
	})
}
