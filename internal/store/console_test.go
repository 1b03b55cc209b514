package store_test

import (
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"codemode/internal/store"
	"codemode/internal/store/storetest"
	"codemode/internal/testkit/expect"
)

func TestSwitchesAreSetAndRemovedOneByOne(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		server := store.Switch{Server: "key", Kind: store.ServerOff}
		tool := store.Switch{Tenant: "acme", Server: "key", Kind: store.ToolOff, Tool: "odd\x00name"}
		budget := store.Switch{Server: "key", Kind: store.ToolBudget, Tool: "rows", Value: 5}
		expect.NoError(t, s.SaveSwitches(t.Context(), []store.Switch{server, tool, budget}, nil))
		budget.Value = -1
		expect.NoError(t, s.SaveSwitches(t.Context(), []store.Switch{budget}, []store.Switch{server}))
		if got, err := s.Switches(t.Context()); err != nil || !slices.Equal(got, []store.Switch{budget, tool}) {
			t.Errorf("switches = %v, %v", got, err)
		}
	})
}

func TestWritersOfSwitchesLoseNothing(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		var writers errgroup.Group
		for i := range 8 {
			writers.Go(func() error {
				return s.SaveSwitches(t.Context(), []store.Switch{{Server: "key", Kind: store.ToolOff, Tool: fmt.Sprint(i)}}, nil)
			})
		}
		expect.NoError(t, writers.Wait())
		all, err := s.Switches(t.Context())
		if revision, _ := s.SwitchRevision(t.Context()); err != nil || len(all) != 8 || revision != 8 {
			t.Errorf("%d switches at revision %d, %v", len(all), revision, err)
		}
	})
}

func TestAPassIsSpentOnceAndExpires(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		link, err := s.IssuePass(t.Context(), store.LinkPass, "", time.Now().Add(time.Hour))
		expect.NoError(t, err)
		if _, err := s.Pass(t.Context(), store.SessionPass, link); !errors.Is(err, store.ErrNotFound) {
			t.Errorf("a link passed for a session: %v", err)
		}
		var spenders errgroup.Group
		var spent atomic.Int32
		for range 8 {
			spenders.Go(func() error {
				ok, err := s.SpendPass(t.Context(), store.LinkPass, link)
				if ok {
					spent.Add(1)
				}
				return err
			})
		}
		if err := spenders.Wait(); err != nil || spent.Load() != 1 {
			t.Errorf("spent %d times, %v", spent.Load(), err)
		}

		old, _ := s.IssuePass(t.Context(), store.SessionPass, "key", time.Now().Add(-time.Second))
		if _, err := s.Pass(t.Context(), store.SessionPass, old); !errors.Is(err, store.ErrNotFound) {
			t.Errorf("an expired session: %v", err)
		}
		if ok, _ := s.SpendPass(t.Context(), store.SessionPass, old); ok {
			t.Error("an expired pass was spent")
		}
	})
}
