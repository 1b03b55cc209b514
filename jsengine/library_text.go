package jsengine

import (
	"codemode/jsengine/internal/csv"
	"codemode/jsengine/internal/diff"
	"codemode/jsengine/internal/native"
	"codemode/jsengine/internal/qjs"
	"codemode/jsengine/internal/yaml"
)

// write answers a call (value, options) with the text that a writer makes of their JSON.
func (c *libraryCall) write(writer func(budget native.Budget, value, options []byte) ([]byte, error)) (qjs.Value, error) {
	value, err := c.json(0)
	if err != nil {
		return qjs.Undefined, err
	}
	options, err := c.json(1)
	if err != nil {
		return qjs.Undefined, err
	}
	text, err := writer(c, value, options)
	if err != nil {
		return qjs.Undefined, err
	}
	return c.js.NewString(text), nil
}

func (c *libraryCall) parseCSV() (qjs.Value, error) {
	options, err := c.json(1)
	if err != nil {
		return qjs.Undefined, err
	}
	text := c.text(0)
	return c.js.NewTable(len(text), func(table *qjs.Table) error { return csv.Parse(c, text, options, table) })
}

func (c *libraryCall) writeCSV() (qjs.Value, error) { return c.write(csv.Write) }

func (c *libraryCall) parseYAML() (qjs.Value, error) {
	documents, err := yaml.Parse(c, c.text(0))
	if err != nil {
		return qjs.Undefined, err
	}
	return c.js.Decode(documents)
}

func (c *libraryCall) writeYAML() (qjs.Value, error) { return c.write(yaml.Write) }

func (c *libraryCall) diff() (qjs.Value, error) {
	options, err := c.json(2)
	if err != nil {
		return qjs.Undefined, err
	}
	text, err := diff.Unified(c, c.text(0), c.text(1), options)
	if err != nil {
		return qjs.Undefined, err
	}
	return c.js.NewString(text), nil
}
