package redact_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"strings"
	"testing"

	"codemode/internal/testkit/expect"
	"codemode/proxy/redact"
)

func Example() {
	var redactor redact.Redactor
	redactor.Add("s3cret/token", "true")
	fmt.Println(redactor.Text("GET /?key=s3cret%2Ftoken&all=true"))
	// Output: GET /?key=[redacted]&all=true
}

func TestJSON(t *testing.T) {
	var redactor redact.Redactor
	redactor.Add("hunter/2000")
	redactor.Add("48151623")
	for document, want := range map[string]string{
		`{"a": "plain\n"}`:                       `{"a": "plain\n"}`,
		`{"hunter/2000": ["\u0068unter\/2000"]}`: `{"[redacted]": ["[redacted]"]}`,
		`[48151623, 1481516230]`:                 `["[redacted]", 1481516230]`,
		`{"cut": "hunter/2000 and`:               `{"cut": "[redacted] and`,
		`not JSON: hunter/2000`:                  `not JSON: [redacted]`,
	} {
		expect.Equal(t, string(redactor.JSON([]byte(document))), want)
	}
}

func TestJSONStaysValidAndLosesEverySecret(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	alphabet := []rune("xyz<>&\"\\/\n é😀")
	word := func() string {
		runes := make([]rune, 6+random.IntN(6))
		for i := range runes {
			runes[i] = alphabet[random.IntN(len(alphabet))]
		}
		return string(runes)
	}
	for range 500 {
		var redactor redact.Redactor
		secret := word()
		redactor.Add(secret)
		document, _ := json.Marshal([]string{word() + secret + word(), secret})
		var got []string
		expect.NoError(t, json.Unmarshal(redactor.JSON(document), &got))
		if strings.Contains(got[0], secret) || got[1] != redact.Mark {
			t.Fatalf("%q is left in %q", secret, got)
		}
	}
}

func TestLog(t *testing.T) {
	var redactor redact.Redactor
	var out bytes.Buffer
	log := slog.New(redactor.Handler(slog.NewJSONHandler(&out, nil)))
	redactor.Add("hunter2000")
	log.With("a", "hunter2000").WithGroup("g").Info("hunter2000", "error", errors.New("bad hunter2000"), slog.Group("h", "b", "hunter2000", "n", 1))
	if line := out.String(); strings.Count(line, redact.Mark) != 4 || !strings.Contains(line, `"n":1`) {
		t.Error(line)
	}
}
