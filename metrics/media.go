package metrics

import (
	"encoding/base64"
	"image"
	_ "image/gif" // the formats whose size can be read
	_ "image/jpeg"
	_ "image/png"
	"math"
	"strings"
)

// Models pay for an image by its area, after scaling a large one down. These are Claude's rates;
// other models are of the same order.
const (
	pixelsPerToken    = 750
	longestImageEdge  = 1568
	maxImageTokens    = 1600
	unreadImageTokens = 1000
	// audioBytesPerToken assumes 128 kbit/s and 32 tokens a second.
	audioBytesPerToken = 500
)

// ImageTokens estimates what a base64 image costs a model. It reads only the image's header.
func ImageTokens(data string) int {
	header, _, err := image.DecodeConfig(base64.NewDecoder(base64.StdEncoding, strings.NewReader(data)))
	if err != nil || header.Width == 0 || header.Height == 0 {
		return unreadImageTokens
	}
	width, height := float64(header.Width), float64(header.Height)
	scale := min(1, longestImageEdge/max(width, height))
	return min(maxImageTokens, int(math.Ceil(width*scale*height*scale/pixelsPerToken)))
}

func audioTokens(data string) int {
	return base64.StdEncoding.DecodedLen(len(data))/audioBytesPerToken + 1
}
