package config

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"codemode/internal/testkit/expect"
	"codemode/proxy/downstream"
)

func remoteServer(keys string) string {
	return "mcpServers: {s: {url: 'https://s.example', " + keys + "}}"
}

func TestOAuthSettings(t *testing.T) {
	for written, want := range map[string]downstream.OAuth{
		"callbackPort: 3118": {RedirectURL: "http://localhost:3118/callback"},
		"callbackPort: 1, redirectUri: 'http://localhost:2/x'": {RedirectURL: "http://localhost:2/x"},
		"resource: false":                    {Resource: downstream.NoResource},
		"resource: ''":                       {Resource: downstream.NoResource},
		"resource: 'api://app'":              {Resource: "api://app"},
		"parameters: {access_type: offline}": {Parameters: map[string]string{"access_type": "offline"}},
		"grant: client_credentials, clientId: a, clientSecret: b":                                 {ClientCredentials: true, ClientID: "a", ClientSecret: "b"},
		"authServerMetadataUrl: 'https://id.example/.well-known/oauth-authorization-server/team'": {Issuer: "https://id.example/team"},
	} {
		equal(t, parse(t, remoteServer("oauth: {"+written+"}")).Proxy.Servers[0].OAuth, want)
	}
}

func TestATimeoutNeedsItsUnit(t *testing.T) {
	equal(t, parse(t, remoteServer("timeout: 30s")).Proxy.Servers[0].Timeout, 30*time.Second)
	c := parse(t, remoteServer("timeout: 60000"))
	equal(t, c.Proxy.Servers[0].Timeout, 0)
	expect.Contains(t, strings.Join(c.Notes, "\n"), "timeout", "ignored")
}

func TestCertificatesAreFoundFromTheFilesFolder(t *testing.T) {
	equal(t, parse(t, remoteServer("tlsCa: ca.pem, tlsCert: /etc/us.pem")).Proxy.Servers[0].TLS, downstream.TLS{CA: "/project/ca.pem", Cert: "/etc/us.pem"})
}

func TestMistakesInHowToReachAServer(t *testing.T) {
	for keys, words := range map[string]string{
		"oauth: {grant: password}":           "client_credentials",
		"oauth: {grant: client_credentials}": "oauth.clientSecret",
		"oauth: {issuer: id.example}":        "oauth.issuer must be",
		"oauth: {callbackPort: 70000}":       "not a port",
		"oauth: {parameters: {state: x}}":    "sets this itself",
		"tlsKey: key.pem":                    "needs tlsCert",
		"timeout: soon":                      "with its unit",
	} {
		_, err := Parse([]byte(remoteServer(keys)), testOptions)
		expect.Contains(t, fmt.Sprint(err), words)
	}
}
