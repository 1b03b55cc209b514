package store_test

import (
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"codemode/internal/store"
	"codemode/internal/store/storetest"
	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func TestManyOpenANewDatabaseAtOnce(t *testing.T) {
	storetest.EachDatabase(t, func(t *testing.T, options store.Options) {
		var group errgroup.Group
		for range 4 {
			group.Go(func() error {
				opened, err := store.Open(t.Context(), options)
				if err != nil {
					return err
				}
				return errors.Join(opened.Ping(t.Context()), opened.Close())
			})
		}
		expect.NoError(t, group.Wait())
	})
}

func TestNewerSchemaIsRefused(t *testing.T) {
	options := store.Options{DataDir: t.TempDir()}
	storetest.Open(t, options)
	db, err := sql.Open("sqlite", filepath.Join(options.DataDir, "codemode.db"))
	expect.NoError(t, err)
	defer db.Close()
	if _, err := db.Exec(`INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, 1)`); err != nil {
		t.Fatal(err)
	}
	if _, err := store.Open(t.Context(), options); err == nil || !strings.Contains(err.Error(), "newer codemode") {
		t.Fatalf("got %v", err)
	}
}

func TestFilesArePrivateInAnOddlyNamedFolder(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "my data? #1 100%")
	storetest.Open(t, store.Options{DataDir: dir})
	for _, name := range []string{".", "codemode.db", "codemode.db-wal"} {
		info, err := os.Stat(filepath.Join(dir, name))
		if err != nil || info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s: %v, %v", name, info, err)
		}
	}
}

func TestKeyIsStoredAndRevoked(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		key := store.Key{ID: "k1", Hash: []byte{0, 1}, Tenant: "acme", Role: store.RoleReadOnly, Created: time.Now()}
		expect.NoError(t, s.AddKey(t.Context(), key))
		first, err := s.RevokeKey(t.Context(), "k1")
		if err != nil || first.Revoked.IsZero() || !first.Expires.IsZero() || first.Role != key.Role {
			t.Fatalf("got %+v, %v", first, err)
		}
		if again, _ := s.RevokeKey(t.Context(), "k1"); !again.Revoked.Equal(first.Revoked) {
			t.Errorf("revoked at %v, then at %v", first.Revoked, again.Revoked)
		}
		if _, err := s.Key(t.Context(), "other"); !errors.Is(err, store.ErrNotFound) {
			t.Errorf("got %v", err)
		}
	})
}
