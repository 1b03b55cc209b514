// Package web is the Go half of the web's globals: URL parsing and text decoding.
package web

import (
	"fmt"

	"github.com/nlnwa/whatwg-url/url"
)

// maxURL bounds the parser's input, since it cannot be interrupted.
const maxURL = 64 << 10

// ParseURL returns the parts of a URL in the order that platform/url.js expects, or nil if the URL
// is invalid. The error is for one that is too long.
func ParseURL(text, base string, hasBase bool) ([]string, error) {
	if err := checkLength(text, base); err != nil {
		return nil, err
	}
	if !hasBase {
		return parts(url.Parse(text)), nil
	}
	parent, err := url.Parse(base)
	if err == nil {
		parent, err = parent.Parse(text)
	}
	return parts(parent, err), nil
}

// SetURL is ParseURL for a URL with one part replaced. A value that the part cannot take is ignored.
func SetURL(href, part, value string) ([]string, error) {
	if err := checkLength(href, value); err != nil {
		return nil, err
	}
	setters := map[string]func(*url.Url, string){
		"protocol": (*url.Url).SetProtocol, "username": (*url.Url).SetUsername, "password": (*url.Url).SetPassword,
		"host": (*url.Url).SetHost, "hostname": (*url.Url).SetHostname, "port": (*url.Url).SetPort,
		"pathname": (*url.Url).SetPathname, "search": (*url.Url).SetSearch, "hash": (*url.Url).SetHash,
	}
	u, err := url.Parse(href)
	if set := setters[part]; err == nil && set != nil {
		set(u, value)
	}
	return parts(u, err), nil
}

func checkLength(texts ...string) error {
	for _, text := range texts {
		if len(text) > maxURL {
			return fmt.Errorf("the URL is %d bytes long, and the limit is %d; handle it as a string", len(text), maxURL)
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
