// Command codemode puts any number of MCP tools behind two: search and execute.
package main

import (
	"os"

	"codemode/internal/cli"
	"codemode/runtime/source"
)

// version is the newest one of CHANGELOG.md. release/dist.sh reads this line, and the linker may set another.
var version = "v0.2.0"

func main() {
	source.ServeWorker()
	os.Exit(cli.Main(version))
}
