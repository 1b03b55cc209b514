package mcpconn

import (
	"errors"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"

	"codemode/proxy/downstream"
)

// Kinds of failure that decide what happens next. They are attached with mark.
var (
	// errGone says that the session or process was over before the request reached it, so the
	// request may be sent again on a new one.
	errGone = errors.New("the session is over")
	// errUnreachable says that no connection could be made.
	errUnreachable = errors.New("the server is unreachable")
	// errDropped says that the connection broke while the request was under way.
	errDropped = errors.New("the connection broke")
	// errOtherTransport says that the URL answered, but not as the transport that was tried.
	errOtherTransport = errors.New("the server uses another transport")
)

var (
	errClosed   = errors.New("the connection was closed")
	errOnlySSE  = mark(errors.New("the server speaks the older SSE transport"), errOtherTransport)
	errTooLarge = mark(
		fmt.Errorf("the server's message is over the limit of %s; ask for less at a time", humanize.IBytes(downstream.MaxMessage)),
		downstream.ErrTooLarge)
)

// marked is an error that errors.Is also finds under some kinds, which add nothing to its text.
type marked struct {
	error
	kinds []error
}

func (m *marked) Unwrap() []error { return append([]error{m.error}, m.kinds...) }

func mark(err error, kinds ...error) error { return &marked{err, kinds} }

func notSent(err error, kinds ...error) error {
	return mark(err, append(kinds, downstream.ErrNotSent)...)
}

// excerpt makes a server's text fit for an error message.
func excerpt(text string, limit int) string {
	text = strings.TrimSpace(text)
	if len(text) > limit {
		text = strings.TrimRightFunc(text[:limit], inToken) + "…"
	}
	return strings.ToValidUTF8(text, "")
}

// inToken holds for what a credential is made of. A cut drops the token that it falls in, since half
// a secret could no longer be recognised and hidden.
func inToken(r rune) bool { return r > ' ' && r < 0x7f && r != '"' && r != ',' }
