package meaning

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
)

func TestRealModelAgreesWithTheReference(t *testing.T) {
	l := &loader{release: pinned, dir: testkit.SearchModel(t)}
	model, err := l.acquire()
	expect.NoError(t, err)
	defer l.done()
	lines, err := os.ReadFile("testdata/reference.jsonl")
	expect.NoError(t, err)
	for line := range strings.Lines(string(lines)) {
		var want struct {
			Text   string
			Tokens []int
			Vector []float64
		}
		expect.NoError(t, json.Unmarshal([]byte(line), &want))
		if got := model.tokenizer.Tokens(want.Text, maxTokens); !slices.Equal(got, want.Tokens) {
			t.Errorf("%q: got the tokens %v, want %v", want.Text, got, want.Tokens)
		}
		// Its neighbours in a batch must not change a text's vector.
		vectors, err := l.encode("before", want.Text, "after it")
		expect.NoError(t, err)
		for i, number := range want.Vector {
			if !(math.Abs(float64(vectors[1][i])-number) < 2e-5) {
				t.Errorf("%q: number %d is %v, want %v", want.Text, i, vectors[1][i], number)
			}
		}
	}
}

func BenchmarkEncode(b *testing.B) {
	l := &loader{release: pinned, dir: testkit.SearchModel(b)}
	for _, tokens := range []int{6, 48} {
		b.Run(fmt.Sprint(tokens), func(b *testing.B) {
			for b.Loop() {
				_, err := l.encode(strings.Repeat("word ", tokens-2))
				expect.NoError(b, err)
			}
		})
	}
}
