package texts_test

import (
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"codemode/catalog/texts"
)

func TestWords(t *testing.T) {
	for name, want := range map[string]string{
		"getHTTPStatus_v2": "get http status v2", "listURLs": "list urls", "http.publicUrl": "http public url",
		"API-post-search": "api post search", "s3Bucket": "s3 bucket", "создатьЗадачу": "создать задачу", "--": "",
	} {
		if got := strings.Join(texts.Words(name), " "); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestNearest(t *testing.T) {
	names := []string{"show_diff", "take_screenshot", "get_user", "push", "write"}
	for slip, want := range map[string]string{
		"show_difs": "show_diff", "takeScreenshot": "take_screenshot", "screenshot": "take_screenshot",
		"user_get": "get_user", "userGet": "get_user", "psuh": "push", "horticulture": "",
	} {
		if got := strings.Join(texts.Nearest(slip, names), " "); got != want {
			t.Errorf("%s: got %q, want %q", slip, got, want)
		}
	}
}

func TestClipKeepsAWholeStartOfTheText(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"a", "word", " ", "\n", "é", "漢", "😀"}
	for range 2000 {
		text := ""
		for range random.IntN(40) {
			text += pieces[random.IntN(len(pieces))]
		}
		size := 1 + random.IntN(60)
		kept, cut := strings.CutSuffix(texts.Clip(text, size), texts.Ellipsis)
		if cut != (len(text) > size) || len(kept) > size || !strings.HasPrefix(text, kept) || !utf8.ValidString(kept) {
			t.Fatalf("Clip(%q, %d) kept %q", text, size, kept)
		}
	}
}

func TestVisible(t *testing.T) {
	for text, want := range map[string]string{
		"plain, é, 查询, हिन्दी, น้ำ, 👍":    "plain, é, 查询, हिन्दी, น้ำ, 👍",
		"ok\ufe0f\U000e0100\U000e0041":    `ok\ufe0f\udb40\udd00\udb40\udc41`,
		"é\u034f\u180b\u17b4":             `é\u034f\u180b\u17b4`,
		"\u115f\u3164\uffa0\u2800\u00a0":  `\u115f\u3164\uffa0\u2800\u00a0`,
		"a\u202e\u200d\u00ad\x1b\x7f":     `a\u202e\u200d\u00ad\u001b\u007f`,
		"e\u0301":                         `e\u0301`,
		"é" + strings.Repeat("\u0301", 6): "é" + strings.Repeat("\u0301", 4) + `\u0301\u0301`,
	} {
		if got := texts.Visible(text); got != want {
			t.Errorf("%+q: got %+q, want %+q", text, got, want)
		}
	}
}
