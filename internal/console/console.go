// Package console serves the web page on which a person sees and controls what agents can use, and
// the JSON API behind it.
package console

import (
	"net/http"
	"sync"

	"github.com/go-json-experiment/json"
	"golang.org/x/time/rate"

	"codemode/internal/app"
)

// contentPolicy allows our own files and nothing inline. Trusted types make the browser refuse any
// attempt to turn a string into markup.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; media-src data:; " +
	"connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; " +
	"require-trusted-types-for 'script'; trusted-types 'none'"

// Console is an http.Handler. It is safe for concurrent use, and leaves the check of Host to the
// server that mounts it.
type Console struct {
	app      *app.App
	options  Options
	handler  http.Handler
	encoding json.Options
	links    *rate.Limiter
	// flatLists holds a flatList for each tenant.
	flatLists sync.Map
	approvals approvalViews
}

// Options are a Console's surroundings.
type Options struct {
	// URL is where a browser finds the console, without a path.
	URL string
	// ShowLink gives a sign-in link to whoever started the process. It is required.
	ShowLink func(url string)
	// Beside says that agents are served by other processes, whose connections do not show here.
	Beside bool
}

// New returns the console of an App, which stays the caller's to close.
func New(a *app.App, options Options) *Console {
	c := &Console{app: a, options: options, encoding: redactingEncoding(a.Redactor), links: rate.NewLimiter(rate.Every(linkPause), 1)}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", servePage)
	mux.HandleFunc("GET /assets/", servePage)
	mux.HandleFunc("GET "+callbackPath, c.finishLogin)
	for pattern, handle := range map[string]handler{
		"GET /api/session":  c.describeSession,
		"POST /api/session": c.signIn,
		"POST /api/link":    c.requestLink,
	} {
		mux.Handle(pattern, c.serve(handle))
	}
	for pattern, handle := range map[string]handler{
		"DELETE /api/session":      c.signOut,
		"GET /api/servers":         c.listServers,
		"GET /api/tokens":          c.countTokens,
		"POST /api/refresh":        c.refresh,
		"POST /api/connect":        c.connect,
		"POST /api/switches":       c.saveSwitches,
		"GET /api/login":           c.loginOutcome,
		"POST /api/login":          c.startLogin,
		"GET /api/tool":            c.describeTool,
		"POST /api/markdown":       c.setMarkdown,
		"POST /api/try":            c.tryTool,
		"GET /api/context":         c.describeContext,
		"GET /api/model":           c.describeModel,
		"GET /api/scripts":         c.listScripts,
		"POST /api/search":         c.search,
		"POST /api/execute":        c.execute,
		"GET /api/runs":            c.listRuns,
		"GET /api/runs/{id}":       c.describeRun,
		"POST /api/runs/{id}/save": c.saveScript,
		"GET /api/savings":         c.sumSavings,
		"POST /api/skills/check":   c.checkSkills,
		"GET /api/skills":          c.listSkills,
		"GET /api/approvals":       c.listApprovals,
		"GET /api/args/{id}":       c.wholeArguments,
		"GET /api/decisions/{id}":  c.endOfApproval,
		"POST /api/approvals/{id}": c.decide,
		"GET /api/tenants":         c.listTenants,
		"GET /api/signins":         c.listSignIns,
		"DELETE /api/signins/{id}": c.revokeSignIn,
		"GET /api/users":           c.listUsers,
		"POST /api/keys":           c.createKey,
		"DELETE /api/keys/{id}":    c.revokeKey,
	} {
		mux.Handle(pattern, c.serve(c.signedIn(handle)))
	}
	c.handler = http.NewCrossOriginProtection().Handler(mux)
	return c
}

func (c *Console) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Content-Security-Policy", contentPolicy)
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "same-origin")
	header.Set("Cross-Origin-Opener-Policy", "same-origin")
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	header.Set("Cache-Control", "no-store")
	c.handler.ServeHTTP(w, r)
}
