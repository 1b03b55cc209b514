package remote

import (
	"net/url"
	"testing"
)

func TestSameOrigin(t *testing.T) {
	for _, c := range []struct {
		from, to string
		same     bool
	}{
		{"https://example.com/a", "https://EXAMPLE.com:443/b", true},
		{"http://example.com", "https://example.com", true},
		{"https://example.com", "http://example.com", false},
		{"http://example.com:8080", "https://example.com:8080", false},
		{"http://example.com:8080", "https://example.com", false},
		{"https://example.com", "https://example.com:8443", false},
		{"https://example.com", "https://api.example.com", false},
	} {
		from, _ := url.Parse(c.from)
		to, _ := url.Parse(c.to)
		if got := SameOrigin(from, to); got != c.same {
			t.Errorf("from %s to %s: got %v", c.from, c.to, got)
		}
	}
}
