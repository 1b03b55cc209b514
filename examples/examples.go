// Package examples embeds the example configuration and its skills, so that the demo and the
// benchmark of an installed binary use the very files that a reader sees here.
package examples

import (
	"embed"
	"os"
	"path/filepath"
)

//go:embed codemode.yaml scripts skills
var files embed.FS

// Write copies the files into dir, which must not hold them yet, and returns the configuration's path.
func Write(dir string) (string, error) {
	return filepath.Join(dir, "codemode.yaml"), os.CopyFS(dir, files)
}
