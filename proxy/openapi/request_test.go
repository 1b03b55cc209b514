package openapi

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/url"
	"strings"
	"testing"

	"codemode/internal/testkit/expect"
	"codemode/proxy/downstream"
)

func isNotSent(err error) bool { return errors.Is(err, downstream.ErrNotSent) }

func TestStyles(t *testing.T) {
	const list, object = `["a,","b c"]`, `{"R":1,"G":"x"}`
	for _, c := range [][3]string{
		{"in: path", `9007199254740993`, "/p/9007199254740993"},
		{"in: path", list, "/p/a%2C,b%20c"},
		{"in: path", object, "/p/R,1,G,x"},
		{"in: path, explode: true", object, "/p/R=1,G=x"},
		{"in: path, style: label", list, "/p/.a%2C,b%20c"},
		{"in: path, style: label, explode: true", object, "/p/.R=1.G=x"},
		{"in: path, style: matrix", `"a"`, "/p/;v=a"},
		{"in: path, style: matrix, explode: true", list, "/p/;v=a%2C;v=b%20c"},
		{"in: path, style: matrix, explode: true", object, "/p/;R=1;G=x"},
		{"in: path, x-multi-segment: true", `"docs/a b.md"`, "/p/docs/a%20b.md"},
		{"in: query", `false`, "/p?v=false"},
		{"in: query", `null`, "/p"},
		{"in: query", `""`, "/p?v="},
		{"in: query", list, "/p?v=a%2C&v=b%20c"},
		{"in: query", object, "/p?R=1&G=x"},
		{"in: query, explode: false", list, "/p?v=a%2C,b%20c"},
		{"in: query, explode: false", object, "/p?v=R,1,G,x"},
		{"in: query, style: spaceDelimited", `[1,2]`, "/p?v=1%202"},
		{"in: query, style: pipeDelimited", `[1,2]`, "/p?v=1%7C2"},
		{"in: query, style: deepObject", `{"a":{"b":[1]}}`, "/p?v%5Ba%5D%5Bb%5D%5B0%5D=1"},
		{"in: query, content: {application/json: {}}", `{"a":1}`, "/p?v=%7B%22a%22%3A1%7D"},
		{"in: header", `[1,"b c"]`, "/p 1,b c"},
		{"in: cookie", `"a;b"`, "/p v=a%3Bb"},
	} {
		path := "/p"
		if strings.Contains(c[0], "path") {
			path += "/{v}"
		}
		f := open(t, fmt.Sprintf("%spaths: {%q: {get: {operationId: op, parameters: [{name: v, %s}]}}}", header, path, c[0]), downstream.Spec{})
		f.call("op", `{"v":`+c[1]+`}`)
		expect.Equal(t, strings.TrimSpace(f.request.RequestURI+" "+f.request.Header.Get("V")+f.request.Header.Get("Cookie")), c[2])
	}
}

const items3 = header + `paths:
  "/my items/{id}/x#variant":
    parameters: [{name: id, in: query, description: replaced}]
    put:
      operationId: op
      parameters: [{name: id, in: query}, {name: body, in: header}, {name: Authorization, in: header}]
      requestBody: {content: {application/xml: {}, application/json: {}}}`

func TestValuesStayInTheirPlace(t *testing.T) {
	f := open(t, items3, downstream.Spec{BaseURL: "/v1/"})
	for _, id := range []string{`".."`, `"."`, `"a/../b"`, `"..\\x"`, `"..;"`, `[".."]`} {
		f.refuses("op", `{"id":`+id+`}`, "out of its place")
	}
	f.refuses("op", `{"id":""}`, "cannot be empty")
	f.refuses("op", `{}`, "required")
	f.refuses("op", `{"id":"1","id":"2"}`, "distinct keys")
	f.refuses("op", `{"id":"1","body_header":"a\r\nX-Admin: 1"}`, "line break")
	f.refuses("op", `{"id":"1","Authorization":"mine"}`, "no argument")

	random, alphabet := rand.New(rand.NewPCG(1, 2)), []rune(`/\?#%&=+;:@{}. a2Fé😀"`)
	for range 300 {
		value := "x"
		for range random.IntN(8) {
			value += string(alphabet[random.IntN(len(alphabet))]) + "x"
		}
		quoted, _ := json.Marshal(value)
		f.call("op", fmt.Sprintf(`{"id":%s,"id_query":%[1]s,"body_header":%[1]s,"body":[%[1]s,18446744073709551617]}`, quoted))
		segments := strings.Split(f.request.URL.EscapedPath(), "/")
		id, _ := url.PathUnescape(segments[3])
		expect.Equal(t, len(segments), 5)
		expect.Equal(t, [3]string{id, f.request.URL.Query().Get("id"), f.request.Header.Get("Body")}, [3]string{value, value, value})
		expect.Equal(t, string(f.body), fmt.Sprintf(`[%s,18446744073709551617]`, quoted))
	}
}

const bodies = header + `paths:
  /b:
    post:
      operationId: form
      requestBody:
        content:
          application/x-www-form-urlencoded:
            schema: {properties: {items: {}, tags: {}}}
            encoding: {items: {style: deepObject, explode: true}}
    put:
      operationId: upload
      requestBody:
        content: {multipart/form-data: {schema: {properties: {files: {type: array, items: {type: string, format: binary}}}}}}
    patch:
      operationId: raw
      requestBody: {required: true, content: {image/*: {}}}`

func TestBodies(t *testing.T) {
	f := open(t, bodies, downstream.Spec{})
	f.call("form", `{"body":{"items":[{"price":"p&1","meta":{}}],"tags":["a","b"],"other":{"a":1},"none":null}}`)
	form, _ := url.QueryUnescape(string(f.body))
	expect.Equal(t, form, `items[0][price]=p&1&items[0][meta]=&tags=a&tags=b&other={"a":1}`)
	expect.Equal(t, f.request.Header.Get("Content-Type"), formType)
	f.refuses("form", `{"body":{"items":{"a][b":1}}}`, "bracket")

	f.call("raw", `{"body":{"type":"image","data":"AAH/","mimeType":"image/png"}}`)
	expect.Equal(t, string(f.body)+f.request.Header.Get("Content-Type"), "\x00\x01\xffimage/png")
	f.refuses("raw", `{}`, "required")
	f.refuses("raw", `{"body":{"data":"not base64!"}}`, "base64")

	f.call("upload", `{"body":{"meta":{"a":1},"n":2,"files":["text",{"data":"AP8=","filename":"a\"b.png"}],
		"more":{"type":"resource","resource":{"blob":"AQ==","mimeType":"application/pdf"}}}}`)
	f.request.Body = io.NopCloser(bytes.NewReader(f.body))
	parts, err := f.request.MultipartReader()
	expect.NoError(t, err)
	for _, want := range []string{
		`meta||application/json|{"a":1}`, "n|||2", "files|files|application/octet-stream|text",
		"files|a\"b.png|image/png|\x00\xff", "more|more|application/pdf|\x01",
	} {
		part, err := parts.NextPart()
		expect.NoError(t, err)
		data, _ := io.ReadAll(part)
		expect.Equal(t, strings.Join([]string{part.FormName(), part.FileName(), part.Header.Get("Content-Type"), string(data)}, "|"), want)
	}
	f.refuses("upload", `{"body":{"files":[{"text":"x","filename":"a\r\nb"}]}}`, "line break")
}

const chat = `swagger: "2.0"
securityDefinitions: {key: {type: apiKey, in: query, name: api_key}}
paths:
  /list:
    get:
      operationId: list
      parameters:
        - {name: token, in: query, required: true, type: string}
        - {name: ids, in: query, type: array, items: {type: integer}}
        - {name: tags, in: query, type: array, collectionFormat: multi}
  /post:
    post:
      operationId: post
      parameters:
        - {name: token, in: formData, required: true, type: string}
        - {name: text, in: formData, type: string}
    put:
      operationId: put
      parameters:
        - {name: Token, in: header, required: true, type: string}
        - {name: item, in: body, schema: {allOf: [$ref: "#/definitions/Item"]}}
definitions:
  Item: {required: [team], properties: {team: {type: integer}, name: {type: string}}}`

func TestSuppliedParameters(t *testing.T) {
	for _, spec := range []downstream.Spec{
		{Parameters: map[string]string{"token": "t&1", "api_key": "k", "team": "7"}},
		{Headers: map[string]string{"token": "t&1"}, Parameters: map[string]string{"api_key": "k", "team": "7"}},
	} {
		f := open(t, chat, spec)
		listing := list(t, f)
		expect.Equal(t, len(listing.Flaws), 0)
		for _, tool := range listing.Tools {
			if schema := strings.ToLower(string(tool.InputSchema)); strings.Contains(schema, "token") || strings.Contains(schema, "team") {
				t.Errorf("%s shows %s", tool.Name, schema)
			}
		}
		f.call("list", `{"ids":[1,2],"tags":["a","b"]}`)
		expect.Equal(t, f.request.RequestURI, "/list?token=t%261&ids=1,2&tags=a&tags=b&api_key=k")
		f.call("post", `{}`)
		expect.Equal(t, string(f.body), "token=t%261")
		f.call("put", `{"body":{"name":"n"}}`)
		expect.Equal(t, f.request.Header.Get("Token")+string(f.body), `t&1{"team":7,"name":"n"}`)

		f.refuses("list", `{"token":"mine"}`, "no argument")
		f.refuses("list", `{"tags":{"token":"mine"}}`, "from the configuration")
		f.refuses("post", `{"body":{"token[]":"mine"}}`, "from the configuration")
		f.refuses("put", `{"body":{"Team":8}}`, "from the configuration")
	}
}
