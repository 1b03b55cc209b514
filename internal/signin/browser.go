package signin

import (
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"net/url"
	"strings"

	"golang.org/x/oauth2"
)

// statePrefix tells the state of a user's sign-in from that of one which the console began.
const statePrefix = "user_"

// browser is what one browser's cookie holds while it is away at the issuer or a provider. The
// state of that trip has a hash of the secret, so that no other browser can come back in its place.
type browser struct {
	link, secret string
	// clientID is the one under which it was sent to the issuer.
	clientID string
}

func newBrowser(link string) browser { return browser{link: link, secret: oauth2.GenerateVerifier()} }

func (b browser) state() string {
	sum := sha256.Sum256([]byte(b.secret))
	return statePrefix + b.link + "_" + hex.EncodeToString(sum[:16])
}

// cookie is named after the link, as several sign-ins may be under way. Its prefix keeps a
// neighbouring host from setting it.
func (b browser) cookie(origin string) *http.Cookie {
	cookie := &http.Cookie{
		Name: "codemode_signin_" + b.link, Value: b.secret + ":" + url.QueryEscape(b.clientID),
		Path: "/", MaxAge: int(linkLife.Seconds()), HttpOnly: true, SameSite: http.SameSiteLaxMode,
	}
	if strings.HasPrefix(origin, "https:") {
		cookie.Name, cookie.Secure = "__Host-"+cookie.Name, true
	}
	return cookie
}

// returning reads the browser that has come back, and reports whether it is the one that left.
func returning(r *http.Request, origin string) (b browser, same bool) {
	state, _, _ := strings.Cut(r.URL.Query().Get("state"), ".")
	b.link, _, _ = strings.Cut(strings.TrimPrefix(state, statePrefix), "_")
	cookie, err := r.Cookie(b.cookie(origin).Name)
	if err != nil {
		return b, false
	}
	secret, clientID, _ := strings.Cut(cookie.Value, ":")
	b.secret = secret
	b.clientID, err = url.QueryUnescape(clientID)
	return b, err == nil && b.state() == state
}
