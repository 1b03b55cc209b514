package release

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"

	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
)

// Compiling for another platform takes minutes. Checking the types of our own code takes seconds.
func TestOtherPlatformsTypeCheck(t *testing.T) {
	for system, processor := range map[string]string{"darwin": "arm64", "windows": "amd64"} {
		loaded, err := packages.Load(&packages.Config{
			Mode:      packages.LoadAllSyntax&^packages.NeedTypesInfo | packages.NeedModule,
			Dir:       testkit.Root(),
			Env:       append(os.Environ(), "GOOS="+system, "GOARCH="+processor, "CGO_ENABLED=0"),
			ParseFile: parseOurBodiesOnly,
		}, "./cmd/codemode")
		expect.NoError(t, err)
		checked := 0
		for p := range packages.Postorder(loaded) {
			if p.Module == nil || !p.Module.Main {
				continue
			}
			checked++
			for _, err := range p.Errors {
				t.Errorf("%s/%s: %v", system, processor, err)
			}
		}
		if checked < 2 {
			t.Errorf("%s/%s: only %d of our packages were found", system, processor, checked)
		}
	}
}

func parseOurBodiesOnly(files *token.FileSet, path string, source []byte) (*ast.File, error) {
	file, err := parser.ParseFile(files, path, source, parser.SkipObjectResolution)
	if err != nil || strings.HasPrefix(path, testkit.Root()+string(filepath.Separator)) {
		return file, err
	}
	for _, declaration := range file.Decls {
		if function, ok := declaration.(*ast.FuncDecl); ok {
			function.Body = nil
		}
	}
	return file, nil
}
