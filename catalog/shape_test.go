package catalog_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"codemode/catalog"
)

func TestLearn(t *testing.T) {
	for _, c := range []struct{ results, want string }{
		{`""`, "string"},
		{`{"id": 9007199254740993, "ok": true, "rows": []}`, "{id: bigint; ok: boolean; rows: unknown[]}"},
		{`[{"a": 1, "b": null}, {"a": "x"}, 7]`, "({a: string | number; b?: null} | number)[]"},
		{`{"a": 1} ; {"a": 1, "next-page": "x"} ; null`, `{a: number; "next-page"?: string} | null`},
		{`{"sha256": "", "htmlUrl": "", "@type": "", "line1": 1}`, `{sha256: string; htmlUrl: string; "@type": string; line1: number}`},
		{`{"result": "x"} ; {"error": "y"}`, "{result?: string; error?: string}"},
		{`{"sales@example.com": 1}`, "Record<string, number>"},
		{`{"PROJ-12": {"open": true}}`, "Record<string, {open: boolean}>"},
		{`{"2026-01-02": 1} ; {"total": "x"}`, "Record<string, string | number>"},
		{`{"src/main.go": ""}`, "Record<string, string>"},
		{`{"U024BE7LH": 1}`, "Record<string, number>"},
		{`{"New York": 1}`, "Record<string, number>"},
		{`{"USD": 1, "EUR": 2, "JPY": 3}`, "Record<string, number>"},
		{`{"oslo": {"age": 1}, "lima": {"age": 2}, "rome": {"age": 3}}`, "Record<string, {age: number}>"},
		{`{"oslo": {"age": 1}} ; {"lima": {"age": 2}}`, "Record<string, {age: number}>"},
		{`{"oslo": 1, "lima": 2}`, "Record<string, number>"},
		{`{"oslo": 1} ; {"lima": 2}`, "Record<string, number>"},
		{`{"total": 3, "ann_lee": 1, "Иван": null}`, "Record<string, number | null>"},
		{`{"oslo": {"age": 1}, "lima": {"city": ""}}`, "Record<string, {age?: number; city?: string}>"},
		{`{"Oslo": 1}`, "Record<string, number>"},
		{`{"user_NffrFeUfNVHib": 1}`, "Record<string, number>"},
		{`{"user_42": true}`, "Record<string, boolean>"},
		{`{"user1": true, "user2": true}`, "Record<string, boolean>"},
		{`{"width": 1, "height": 2, "dpi": 3}`, "{width: number; height: number; dpi: number}"},
		{`{"x": 1, "y": 2}`, "{x: number; y: number}"},
		{`{"zoneId": "", "entries": ""}`, "{zoneId: string; entries: string}"},
		{`{"slept": 1}`, "{slept: number}"},
	} {
		var shape *catalog.Shape
		for result := range strings.SplitSeq(c.results, " ; ") {
			shape, _ = catalog.Learn(shape, []byte(result))
		}
		if got := shape.String(); got != c.want {
			t.Errorf("%s: got %s, want %s", c.results, got, c.want)
		}
	}
}

func TestLearnReadsOnlyTheStartOfAHugeResult(t *testing.T) {
	row := fmt.Sprintf(`{"text": %q, "id": 1},`, strings.Repeat("x", 50000))
	huge := []byte(`{"rows": [` + strings.Repeat(row, 200) + `{"late": 1}]}`)
	if shape, _ := catalog.Learn(nil, huge); shape.String() != "{rows: {text: string; id: number}[]}" {
		t.Errorf("got %s", shape)
	}
}

func FuzzLearn(f *testing.F) {
	f.Add([]byte(`{"a": [{"b": "SECRET"}], "c": {"1": 2}}`), []byte(`{"a": [1], "d": "SECRET"}`))
	f.Add([]byte(strings.Repeat("[", 500)), []byte(`{"a": 1, "a": "x"}`))
	f.Fuzz(func(t *testing.T, first, second []byte) {
		old, _ := catalog.Learn(nil, first)
		before, _ := json.Marshal(old)
		shape, changed := catalog.Learn(old, second)
		if after, _ := json.Marshal(old); string(before) != string(after) || changed == (shape == old) {
			t.Fatalf("the old shape changed, or the change was misreported: %s, %s", before, after)
		}
		stored, _ := json.Marshal(shape)
		var loaded *catalog.Shape
		if err := json.Unmarshal(stored, &loaded); err != nil || loaded.String() != shape.String() {
			t.Fatalf("%s does not load: %v", stored, err)
		}
		quoted, _ := json.Marshal(map[string]string{"text": "SECRET" + string(second)})
		if shape, _ = catalog.Learn(nil, quoted); shape.String() != "{text: string}" {
			t.Fatalf("a value changed the shape: %s", shape)
		}
		if _, changed := catalog.Learn(shape, quoted); changed {
			t.Fatal("the same result taught something twice")
		}
	})
}

func TestOnlyWhatGeneralisesIsLearned(t *testing.T) {
	for _, c := range []struct{ tool, args, result, want string }{
		{"get_repo", `{}`, `{"message": "Not Found", "documentation_url": "x"}`, "unknown"},
		{"get_repo", `{}`, `{"statusCode": 404, "body": "x"}`, "unknown"},
		{"get_repo", `{}`, `{"ok": false, "error": "channel_not_found"}`, "unknown"},
		{"get_repo", `{}`, `{"errors": [{"message": "x"}], "data": null}`, "unknown"},
		{"get_repo", `{}`, `{"status": 200, "error": null}`, "{status: number; error: null}"},
		{"get_job", `{}`, `{"id": 1, "error": "x"}`, "{id: number; error: string}"},
		{"read_file", `{"path": "package.json"}`, `{"name": "x"}`, "unknown"},
		{"fetch", `{"url": "x"}`, `{"name": "x"}`, "unknown"},
		{"get_file_info", `{"path": "x"}`, `{"size": 1}`, "{size: number}"},
		{"query", `{"sql": "select * from t"}`, `[{"id": 1, "name": "x"}]`, "Record<string, unknown>[]"},
		{"read_query", `{"query": "SELECT 1"}`, `{"rows": [{"id": 1}], "rowCount": 1}`, "{rows: Record<string, unknown>[]; rowCount: number}"},
		{"query", `{"sql": "select count(*) from t"}`, `{"count": 1}`, "Record<string, unknown>"},
		{"graphql", `{"query": "{ viewer { id } }"}`, `{"data": {"viewer": {"id": 1}}}`, "{data: Record<string, unknown>}"},
		{"search", `{"query": "open bugs"}`, `[{"id": 1}]`, "{id: number}[]"},
	} {
		shape, _ := catalog.LearnFromCall(nil, &catalog.Tool{Name: c.tool}, []byte(c.args), []byte(c.result))
		if got := shape.String(); got != c.want {
			t.Errorf("%s %s: got %s, want %s", c.tool, c.result, got, c.want)
		}
	}
}

func TestASignatureSaysHowSureItsResultTypeIs(t *testing.T) {
	var shape *catalog.Shape
	tool := &catalog.Tool{Server: "s", Name: "get"}
	c := catalog.New(catalog.Source{Observed: func(string) *catalog.Shape { return shape }})
	for i, want := range []string{"one call only", "two calls only", "earlier calls", "earlier calls"} {
		var changed bool
		shape, changed = catalog.LearnFromCall(shape, tool, nil, []byte(`{"id": 1}`))
		if got := c.Signature(tool); !strings.Contains(got, want) || changed != (i < 3) {
			t.Errorf("after %d results, changed is %v: %s", i+1, changed, got)
		}
	}
}
