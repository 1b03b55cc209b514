package catalog_test

import (
	"encoding/json"
	"fmt"

	"codemode/catalog"
)

func Example() {
	c := catalog.New(catalog.Source{Servers: []*catalog.Server{{Name: "my-files", Tools: []*catalog.Tool{{
		Server: "my-files", Name: "delete-directory", Description: "Delete a directory.", Destructive: true,
		InputSchema: json.RawMessage(`{"type": "object", "properties": {"path": {"type": "string"}}, "required": ["path"]}`),
	}}}}})
	fmt.Println(c.Search(catalog.Query{Text: "remove a folder"}).Text)
	// Output:
	// // Delete a directory.
	// // Destructive.
	// my_files.delete_directory(args: {path: string}): Promise<unknown>
}
