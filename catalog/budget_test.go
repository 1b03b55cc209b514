package catalog

import (
	"math/rand/v2"
	"strings"
	"testing"

	"codemode/metrics"
)

func TestMostTokensIsAnUpperBound(t *testing.T) {
	count := metrics.NewTokenizer().Count
	const letters = "abcdefghijklmnopqrstuvwxyz"
	for _, first := range " " + letters {
		for _, second := range letters {
			if pair := string(first) + string(second); pairsAreTokens(strings.TrimSpace(pair)) && count(pair) != 1 {
				t.Errorf("%q is not one token", pair)
			}
		}
	}
	random := rand.New(rand.NewPCG(3, 4))
	alphabet := []rune("qxzjvvkkggwwbfstd'  \n\\Q7_.éя火")
	for range 30000 {
		text := make([]rune, 1+random.IntN(10))
		for i := range text {
			text[i] = alphabet[random.IntN(len(alphabet))]
		}
		if most, exact := mostTokens(string(text)), count(string(text)); most < exact {
			t.Fatalf("%q has %d tokens, but the bound is %d", string(text), exact, most)
		}
	}
}
