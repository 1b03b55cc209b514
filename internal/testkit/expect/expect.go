// Package expect holds the assertions that the tests of all packages share.
package expect

import (
	"strings"
	"testing"
)

// NoError ends the test on an error. The other assertions let it go on.
func NoError(t testing.TB, err error) {
	if err != nil {
		t.Helper() // only here, since it would show in a benchmark's loop
		t.Fatal(err)
	}
}

// Equal checks that got == want.
func Equal[T comparable](t testing.TB, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("\ngot  %v\nwant %v", got, want)
	}
}

// Contains checks that a text has each of the parts.
func Contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("missing %q in:\n%.3000s", part, text)
		}
	}
}

// Lacks checks that a text has none of the parts.
func Lacks(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("unwanted %q in:\n%.3000s", part, text)
		}
	}
}
