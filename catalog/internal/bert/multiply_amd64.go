package bert

import "golang.org/x/sys/cpu"

var hasVectorCode = cpu.X86.HasAVX2 && cpu.X86.HasFMA

//go:noescape
func multiplyVectors(out, x *[tileHeight][]float32, w *float32, rows, columns, stride int)
