// Package storetest opens real stores for tests.
package storetest

import (
	"testing"

	"codemode/internal/store"
	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
)

// Open returns a store that is closed when the test ends. Empty options mean a new SQLite store.
func Open(t testing.TB, options store.Options) *store.Store {
	t.Helper()
	if options.DataDir == "" {
		options.DataDir = t.TempDir()
	}
	opened, err := store.Open(t.Context(), options)
	expect.NoError(t, err)
	t.Cleanup(func() { _ = opened.Close() })
	return opened
}

// EachDatabase runs a test with the options of an empty SQLite and an empty PostgreSQL database.
// The latter is behind PgBouncer, which fails whatever relies on a session. The package's TestMain must call testkit.Main.
func EachDatabase(t *testing.T, test func(*testing.T, store.Options)) {
	t.Run("sqlite", func(t *testing.T) { test(t, store.Options{DataDir: t.TempDir()}) })
	t.Run("postgres", func(t *testing.T) {
		test(t, store.Options{DataDir: t.TempDir(), URL: testkit.PgBouncer(t, testkit.Postgres(t))})
	})
}

// Each runs a test on an empty store of each kind.
func Each(t *testing.T, test func(*testing.T, *store.Store)) {
	EachDatabase(t, func(t *testing.T, options store.Options) { test(t, Open(t, options)) })
}
