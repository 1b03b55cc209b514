package policy_test

import (
	"errors"
	"math/rand/v2"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/net/http/httpguts"

	"codemode/internal/testkit/expect"
	"codemode/proxy/downstream"
	"codemode/proxy/policy"
)

const user = policy.UserVariable

func specOf(spec downstream.Spec, name string) (downstream.Spec, error) {
	return policy.ServerConfig{Spec: spec}.SpecOf("eng", name)
}

func TestAUsersNameIsSpeltForItsPlace(t *testing.T) {
	template := downstream.Spec{
		Args: []string{user, "/data/" + user}, Headers: map[string]string{"X-User": user}, URL: "https://s.example/mcp?as=" + user,
	}
	for name, want := range map[string][4]string{
		"ada@example.test": {"ada@example.test", "ada@example.test", "ada@example.test", "ada%40example.test"},
		"Ada King":         {"Ada%20King", "%41da%20%4Bing", "Ada King", "Ada%20King"},
		"auth0|12":         {"auth0%7C12", "auth0%7C12", "auth0|12", "auth0%7C12"},
		"-rf":              {"%2Drf", "%2Drf", "-rf", "%2Drf"},
		"../x":             {"%2E.%2Fx", "%2E.%2Fx", "%2E.%2Fx", "%2E.%2Fx"},
		"${TENANT}":        {"%24%7BTENANT%7D", "%24%7B%54%45%4E%41%4E%54%7D", "%24%7BTENANT%7D", "%24%7BTENANT%7D"},
	} {
		spec, err := specOf(template, name)
		expect.NoError(t, err)
		_, query, _ := strings.Cut(spec.URL, "=")
		expect.Equal(t, [4]string{spec.Args[0], strings.TrimPrefix(spec.Args[1], "/data/"), spec.Headers["X-User"], query}, want)
	}
}

func TestANameThatAURLCannotHoldIsRefused(t *testing.T) {
	for address, names := range map[string][]string{
		"https://" + user + ".s.example/":    {"Ada", "other.example/", "a@b", "a.b", "-a", strings.Repeat("a", 64)},
		"https://s.example/" + user + "/mcp": {"..", ".", "../admin", `a\b`},
	} {
		for _, name := range names {
			if spec, err := specOf(downstream.Spec{URL: address}, name); err == nil {
				t.Errorf("%q gave %s", name, spec.URL)
			}
		}
		_, err := specOf(downstream.Spec{URL: address}, "ada-2")
		expect.NoError(t, err)
		_, err = specOf(downstream.Spec{URL: address}, "")
		expect.Equal(t, errors.Is(err, policy.ErrNoUser), true)
	}
}

func TestNoNameBreaksOutOrMeetsAnother(t *testing.T) {
	template := downstream.Spec{
		Args: []string{user, "postgres://" + user + ":x@db/main"}, Dir: "/data/" + user, Headers: map[string]string{"Cookie": "user=" + user},
		URL: "https://s.example/mcp?as=" + user + "&role=guest",
	}
	pieces := []string{"a", "A", "é", "É", ".", "..", "/", `\`, " ", "-", "@", "\r\n", "\x00", "%", "%41", "${X}", "$(id)", "`", "'", `"`,
		";", ",", "&role=admin", "#", "?", ":", "~", "*", "+", strings.Repeat("b", 200)}
	plainWord := regexp.MustCompile(`^[\w%][\w%.@+-]*$`)
	random, folders := rand.New(rand.NewPCG(1, 2)), map[string]string{}
	for range 5000 {
		name := ""
		for range 1 + random.IntN(4) {
			name += pieces[random.IntN(len(pieces))]
		}
		spec, err := specOf(template, name)
		expect.NoError(t, err)
		address, err := url.Parse(spec.URL)
		expect.NoError(t, err)
		database, err := url.Parse(spec.Args[1])
		expect.NoError(t, err)
		cookie, folder := spec.Headers["Cookie"], strings.ToLower(spec.Dir)
		other, taken := folders[folder]
		switch {
		case !plainWord.MatchString(spec.Args[0]):
			t.Fatalf("%q gave the argument %s", name, spec.Args[0])
		case address.Query().Get("as") != name || address.Query().Get("role") != "guest" || database.Host != "db" || database.User.Username() != name:
			t.Fatalf("%q gave the URLs %s and %s", name, address, database)
		case !httpguts.ValidHeaderFieldValue(cookie) || strings.ContainsAny(cookie, `;,"\`) || strings.TrimSpace(cookie) != cookie:
			t.Fatalf("%q gave the header %q", name, cookie)
		case filepath.ToSlash(filepath.Dir(filepath.Clean(folder))) != "/data" || len(filepath.Base(folder)) > 200 || taken && other != name:
			t.Fatalf("%q gave the folder %s, as did %q", name, folder, other)
		}
		folders[folder] = name
		owner := policy.Owner{Tenant: "eng", User: name}
		expect.Equal(t, policy.ParseOwner(owner.Key()), owner)
	}
}
