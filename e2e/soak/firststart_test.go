//go:build linux

package soak

import (
	"database/sql"
	"os"
	"path/filepath"
	"testing"
	"time"

	_ "modernc.org/sqlite" // registers the "sqlite" driver

	"codemode/internal/testkit"
)

// TestKillDuringFirstStart kills codemode on a new data folder: first within the migration, which is
// too short to hit by the clock, then at any moment before it is ready.
func TestKillDuringFirstStart(t *testing.T) {
	t.Parallel()
	unharmed, began := newKilling(t, ""), time.Now()
	launch(t, unharmed.home).awaitReady(t).kill()
	startUp, migrated := time.Since(began), unharmed.logSize()

	var schemas tally
	d := newDice(0)
	for range max(1, *kills/5) {
		k := newKilling(t, "")
		written := d.Int64N(migrated)
		k.killWhen(func() bool { return k.logSize() > written })
		schemas.add("at schema version " + k.schemaVersion())
		moment := time.Now().Add(d.upTo(startUp))
		k.killWhen(func() bool { return time.Now().After(moment) })

		p := launch(t, k.home).awaitReady(t)
		agent := p.client(k.home.Output("keys", "create", "--tenant", "acme"))
		if err := ending("awaiting_approval")(agent.run(t.Context(), pushScript("first"))); err != nil {
			t.Error(err)
		}
		p.kill()
	}
	t.Logf("seed %d, folders with two kills each, and where the first fell: %v", *seed, &schemas)
}

func (k *killing) killWhen(due func() bool) {
	p := launch(k.t, k.home)
	for deadline := time.Now().Add(5 * time.Second); !due() && time.Now().Before(deadline); {
		time.Sleep(100 * time.Microsecond)
	}
	if !p.alive() {
		k.t.Fatalf("codemode ended:\n%s", p.log())
	}
	p.kill()
}

func (k *killing) storeFile() string { return filepath.Join(k.home.Dir, "data", "codemode.db") }

// logSize is how much SQLite has written ahead.
func (k *killing) logSize() int64 {
	info, err := os.Stat(k.storeFile() + "-wal")
	if err != nil {
		return 0
	}
	return info.Size()
}

// schemaVersion reads a copy of the store, so that the recovery is left to codemode.
func (k *killing) schemaVersion() string {
	dir := k.t.TempDir()
	for _, suffix := range []string{"", "-wal", "-journal"} {
		if content, err := os.ReadFile(k.storeFile() + suffix); err == nil {
			testkit.WriteFiles(k.t, dir, map[string]string{"copy" + suffix: string(content)})
		}
	}
	version, err := query(filepath.Join(dir, "copy"), "SELECT max(version_id) FROM goose_db_version")
	if err != nil {
		return "none"
	}
	return version
}

func query(file, statement string) (answer string, err error) {
	db, err := sql.Open("sqlite", file)
	if err != nil {
		return "", err
	}
	defer db.Close()
	err = db.QueryRow(statement).Scan(&answer)
	return answer, err
}
