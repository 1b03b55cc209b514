package source_test

import (
	"testing"

	"codemode/internal/testkit/expect"
	"codemode/runtime/source"
)

func TestMain(m *testing.M) {
	source.ServeWorker()
	m.Run()
}

func TestWithoutComments(t *testing.T) {
	const want = "let a = '// b'\nf(/\\/*/, `${a} /* c */`)"
	expect.Equal(t, source.WithoutComments(want), want)
	expect.Equal(t, source.WithoutComments("// one\nlet /** two */ a =  '// b' // three\n\n  /* four */ f(/\\/*/, `${a} /* c */`)\n"), want)
}
