package store_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"testing"
	"time"

	"codemode/internal/store"
	"codemode/internal/store/storetest"
	"codemode/internal/testkit/expect"
	"codemode/proxy"
	"codemode/proxy/policy"
	"codemode/proxy/pool"
)

func TestListingsAndShapesAreKeptByTenant(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		listing := pool.StoredListing{Settings: "v2", Listed: time.UnixMilli(time.Now().UnixMilli()), JSON: []byte(`{}`)}
		shapes := []proxy.StoredShape{{Server: "k", Tool: "odd\x00name", JSON: []byte(`2`)}}
		if err := errors.Join(
			s.SaveListing(t.Context(), "a", "k", pool.StoredListing{Settings: "v1", Listed: time.Now(), JSON: []byte(`[]`)}),
			s.SaveListing(t.Context(), "a", "k", listing),
			s.SaveShapes(t.Context(), "a", []proxy.StoredShape{{Server: "k", Tool: "odd\x00name", JSON: []byte(`1`)}}),
			s.SaveShapes(t.Context(), "a", shapes),
		); err != nil {
			t.Fatal(err)
		}
		if got, err := s.Listing(t.Context(), "a", "k"); err != nil || !reflect.DeepEqual(got, &listing) {
			t.Errorf("got %v, %v", got, err)
		}
		if got, err := s.Shapes(t.Context(), "a"); err != nil || !reflect.DeepEqual(got, shapes) {
			t.Errorf("got %v, %v", got, err)
		}
		other, err := s.Listing(t.Context(), "b", "k")
		if otherShapes, _ := s.Shapes(t.Context(), "b"); other != nil || err != nil || otherShapes != nil {
			t.Errorf("another tenant got %v, %v, %v", other, otherShapes, err)
		}
	})
}

func TestOpeningsAreSpentAllOrNone(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		caller := proxy.Caller{Tenant: "a", ID: "key"}
		held := policy.Opening{Key: "a", Run: "1", Granted: time.Now(), Expires: time.Now().Add(time.Hour)}
		expect.NoError(t, s.GrantOpenings(t.Context(), caller, []policy.Opening{held}))
		for i, want := range []bool{false, true, false} {
			openings := []policy.Opening{held}
			if i == 0 {
				openings = append(openings, policy.Opening{Key: "b", Run: "1"})
			}
			if spent, err := s.UseOpenings(t.Context(), caller, openings); spent != want || err != nil {
				t.Errorf("round %d: got %v, %v", i, spent, err)
			}
		}
	})
}

func TestCredentialsAreEncryptedAndSwapped(t *testing.T) {
	storetest.EachDatabase(t, func(t *testing.T, options store.Options) {
		first, second := []byte("first-refresh-token"), []byte("second-refresh-token")
		swap := func(s *store.Store, old, secret []byte, want bool) {
			t.Helper()
			if swapped, err := s.SwapCredentials(t.Context(), "a", "k", old, secret); swapped != want || err != nil {
				t.Fatalf("%s to %s: got %v, %v", old, secret, swapped, err)
			}
		}
		swap(storetest.Open(t, options), nil, first, true)
		s := storetest.Open(t, options)
		swap(s, nil, second, false)
		swap(s, first, second, true)
		swap(s, first, second, false)
		if got, err := s.Credentials(t.Context(), "b", "k"); got != nil || err != nil {
			t.Errorf("another tenant got %s, %v", got, err)
		}
		files, _ := filepath.Glob(filepath.Join(options.DataDir, "*"))
		for _, file := range files {
			if content, _ := os.ReadFile(file); bytes.Contains(content, []byte("refresh-token")) {
				t.Errorf("%s holds a token", file)
			}
		}
		if info, err := os.Stat(filepath.Join(options.DataDir, "secret.key")); err != nil || info.Mode().Perm()&0o077 != 0 {
			t.Errorf("key file: %v, %v", info, err)
		}

		options.SecretKey = "another key"
		s = storetest.Open(t, options)
		if _, err := s.Credentials(t.Context(), "a", "k"); !errors.Is(err, pool.ErrOtherKey) {
			t.Errorf("got %v", err)
		}
		swap(s, nil, first, true)
	})
}
