package store_test

import (
	"fmt"
	"slices"
	"testing"

	"codemode/internal/store"
	"codemode/internal/store/storetest"
	"codemode/internal/testkit/expect"
)

func TestUsersAreSeenByTheirLatestRun(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		var batch store.Batch
		for i, user := range []string{"a", "", "b", "a"} {
			batch.Runs = append(batch.Runs, store.RunReport{RunRecord: store.RunRecord{
				ID: fmt.Sprint("run_", i), Tenant: "acme", User: user, UserName: fmt.Sprint("name ", i), Status: store.StatusDone, Ended: int64(i + 1),
			}})
		}
		expect.NoError(t, s.WriteHistory(t.Context(), &batch))
		seen, err := s.UsersSeen(t.Context())
		expect.NoError(t, err)
		var names []string
		for _, user := range seen {
			names = append(names, fmt.Sprint(user.Tenant, "/", user.User, " ", user.Name))
		}
		slices.Sort(names)
		expect.Equal(t, fmt.Sprint(names), "[acme/a name 3 acme/b name 2]")
	})
}
