package console_test

import (
	"compress/gzip"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"codemode/catalog"
	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
	"codemode/proxy/downstream"
)

// listed is a server that has tools, and can do nothing else.
type listed struct {
	downstream.Conn
	tools []*catalog.Tool
}

func (l listed) List(context.Context) (*downstream.Listing, error) {
	return &downstream.Listing{Tools: l.tools}, nil
}
func (listed) Status() downstream.Status { return downstream.Status{State: downstream.Connected} }
func (listed) Close() error              { return nil }

type manyTools struct {
	Servers []struct {
		Name  string
		Tools []*catalog.Tool
	}
}

// largeCatalog returns 5,000 tools on some servers, or the gzipped manyTools that CONSOLE_CATALOG names.
func largeCatalog(t testing.TB, servers int) map[string][]*catalog.Tool {
	tools := map[string][]*catalog.Tool{}
	if path := os.Getenv("CONSOLE_CATALOG"); path != "" {
		file, err := os.Open(path)
		expect.NoError(t, err)
		defer file.Close()
		text, err := gzip.NewReader(file)
		expect.NoError(t, err)
		var given manyTools
		expect.NoError(t, json.NewDecoder(text).Decode(&given))
		for _, server := range given.Servers {
			tools[strings.ReplaceAll(server.Name, "/", "_")] = server.Tools
		}
		return tools
	}
	verbs, nouns := strings.Fields("get list create update delete search export"), strings.Fields("issue invoice user file build page order ticket report message event")
	for i := range 5000 {
		server, verb, noun := fmt.Sprintf("server%03d", i%servers), verbs[i%len(verbs)], nouns[i%len(nouns)]
		tools[server] = append(tools[server], &catalog.Tool{Name: fmt.Sprintf("%s_%s_%d", verb, noun, i), ReadOnly: i%3 == 0, InputSchema: json.RawMessage(bookingSchema),
			Description: strings.Repeat(fmt.Sprintf("Use this to %s one %s of the workspace, given its id. ", verb, noun), 5)})
	}
	return tools
}

func serveLarge(t testing.TB, servers int) *fixture {
	tools, entries := largeCatalog(t, servers), object{}
	for name, list := range tools {
		entries[name] = object{"command": "unused"}
		for _, tool := range list {
			tool.Server = name
		}
	}
	f := prepare(t)
	f.options.Dial = func(spec downstream.Spec, _ downstream.Host) downstream.Conn { return listed{tools: tools[spec.Name]} }
	return f.start(script(`{"mcpServers": %s}`, entries))
}

func TestThousandsOfToolsAreDrawnAsTheyAreNeeded(t *testing.T) {
	t.Setenv("CONSOLE_CATALOG", "")
	f := serveLarge(t, 250)
	b := f.open()
	b.see(".stat | Tools on5,000")
	b.fill("input[type=search]", "workspace")
	b.see(".tool")
	if elements := value[int](b, `document.querySelectorAll("*").length`); elements > 5000 {
		t.Errorf("the page has %d elements", elements)
	}
	b.until(`(scrollTo(0, document.body.scrollHeight), all(".server").length > 30)`)
	b.find("server249/get_invoice_749")

	b.fill("input[type=search]", "")
	b.click(`[aria-label="Off: all shown"]`)
	b.see("#status | Saved: 5,000 tools switched off")
	expect.Contains(t, f.audited(), "and 4980 more")
	expect.Lacks(t, f.http(value[string](b, `localStorage["codemode.session"]`), http.MethodGet, "/api/servers", nil).Body, "breakfast")
}

// BenchmarkServersPage reports, by the page's own clock, the time from a navigation until the cards
// are painted, and from a change of the search until its result is: the mean and the worst.
func BenchmarkServersPage(b *testing.B) {
	const painted = `new Promise((done) => requestAnimationFrame(() => setTimeout(() => done(performance.now()))))`
	for _, servers := range []int{1, 250} {
		b.Run(fmt.Sprintf("servers=%d", servers), func(b *testing.B) {
			page := serveLarge(b, servers).open()
			page.see(".stat | as a flat list")
			var usable, filtering, worst float64
			queries := []string{"e", "get", "list issue", "zeppelin", "", "file", "delete", ""}
			for b.Loop() {
				page.do(chromedp.Reload())
				usable += value[float64](page, `(async () => { while (!one(".server")) await `+painted+`; return `+painted+` })()`)
				for _, query := range queries {
					took := value[float64](page, `(async (field) => {
					  const start = performance.now();
					  field.value = %s;
					  field.dispatchEvent(new Event("input"));
					  return await `+painted+` - start;
					})(one("input[type=search]"))`, query)
					filtering, worst = filtering+took, max(worst, took)
				}
			}
			b.ReportMetric(usable/float64(b.N), "ms-until-usable")
			b.ReportMetric(filtering/float64(b.N*len(queries)), "ms/filter")
			b.ReportMetric(worst, "ms-worst-filter")
		})
	}
}

// BenchmarkSwitchReachesAnotherProcess is the time from a save until it is in force in a second App.
// Each save comes just after that App's poll, which is the worst case.
func BenchmarkSwitchReachesAnotherProcess(b *testing.B) {
	f := serveLarge(b, 250)
	other, token, server := f.replica(), f.session(tokenOf(f.link())), f.app.Policy().Servers[0]
	for off := true; b.Loop(); off = !off {
		f.http(token, http.MethodPost, "/api/switches", []object{{"server": server.Name, "kind": "server", "reset": !off}})
		testkit.Eventually(b, "the switch arrives", func() bool { return other.app.Policy().Servers[0].Disabled == off })
	}
}

// BenchmarkPoll is what each poll of an open Servers page costs the process.
func BenchmarkPoll(b *testing.B) {
	f := serveLarge(b, 250)
	token := f.session(tokenOf(f.link()))
	unchanged := map[string]string{"If-None-Match": f.http(token, http.MethodGet, "/api/servers", nil).Header.Get("ETag")}
	for b.Loop() {
		reply, err := f.agent(token).HTTP(b.Context(), http.MethodGet, "/api/servers", nil, unchanged)
		if err != nil || reply.Status != http.StatusNotModified {
			b.Fatal(reply.Status, err)
		}
	}
}
