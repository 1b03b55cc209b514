package answer

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"
)

const imageBlock = `{"type":"image","data":"iVBORw0KGgo=","mimeType":"image/png"}`

// randomValue returns JSON with images at random places, and counts them.
func randomValue(random *rand.Rand, depth int, images *int) string {
	switch kind := random.IntN(6); {
	case kind == 0:
		*images++
		return imageBlock
	case kind == 1 || depth == 0:
		return []string{`1`, `null`, `"mimeType"`, `"}"`, `{"type":"image","data":"not base64","mimeType":"image/png"}`,
			`{"type":"image","data":["AAAA"],"mimeType":"image/png"}`, `{"blob":"AAAA","mimeType":"application/pdf"}`}[random.IntN(7)]
	case kind < 4:
		return "[" + randomValue(random, depth-1, images) + "," + randomValue(random, depth-1, images) + "]"
	}
	return `{"type":` + randomValue(random, depth-1, images) + `,"data":` + randomValue(random, depth-1, images) + "}"
}

func TestMediaIsFoundAnywhere(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		images := 0
		value := randomValue(random, 7, &images)
		rest, media := extractMedia([]byte(value), nil)
		if !json.Valid(rest) || len(media) != min(images, maxMedia) || strings.Contains(string(rest), imageBlock) {
			t.Fatalf("%s gave %d of %d images and %s", value, len(media), images, rest)
		}
		if images == 0 && string(rest) != value {
			t.Fatalf("%s became %s", value, rest)
		}
	}
}

func FuzzExtractMedia(f *testing.F) {
	f.Add(`{"a":[` + imageBlock + `,{"blob":"AAAA","mimeType":"audio/wav"}]}`)
	f.Fuzz(func(t *testing.T, value string) {
		if rest, _ := extractMedia([]byte(value), nil); json.Valid([]byte(value)) && !json.Valid(rest) {
			t.Fatalf("%s became %s", value, rest)
		}
	})
}
