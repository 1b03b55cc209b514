package openapi

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"

	"codemode/internal/testkit/expect"
	"codemode/proxy/downstream"
	"codemode/proxy/validate"
)

// send checks arguments as the proxy does, and then makes the call.
func (f *fixture) send(name, args string) {
	f.Helper()
	expect.NoError(f, f.check(name, args))
	f.call(name, args)
}

func (f *fixture) check(name, args string) error {
	f.Helper()
	for _, tool := range list(f, f).Tools {
		if tool.Name == name {
			compile(f.T, Loosen(tool, false))
			_, err := validate.Compile(Loosen(tool, false)).Prepare([]byte(args), false)
			return err
		}
	}
	return fmt.Errorf("no tool %s", name)
}

const kubernetes = `swagger: "2.0"
paths:
  /deployments:
    patch:
      operationId: patch
      consumes: [application/json-patch+json, application/merge-patch+json, application/strategic-merge-patch+json, application/apply-patch+yaml]
      parameters: [{name: body, in: body, required: true, schema: {type: object}}]
    post:
      operationId: create
      consumes: ["*/*"]
      parameters:
        - name: body
          in: body
          schema:
            properties:
              port: {type: string, format: int-or-string}
              cpu: {$ref: "#/definitions/io.k8s.apimachinery.pkg.api.resource.Quantity"}
  /custom:
    patch:
      operationId: custom
      consumes: [application/json-patch+json, application/merge-patch+json]
      parameters: [{name: body, in: body, schema: {type: object}}]
definitions: {io.k8s.apimachinery.pkg.api.resource.Quantity: {type: string}}`

func TestKubernetes(t *testing.T) {
	for _, headers := range []map[string]string{nil, {"Content-Type": jsonType}} {
		f := open(t, kubernetes, downstream.Spec{Headers: headers})
		for _, c := range [][3]string{
			{"patch", `{"body":{"spec":{"replicas":3}}}`, strategicPatchType},
			{"patch", `{"body":[{"op":"remove","path":"/a"}]}`, jsonPatchType},
			{"patch", `{"body":{},"contentType":"application/apply-patch+yaml"}`, applyPatchType},
			{"custom", `{"body":{"spec":null}}`, mergePatchType},
			{"create", `{"body":{"port":8080,"cpu":0.5}}`, jsonType},
			{"create", `{"body":{"port":"http","cpu":"500m"}}`, jsonType},
		} {
			f.send(c[0], c[1])
			expect.Equal(t, f.request.Header.Get("Content-Type"), c[2])
			expect.Equal(t, strings.Contains(c[1], `"body":`+string(f.body)), true)
		}
	}
}

const idioms = `openapi: 3.2.0
paths:
  /v1/{+name}:cancel: {post: {operationId: google, parameters: [{name: name, in: path, schema: {type: string}}]}}
  /v1/{name=shelves/*}/books: {get: {operationId: gateway}}
  /files/{proxy+}: {get: {operationId: amazon}}
  /list:
    get:
      operationId: list
      parameters:
        - {name: "status[]", in: query, schema: {type: string, enum: [open, shut]}}
        - {name: tag, in: query, schema: {type: string}}
        - {name: tag, in: query, schema: {type: string}}
        - {name: id, in: query, description: May be repeated., schema: {type: integer}}
        - {name: one, in: query, schema: {type: string}}
    query:
      operationId: find
      requestBody: {content: {application/json: {$ref: "#/components/mediaTypes/Any"}}}
    additionalOperations:
      COPY:
        operationId: copy
        parameters: [{name: q, in: querystring, content: {application/x-www-form-urlencoded: {schema: {type: object}}}}]
      LINK:
        operationId: link
        parameters: [{name: q, in: querystring, content: {application/json: {}}}]
  /bulk:
    post:
      operationId: bulk
      requestBody: {content: {application/json: {schema: {type: array}, examples: {a: {value: "{}\n{}\n"}}}}}
components: {mediaTypes: {Any: {schema: {type: object}}}}`

func TestIdiomsOfGenerators(t *testing.T) {
	f := open(t, idioms, downstream.Spec{})
	for _, c := range [][3]string{
		{"google", `{"name":"projects/a b/jobs/1"}`, "POST /v1/projects/a%20b/jobs/1:cancel"},
		{"gateway", `{"name":"shelves/1"}`, "GET /v1/shelves/1/books"},
		{"amazon", `{"proxy":"a/b"}`, "GET /files/a/b"},
		{"list", `{"status[]":["open","shut"],"tag":["a","b"],"id":[1,2]}`, "GET /list?status%5B%5D=open&status%5B%5D=shut&tag=a&tag=b&id=1&id=2"},
		{"list", `{"status[]":"open"}`, "GET /list?status%5B%5D=open"},
		{"find", `{"body":{"a":1}}`, `QUERY /list {"a":1}`},
		{"copy", `{"q":{"a":"b c","d":[1,2]}}`, "COPY /list?a=b%20c&d=1&d=2"},
		{"link", `{"q":{"a":1}}`, "LINK /list?%7B%22a%22%3A1%7D"},
		{"bulk", "{\"body\":[{\"index\":\n{}},{\"a\":1}]}", "POST /bulk {\"index\":{}}\n{\"a\":1}\n"},
	} {
		f.send(c[0], c[1])
		expect.Equal(t, strings.TrimRight(f.request.Method+" "+f.request.RequestURI+" "+string(f.body), " "), c[2])
	}
	expect.Equal(t, f.request.Header.Get("Content-Type"), linesType)
	f.refuses("google", `{"name":"projects/../admin"}`, "out of its place")
	if f.check("list", `{"one":["a","b"]}`) == nil {
		t.Error("a list passed for a parameter that takes one value")
	}
}

const answers = header + `paths:
  /a:
    get: {operationId: report, responses: {200: {content: {text/csv: {}, application/json: {}}}}}
    put:
      operationId: versioned
      parameters: [{name: Accept, in: header, required: true, schema: {type: string, default: "application/vnd.a+json;version=2"}}]`

func TestChoiceOfAccept(t *testing.T) {
	f := open(t, answers, downstream.Spec{})
	for _, c := range [][3]string{
		{"report", `{}`, jsonType},
		{"report", `{"accept":"text/csv"}`, "text/csv"},
		{"versioned", `{}`, "application/vnd.a+json;version=2"},
		{"versioned", `{"Accept":"text/plain"}`, "text/plain"},
	} {
		f.send(c[0], c[1])
		expect.Equal(t, f.request.Header.Get("Accept"), c[2])
	}
	f.refuses("versioned", `{"Accept":"a\r\nb: c"}`, "media type")
}

func TestConfiguredAcceptEncoding(t *testing.T) {
	f := open(t, answers, downstream.Spec{Headers: map[string]string{"accept-encoding": "gzip, br"}})
	f.answer = func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", jsonType)
		w.Header().Set("Content-Encoding", "gzip")
		packer := gzip.NewWriter(w)
		fmt.Fprint(packer, `{"a":1}`)
		packer.Close()
	}
	expect.Equal(t, string(f.call("report", `{}`).Text()), `{"a":1}`)
	expect.Equal(t, f.request.Header.Get("Accept-Encoding"), "gzip")
}
