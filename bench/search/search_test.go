package search_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"codemode/bench/search"
	"codemode/catalog"
	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
)

const files = `{"servers": [{"name": "files", "tools": [
	{"name": "delete_directory", "description": "Delete a directory.", "annotations": {"destructiveHint": true}},
	{"name": "read_file", "description": "Read a file."}]}]}`

func countWords(text string) int { return len(strings.Fields(text)) }

func score(t *testing.T, catalogText, queries string) (search.Report, error) {
	var packed bytes.Buffer
	zip := gzip.NewWriter(&packed)
	if _, err := zip.Write([]byte(catalogText)); err != nil || zip.Close() != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	testkit.WriteFiles(t, dir, map[string]string{"a.json": catalogText, "a.json.gz": packed.String(), "q.jsonl": queries})
	servers, err := search.LoadCatalog(filepath.Join(dir, "a.json.gz"), filepath.Join(dir, "a.json"))
	if err != nil {
		return search.Report{}, err
	}
	labelled, err := search.LoadQueries(filepath.Join(dir, "q.jsonl"))
	if err != nil {
		return search.Report{}, err
	}
	return search.Run(catalog.New(catalog.Source{Servers: servers}), labelled, 1, countWords)
}

func TestScores(t *testing.T) {
	report, err := score(t, "\ufeff"+files, "\ufeff"+`{"query": "remove folder", "relevant": ["files/delete_directory", "files/delete_directory"]}`+"\r\n\r\n"+
		`{"query": "read", "relevant": ["files/read_file", "files/delete_directory"]}`)
	expect.NoError(t, err)
	if report.Tools != 2 || report.Codemode != (search.Scores{Recall: 0.75, First: 1, MRR: 1}) || report.PlainBM25 != (search.Scores{Recall: 0.25, First: 0.5, MRR: 0.5}) ||
		len(report.Misses) != 1 || report.Misses[0].Missing[0] != "files/delete_directory" {
		t.Errorf("got %+v", report)
	}
}

func TestRequestsWithNoAnswerAreCountedApart(t *testing.T) {
	report, err := score(t, files, `{"query": "read", "relevant": ["files/read_file"]}
		{"query": "weather", "relevant": []}
		{"query": "delete", "relevant": []}`)
	expect.NoError(t, err)
	if report.Queries != 1 || report.Unanswerable != 2 || report.RightlyWeak != 1 || report.WronglyWeak != 0 || report.Codemode.Recall != 1 || report.Tokens == 0 {
		t.Errorf("got %+v", report)
	}
}

func TestOwnRequestsLoad(t *testing.T) {
	for _, path := range []string{"requests.jsonl", "requests-ru-zh.jsonl"} {
		_, err := search.LoadQueries(path)
		expect.NoError(t, err)
	}
}

func TestBadFilesAreExplained(t *testing.T) {
	for _, c := range [][3]string{
		{`[]`, "", "is not a catalog"},
		{`{}`, "", "has no servers"},
		{`{"servers": [{"name": "a/b"}]}`, "", "no slash"},
		{files, "\n", "has no queries"},
		{files, "\nread", "q.jsonl:2: a line has the form"},
		{files, `{"query": "read"}`, "or [] for none"},
		{files, `{"query": "read", "relevant": ["files/raed_file"]}`, "nearest: files/read_file"},
	} {
		if _, err := score(t, c[0], c[1]); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("got %v, want %q", err, c[2])
		}
	}
}

func Example() {
	c := catalog.New(catalog.Source{Servers: []*catalog.Server{{Name: "files", Tools: []*catalog.Tool{{Server: "files", Name: "delete_directory"}}}}})
	report, _ := search.Run(c, []search.Query{{Query: "remove a folder", Relevant: []string{"files/delete_directory"}}}, 5, countWords)
	fmt.Println(report.Codemode.Recall, report.PlainBM25.Recall)
	// Output: 1 0
}

func TestQueriesAsPowerShellSavesThem(t *testing.T) {
	path := filepath.Join(t.TempDir(), "queries.jsonl")
	text := "\xff\xfe" + strings.Join(strings.Split(`{"query": "a", "relevant": ["b/c"]}`+"\r\n", ""), "\x00") + "\x00"
	expect.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	if queries, err := search.LoadQueries(path); err != nil || len(queries) != 1 || queries[0].Query != "a" {
		t.Errorf("got %v, %v", queries, err)
	}
}
