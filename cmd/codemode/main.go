// Command codemode puts any number of MCP tools behind two: search and execute.
package main

import (
	"os"

	"codemode/internal/cli"
	"codemode/runtime/source"
)

// version is set by the linker for a release.
var version string

func main() {
	source.ServeWorker()
	os.Exit(cli.Main(version))
}
