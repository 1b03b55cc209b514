//go:build !amd64 && !arm64

package bert

var hasVectorCode = false

func multiplyVectors(_, _ *[tileHeight][]float32, _ *float32, _, _, _ int) {}
