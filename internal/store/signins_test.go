package store_test

import (
	"errors"
	"testing"
	"time"

	"codemode/internal/store"
	"codemode/internal/store/storetest"
	"codemode/internal/testkit/expect"
	"codemode/metrics"
	"codemode/proxy"
	"codemode/runtime"
)

func TestAUserHasOneSignInLinkUntilItEnds(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		issue := func(link store.SignInLink, life time.Duration) string {
			id, err := s.IssueSignInLink(t.Context(), link, time.Now().Add(life))
			expect.NoError(t, err)
			return id
		}
		ended := func(id string) bool {
			_, err := s.SignInLink(t.Context(), id)
			return errors.Is(err, store.ErrNotFound)
		}
		mine := store.SignInLink{Tenant: "eng", User: "me", Server: "wiki", ByKey: true}
		expired := issue(mine, -time.Second)
		expect.Equal(t, ended(expired), true)
		mine.ID = issue(mine, time.Hour)
		expect.Equal(t, ended(expired), true)
		expect.Equal(t, issue(mine, time.Hour), mine.ID)
		found, err := s.SignInLink(t.Context(), mine.ID)
		expect.NoError(t, err)
		expect.Equal(t, found, mine)

		byToken := issue(store.SignInLink{Tenant: "eng", User: "me", Server: "wiki"}, time.Hour)
		colleagues := issue(store.SignInLink{Tenant: "eng", User: "colleague", Server: "wiki"}, time.Hour)
		expect.NoError(t, s.SpendSignInLinks(t.Context(), mine))
		expect.Equal(t, [4]bool{ended(mine.ID), ended(byToken), ended("\x00\xff"), ended(colleagues)}, [4]bool{true, true, true, false})
	})
}

func TestCredentialsAreListedAndDeleted(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		for _, owner := range []string{"eng", "eng/me"} {
			_, err := s.SwapCredentials(t.Context(), owner, "wiki", nil, []byte("of "+owner))
			expect.NoError(t, err)
		}
		expect.NoError(t, s.DeleteCredentials(t.Context(), "eng", "wiki"))
		left, err := s.AllCredentials(t.Context())
		expect.NoError(t, err)
		expect.Equal(t, len(left), 1)
		expect.Equal(t, string(left[0].Secret), "of eng/me")
	})
}

func TestTheAuditLogFindsAUserByIDOrName(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		var batch store.Batch
		for run, caller := range map[string]proxy.Caller{
			"run_1": {Tenant: "eng", ID: "oidc:00u1", User: "00u1", UserName: "me@example.test"},
			"run_2": {Tenant: "eng", ID: "user:colleague", Key: "k", User: "colleague"},
			"run_3": {Tenant: "eng", ID: "key:own", Key: "own"},
		} {
			for number, tool := range []string{"git/push", "git/log"} {
				batch.Calls = append(batch.Calls, store.CallReport{
					Run: runtime.AuditedRun{ID: run, Caller: caller, Started: time.Now()}, Number: number, Settled: true,
					CallRecord: store.CallRecord{Tool: tool, At: time.Now().UnixMilli(), Outcome: metrics.OutcomeOK},
				})
			}
		}
		expect.NoError(t, s.WriteHistory(t.Context(), &batch))
		for user, want := range map[string]string{"00u1": "run_1 oidc:00u1", "me@example.test": "run_1 oidc:00u1", "colleague": "run_2 key:k"} {
			entries, err := s.AuditLog(t.Context(), store.AuditQuery{User: user, Tool: "git/push"})
			expect.NoError(t, err)
			expect.Equal(t, len(entries), 1)
			expect.Equal(t, entries[0].Run+" "+entries[0].Actor, want)
		}
	})
}
