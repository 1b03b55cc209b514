package signin

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"codemode/internal/app"
	"codemode/internal/auth"
	"codemode/internal/store"
	"codemode/proxy"
)

const (
	// The issuer has a callback of its own, so that no provider's answer can pass for the issuer's.
	issuerCallback = linkPath + "callback"
	// providerCallback is the console's too, so that one registered client serves both.
	providerCallback = "/oauth/callback"
)

var (
	errNoLink       = errors.New("this link has expired, or was already used. Ask your agent to try again, which gives a new one if it is needed")
	errOtherUser    = errors.New("this link was made for another user. If someone sent it to you, ignore it: your own agent gives you yours")
	errOtherBrowser = errors.New("this sign-in was begun in another browser, or its cookie is blocked. If someone sent you the address, ignore it; " +
		"otherwise open your link again")
	errStoreDown = errors.New("codemode cannot reach its store. Try again in a moment")
)

// steps are those of a sign-in, in their order.
type steps struct {
	app    *app.App
	origin func(*http.Request) string
}

// Mount adds the pages of a sign-in. origin gives the scheme and host under which users know
// codemode, and console takes the callbacks that are no user's.
func Mount(mux *http.ServeMux, a *app.App, origin func(*http.Request) string, console http.Handler) {
	s := &steps{a, origin}
	mux.Handle("GET "+linkPath+"{id}", s.serve(s.open))
	mux.Handle("POST "+linkPath+"{id}", s.serve(s.takeKey))
	mux.Handle("GET "+issuerCallback, s.serve(s.returnFromIssuer))
	forUsers := s.serve(s.returnFromProvider)
	mux.HandleFunc("GET "+providerCallback, func(w http.ResponseWriter, r *http.Request) {
		if console == nil || strings.HasPrefix(r.URL.Query().Get("state"), statePrefix) {
			forUsers.ServeHTTP(w, r)
		} else {
			console.ServeHTTP(w, r)
		}
	})
}

// open asks who is at the browser.
func (s *steps) open(w http.ResponseWriter, r *http.Request) error {
	link, err := s.link(r, r.PathValue("id"))
	if err != nil {
		return err
	}
	// A proxy that signs people in may send their token along.
	if token, ok := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer "); ok {
		if caller, err := s.app.Auth.Caller(r.Context(), token); err == nil {
			return s.goToProvider(w, r, link, caller)
		}
	}
	if link.ByKey {
		page{Title: "Sign in to " + link.Server, AsksForKey: true}.write(w, http.StatusOK)
		return nil
	}
	b := newBrowser(link.ID)
	visit := s.visit(r, b)
	address, err := s.app.Auth.StartVisit(r.Context(), &visit, b.state())
	if err != nil {
		return err
	}
	b.clientID = visit.ClientID
	s.send(w, r, b, address)
	return nil
}

func (s *steps) takeKey(w http.ResponseWriter, r *http.Request) error {
	link, err := s.link(r, r.PathValue("id"))
	if err != nil {
		return err
	}
	r.Body = http.MaxBytesReader(w, r.Body, 64<<10)
	caller, err := s.app.Auth.Caller(r.Context(), strings.TrimSpace(r.PostFormValue("key")))
	if errors.Is(err, auth.ErrInvalid) || errors.Is(err, auth.ErrForbidden) {
		page{Title: "Sign in to " + link.Server, Text: "That is no agent's key, or it has ended.", AsksForKey: true}.write(w, http.StatusForbidden)
		return nil
	}
	if err != nil {
		return s.storeDown(err)
	}
	return s.goToProvider(w, r, link, caller)
}

func (s *steps) returnFromIssuer(w http.ResponseWriter, r *http.Request) error {
	b, same := returning(r, s.origin(r))
	link, err := s.link(r, b.link)
	if err != nil {
		return err
	}
	if !same {
		return errOtherBrowser
	}
	caller, err := s.app.Auth.FinishVisit(r.Context(), s.visit(r, b), r.URL.Query())
	if err != nil {
		return err
	}
	return s.goToProvider(w, r, link, caller)
}

// goToProvider begins the sign-in itself, if the caller at the browser is the link's user.
func (s *steps) goToProvider(w http.ResponseWriter, r *http.Request, link store.SignInLink, caller proxy.Caller) error {
	if caller.Tenant != link.Tenant || caller.User != link.User {
		s.app.Logger.Warn("someone opened another user's sign-in link", "tenant", link.Tenant, "user", link.User, "server", link.Server, "by", caller.Shown())
		return errOtherUser
	}
	b := newBrowser(link.ID)
	address, err := s.app.Hub.StartUserLogin(r.Context(), owner(link), link.Server, s.origin(r)+providerCallback, b.state())
	if err != nil {
		return err
	}
	s.send(w, r, b, address)
	return nil
}

func (s *steps) returnFromProvider(w http.ResponseWriter, r *http.Request) error {
	ctx := r.Context()
	b, same := returning(r, s.origin(r))
	link, err := s.link(r, b.link)
	if err != nil {
		return err
	}
	if !same {
		// An answer without its code fails and uses the attempt up, so that nobody can finish with that code.
		_ = s.app.Hub.FinishUserLogin(ctx, owner(link), link.Server, url.Values{"state": r.URL.Query()["state"]})
		return errOtherBrowser
	}
	if err := s.app.Hub.FinishUserLogin(ctx, owner(link), link.Server, r.URL.Query()); err != nil {
		return err
	}
	entry := store.AuditEntry{Actor: link.User, User: link.User, Action: "server.login", Tenant: link.Tenant, Subject: link.Server}
	if err := errors.Join(s.app.Store.Audit(ctx, entry), s.app.Store.SpendSignInLinks(ctx, link)); err != nil {
		s.app.Logger.Error("cannot record a sign-in", "tenant", link.Tenant, "user", link.User, "server", link.Server, "error", err)
	}
	page{Title: "Signed in to " + link.Server, Text: "You can close this page and go back to your agent."}.write(w, http.StatusOK)
	return nil
}

func owner(link store.SignInLink) proxy.Owner {
	return proxy.Owner{Tenant: link.Tenant, User: link.User}
}

func (s *steps) link(r *http.Request, id string) (store.SignInLink, error) {
	link, err := s.app.Store.SignInLink(r.Context(), id)
	switch {
	case errors.Is(err, store.ErrNotFound):
		return link, errNoLink
	case err != nil:
		return link, s.storeDown(err)
	}
	return link, nil
}

// storeDown leaves the cause, which may name hosts, to the log.
func (s *steps) storeDown(cause error) error {
	s.app.Logger.Error("cannot take a sign-in further", "error", cause)
	return errStoreDown
}

func (s *steps) visit(r *http.Request, b browser) auth.Visit {
	return auth.Visit{RedirectURL: s.origin(r) + issuerCallback, Verifier: b.secret, ClientID: b.clientID}
}

func (s *steps) send(w http.ResponseWriter, r *http.Request, b browser, address string) {
	http.SetCookie(w, b.cookie(s.origin(r)))
	http.Redirect(w, r, address, http.StatusSeeOther)
}

// serve shows a step's error as a page. It refuses another site's form, which could enter its own
// key in this browser.
func (s *steps) serve(step func(http.ResponseWriter, *http.Request) error) http.Handler {
	return http.NewCrossOriginProtection().Handler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		protect(w.Header())
		err := step(w, r)
		if err == nil {
			return
		}
		status := http.StatusBadRequest
		switch {
		case errors.Is(err, errNoLink):
			status = http.StatusNotFound
		case errors.Is(err, errOtherUser), errors.Is(err, errOtherBrowser):
			status = http.StatusForbidden
		case errors.Is(err, errStoreDown):
			status = http.StatusServiceUnavailable
		}
		page{Title: "The sign-in failed", Text: fmt.Sprintf("Nothing was changed: %s.", s.app.Redactor.Text(err.Error()))}.write(w, status)
	}))
}
