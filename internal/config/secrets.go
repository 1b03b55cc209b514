package config

import (
	"cmp"
	"encoding/base64"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"codemode/catalog/texts"
	"codemode/proxy"
	"codemode/proxy/downstream"
)

// secretSet collects the configured values that must not show in our own messages. Each is blanked
// wherever it occurs, so an ordinary word or a path among them would garble those messages.
// A value is false when all that speaks for it is that it was written into a header.
type secretSet map[string]bool

const (
	// plainNames are words that make a name no secret's, even beside "key" or "token".
	plainNames = "file path dir mode method type enabled name max limit"
	// settingNames are words for what messages and descriptions speak of.
	settingNames = "user username logname email host hostname domain port address addr region zone org organization owner project repo " +
		"workspace team account id env environment stage profile version model level lang locale tz db database schema " +
		"bucket namespace cluster context branch command home"
)

// list returns the secrets, longest first, so that one that holds another is replaced whole.
func (s secretSet) list() []string {
	return slices.SortedFunc(maps.Keys(s), func(a, b string) int {
		return cmp.Or(len(b)-len(a), strings.Compare(a, b))
	})
}

// guessed returns the values that may as well be plain settings, such as "production".
func (s secretSet) guessed() (values []string) {
	for _, value := range s.list() {
		if !s[value] {
			values = append(values, value)
		}
	}
	return values
}

func (s secretSet) merge(other secretSet) {
	for value, certain := range other {
		s[value] = s[value] || certain
	}
}

// add takes a value that is known to be a credential, unless it is too plain to tell from prose.
func (s secretSet) add(text string) {
	text = strings.TrimSpace(text)
	if strings.Contains(text, proxy.UserVariable) {
		// What stands round a user's name is mostly no secret, such as the rest of an email address.
		for _, part := range strings.FieldsFunc(strings.ReplaceAll(text, proxy.UserVariable, " "), func(r rune) bool { return r == ' ' || r == ':' }) {
			s.addNamed("", part)
		}
		return
	}
	isWord := !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsLower(r) })
	if len(text) >= 6 && (!isWord || len(text) > 8) && !strings.Contains(strings.ReplaceAll(text, proxy.TenantVariable, ""), "${") {
		s[text] = true
	}
}

// addNamed takes a value if its name or its look says that it is a credential.
func (s secretSet) addNamed(name, text string) {
	switch {
	case isURL(text):
		s.addURL(text)
	case isPath(text):
	case isSecretName(name) || looksRandom(text):
		s.add(text)
		// A server that echoes a credential leaves out the "Bearer".
		if scheme, credential, found := strings.Cut(text, " "); found && hasWord("bearer basic token apikey bot", strings.ToLower(scheme)) {
			s.add(credential)
		}
	}
}

// addVariable takes a value that the file leaves to the environment, which is where people keep
// credentials under any name. Only a name that says otherwise spares it.
func (s secretSet) addVariable(name, text string) {
	if !isSecretName(name) && !hasAnyWord(name, plainNames+" "+settingNames) {
		name = "secret"
	}
	s.addNamed(name, text)
}

func (s secretSet) addURL(text string) {
	u, err := url.Parse(withAnyCaller(text))
	if err != nil {
		return
	}
	if password, ok := u.User.Password(); ok {
		s.add(password)
		s.add(base64.StdEncoding.EncodeToString([]byte(u.User.Username() + ":" + password))) // as it is sent
		_, written, _ := strings.Cut(text[strings.Index(text, "//")+2:max(strings.LastIndex(text, "@"), strings.Index(text, "//")+2)], ":")
		s.add(written)
		// Even a plain password is recognisable beside its user.
		s.add(u.User.Username() + ":" + written + "@")
	} else if looksRandom(u.User.Username()) {
		s.add(u.User.Username())
	}
	for segment := range strings.SplitSeq(u.Path, "/") {
		if looksRandom(segment) {
			s.add(segment)
		}
	}
	for pair := range strings.SplitSeq(u.RawQuery, "&") {
		name, written, _ := strings.Cut(pair, "=")
		if decoded, err := url.QueryUnescape(written); err == nil && (isSecretName(name) || looksRandom(decoded)) {
			s.add(written)
			s.add(decoded)
		}
	}
}

func (s secretSet) addServer(spec downstream.Spec) {
	s.add(spec.OAuth.ClientSecret)
	for _, address := range []string{spec.URL, spec.BaseURL, spec.OpenAPI} {
		s.addNamed("", address)
	}
	for _, table := range []map[string]string{spec.Env, spec.Parameters, spec.OAuth.Parameters} {
		for name, text := range table {
			s.addNamed(name, text)
		}
	}
	for name, text := range spec.Headers {
		s.addHeader(name, text)
	}
	flag := ""
	for _, arg := range spec.Args {
		// --token=x, TOKEN=x and "Authorization: x" carry their own name; x after --token has that one.
		if cut := strings.IndexAny(arg, "=:"); cut > 0 && !isURL(strings.SplitN(arg, "=", 2)[0]) {
			s.addNamed(arg[:cut], strings.TrimSpace(arg[cut+1:]))
		}
		if strings.HasPrefix(arg, "-") {
			flag = arg
			if strings.Contains(arg, "=") {
				flag = ""
			}
			continue
		}
		s.addNamed(flag, arg)
		flag = ""
	}
}

// addHeader takes a value under any name, unless HTTP or the name says that it is a setting.
func (s secretSet) addHeader(name, text string) {
	s.addNamed(name, text)
	if hasAnyWord(name, "accept content type agent version language encoding origin referer host toolsets region") {
		return
	}
	found := secretSet{}
	found.addNamed("secret", text)
	if len(found) == 1 { // With a scheme such as "Bearer" there are two.
		for value := range found {
			found[value] = false
		}
	}
	s.merge(found)
}

func isSecretName(name string) bool {
	if hasAnyWord(name, plainNames) {
		return false
	}
	lower := strings.ToLower(name)
	return hasAnyWord(name, "key keys pat pass pwd pw auth sig dsn session jwt") && lower != "pwd" ||
		slices.ContainsFunc([]string{"token", "secret", "password", "passwd", "passphrase", "apikey", "accesskey", "credential", "authorization", "cookie", "bearer", "signature", "connection"},
			func(part string) bool { return strings.Contains(lower, part) })
}

// hasAnyWord reports whether one of the words of a name such as X-Api-Key or apiKey is in words.
func hasAnyWord(name, words string) bool {
	return slices.ContainsFunc(texts.Words(name), func(word string) bool {
		return word != "" && hasWord(words, word)
	})
}

// looksRandom reports whether text is one token with a long run that mixes letters and digits.
func looksRandom(text string) bool {
	if strings.ContainsAny(text, " @:\\") {
		return false
	}
	isUUID := len(text) == 36 && strings.Count(text, "-") == 4 && strings.Trim(strings.ToLower(text), "0123456789abcdef-") == ""
	runs := strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return isUUID || slices.ContainsFunc(runs, func(run string) bool {
		return len(run) >= 16 && strings.ContainsFunc(run, unicode.IsDigit) && strings.ContainsFunc(run, unicode.IsLetter)
	})
}

// isPath tells a path from a base64 credential, which may start with "/" too.
func isPath(text string) bool {
	if strings.HasPrefix(text, "./") || strings.HasPrefix(text, "../") {
		return true
	}
	if !filepath.IsAbs(text) {
		return false
	}
	top, _, _ := strings.Cut(text[1:], "/")
	_, err := os.Stat("/" + top)
	return err == nil || text[0] != '/' || !looksRandom(text)
}
