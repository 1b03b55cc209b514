package e2e

import (
	"fmt"
	"path/filepath"
	"testing"

	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
)

// Both servers read a file, change it and write it back.
func TestTheOfficialServersKeepWritesThatAreMadeTogether(t *testing.T) {
	dir := t.TempDir()
	testkit.WriteFiles(t, dir, map[string]string{"notes.txt": "a\nb\nc\nd\n"})
	home := testkit.NewHome(t, fmt.Sprintf(`{"mcpServers": {
		"memory": {"command": %q, "env": {"MEMORY_FILE_PATH": %q}},
		"files": {"command": %q, "args": [%q]}}}`,
		testkit.NodeBin(t, "mcp-server-memory"), filepath.Join(dir, "memory.jsonl"), testkit.NodeBin(t, "mcp-server-filesystem"), dir))

	got := home.Output("exec", "-e", fmt.Sprintf(`const path = %q;
		const results = await Promise.all([
			...[..."abcde"].map(name => memory.create_entities({entities: [{name, entityType: "letter", observations: []}]})),
			...[..."abcd"].map(oldText => files.edit_file({path, edits: [{oldText, newText: oldText.toUpperCase()}]})),
			memory.read_graph(),
		]);
		const spoilt = await files.write_file({path, content: await files.read_text_file({path}) + "\n"}).catch(e => e.name);
		return results.at(-1).entities.map(e => e.name).join("") + " " + spoilt`, filepath.Join(dir, "notes.txt")))
	expect.Equal(t, got, "abcde TypeError")
	expect.Equal(t, testkit.ReadFile(t, dir, "notes.txt"), "A\nB\nC\nD\n")
}
