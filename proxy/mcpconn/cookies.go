package mcpconn

import (
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"slices"
	"sync"
)

// Bounds on what a server can make us keep, as in a browser.
const (
	maxCookies     = 180
	maxCookieBytes = 4096
)

// jar holds the cookies of one connection, by which a load balancer finds the session's replica.
type jar struct {
	// configured are the cookies in the server's headers. They are never replaced.
	configured []*http.Cookie

	mu      sync.Mutex
	cookies *cookiejar.Jar
	held    map[cookieID]bool
}

type cookieID struct{ name, domain, path string }

func newJar(header http.Header) *jar {
	j := &jar{configured: (&http.Request{Header: header}).Cookies()}
	j.empty()
	return j
}

func (j *jar) empty() {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.cookies, _ = cookiejar.New(nil) // it never fails
	j.held = map[cookieID]bool{}
}

func (j *jar) SetCookies(u *url.URL, cookies []*http.Cookie) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, cookie := range cookies {
		id := cookieID{cookie.Name, cookie.Domain, cookie.Path}
		isConfigured := slices.ContainsFunc(j.configured, func(own *http.Cookie) bool { return own.Name == cookie.Name })
		if isConfigured || len(cookie.Raw) > maxCookieBytes || !j.held[id] && len(j.held) >= maxCookies {
			continue
		}
		j.held[id] = true
		j.cookies.SetCookies(u, []*http.Cookie{cookie})
	}
}

func (j *jar) Cookies(u *url.URL) []*http.Cookie {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.cookies.Cookies(u)
}
