// Package conformance_test runs the official MCP conformance suite against both of our sides.
package conformance_test

import (
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"codemode/internal/testkit"
)

const (
	legacy = "2025-11-25"
	modern = "2026-07-28"
)

func TestMain(m *testing.M) { testkit.Main(m) }

// suite returns a function that runs the suite's command, and fails the test if that fails.
func suite(t *testing.T) func(t *testing.T, args ...string) {
	program := testkit.NodeBin(t, "conformance")
	version, _ := exec.Command("node", "--version").Output()
	major, _, _ := strings.Cut(strings.TrimPrefix(string(version), "v"), ".")
	if number, _ := strconv.Atoi(major); number < 22 {
		testkit.Missing(t, "Node 22 or later")
	}
	return func(t *testing.T, args ...string) {
		t.Helper()
		cmd := exec.CommandContext(t.Context(), program, args...)
		cmd.Dir = t.TempDir()
		if output, err := cmd.CombinedOutput(); err != nil {
			t.Errorf("%v\n%s", err, output)
		}
	}
}

func TestClientScenarios(t *testing.T) {
	run := suite(t)
	driver := filepath.Join(t.TempDir(), "driver")
	if output, err := exec.Command("go", "build", "-o", driver, "./driver").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	const both = `tools_call json-schema-2020-12-preservation
		auth/metadata-default auth/metadata-var1 auth/metadata-var2 auth/metadata-var3 auth/basic-cimd auth/pre-registration
		auth/scope-from-www-authenticate auth/scope-from-scopes-supported auth/scope-omitted-when-undefined
		auth/scope-step-up auth/scope-retry-limit
		auth/token-endpoint-auth-basic auth/token-endpoint-auth-post auth/token-endpoint-auth-none `
	for revision, scenarios := range map[string]string{
		"2025-03-26": "auth/2025-03-26-oauth-metadata-backcompat auth/2025-03-26-oauth-endpoint-fallback",
		legacy:       both + "initialize sse-retry elicitation-sep1034-client-defaults",
		modern: both + `request-metadata http-standard-headers http-custom-headers http-invalid-tool-headers
			sep-2322-client-request-state json-schema-ref-no-deref
			auth/resource-mismatch auth/offline-access-scope auth/offline-access-not-supported
			auth/authorization-server-migration auth/metadata-issuer-mismatch
			auth/iss-supported auth/iss-not-advertised auth/iss-supported-missing auth/iss-wrong-issuer
			auth/iss-unexpected auth/iss-normalized auth/client-credentials-basic`,
	} {
		for scenario := range strings.FieldsSeq(scenarios) {
			t.Run(revision+"/"+scenario, func(t *testing.T) {
				t.Parallel()
				run(t, "client", "--command", driver, "--scenario", scenario, "--spec-version", revision)
			})
		}
	}
}
