package config

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"

	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
	"codemode/proxy"
)

const schemaPath = "../../codemode.schema.json"

func TestSchemaAndDocsHaveTheLoadersKeys(t *testing.T) {
	type section struct{ Properties map[string]any }
	var schema struct {
		section
		Defs map[string]section `json:"$defs"`
	}
	expect.NoError(t, json.Unmarshal([]byte(testkit.ReadFile(t, schemaPath)), &schema))
	schema.Defs["top"] = schema.section
	r := newReader("", "")
	loader := map[string]fields{
		"top":    r.topFields(nil, nil),
		"server": r.serverFields(&entry{}),
		"oauth":  r.oauthFields(&entry{}, func(*string) func(value) { return nil }),
		"gate":   r.gateFields(&proxy.Gate{}, &projects{}),
		"tenant": r.tenantFields(nil, nil, nil),
		"http":   r.httpFields(),
	}
	for _, name := range []string{"limits", "capacity", "retention", "oidc"} {
		loader[name] = r.settingFields(name)
	}
	docs := testkit.ReadFile(t, "../../docs/configuration.md")
	for name, section := range schema.Defs {
		equal(t, slices.Sorted(maps.Keys(section.Properties)), slices.Sorted(maps.Keys(loader[name])))
		for key := range loader[name] {
			if !strings.Contains(docs, key+"`") && !strings.Contains(docs, "`"+key+".") {
				t.Errorf("the docs do not mention %s in %s", key, name)
			}
		}
	}
}

func TestSchemaAndLoaderAgreeOnFiles(t *testing.T) {
	schema, err := jsonschema.NewCompiler().Compile(schemaPath)
	expect.NoError(t, err)
	files := map[string]bool{
		testkit.ReadFile(t, "../../examples/codemode.yaml"): true,
		"limits: {cpu: soon}":                               false,
		"limits: {cups: 1s}":                                false,
		"defaultBudgets: {a: 0}":                            false,
		"tenants: {a/b: {}}":                                false,
	}
	for _, block := range strings.Split(testkit.ReadFile(t, "../../docs/configuration.md"), "```yaml\n")[1:] {
		example, _, _ := strings.Cut(block, "```")
		files[example] = true
	}
	for text, valid := range files {
		var instance any
		expect.NoError(t, yaml.Unmarshal([]byte(text), &instance))
		_, loadErr := Parse([]byte(text), testOptions)
		if schemaErr := schema.Validate(instance); (schemaErr == nil) != valid || (loadErr == nil) != valid {
			t.Errorf("%s\nschema: %v\nloader: %v", text, schemaErr, loadErr)
		}
	}
}
