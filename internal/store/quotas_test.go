package store_test

import (
	"fmt"
	"testing"

	"codemode/internal/store"
	"codemode/internal/store/storetest"
	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
	"codemode/runtime"
)

func TestOfTwoWritersOfAQuotaOneWins(t *testing.T) {
	s := storetest.Open(t, store.Options{URL: testkit.Postgres(t)})
	swap := func(rows ...runtime.QuotaRow) string {
		written, err := s.SwapQuotas(t.Context(), rows)
		expect.NoError(t, err)
		return fmt.Sprint(written)
	}
	expect.Equal(t, swap(runtime.QuotaRow{Tenant: "a", Use: "first"}), "[a]")
	expect.Equal(t, swap(runtime.QuotaRow{Tenant: "b", Use: "new"}, runtime.QuotaRow{Tenant: "a", Use: "late"}), "[b]")
	for tenant, want := range map[string]string{"a": "[{a 1 first}]", "c": "[{c 0 }]"} {
		rows, now, err := s.ReadQuotas(t.Context(), []string{tenant})
		expect.NoError(t, err)
		expect.Equal(t, fmt.Sprint(rows), want)
		expect.Equal(t, now.IsZero(), false)
	}
	expect.Equal(t, swap(runtime.QuotaRow{Tenant: "a", Version: 1, Use: "next"}), "[a]")
}
