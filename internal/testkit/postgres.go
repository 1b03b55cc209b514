package testkit

import (
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"

	"codemode/internal/testkit/expect"
)

// Cluster is a PostgreSQL server of a test's own.
type Cluster struct {
	bin, dir, address string
}

var sharedCluster struct {
	sync.Mutex
	*Cluster
}

// Postgres returns the URL of a new, empty database on a server that the package's tests share.
func Postgres(t testing.TB) string {
	t.Helper()
	sharedCluster.Lock()
	defer sharedCluster.Unlock()
	if sharedCluster.Cluster == nil {
		sharedCluster.Cluster = newCluster(t, onExit)
	}
	return sharedCluster.NewDatabase(t)
}

// NewCluster starts a server that the test may stop and start.
func NewCluster(t testing.TB) *Cluster {
	t.Helper()
	return newCluster(t, t.Cleanup)
}

func newCluster(t testing.TB, cleanup func(func())) *Cluster {
	t.Helper()
	c := &Cluster{bin: postgresBin(t), address: FreeAddress(t)}
	var err error
	if c.dir, err = os.MkdirTemp("", "codemode-postgres"); err != nil {
		t.Fatal(err)
	}
	cleanup(func() {
		_ = c.command("pg_ctl", "stop", "-m", "immediate").Run()
		_ = os.RemoveAll(c.dir)
	})
	if os.Geteuid() == 0 {
		run(t, exec.Command("chown", "nobody", c.dir))
	}
	run(t, c.command("initdb", "--no-sync", "--auth=trust", "--username=test", "--encoding=UTF8", "--locale=C"))
	c.Start(t)
	return c
}

// postgresBin looks where Debian keeps the server's programs, and then on PATH.
func postgresBin(t testing.TB) string {
	t.Helper()
	if found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb"); len(found) > 0 {
		return filepath.Dir(found[len(found)-1])
	}
	return filepath.Dir(Need(t, "initdb"))
}

// Start brings the server up and waits for it.
func (c *Cluster) Start(t testing.TB) {
	t.Helper()
	_, port, _ := net.SplitHostPort(c.address)
	settings := "-p " + port + " -c listen_addresses=127.0.0.1 -c unix_socket_directories= -c fsync=off -c max_connections=200"
	run(t, c.command("pg_ctl", "start", "-w", "-l", filepath.Join(c.dir, "log"), "-o", settings))
}

// Stop takes the server down as a crash would.
func (c *Cluster) Stop(t testing.TB) {
	t.Helper()
	run(t, c.command("pg_ctl", "stop", "-w", "-m", "immediate"))
}

// NewDatabase creates an empty database and returns its URL.
func (c *Cluster) NewDatabase(t testing.TB) string {
	t.Helper()
	url := func(database string) string {
		return fmt.Sprintf("postgres://test@%s/%s?sslmode=disable", c.address, database)
	}
	conn, err := pgx.Connect(t.Context(), url("postgres"))
	expect.NoError(t, err)
	defer func() { _ = conn.Close(t.Context()) }()
	name := "test_" + strings.ToLower(rand.Text())
	if _, err := conn.Exec(t.Context(), "CREATE DATABASE "+name); err != nil {
		t.Fatal(err)
	}
	return url(name)
}

func (c *Cluster) command(program string, args ...string) *exec.Cmd {
	words := append([]string{filepath.Join(c.bin, program), "-D", filepath.Join(c.dir, "data")}, args...)
	if os.Geteuid() == 0 { // PostgreSQL refuses to run as root
		words = append([]string{"setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups"}, words...)
	}
	command := exec.Command(words[0], words[1:]...)
	command.Dir = c.dir
	return command
}

func run(t testing.TB, command *exec.Cmd) {
	t.Helper()
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", command, err, output)
	}
}
