package metrics

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"image/png"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/tiktoken-go/tokenizer/codec"

	"codemode/internal/testkit/expect"
)

var tokenizer, library = NewTokenizer(), codec.NewO200kBase()

func libraryCount(text string) int {
	n, _ := library.Count(text)
	return n
}

func TestLongTextsAgreeWithTheLibrary(t *testing.T) {
	for kind := range textMakers {
		text := string(makeText(rand.New(rand.NewPCG(5, 6)), kind, 30_001))
		if got, want := tokenizer.Count(text), libraryCount(text); got != want {
			t.Errorf("%s: %d, want %d", kind, got, want)
		}
	}
}

func TestNoCharacterIsFree(t *testing.T) {
	for c := range rune(0x200) {
		if tokenizer.Count(strings.Repeat(string(c), 500)) == 0 {
			t.Errorf("%q counts for nothing", c)
		}
	}
}

func TestCountAgreesWithTheLibrary(t *testing.T) {
	pieces := []string{"a", "Word", "UP", "it", "'s", "'LL", "'", " ", "  ", "\n", "\r\n", "\t", "/", `":"`, "{", "_", "0", "123",
		"90071", "é", "e\u0301", "ж", "漢", "٣", "½", "😀", "\u00a0", "\x00", "\x1c", "\xff", "ſ"}
	r := rand.New(rand.NewPCG(1, 2))
	for range 20000 {
		var text string
		for range r.IntN(12) {
			text += pieces[r.IntN(len(pieces))]
		}
		if got, want := tokenizer.Count(text), libraryCount(text); got != want {
			t.Fatalf("%q: %d, want %d", text, got, want)
		}
	}
}

func TestEveryGroupOfDigitsIsOneToken(t *testing.T) {
	for n := range 1000 {
		for _, format := range []string{"%d", "%02d", "%03d"} {
			if text := fmt.Sprintf(format, n); libraryCount(text) != 1 {
				t.Errorf("%s is not one token", text)
			}
		}
	}
}

func FuzzCount(f *testing.F) {
	f.Add(`{"it's":12345,  "ж": "a1 2"}`)
	f.Fuzz(func(t *testing.T, text string) {
		text = strings.ReplaceAll(text, "\x7f", "") // the library skips DEL, and we may count it
		if got, want := tokenizer.Count(text), libraryCount(text); got != want {
			t.Fatalf("%d, want %d", got, want)
		}
	})
}

// textMakers each give the next piece of a kind of text.
var textMakers = map[string]func(r *rand.Rand) string{
	"json": func(r *rand.Rand) string {
		return fmt.Sprintf(`{"id":%d,"title":"Record %d","state":%q},`, r.Int64(), r.IntN(999), pick(r, "open", "closed"))
	},
	"indented": func(r *rand.Rand) string {
		return strings.Repeat("    ", r.IntN(8)) + pick(r, "return nil", "if err != nil {", "}", `"name": "value",`) + "\n"
	},
	"russian": func(r *rand.Rand) string {
		return pick(r, "ошибка ", "сервер ", "не отвечает, ", "Повторите. ")
	},
	"chinese": func(r *rand.Rand) string { return pick(r, "服务器", "没有", "响应", "，", "请重试", "。") },
	"base64": func(r *rand.Rand) string {
		return base64.RawStdEncoding.EncodeToString(fmt.Append(nil, r.Int64(), r.Int64()))
	},
	"run": func(*rand.Rand) string { return "x" },
	"periodic": func(*rand.Rand) string {
		return strings.Repeat("word ", 60) + strings.Repeat("q7#", 71)[:212]
	},
}

func pick(r *rand.Rand, words ...string) string { return words[r.IntN(len(words))] }

func makeText(r *rand.Rand, kind string, size int) []byte {
	var text []byte
	for len(text) < size {
		text = append(text, textMakers[kind](r)...)
	}
	return text
}

func TestEstimateIsWithinThreePercent(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	kinds := []string{"json", "indented", "russian", "chinese", "base64", "run", "periodic"}
	for _, size := range []int{300_000, 1 << 20} {
		texts := map[string][]byte{}
		for _, kind := range kinds {
			texts[kind] = makeText(r, kind, size)
			texts["sections"] = append(texts["sections"], makeText(r, kind, size/len(kinds))...)
		}
		for len(texts["shuffled"]) < size {
			texts["shuffled"] = append(texts["shuffled"], makeText(r, pick(r, kinds...), r.IntN(2000))...)
		}
		for kind, text := range texts {
			got, want := float64(tokenizer.Estimate(text)), float64(tokenizer.Count(string(text)))
			t.Logf("%s, %d bytes: off by %.2f%%", kind, size, 100*(got-want)/want)
			if math.Abs(got-want) > 0.03*want {
				t.Errorf("%s: estimated %v, counted %v", kind, got, want)
			}
		}
	}
}

func TestImagesCountByTheirArea(t *testing.T) {
	for size, want := range map[image.Point]int{{300, 250}: 100, {1, 1}: 1, {2000, 2000}: 1600, {15680, 75}: 16} {
		var file bytes.Buffer
		expect.NoError(t, png.Encode(&file, image.NewGray(image.Rectangle{Max: size})))
		if got := ImageTokens(base64.StdEncoding.EncodeToString(file.Bytes())); got != want {
			t.Errorf("%v: %d tokens, want %d", size, got, want)
		}
	}
	if got := ImageTokens("not an image"); got != unreadImageTokens {
		t.Errorf("an unreadable image has %d tokens", got)
	}
}

func BenchmarkCount(b *testing.B) {
	text := string(makeText(rand.New(rand.NewPCG(1, 1)), "json", 64<<10))
	for name, count := range map[string]func(string) int{"ours": tokenizer.Count, "library": libraryCount} {
		b.Run(name, func(b *testing.B) {
			count(text)
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				count(text)
			}
		})
	}
}

// BenchmarkWorstText measures the largest text that is counted whole, of kinds that no chunk is remembered of.
func BenchmarkWorstText(b *testing.B) {
	for name, unit := range map[string]string{"spaces": " ", "one word": "word", "chinese": "注文承", "marks": "e\u0301\u0301"} {
		text := []byte(strings.Repeat(unit, exactSize/len(unit)))
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				tokenizer.Estimate(text)
			}
		})
	}
}
