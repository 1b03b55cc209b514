// Package web is the Go half of the web's globals: URL parsing, text decoding and collation.
package web

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/nlnwa/whatwg-url/url"
)

// The parser cannot be interrupted, so its input is bounded. It takes quadratic time over a host, over
// credentials and over the segments of a path, where no real URL comes near the bounds.
const (
	maxURL       = 64 << 10
	maxAuthority = 2 << 10
	maxSegments  = 128
)

func parse(text string) (*url.Url, error) {
	return url.NewParser(url.WithPreParseHostFunc(func(_ *url.Url, host string) string {
		if len(host) > maxAuthority {
			return "<too long>" // No host may hold these characters.
		}
		return host
	})).Parse(text)
}

// ParseURL returns the parts of a URL in the order that platform/url.js expects, or nil if the URL
// is invalid. The error is for one that is too long.
func ParseURL(text, base string, hasBase bool) ([]string, error) {
	if err := checkLength(true, text, base); err != nil {
		return nil, err
	}
	if !hasBase {
		return parts(parse(text)), nil
	}
	parent, err := parse(base)
	if err == nil {
		parent, err = parent.Parse(text)
	}
	return parts(parent, err), nil
}

// SetURL is ParseURL for a URL with one part replaced. A value that the part cannot take is ignored.
func SetURL(href, part, value string) ([]string, error) {
	if err := cmp.Or(checkLength(true, href), checkLength(part == "search" || part == "hash", "?"+value)); err != nil {
		return nil, err
	}
	setters := map[string]func(*url.Url, string){
		"protocol": (*url.Url).SetProtocol, "username": (*url.Url).SetUsername, "password": (*url.Url).SetPassword,
		"host": (*url.Url).SetHost, "hostname": (*url.Url).SetHostname, "port": (*url.Url).SetPort,
		"pathname": (*url.Url).SetPathname, "search": (*url.Url).SetSearch, "hash": (*url.Url).SetHash,
	}
	u, err := parse(href)
	if set := setters[part]; err == nil && set != nil {
		set(u, value)
	}
	return parts(u, err), nil
}

// checkLength checks texts. With hasQuery, what follows a ? or a # needs only the overall bound.
func checkLength(hasQuery bool, texts ...string) error {
	for _, text := range texts {
		if len(text) > maxURL {
			return fmt.Errorf("the URL is %d bytes long, and the limit is %d; handle it as a string", len(text), maxURL)
		}
		if end := strings.IndexAny(text, "?#"); end >= 0 && hasQuery {
			text = text[:end]
		}
		if count := strings.Count(text, "/") + strings.Count(text, `\`); count > maxSegments {
			return fmt.Errorf("the URL's path has %d segments, and the limit is %d", count, maxSegments)
		}
		for segment := range strings.SplitSeq(text, "/") {
			if size := strings.LastIndexByte(segment, '@'); size > maxAuthority {
				return fmt.Errorf("the URL has %d bytes before an @, and the limit is %d", size, maxAuthority)
			}
		}
	}
	return nil
}

func parts(u *url.Url, err error) []string {
	if err != nil {
		return nil
	}
	return []string{
		u.Href(false), u.Protocol(), u.Username(), u.Password(), u.Host(), u.Hostname(), u.Port(),
		u.Pathname(), u.Search(), u.Hash(),
	}
}
