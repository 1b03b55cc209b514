package bert

var hasVectorCode = true

//go:noescape
func multiplyVectors(out, x *[tileHeight][]float32, w *float32, rows, columns, stride int)
