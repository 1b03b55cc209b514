package catalog_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"codemode/catalog"
	"codemode/internal/testkit"
	"codemode/metrics"
)

func TestMain(m *testing.M) { testkit.Main(m) }

var count = metrics.NewTokenizer().Count

// server makes a server from lines of the form "name: description".
func server(name string, tools ...string) *catalog.Server {
	s := &catalog.Server{Name: name}
	for _, line := range tools {
		toolName, description, _ := strings.Cut(line, ": ")
		s.Tools = append(s.Tools, &catalog.Tool{
			Server: name, Name: toolName, Description: description, InputSchema: json.RawMessage(`{"type":"object","properties":{}}`),
		})
	}
	return s
}

func of(servers ...*catalog.Server) *catalog.Catalog {
	return catalog.New(catalog.Source{Servers: servers})
}

func withSchema(schema string) (*catalog.Catalog, *catalog.Tool) {
	s := server("srv", "tool: Does it.")
	s.Tools[0].InputSchema = json.RawMessage(schema)
	return of(s), s.Tools[0]
}

func equal(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

// writer makes up text whose words follow Zipf's law, as those of real descriptions do.
type writer struct {
	*rand.Rand
	zipf *rand.Zipf
}

func newWriter(seed uint64) writer {
	r := rand.New(rand.NewPCG(seed, 1))
	return writer{r, rand.NewZipf(r, 1.1, 8, 20000)}
}

func (w writer) word() string {
	common := []string{"get", "list", "create", "file", "user", "delete", "search", "update", "page", "message", "issue", "branch"}
	n := int(w.zipf.Uint64())
	if n < len(common) {
		return common[n]
	}
	var word string
	for ; n > 0; n /= 75 {
		word += string("bcdfgklmnprstvz"[n%15]) + string("aeiou"[n/15%5])
	}
	return word + "k"
}

func (w writer) words(n int, separator string) string {
	words := make([]string, n)
	for i := range words {
		words[i] = w.word()
	}
	return strings.Join(words, separator)
}

// servers makes so many tools, 25 to a server, each with a description and four parameters.
func (w writer) servers(tools int) []*catalog.Server {
	var servers []*catalog.Server
	for i := range tools {
		if i%25 == 0 {
			servers = append(servers, &catalog.Server{Name: fmt.Sprint(w.word(), "-", i/25)})
		}
		var properties []string
		for p := range 4 {
			properties = append(properties, fmt.Sprintf(`"%s%d":{"type":"string","description":"%s"}`, w.word(), p, w.words(5, " ")))
		}
		s := servers[len(servers)-1]
		s.Tools = append(s.Tools, &catalog.Tool{
			Server: s.Name, Name: fmt.Sprint(w.words(2, "_"), "_", i%25), Description: w.words(8, " ") + ". " + w.words(12, " "),
			InputSchema: json.RawMessage(`{"type":"object","properties":{` + strings.Join(properties, ",") + `}}`),
		})
	}
	return servers
}

func (w writer) skills(n int, servers []*catalog.Server) []*catalog.Skill {
	var skills []*catalog.Skill
	for i := range n {
		tool := servers[w.IntN(len(servers))].Tools[0]
		skills = append(skills, &catalog.Skill{
			Name: fmt.Sprint(w.words(2, "-"), "-", i), Description: w.words(20, " "),
			Body: "# " + w.words(3, " ") + "\n\n" + w.words(100, " ") + " `" + tool.Server + "." + tool.Name + "`\n",
		})
	}
	return skills
}
