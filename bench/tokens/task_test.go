package tokens

import (
	"strings"
	"testing"
)

const validTask = `tasks:
  - name: a
    prompt: p
    find: [{query: q, tools: [s/t]}]
    turns: [[{call: s/t, as: first}], [{call: s/t, args: {id: "{{first.id}}"}}]]
    scripts: [return 1]
    sees: ["1"]
`

func TestTaskFiles(t *testing.T) {
	if _, err := ParseTasks([]byte("\ufeff" + strings.ReplaceAll(validTask, "\n", "\r\n"))); err != nil {
		t.Errorf("a file with a BOM and CRLF: %v", err)
	}
	for _, c := range []struct{ from, to, want string }{
		{validTask, "", "no tasks"},
		{"scripts", "script", "field script not found"},
		{`sees: ["1"]`, "", "nothing checks"},
		{"tools: [s/t]", "tools: [s.t]", "server/tool"},
		{"tools: [s/t]", "tools: [s/u]", "no entry of find"},
		{"as: first", "as: other", "{{first}}"},
		{"tasks:\n", validTask, "same name"},
	} {
		if _, err := ParseTasks([]byte(strings.Replace(validTask, c.from, c.to, 1))); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q to %q: got %v, want %q", c.from, c.to, err, c.want)
		}
	}
}

func TestReferences(t *testing.T) {
	results := map[string]string{"r": `{"id":9007199254740993,"name":"<a>","tags":["x"]}`, "text": "keeps {{r}}"}
	got, err := FillArguments(map[string]any{"a": "{{r.id}}", "b": []any{"{{r.name}} #{{r.id}}", 1}, "c": "{{r.tags}}", "d": "{{text}}"}, results)
	if want := `{"a":9007199254740993,"b":["<a> #9007199254740993",1],"c":["x"],"d":"keeps {{r}}"}`; got != want || err != nil {
		t.Errorf("got %s (%v), want %s", got, err, want)
	}
	if _, err := FillArguments(map[string]any{"a": "{{r.missing}}"}, results); err == nil {
		t.Error("a missing field went unnoticed")
	}
}
