package signin

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"codemode/internal/testkit/expect"
)

func TestAPagesWordsStayText(t *testing.T) {
	w := httptest.NewRecorder()
	page{Title: "</title>{body}", Text: "<script>{title}", AsksForKey: true}.write(w, http.StatusOK)
	expect.Contains(t, w.Body.String(), "<h1>&lt;/title&gt;{body}</h1>", "&lt;script&gt;{title}", `name="key"`)
	expect.Lacks(t, w.Body.String(), "<script>")
}
