package signin

import (
	_ "embed"
	"html"
	"net/http"
	"strings"
)

//go:embed page.html
var pageSource string

//go:embed keyform.html
var keyForm string

// page is what a browser is shown at any step.
type page struct {
	Title, Text string
	AsksForKey  bool
}

// write uses no template, since running one makes the linker keep every unused method in the binary.
func (p page) write(w http.ResponseWriter, status int) {
	body := ""
	if p.Text != "" {
		body = `<p role="status">` + html.EscapeString(p.Text) + "</p>\n"
	}
	if p.AsksForKey {
		body += keyForm
	}
	blanks := strings.NewReplacer("{title}", html.EscapeString(p.Title), "{body}", body)
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = blanks.WriteString(w, pageSource) // it fails only if the browser has left
}

// protect sets no form-action, which browsers apply to the redirect to the provider too.
func protect(header http.Header) {
	header.Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; frame-ancestors 'none'")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "same-origin")
	header.Set("Cache-Control", "no-store")
}
