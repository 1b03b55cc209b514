package demo

import (
	"os"
	"strings"
	"testing"

	"codemode/internal/app"
	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func TestBothEndingsAndNothingLeftBehind(t *testing.T) {
	options := app.Options{CacheDir: testkit.EngineCache(t)}
	home := t.TempDir()
	for _, name := range []string{"TMPDIR", "TMP", "HOME", "XDG_CACHE_HOME", "CODEMODE_DATA_DIR"} {
		t.Setenv(name, home)
	}
	t.Setenv("CODEMODE_STORE", "postgres://"+testkit.FreeAddress(t)+"/real")

	stage, err := Open(t.Context(), options)
	expect.NoError(t, err)
	fresh, _ := stage.World.State()
	var out strings.Builder
	if err := stage.Play(t.Context(), &Page{Out: &out}); err != nil {
		t.Error(err)
	}
	if state, _ := stage.World.State(); state != fresh {
		t.Errorf("a real agent would start from:\n%s", state)
	}
	if err := stage.Close(); err != nil {
		t.Error(err)
	}

	rest := out.String()
	for _, want := range []string{"simulated", "scripted", "bugfix-process", "diff_not_reviewed", "result.fixed.md", "Bug 731: Resolve", "Bug 731: In Progress", "% fewer tokens"} {
		var found bool
		if _, rest, found = strings.Cut(rest, want); !found {
			t.Fatalf("%q is missing or out of order in:\n%s", want, &out)
		}
	}
	if strings.Contains(out.String(), "INFO req-") || strings.Contains(out.String(), "\x1b") {
		t.Errorf("the page shows the log, or colour that was not asked for:\n%s", &out)
	}
	if left, _ := os.ReadDir(home); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}
