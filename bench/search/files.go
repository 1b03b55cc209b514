package search

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"codemode/catalog"
)

// maxFileBytes bounds a file after it is unpacked.
const maxFileBytes = 512 << 20

// readFile reads a text file, unpacked if its name ends in .gz, as UTF-8 without a byte order mark.
func readFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var reader io.Reader = file
	if strings.HasSuffix(strings.ToLower(path), ".gz") {
		if reader, err = gzip.NewReader(file); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	data, err := io.ReadAll(io.LimitReader(reader, maxFileBytes+1))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if len(data) > maxFileBytes {
		return nil, fmt.Errorf("%s is over the limit of %d MiB", path, maxFileBytes>>20)
	}
	data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return data, err
}

type catalogFile struct {
	Servers []struct {
		Name, Description, Instructions string
		Tools                           []struct {
			Name, Title, Description  string
			InputSchema, OutputSchema json.RawMessage
			Annotations               struct{ ReadOnlyHint, DestructiveHint bool }
		}
	}
}

// LoadCatalog reads files of the form {"servers": [{"name", "description", "tools": [MCP tools]}]},
// also gzipped. Servers of one name are joined, and of two tools with one id the first is kept.
func LoadCatalog(paths ...string) ([]*catalog.Server, error) {
	const form = `{"servers": [{"name": …, "tools": [MCP tools]}]}`
	var servers []*catalog.Server
	byName, seen := map[string]*catalog.Server{}, map[string]bool{}
	for _, path := range paths {
		data, err := readFile(path)
		if err != nil {
			return nil, err
		}
		var file catalogFile
		if err := json.Unmarshal(data, &file); err != nil {
			return nil, fmt.Errorf("%s is not a catalog of the form %s: %w", path, form, err)
		}
		if len(file.Servers) == 0 {
			return nil, fmt.Errorf("%s has no servers; a catalog has the form %s", path, form)
		}
		for i, listed := range file.Servers {
			if listed.Name == "" || strings.Contains(listed.Name, "/") {
				return nil, fmt.Errorf("%s: server %d is named %q; it needs a name with no slash", path, i+1, listed.Name)
			}
			server := byName[listed.Name]
			if server == nil {
				server = &catalog.Server{Name: listed.Name, Description: listed.Description, Instructions: listed.Instructions}
				byName[server.Name] = server
				servers = append(servers, server)
			}
			for _, t := range listed.Tools {
				tool := &catalog.Tool{
					Server: server.Name, Name: t.Name, Title: t.Title, Description: t.Description,
					InputSchema: t.InputSchema, OutputSchema: t.OutputSchema,
					ReadOnly: t.Annotations.ReadOnlyHint, Destructive: t.Annotations.DestructiveHint,
				}
				if tool.Name != "" && !seen[tool.ID()] {
					seen[tool.ID()], server.Tools = true, append(server.Tools, tool)
				}
			}
		}
	}
	return servers, nil
}

// Query is a request with the tools that should answer it.
type Query struct {
	Query string `json:"query"`
	// Relevant holds ids of the form server/tool. It is empty for a request that no tool serves.
	Relevant []string `json:"relevant"`
	// Line is where the query stands in its file.
	Line int `json:"-"`
}

// LoadQueries reads one query a line, as JSON, also gzipped.
func LoadQueries(path string) ([]Query, error) {
	const form = `{"query": "…", "relevant": ["server/tool"]}`
	data, err := readFile(path)
	if err != nil {
		return nil, err
	}
	var queries []Query
	number := 0
	for line := range bytes.Lines(data) {
		number++
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		query := Query{Line: number}
		if err := json.Unmarshal(line, &query); err != nil {
			return nil, fmt.Errorf("%s:%d: a line has the form %s: %w", path, number, form, err)
		}
		if strings.TrimSpace(query.Query) == "" || query.Relevant == nil {
			return nil, fmt.Errorf("%s:%d: a line needs a query and its relevant tools, or [] for none, as in %s", path, number, form)
		}
		queries = append(queries, query)
	}
	if len(queries) == 0 {
		return nil, fmt.Errorf("%s has no queries; each line has the form %s", path, form)
	}
	return queries, nil
}
