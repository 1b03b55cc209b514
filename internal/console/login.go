package console

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"strings"
)

// callbackPath is where an authorisation server sends the browser after a downstream sign-in.
const callbackPath = "/oauth/callback"

// startLogin returns the URL at which to sign in to a server, or why there is none.
func (c *Console) startLogin(r *request) (any, error) {
	tenant, err := c.tenant(r)
	if err != nil {
		return nil, err
	}
	server := r.query("server")
	address, err := c.app.Hub.StartLogin(r.Context(), tenant, server, c.origin(r)+callbackPath)
	if err != nil {
		return map[string]string{"problem": err.Error()}, nil
	}
	return map[string]string{"url": address}, c.audit(r, "server.login", tenant, server, "started")
}

// loginOutcome says whether a sign-in is over, and why it failed if it did.
func (c *Console) loginOutcome(r *request) (any, error) {
	outcome, err := c.app.Hub.LoginOutcome(r.Context(), r.query("tenant"), r.query("server"), r.query("state"))
	switch {
	case err != nil:
		return map[string]any{"over": true, "problem": err.Error()}, nil
	case outcome == nil:
		return done{}, nil
	}
	return map[string]any{"over": true, "problem": outcome.Failure}, nil
}

// origin is the address under which this browser knows the console.
func (c *Console) origin(r *request) string {
	if public, err := url.Parse(c.app.Config().HTTP.PublicURL); err == nil && public.Host != "" && !c.options.Beside {
		return public.Scheme + "://" + public.Host
	}
	return cmp.Or(r.Header.Get("Origin"), strings.TrimSuffix(c.options.URL, "/"))
}

// finishLogin needs no session: the state in its query is random, works once, and was given only to
// a person who had one.
func (c *Console) finishLogin(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	if err := c.app.Hub.FinishLogin(r.Context(), r.URL.Query()); err != nil {
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprintln(w, "The sign-in failed:", c.app.Redactor.Text(err.Error()))
		return
	}
	fmt.Fprintln(w, "Signed in. You can close this page.")
}
