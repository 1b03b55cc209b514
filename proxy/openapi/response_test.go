package openapi

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"

	"codemode/internal/testkit/expect"
	"codemode/proxy/downstream"
)

const (
	secret   = "s3cret/value"
	endpoint = header + `paths:
  /e:
    parameters: [{name: key, in: query}, {name: Idempotency-Key, in: header}]
    get: {operationId: get}
    post: {operationId: post, requestBody: {content: {application/json: {}}}}`
)

func withSecrets(t *testing.T) *fixture {
	return open(t, endpoint, downstream.Spec{Parameters: map[string]string{"key": secret}, Headers: map[string]string{"X-Key": secret}})
}

func TestAnswers(t *testing.T) {
	f := withSecrets(t)
	for _, c := range [][3]string{
		{"application/json", `{"id":18446744073709551617}`, `{"id":18446744073709551617}`},
		{"application/json", `"ok"`, `"ok"`},
		{"application/problem+json", "\ufeff[1]", "[1]"},
		{"application/json", "", "null"},
		{"application/json", "{broken", "text {broken"},
		{"text/plain", "42", "text 42"},
		{"text/csv; charset=windows-1251", "\xe4\xe0", "text да"},
		{"image/png", "\x00\x01", `[{"type":"image","mimeType":"image/png","data":"AAE="}]`},
		{"application/zip", "\xff", `[{"type":"resource","resource":{"uri":"openapi:///shop/get","mimeType":"application/zip","blob":"/w=="}}]`},
	} {
		f.answer = func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", c[0])
			fmt.Fprint(w, c[1])
		}
		result := f.call("get", "")
		reread, err := downstream.ParseResult(result.Raw)
		expect.NoError(t, err)
		for _, r := range []*downstream.Result{result, reread} {
			data, isJSON := r.Data()
			expect.Equal(t, map[bool]string{false: "text "}[isJSON]+string(data), c[2])
		}
	}
}

func TestFailuresAndHeadersHoldNoCredential(t *testing.T) {
	f := withSecrets(t)
	f.answer = func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Link", "<"+r.RequestURI+"&page=2>")
		w.Header().Set("Set-Cookie", "session=s3cret")
		w.WriteHeader(http.StatusForbidden)
		fmt.Fprintf(w, `{"error":"bad key %s"}`, r.Header.Get("X-Key"))
	}
	result := f.call("get", "")
	expect.Equal(t, result.IsError, true)
	expect.Equal(t, string(result.Text()), `HTTP 403 Forbidden: {"error":"bad key [redacted]"}`)
	expect.Equal(t, gjson.GetBytes(result.Raw, "[status,headers.link]").Raw, `[403,"</e?key=[redacted]&page=2>"]`)
	expect.Equal(t, strings.Contains(string(result.Raw), "s3cret"), false)
}

func TestAnswerOverTheLimit(t *testing.T) {
	f := withSecrets(t)
	f.answer = func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(make([]byte, downstream.MaxMessage+1)) }
	_, err := f.try("get", "")
	expect.Equal(t, errors.Is(err, downstream.ErrTooLarge), true)
}

func TestRedirects(t *testing.T) {
	f := withSecrets(t)
	var arrived string
	elsewhere := serve(t, func(_ http.ResponseWriter, r *http.Request) { arrived = fmt.Sprint(r.RequestURI, r.Header) })
	redirect := func(status int, to string) {
		arrived = ""
		f.answer = func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/e" {
				http.Redirect(w, r, to+"?sig=a%2fb&"+r.URL.RawQuery, status)
			}
		}
	}
	redirect(http.StatusFound, elsewhere.URL+"/file")
	expect.Equal(t, f.call("get", "").IsError, false)
	if !strings.HasPrefix(arrived, "/file?sig=a%2fb") || strings.Contains(arrived, "s3cret") {
		t.Errorf("the other host got %s", arrived)
	}
	redirect(http.StatusTemporaryRedirect, elsewhere.URL)
	expect.Equal(t, f.call("post", `{"body":1}`).IsError, true)
	expect.Equal(t, arrived, "")

	redirect(http.StatusMovedPermanently, "/moved")
	expect.Equal(t, f.call("post", `{"body":1}`).IsError, true)
	redirect(http.StatusPermanentRedirect, "/moved")
	expect.Equal(t, f.call("post", `{"body":1}`).IsError, false)
	expect.Equal(t, f.request.URL.Path+f.request.Header.Get("X-Key")+string(f.body), "/moved"+secret+"1")
}

// The decision alone is asked for: no request is made.
func TestNoRedirectFromAPublicAddressToAPrivateOne(t *testing.T) {
	get := func(host string) *http.Request {
		return &http.Request{Method: http.MethodGet, URL: &url.URL{Scheme: "http", Host: host}, Header: http.Header{}}
	}
	for host, want := range map[string]error{"127.0.0.1": http.ErrUseLastResponse, "10.0.0.1": http.ErrUseLastResponse, "192.0.2.2": nil} {
		expect.Equal(t, supplied{}.redirect(get(host), []*http.Request{get("192.0.2.1")}), want)
	}
}

func TestAWriteIsNeverRepeated(t *testing.T) {
	var calls atomic.Int32
	api := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			calls.Add(1)
			panic(http.ErrAbortHandler)
		}
	})
	f := withSecrets(t)
	f.spec.BaseURL = api.URL
	f.Conn = connect(t, f.spec, downstream.Host{})
	f.call("get", "") // Only a reused connection tempts net/http to try again.
	_, err := f.try("post", `{"Idempotency-Key":"1","body":1}`)
	if err == nil || isNotSent(err) || calls.Load() != 1 || strings.Contains(err.Error(), "s3cret") {
		t.Errorf("%d calls, then %v", calls.Load(), err)
	}
	api.Close()
	f.refuses("post", `{}`, "cannot reach")
}
