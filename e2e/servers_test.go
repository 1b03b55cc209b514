package e2e

import (
	"bufio"
	"fmt"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
)

// python returns the interpreter that has the packages of python/requirements.txt.
func python(t *testing.T) string {
	t.Helper()
	venv := filepath.Join(testkit.Root(), "e2e", "python", ".venv")
	if _, err := os.Stat(filepath.Join(venv, "installed")); err != nil {
		testkit.Missing(t, "the Python servers, which make test installs")
	}
	return filepath.Join(venv, "bin", "python")
}

func notesScript() string { return filepath.Join(testkit.Root(), "e2e", "python", "notes.py") }

// listening starts a server, and waits until it listens at the address. It ends with stop or the test.
func listening(t *testing.T, address string, command *exec.Cmd) (stop func()) {
	t.Helper()
	command.Stderr = t.Output()
	expect.NoError(t, command.Start())
	stop = sync.OnceFunc(func() {
		_ = command.Process.Kill()
		_ = command.Wait()
	})
	t.Cleanup(stop)
	testkit.Eventually(t, "the server listens", func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	})
	return stop
}

func serveNotes(t *testing.T, transport, address, issuer string) (stop func()) {
	t.Helper()
	_, port, _ := net.SplitHostPort(address)
	return listening(t, address, exec.Command(python(t), notesScript(), transport, port, issuer))
}

func TestFastMCP(t *testing.T) {
	t.Parallel()
	home := testkit.NewHome(t, fmt.Sprintf("mcpServers: {notes: {command: %q, args: [%q, stdio]}}", python(t), notesScript()))
	expect.Contains(t, home.Output("exec", "-e", `return [await notes.greet({name: "you"}), await notes.report({topic: "tides"}),
		await codemode.read("notes", "notes://days/Monday")]`), "Hello, you.", "All about tides.", "Nothing happened on Monday.")

	listed := home.Output("search", "--server", "notes")
	expect.Contains(t, listed, "report", "notes://handbook: Holidays and expenses.", "notes://days/{day}")
	expect.Lacks(t, listed, "confirm_payment")
	expect.Contains(t, home.Output("search", "holiday handbook"), `codemode.read("notes", "notes://handbook")`)
}

func TestFastMCPRestartsUnderASession(t *testing.T) {
	t.Parallel()
	address := testkit.FreeAddress(t)
	stop := serveNotes(t, "http", address, "")
	// This front knows only the revisions that have sessions.
	front := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: address})
	front.ErrorLog = log.New(t.Output(), "", 0)
	var sessions atomic.Int32
	origin := testkit.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Mcp-Method") != "" {
			http.Error(w, "unknown method", http.StatusBadRequest)
			return
		}
		if r.Header.Get("Mcp-Session-Id") == "" {
			sessions.Add(1)
		}
		// Otherwise an answer that begins early closes the request's body, and the proxy gives up.
		_ = http.NewResponseController(w).EnableFullDuplex()
		front.ServeHTTP(w, r)
	}))
	agent := testkit.Agent{URL: testkit.NewHome(t, fmt.Sprintf("mcpServers: {notes: {url: %q}}", origin+"/mcp")).Listen().URL}
	const script = `return notes.greet({name: "you"})`
	expect.Contains(t, agent.Execute(t, script).Text(), "Hello, you.")
	before := sessions.Load()
	stop()
	serveNotes(t, "http", address, "")
	expect.Contains(t, agent.Execute(t, script).Text(), "Hello, you.")
	expect.Equal(t, sessions.Load() > before, true)
}

func TestTheGitServer(t *testing.T) {
	t.Parallel()
	repository := t.TempDir()
	expect.NoError(t, exec.Command(testkit.Need(t, "git"), "init", "-q", repository).Run())
	testkit.WriteFiles(t, repository, map[string]string{"a.txt": "one"})
	home := testkit.NewHome(t, fmt.Sprintf("mcpServers: {git: {command: %q, args: [-m, mcp_server_git]}}", python(t)))
	expect.Contains(t, home.Output("exec", "-e", fmt.Sprintf(`const repo_path = %q
		await git.git_add({repo_path, files: ["a.txt"]})
		await git.git_commit({repo_path, message: "Add the first file"})
		return git.git_log({repo_path})`, repository)), "Add the first file")
}

func TestAToolThatRunsOnlyAsATaskOf2025(t *testing.T) {
	t.Parallel()
	home := testkit.NewHome(t, fmt.Sprintf("mcpServers: {all: {command: %q}}", testkit.NodeBin(t, "mcp-server-everything")))
	expect.Contains(t, home.Output("exec", "-e", `return all.simulate_research_query({topic: "tides"})`), "Research Report: tides")
}

func TestSigningInAtARealProvider(t *testing.T) {
	t.Parallel()
	address, redirect := testkit.FreeAddress(t), testkit.FreeAddress(t)
	_, port, _ := net.SplitHostPort(redirect)
	provider := testkit.NewProvider(t, testkit.ProviderOptions{Clients: []map[string]any{{
		"client_id": "by-hand", "client_secret": "secret-by-hand", "grant_types": []string{"authorization_code", "refresh_token"},
		"redirect_uris": []string{"http://localhost:" + port + "/callback"},
	}}})
	serveNotes(t, "http", address, provider.Issuer)
	// This front spoils a token when told to, as if it had expired.
	front := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: address})
	var spoil atomic.Bool
	origin := testkit.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" && spoil.Swap(false) {
			r.Header.Set("Authorization", "Bearer expired")
		}
		front.ServeHTTP(w, r)
	}))
	home := testkit.NewHome(t, fmt.Sprintf(`
mcpServers:
  registering: {url: "http://%[1]s/mcp"}
  registered: {url: "%[2]s/mcp", oauth: {clientId: by-hand, clientSecret: secret-by-hand, callbackPort: %[3]s, resource: "http://%[1]s/mcp"}}
  service: {url: "http://%[1]s/mcp", oauth: {grant: client_credentials, clientId: %[4]s, clientSecret: %[5]s}}
  mistyped: {url: "http://%[1]s/mcp", oauth: {grant: client_credentials, clientId: %[4]s, clientSecret: not-the-secret}}`,
		address, origin, port, testkit.ProviderClientID, testkit.ProviderClientSecret))

	for server, account := range map[string]string{"registering": "first", "registered": "second"} {
		command := home.Command("login", server)
		command.Stderr = t.Output()
		stdout, _ := command.StdoutPipe()
		expect.NoError(t, command.Start())
		visit, _ := bufio.NewReader(stdout).ReadString('\n')
		if page := provider.SignIn(t, strings.TrimSpace(visit), account); !strings.Contains(page, "Signed in") {
			t.Fatal(page)
		}
		expect.NoError(t, command.Wait())
	}
	expect.Contains(t, home.Output("exec", "-e", "return registering.whoami()"), "first")
	expect.Contains(t, home.Output("exec", "-e", "return service.whoami()"), testkit.ProviderClientID)
	for range 2 { // the second process needs the refresh token that the first was given
		spoil.Store(true)
		expect.Contains(t, home.Output("exec", "-e", "return registered.whoami()"), "second")
		expect.Equal(t, spoil.Load(), false)
	}
	expect.Contains(t, failure(t, home, "exec", "-e", "return mistyped.whoami()"), "invalid_client", "oauth.clientSecret")
}
