package scripts

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"

	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
)

func TestSignatures(t *testing.T) {
	for tags, want := range map[string]string{
		`@param {string} b Its key.` + "\n * @param {number} [a=3] - How far.": `{"b":{"type":"string","description":"Its key."},"a":{"type":"number","description":"How far. Default: 3"}},"required":["b"]`,
		`@param {"open" | 'closed'} state`:                                     `{"state":{"type":"string","enum":["open","closed"]}},"required":["state"]`,
		`@param {Array.<String>=} ids`:                                         `{"ids":{"type":"array","items":{"type":"string"}}},"add`,
		`@param {?integer} id`:                                                 `{"id":{"anyOf":[{"type":"integer"},{"type":"null"}]}}`,
		`@param {{a: boolean, b?: 1 | 2}[]} rows`:                              `"items":{"type":"object","properties":{"a":{"type":"boolean"},"b":{"type":"number","enum":[1,2]}},"required":["a"],"additionalProperties":false}`,
		`@param {Record<string, number>} sums`:                                 `{"sums":{"type":"object","additionalProperties":{"type":"number"}}}`,
		`@param anything`:                                                      `{"anything":{}}`,
		"@param {object} options\n * @param {string} options.name":             `{"type":"object","properties":{"name":{"type":"string"}},"required":["name"]`,
		"@param {object} filter\n * @param {string} filter.name":               `"properties":{"filter":{"type":"object","properties":{"name"`,
	} {
		tool, err := describe("// A licence.\n/**\n * Do it.\n * " + tags + "\n */\nexport default async function ({filter}) {}")
		expect.NoError(t, err)
		expect.Equal(t, tool.Description, "Do it.")
		expect.Contains(t, string(tool.InputSchema), want)
	}
	tool, err := describe("/** Mail ann@example.test. @readOnly @returns {Promise<string[]>} */")
	expect.NoError(t, err)
	expect.Equal(t, [3]any{tool.Description, tool.ReadOnly, string(tool.OutputSchema)}, [3]any{"Mail ann@example.test.", true, `{"type":"array","items":{"type":"string"}}`})
}

func TestArgumentsTakenOneByOneAreRefused(t *testing.T) {
	for code, refused := range map[string]bool{
		"export default async function (project, days) {}":                       true,
		"export default function count(project: string) {}":                      true,
		"export default async project => 1":                                      true,
		"// Count.\nasync (project = 'a') => 1":                                  true,
		"module.exports = (project) => 1":                                        true,
		"export default async (input) => input.project":                          false,
		"function page(project) {}\nexport default ({project}) => page(project)": false,
	} {
		_, err := describe("/** Count. @param {string} project */\n" + code)
		if (err != nil) != refused {
			t.Errorf("%s: %v", code, err)
		}
	}
}

func TestAnyCommentGivesASchemaOrAnError(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 6))
	pieces := strings.Fields(`{ { } } [ ] ( ) < > | ? = : , . " ' "a" 1 -0.5 007 string Array Record a a.b undefined @param @ é \`)
	for range 5000 {
		comment := "/** Do it.\n@param "
		for range random.IntN(12) {
			comment += pieces[random.IntN(len(pieces))] + " "[:random.IntN(2)]
		}
		if tool, err := describe(comment + " */"); err == nil && !json.Valid(tool.InputSchema) {
			t.Fatalf("%s gave %s", comment, tool.InputSchema)
		}
	}
}

func TestABrokenFileCostsOnlyItself(t *testing.T) {
	dir := t.TempDir()
	testkit.WriteFiles(t, dir, map[string]string{
		"good.JS": "\ufeff/**\r\n * Fine.\r\n * @param {string} a\r\n */\r\n1", "good.ts": "/** Again. */", "bare.js": "return 1",
		"odd.js": "\n/**\n * Odd.\n *\n * @param {Date} when\n */", "README.md": "", ".draft.js": "", "types.d.ts": "",
	})
	files, flaws, err := Read(dir)
	expect.NoError(t, err)
	expect.Equal(t, [3]any{len(files), files[0].Tool.Name, len(flaws)}, [3]any{1, "good", 3})
	for _, want := range []string{"bare.js: it needs a comment", "good.ts: good.JS has the same name", `odd.js: line 5: "Date" is no type`} {
		expect.Contains(t, strings.Join(flaws, "\n"), want)
	}
}

func TestCreateNeverOverwrites(t *testing.T) {
	dir := t.TempDir() + "/new"
	_, err := Create(dir, "open_tickets", "return 1")
	expect.NoError(t, err)
	for name, want := range map[string]string{"Open_Tickets": "exists already", "../escape": "cannot name a script"} {
		if _, err := Create(dir, name, "return 2"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", name, err)
		}
	}
	files, _, _ := Read(dir)
	expect.Equal(t, [2]any{len(files), files[0].Tool.Description}, [2]any{1, "open tickets"})
	expect.Contains(t, files[0].Source, "\nreturn 1\n")
}
