package script

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"codemode/catalog"
	"codemode/jsengine"
)

// mayListKeys reports whether a script could list an object's own keys. Making a tool's fields its
// own, or knowing a server's tools, takes time that only such a script is asked to spend.
func mayListKeys(code string) bool {
	return slices.ContainsFunc([]string{"...", "Object", "Reflect", "structuredClone", "OwnProperty", " in ", "delete "},
		func(sign string) bool { return strings.Contains(code, sign) })
}

// catalogForScript lists [server, is it OpenAPI, tool names] in the order of Catalog.Tools.
func catalogForScript(known *catalog.Catalog) jsengine.JSON {
	list := []byte("[")
	for _, server := range known.Servers() {
		if len(server.Tools) == 0 {
			continue
		}
		if len(list) > 1 {
			list = append(list, ',')
		}
		list, _ = jsontext.AppendQuote(append(list, '['), server.Name)
		if server.Tools[0].Operation != nil {
			list = append(list, ",true,["...)
		} else {
			list = append(list, ",false,["...)
		}
		for _, tool := range server.Tools {
			list, _ = jsontext.AppendQuote(list, tool.Name)
			list = append(list, ',')
		}
		list = append(list[:len(list)-1], "]]"...)
	}
	return append(list, ']')
}

// toolField returns one field of an item of `tools`, or nil if the tool has none.
func toolField(tool *catalog.Tool, field string) any {
	switch {
	case field == "description":
		return tool.Description
	case field == "inputSchema" && len(tool.InputSchema) == 0:
		return jsengine.JSON(`{"type":"object"}`)
	case field == "inputSchema":
		return jsengine.JSONOrText(tool.InputSchema)
	case field == "outputSchema" && len(tool.OutputSchema) > 0:
		return jsengine.JSONOrText(tool.OutputSchema)
	case tool.Operation == nil:
	case field == "method":
		return tool.Operation.Method
	case field == "path":
		return tool.Operation.Path
	case field == "tags":
		return toScript(append([]string{}, tool.Operation.Tags...))
	}
	return nil
}
