package store_test

import (
	"context"
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"codemode/internal/store"
	"codemode/internal/store/storetest"
	"codemode/internal/testkit/expect"
	"codemode/runtime"
)

func keep(t *testing.T, s *store.Store, run string, size int) error {
	result := &runtime.KeptResult{ID: run, Tenant: "acme", Value: make([]byte, size), Expires: time.Now().Add(time.Hour)}
	return s.KeepResults(t.Context(), 1<<30, result)
}

func TestWaitingWritesDoNotHoldUpReads(t *testing.T) {
	options := store.Options{DataDir: t.TempDir()}
	s := storetest.Open(t, options)
	other, err := sql.Open("sqlite", filepath.Join(options.DataDir, "codemode.db")+"?_txlock=immediate")
	expect.NoError(t, err)
	defer other.Close()
	slowWrite, err := other.Begin()
	expect.NoError(t, err)
	var writes errgroup.Group
	for i := range 16 {
		writes.Go(func() error { return keep(t, s, fmt.Sprint("run_", i), 1) })
	}
	time.Sleep(100 * time.Millisecond) // for them to queue

	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Second)
	defer cancel()
	if _, err := s.Keys(ctx); err != nil {
		t.Errorf("reading the keys: %v", err)
	}
	_ = slowWrite.Rollback()
	if err := writes.Wait(); err != nil {
		t.Error(err)
	}
}

func TestTheWriteAheadLogShrinksAgain(t *testing.T) {
	options := store.Options{DataDir: t.TempDir()}
	s := storetest.Open(t, options)
	const large = 20 << 20
	for i, size := range []int{large, 1} {
		expect.NoError(t, keep(t, s, fmt.Sprint("run_", i), size))
	}
	log, err := os.Stat(filepath.Join(options.DataDir, "codemode.db-wal"))
	expect.NoError(t, err)
	if log.Size() >= large {
		t.Errorf("the log still has %d bytes", log.Size())
	}
}
