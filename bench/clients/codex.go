package main

import (
	"fmt"
	"strings"

	"codemode/bench/tokens"
)

// codexScript is the least that turns a script of ours into one for Codex's exec, whose calls give
// MCP results and whose scripts print.
const codexScript = `const raw = t => async a => { const [c] = (await t(a ?? {})).content; return c.text ?? c };
const data = t => async a => { const r = await raw(t)(a); try { return JSON.parse(r) } catch { return r } };
const out = await (async () => { %s })();
(out.type == "image" ? image : text)(out)`

// useCodexAlone prints the declarations of exactly the tools that the task needs, in one turn, and
// runs the task's scripts in Codex's own code mode, which has store and load too.
func (m *model) useCodexAlone(preloaded bool) (err error) {
	var names []string
	spellings := []string{"codemode.store(", "store(", "codemode.load(", "load("}
	for _, id := range m.task.Tools() {
		names = append(names, mcpName(id))
		spellings = append(spellings,
			tokens.Spelling(id)+".text(", "raw(tools."+mcpName(id)+")(",
			tokens.Spelling(id)+"(", "data(tools."+mcpName(id)+")(")
	}
	declared := m.Last().Content().Text
	if !preloaded {
		filter := "for (const t of ALL_TOOLS) if (/^(" + strings.Join(names, "|") + ")$/.test(t.name)) text(t.description)"
		if declared, err = m.call("exec", filter); err != nil {
			return err
		}
	}
	for _, name := range names {
		if !strings.Contains(declared, name+"(") {
			return fmt.Errorf("the model is not shown %s in:\n%.2000s", name, declared)
		}
	}
	respell := strings.NewReplacer(spellings...)
	return m.runScripts(func(script string) (string, error) {
		return m.call("exec", fmt.Sprintf(codexScript, respell.Replace(script)))
	})
}
