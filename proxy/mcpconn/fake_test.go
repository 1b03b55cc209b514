package mcpconn

import (
	"bufio"
	"cmp"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"os/signal"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/tidwall/gjson"
)

// fake is a server of 2025-11-25 that writes its JSON by hand, so that it can misbehave in ways
// that no SDK would. Its quirks are words that change how it starts and lists.
type fake struct {
	quirks string
	// over ends the sleeps of an HTTP server, which would otherwise hold up the end of its test.
	over <-chan struct{}

	mu       sync.Mutex
	methods  []string
	waiting  map[string]chan string
	sessions map[string]func(string)
	texts    map[int64]string
}

func newFake(quirks string) *fake {
	return &fake{quirks: quirks, waiting: map[string]chan string{}, sessions: map[string]func(string){}, texts: map[int64]string{}}
}

func (f *fake) has(quirk string) bool { return strings.Contains(f.quirks, quirk) }

func (f *fake) locked(step func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	step()
}

// history lists the methods and tools that have arrived.
func (f *fake) history() (text string) {
	f.locked(func() { text = strings.Join(f.methods, " ") })
	return text
}

func (f *fake) handle(line string, say func(string)) {
	msg := gjson.Parse(line)
	method, id := msg.Get("method").Str, msg.Get("id").Raw
	// The id comes last, as the TypeScript SDK writes it.
	answer := func(result string) { say(`{"result":` + result + `,"jsonrpc":"2.0","id":` + id + `}`) }
	refuse := func(code int, text string) {
		say(fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"error":{"code":%d,"message":%q}}`, id, code, text))
	}
	f.locked(func() { f.methods = append(f.methods, strings.TrimSuffix(method+":"+msg.Get("params.name").Str, ":")) })
	switch {
	case method == "":
		f.locked(func() { f.waiting[id] <- line })
	case id == "":
	case method == "server/discover" && f.has("dies-of-probe"):
		os.Exit(3)
	case method == "server/discover" && f.has("ignores-probe"):
	case method == "server/discover" && f.has("modern-only"):
		answer(`{"supportedVersions":["2026-07-28"],"capabilities":{"tools":{}}}`)
	case method == "initialize" && !f.has("modern-only"):
		answer(`{"protocolVersion":"2025-11-25","capabilities":{"tools":{"listChanged":true}},` +
			`"serverInfo":{"name":"fake","version":"7"},"instructions":"Be careful."}`)
	case method == "tools/list":
		answer(f.page(int(msg.Get("params.cursor").Int())))
	case method == "tools/call" && msg.Get("params.name").Str == "refuse":
		refuse(-32602, "the browser session is closed")
	case method == "tools/call":
		f.tool(msg.Get("params"), id, answer, say)
	default:
		refuse(-32601, "Method not found")
	}
}

func (f *fake) page(n int) string {
	switch {
	case f.has("odd-tools"):
		return `{"tools":[null,{"name":7},{"name":"exact","inputSchema":{"required":true,"maximum":9007199254740993}},
			{"name":"exact"},{"name":"bare","description":null,"inputSchema":"x","annotations":{"readOnlyHint":true,"title":"Bare"}},
			{"name":"nan","inputSchema":{"maximum":NaN}},
			{"name":"deep","inputSchema":{"a":` + strings.Repeat("[", 20_000) + strings.Repeat("]", 20_000) + `}}]}`
	case f.has("same-cursor"):
		return `{"tools":[{"name":"only"}],"nextCursor":"1"}`
	case f.has("endless"):
		return fmt.Sprintf(`{"tools":[{"name":"only"}],"nextCursor":"%d"}`, n+1)
	case n < 2:
		return fmt.Sprintf(`{"tools":[{"name":"tool%d"}],"nextCursor":"%d"}`, n, n+1)
	}
	return `{"tools":[{"name":"last"}],"nextCursor":null}`
}

func (f *fake) tool(params gjson.Result, id string, answer, say func(string)) {
	args := params.Get("arguments")
	reply := func(text string) { answer(`{"content":[{"type":"text","text":` + string(quote(text)) + `}]}`) }
	switch params.Get("name").Str {
	case "echo":
		reply(args.Raw)
	case "history":
		reply(f.history())
	case "sleep":
		select {
		case <-time.After(time.Duration(args.Get("ms").Int()) * time.Millisecond):
		case <-f.over:
		}
		reply("slept")
	case "text":
		answer(f.text(args.Get("size").Int()))
	case "huge-id-first":
		say(`{"jsonrpc":"2.0","id":` + id + `,"result":` + f.text(33<<20) + `}`)
	case "deep":
		answer(`{"structuredContent":` + strings.Repeat("[", 1e6) + strings.Repeat("]", 1e6) + `}`)
	case "garbage":
		answer(`{"content":NaN}`)
	case "change":
		say(`{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}`)
		reply("changed")
	case "ask":
		key, response := strconv.Quote(rand.Text()), make(chan string, 1)
		f.locked(func() { f.waiting[key] = response })
		say(`{"jsonrpc":"2.0","id":` + key + `,"method":` + args.Get("method").Raw + `,"params":{"message":"Sure?"}}`)
		got := gjson.Parse(<-response)
		answer(fmt.Sprintf(`{"content":[{"type":"text","text":%q}],"isError":%v}`, got.Get("result").Raw+got.Get("error.message").Str, got.Get("error").Exists()))
	case "pid":
		reply(strconv.Itoa(os.Getpid()))
	case "spawn":
		grandchild := exec.Command("sh", "-c", "trap '' TERM; exec sleep 600")
		_ = grandchild.Start()
		reply(strconv.Itoa(grandchild.Process.Pid))
	case "crash":
		fmt.Fprintln(os.Stderr, "panic: out of cheese")
		os.Exit(2)
	}
}

// text is a result that holds size bytes of JSON as text. It is kept, to spare benchmarks its cost.
func (f *fake) text(size int64) (result string) {
	const row = `{"id": 17, "state": "open", "title": "Row 17: the export stops halfway", "owner": {"login": "user17"}}, `
	f.locked(func() {
		if f.texts[size] == "" {
			f.texts[size] = `{"content":[{"type":"text","text":` + string(quote(strings.Repeat(row, int(size)/len(row)+1)[:size])) + `}]}`
		}
		result = f.texts[size]
	})
	return result
}

func (f *fake) serveStdio() {
	if f.has("broken") {
		fmt.Fprintln(os.Stderr, "missing API_TOKEN")
		os.Exit(1)
	}
	if f.has("slow-start") {
		time.Sleep(300 * time.Millisecond)
	}
	if f.has("stubborn") {
		signal.Ignore(syscall.SIGTERM)
		defer time.Sleep(time.Hour)
	}
	var writing sync.Mutex
	say := func(message string) {
		writing.Lock()
		defer writing.Unlock()
		if f.has("noisy") {
			fmt.Fprint(os.Stderr, strings.Repeat("chatter\n", 20_000))
			fmt.Print("starting\n[INFO] {\"id\":2,\"error\":\"a log line\"}\n42\n\n\uFEFFno line break... ")
		}
		if strings.Contains(message, "\n") {
			message = strings.ReplaceAll(message, "\n", "")
		}
		_, _ = os.Stdout.WriteString(message)
		_, _ = os.Stdout.WriteString("\r\n")
	}
	for input := bufio.NewReader(os.Stdin); ; {
		line, err := input.ReadString('\n')
		if err != nil {
			return
		}
		if gjson.Get(line, "params.name").Str == "wedge" {
			time.Sleep(time.Hour)
		}
		if f.has("one-at-a-time") {
			f.handle(line, say)
		} else {
			go f.handle(line, say)
		}
	}
}

// events returns a function that writes an event, until stop is called.
func events(w http.ResponseWriter) (say func(string), stop func()) {
	var mu sync.Mutex
	w.Header().Set("Content-Type", "text/event-stream")
	_, _ = io.WriteString(w, ": hello\r\n\r\n")
	_ = http.NewResponseController(w).Flush()
	return func(message string) {
			mu.Lock()
			defer mu.Unlock()
			if w != nil {
				name := "message"
				if strings.HasPrefix(message, "/") {
					name = "endpoint"
				}
				_, _ = io.WriteString(w, "event: "+name+"\r\ndata: ")
				_, _ = io.WriteString(w, strings.ReplaceAll(message, "\n", "\r\ndata:"))
				_, _ = io.WriteString(w, "\r\n\r\n")
				_ = http.NewResponseController(w).Flush()
			}
		}, func() {
			mu.Lock()
			defer mu.Unlock()
			w = nil
		}
}

// ServeHTTP has Streamable HTTP at /json and /stream, named for how they answer, and the older
// transport at /sse.
func (f *fake) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	line, session := string(body), r.Header.Get("Mcp-Session-Id")+r.URL.Query().Get("session")
	var push func(string)
	f.locked(func() { push = f.sessions[session] })
	switch method := gjson.Get(line, "method").Str; {
	case session != "" && push == nil && f.has("expires-with-400"):
		http.Error(w, `{"jsonrpc":"2.0","id":null,"error":{"code":-32000,"message":"No valid session ID provided"}}`, http.StatusBadRequest)
	case session != "" && push == nil:
		w.WriteHeader(http.StatusNotFound)
	case r.Method == http.MethodDelete:
		f.locked(func() { delete(f.sessions, session) })
	case r.Method == http.MethodGet && (r.URL.Path == "/sse" || push != nil):
		session = cmp.Or(session, rand.Text())
		f.mu.Lock() // the client must not see the stream before it is in use
		say, stop := events(w)
		f.sessions[session] = say
		f.mu.Unlock()
		defer stop()
		if push == nil {
			say("/messages?session=" + session)
		}
		<-r.Context().Done()
	case r.Method == http.MethodGet || r.URL.Path == "/sse":
		w.WriteHeader(http.StatusMethodNotAllowed)
	case r.URL.Path == "/messages" || method == "" || !gjson.Get(line, "id").Exists():
		go f.handle(line, push)
		w.WriteHeader(http.StatusAccepted)
	default:
		if method == "initialize" {
			session = rand.Text()
			f.locked(func() { f.sessions[session] = func(string) {} })
			w.Header().Set("Mcp-Session-Id", session)
		}
		f.answerHTTP(w, r, line, push)
	}
}

func (f *fake) answerHTTP(w http.ResponseWriter, r *http.Request, line string, push func(string)) {
	switch tool := gjson.Get(line, "params.name").Str; {
	case tool == "crash":
		f.locked(func() { f.methods = append(f.methods, "tools/call:crash") })
		panic(http.ErrAbortHandler)
	case tool == "refuse":
		w.WriteHeader(http.StatusBadRequest)
		f.handle(line, func(message string) { _, _ = io.WriteString(w, message) })
	case r.URL.Path == "/stream":
		say, _ := events(w)
		f.handle(line, say)
	default:
		f.handle(line, func(message string) {
			if strings.Contains(message[:min(len(message), 100)], `"method"`) {
				push(message)
				return
			}
			w.Header().Set("Content-Type", "application/json")
			w.Header().Set("Content-Length", strconv.Itoa(len(message)))
			_, _ = io.WriteString(w, message)
		})
	}
}
