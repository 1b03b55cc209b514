package server_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
)

var update = flag.Bool("update", false, "rewrite the answers in testdata/conversations")

// TestConversations plays each file of testdata/conversations, which shows what a model reads.
// Its sections, in order:
//
//	codemode.yaml, or any path   a file; the server "mock" is always configured
//	execute                      a script
//	search, resume, cancel       a call's arguments as JSON; resume and cancel take the last run
//	approve, deny                an operator's decision on the last run
//	answer                       the answer to the call before it, with RUN for the run's id
func TestConversations(t *testing.T) {
	paths, err := filepath.Glob("testdata/conversations/*.txtar")
	if err != nil || len(paths) == 0 {
		t.Fatal("no conversations", err)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			archive, err := txtar.ParseFile(path)
			expect.NoError(t, err)
			play(t, archive)
			if *update {
				expect.NoError(t, os.WriteFile(path, txtar.Format(archive), 0o644))
			}
		})
	}
}

func play(t *testing.T, archive *txtar.Archive) {
	settings, files := oneUser, map[string]string{}
	for _, section := range archive.Files {
		if section.Name == "codemode.yaml" {
			settings += string(section.Data)
		} else if strings.Contains(section.Name, "/") {
			files[section.Name] = string(section.Data)
		}
	}
	f := serve(t, settings, files)
	var reply testkit.Reply
	run := "RUN"
	for i, section := range archive.Files {
		text := strings.TrimSpace(string(section.Data))
		switch section.Name {
		case "execute":
			reply = f.local.Execute(t, strings.ReplaceAll(text, "RUN", run))
			run = reply.Run("id")
		case "search":
			var args object
			expect.NoError(t, json.Unmarshal(section.Data, &args))
			reply = f.local.Call(t, "search", args)
		case "resume", "cancel":
			reply = f.local.Call(t, "execute", object{section.Name: run})
		case "approve", "deny":
			_, err := f.app.Runtime.Decide(t.Context(), run, section.Name == "approve", "operator")
			expect.NoError(t, err)
		case "answer":
			got := strings.NewReplacer(run, "RUN", f.dir, "DIR").Replace(transcript(reply))
			archive.Files[i].Data = []byte(got + "\n")
			if got != text && !*update {
				t.Errorf("section %d differs; if that is meant, run the test with -update\n--- got\n%s\n--- want\n%s", i+1, got, text)
			}
		}
	}
}

func transcript(reply testkit.Reply) string {
	var lines []string
	if reply.Get("result.isError").Bool() {
		lines = append(lines, "[error]")
	}
	for _, block := range reply.Get("result.content").Array() {
		if kind := block.Get("type").Str; kind == "text" {
			lines = append(lines, block.Get("text").Str)
		} else {
			lines = append(lines, fmt.Sprintf("[%s %s]", kind, block.Get("mimeType")))
		}
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}
