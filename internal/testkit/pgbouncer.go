package testkit

import (
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"codemode/internal/testkit/expect"
)

// PgBouncer starts the pooler, in transaction mode, before a database that Postgres returned, and
// returns the URL through it. Its few connections take turns, so nothing that a session leaves behind is found again.
func PgBouncer(t testing.TB, database string) string {
	t.Helper()
	program := Need(t, "pgbouncer")
	location, err := url.Parse(database)
	expect.NoError(t, err)
	dir, address := t.TempDir(), FreeAddress(t)
	_, port, _ := net.SplitHostPort(address)
	WriteFiles(t, dir, map[string]string{"pgbouncer.ini": fmt.Sprintf(`[databases]
* = host=%s port=%s user=%s
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %s
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = 3
server_round_robin = 1
`, location.Hostname(), location.Port(), location.User.Username(), port)})

	command := exec.Command(program, filepath.Join(dir, "pgbouncer.ini"))
	if os.Geteuid() == 0 { // PgBouncer refuses to stay root
		command.Args = append(command.Args, "--user=nobody")
	}
	var log strings.Builder
	command.Stderr = &log
	expect.NoError(t, command.Start())
	t.Cleanup(func() {
		_, _ = command.Process.Kill(), command.Wait()
		if t.Failed() {
			t.Logf("PgBouncer said:\n%s", &log)
		}
	})
	Eventually(t, "PgBouncer listens", func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	})
	location.Host = address
	return location.String()
}
