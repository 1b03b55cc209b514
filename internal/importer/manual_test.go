package importer

import (
	"reflect"
	"regexp"
	"testing"

	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
)

func TestTheManualPrintsTheEntriesThatImportWrites(t *testing.T) {
	page := testkit.ReadFile(t, "../../docs/clients.md")
	for _, client := range []Client{ClaudeCode, ClaudeDesktop, Codex, Cursor, Gemini, OpenCode, VSCode, Windsurf, Zed} {
		block := regexp.MustCompile("(?s)### " + string(client) + "\n(?:[^#]|\\w#)*?```(\\w+)\n(.*?)```").FindStringSubmatch(page)
		if block == nil {
			t.Fatalf("the page has no entry for %s", client)
		}
		printed, err := parse("entry."+block[1], []byte(block[2]))
		expect.NoError(t, err)
		snippet := client.snippet(client.spell((&Source{Client: client}).entry([]string{"codemode", "serve"}, nil)))
		written, err := parse("entry."+block[1], []byte(snippet))
		expect.NoError(t, err)
		if !reflect.DeepEqual(plain(printed), plain(written)) {
			t.Errorf("for %s the page has\n%sand import writes\n%s", client, block[2], snippet)
		}
	}
}
