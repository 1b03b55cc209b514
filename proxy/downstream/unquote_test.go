package downstream

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

func TestUnquoteAgreesWithTheLibrary(t *testing.T) {
	pieces := []string{"a", "]", "plain text", "é", "😀", `\\`, `\"`, `\/`, `\b\f\n\r\t`, "u0041", `\u0041`, `\ud800`, "\xff"}
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		quoted, kinds := []byte{'"'}, len(pieces)-3*random.IntN(2)
		for range random.IntN(12) {
			quoted = append(quoted, pieces[random.IntN(kinds)]...)
		}
		quoted = append(quoted, '"')
		want, _ := jsontext.AppendUnquote(nil, quoted)
		if got := unquote(quoted); !bytes.Equal(got, want) {
			t.Fatalf("%s: got %q, want %q", quoted, got, want)
		}
	}
}
