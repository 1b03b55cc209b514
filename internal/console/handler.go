package console

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json"
	jsonv1 "github.com/go-json-experiment/json/v1"

	"codemode/internal/store"
	"codemode/proxy"
)

// The limits on a request's body. A bulk switch names each tool, and a script may have 1 MiB.
const (
	maxBody          = 16 << 20
	maxAnonymousBody = 4 << 10
)

// request is an API request. actor names the person for the audit log, once they are known.
type request struct {
	*http.Request
	actor string
}

// handler returns what to send as JSON. An error that is no refusal is logged, and not shown.
type handler func(*request) (any, error)

// refusal is an error whose message is written for the person at the page.
type refusal struct {
	status  int
	message string
}

func (r *refusal) Error() string { return r.message }

func refuse(status int, format string, args ...any) error {
	return &refusal{status, fmt.Sprintf(format, args...)}
}

// done is the answer of a request that has nothing to tell.
type done struct{}

func (c *Console) serve(handle handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		answer, err := handle(&request{Request: r})
		var body []byte
		if err == nil {
			body, err = json.Marshal(answer, c.encoding)
		}
		if err != nil {
			c.fail(w, r, err)
			return
		}
		if r.Method == http.MethodGet {
			// The page polls, and most of the time nothing has changed.
			etag := etagOf(body)
			w.Header().Set("ETag", etag)
			if strings.TrimPrefix(r.Header.Get("If-None-Match"), "W/") == etag {
				w.WriteHeader(http.StatusNotModified)
				return
			}
		}
		_, _ = w.Write(body)
	}
}

func (c *Console) fail(w http.ResponseWriter, r *http.Request, err error) {
	refused, ok := errors.AsType[*refusal](err)
	if !ok {
		refused = &refusal{http.StatusInternalServerError, "codemode could not do that, most likely because its store is out of reach; its log says why"}
		if r.Context().Err() == nil {
			c.app.Logger.Error("a request of the console failed", "request", r.Pattern, "error", err)
		}
	}
	w.WriteHeader(refused.status)
	_ = json.MarshalWrite(w, map[string]string{"error": refused.message}, c.encoding)
}

// read decodes the request's body.
func (r *request) read(into any) error {
	limit := int64(maxBody)
	if r.actor == "" {
		limit = maxAnonymousBody
	}
	decoder := jsonv1.NewDecoder(http.MaxBytesReader(nil, r.Body, limit))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(into)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return refuse(http.StatusRequestEntityTooLarge, "the request is over the limit of %d KiB", limit>>10)
	}
	if err != nil {
		return refuse(http.StatusBadRequest, "the request cannot be read: %v", err)
	}
	return nil
}

func (r *request) query(name string) string { return r.URL.Query().Get(name) }

// tenant returns the tenant that the request's query names, or "" for the top level.
func (c *Console) tenant(r *request) (string, error) {
	name := r.query("tenant")
	if _, err := c.app.Local(name); err != nil {
		return "", refuse(http.StatusNotFound, "%v", err)
	}
	return name, nil
}

// caller is the agent whose part the person plays. It is a caller of its own, so that a trial call
// never opens a gate for a real agent.
func (c *Console) caller(r *request) (proxy.Caller, error) {
	tenant, err := c.tenant(r)
	if err == nil && tenant == "" && c.app.Config().HasTenants() {
		err = refuse(http.StatusBadRequest, "choose the tenant to run this as")
	}
	return proxy.Caller{Tenant: cmp.Or(tenant, proxy.DefaultTenant), ID: r.actor, ReadOnly: r.query("readOnly") == "true"}, err
}

func (c *Console) audit(r *request, action, tenant, subject, detail string) error {
	return c.app.Store.Audit(r.Context(), store.AuditEntry{Actor: r.actor, Action: action, Tenant: tenant, Subject: subject, Detail: detail})
}
