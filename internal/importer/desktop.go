package importer

import (
	"path/filepath"
	"regexp"

	"go.yaml.in/yaml/v3"

	"codemode/internal/config/document"
)

// desktopToolID is how Claude Desktop names a tool of a local server. A hash of its definition may follow.
var desktopToolID = regexp.MustCompile(`^(?:local:)?(.+):(.+?)(?:-[0-9a-f]{32})?$`)

// readClaudeDesktop reads the tools that are switched off inside the app, for any of its accounts.
// The file is not documented, so both a list of tools and a map of switches count.
func (p *policy) readClaudeDesktop() {
	switchOff := func(id *yaml.Node) {
		if parts := desktopToolID.FindStringSubmatch(id.Value); parts != nil {
			p.rules = append(p.rules, rule{verdict: deny, tools: byPair(parts[1], parts[2])})
		}
	}
	toggles := p.read(filepath.Dir(p.source.Path), "mcp-user-tool-toggles.json")
	for _, account := range document.Entries(at(toggles, "owners")) {
		for _, id := range itemsAt(account.Value) {
			switchOff(id)
		}
		for _, toggle := range document.Entries(account.Value) {
			if toggle.Value.Value == "false" {
				switchOff(toggle.Key)
			}
		}
	}
	p.note("Choices about tools that Claude keeps only in your account, and an organization's rules, do not carry over. List such tools under disabledTools.")
}
