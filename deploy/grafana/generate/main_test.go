package main

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"codemode/internal/testkit/expect"
)

func TestCommittedDashboardsAreCurrent(t *testing.T) {
	files, err := render()
	expect.NoError(t, err)
	for name, want := range files {
		if got, err := os.ReadFile(filepath.Join("..", "dashboards", name)); err != nil || !bytes.Equal(got, want) {
			t.Errorf("%s is out of date (%v); run go generate ./deploy/...", name, err)
		}
	}
}
