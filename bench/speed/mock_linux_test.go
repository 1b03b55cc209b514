package speed

import (
	"bufio"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"codemode/internal/testkit"
)

const toolsPerServer = 20

// mock stands for any number of MCP servers and a REST API. Unlike testkit's, it answers from
// prepared bytes, so that its own work stays out of the figures.
type mock struct {
	results sync.Map // by the arguments of the data tool
}

// payload is about so many megabytes of one kind of text.
func payload(kind string, megabytes int) string {
	size := megabytes * 1e6
	var line string
	switch kind {
	case "json":
		return testkit.Rows(megabytes * rowsPerMegabyte)
	case "image":
		return base64.StdEncoding.EncodeToString(append([]byte("\x89PNG\r\n\x1a\n"), make([]byte, size/4*3-8)...))
	case "text":
		line = "%07d: GET /orders?page=7 \"finished\" in 12 ms\n"
	case "unicode":
		line = "%07d: Заказ принят, 注文を承りました 🙂 déjà vu\n"
	}
	var text strings.Builder
	for i := 0; text.Len() < size; i++ {
		fmt.Fprintf(&text, line, i)
	}
	return text.String()
}

// rowsPerMegabyte is counted on the wire, where each quote is escaped and the limit applies.
const rowsPerMegabyte = 9_000

func (m *mock) call(tool string, args gjson.Result) []byte {
	switch tool {
	case "measure":
		return testkit.TextResult(strconv.Itoa(len(args.Get("content").String())))
	case "data":
		result, ok := m.results.Load(args.Raw)
		if !ok {
			kind := args.Get("kind").Str
			if data := payload(kind, int(args.Get("mb").Int())); kind == "image" {
				result = fmt.Appendf(nil, `{"content":[{"type":"image","mimeType":"image/png","data":"%s"}]}`, data)
			} else {
				result = testkit.TextResult(data)
			}
			m.results.Store(args.Raw, result)
		}
		return result.([]byte)
	}
	return testkit.TextResult(args.Raw)
}

func listing(server string) []byte {
	verbs := []string{"list", "get", "create", "delete"}
	nouns := []string{"invoice", "ticket", "branch", "contact", "report"}
	var tools []string
	add := func(name, description, properties string) {
		tools = append(tools, fmt.Sprintf(`{"name":%q,"description":%q,"inputSchema":{"type":"object","properties":{%s}}}`, name, description, properties))
	}
	add("echo", "Return the arguments.", `"value":{}`)
	add("data", "Return megabytes of sample data.", `"kind":{"type":"string"},"mb":{"type":"integer"}`)
	add("measure", "Count the bytes of the content.", `"content":{}`)
	for i := len(tools); i < toolsPerServer; i++ {
		verb, noun := verbs[i%len(verbs)], nouns[i%len(nouns)]
		add(verb+"_"+noun, fmt.Sprintf("Lets you %s one %s in the %s workspace.", verb, noun, server),
			`"id":{"type":"string","description":"Which one."},"fields":{"type":"array","items":{"type":"string"}}`)
	}
	return []byte(`{"tools":[` + strings.Join(tools, ",") + `]}`)
}

// answer returns the pieces of the reply to a message, and none for a notification.
func (m *mock) answer(server string, message []byte) net.Buffers {
	request := gjson.ParseBytes(message)
	id := request.Get("id")
	if !id.Exists() {
		return nil
	}
	var value []byte
	field := "result"
	switch request.Get("method").Str {
	case "initialize":
		value = []byte(`{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"mock","version":"1"}}`)
	case "tools/list":
		value = listing(server)
	case "tools/call":
		value = m.call(request.Get("params.name").Str, request.Get("params.arguments"))
	default:
		field, value = "error", []byte(`{"code":-32601,"message":"no such method"}`)
	}
	return net.Buffers{fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,%q:`, id.Raw, field), value, []byte("}\n")}
}

func (m *mock) handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /mcp/{server}", func(w http.ResponseWriter, r *http.Request) {
		message, _ := io.ReadAll(r.Body)
		reply := m.answer(r.PathValue("server"), message)
		if reply == nil {
			w.WriteHeader(http.StatusAccepted)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = reply.WriteTo(w)
	})
	var bodies sync.Map
	mux.HandleFunc("GET /api/rows/{count}", func(w http.ResponseWriter, r *http.Request) {
		count, _ := strconv.Atoi(r.PathValue("count"))
		body, _ := bodies.LoadOrStore(count, sync.OnceValue(func() []byte { return []byte(testkit.Rows(count)) }))
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(body.(func() []byte)())
	})
	return mux
}

const apiDocument = `
openapi: 3.0.3
info: {title: Rows, version: "1"}
paths:
  /rows/{count}:
    get:
      operationId: rows
      parameters: [{name: count, in: path, required: true, schema: {type: integer}}]
      responses: {"200": {description: The rows.}}
`

func (m *mock) serveStdio() {
	for in := bufio.NewReader(os.Stdin); ; {
		message, err := in.ReadBytes('\n')
		if err != nil {
			return
		}
		reply := m.answer("child", message)
		_, _ = reply.WriteTo(os.Stdout)
	}
}
