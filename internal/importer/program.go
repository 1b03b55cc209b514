package importer

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"

	"github.com/moby/sys/atomicwriter"
)

// cachedProgram matches the places from which npx, pnpm dlx, bunx and go run start a program.
var cachedProgram = regexp.MustCompile(`/(_npx|dlx|bunx-[^/]+)/(.+/)?node_modules/|/go-build\d*/|/[0-9a-f]{64}-d/`)

// inCache reports whether the program will be gone once a cache is cleared.
func inCache(program string) bool { return cachedProgram.MatchString(filepath.ToSlash(program)) }

// copyProgram returns the path of a copy in the data folder. The path is the same for each version,
// so a later import upgrades every client.
func copyProgram(program, dataDir string, dryRun bool) (string, error) {
	path := filepath.Join(dataDir, "bin", filepath.Base(program))
	if dryRun {
		return path, nil
	}
	content, err := os.ReadFile(program)
	if err != nil {
		return "", err
	}
	// Windows cannot replace a program that runs, so one that is the same is left alone.
	if old, err := os.ReadFile(path); err == nil && bytes.Equal(old, content) {
		return path, nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	if err := atomicwriter.WriteFile(path, content, 0o700); err != nil {
		return "", fmt.Errorf("cannot copy the program out of its cache, so no client's file was changed; if a client runs it, quit that first: %w", err)
	}
	return path, nil
}
