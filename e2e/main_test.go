// Package e2e drives the built binary from outside, with real clients and servers.
package e2e

import (
	"testing"

	"codemode/internal/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }
