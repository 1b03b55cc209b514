package e2e

import (
	"strings"
	"testing"

	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
)

func TestExecPrintsAWholeValueAlone(t *testing.T) {
	home := mockHome(t, "")
	exec := func(words ...string) (stdout, stderr string, err error) {
		var out, remarks strings.Builder
		cmd := home.Command(append([]string{"exec"}, words...)...)
		cmd.Stdout, cmd.Stderr = &out, &remarks
		err = cmd.Run()
		return out.String(), remarks.String(), err
	}
	_, stderr, err := exec("-e", "const rows = await mock.rows({n: 3000}); await codemode.store('rows', rows); return rows")
	expect.NoError(t, err)
	expect.Contains(t, stderr, "--whole")

	stdout, stderr, err := exec("--whole", "-e", "console.log('note'); return codemode.load('rows')")
	expect.NoError(t, err)
	expect.Equal(t, stdout == testkit.Rows(3000)+"\n", true)
	expect.Equal(t, stderr, "Logs:\nnote\n")

	stdout, _, _ = exec("--whole", "-e", "return 'exact text'")
	expect.Equal(t, stdout, "exact text")

	stdout, stderr, err = exec("--whole", "-e", "throw new Error('on purpose')")
	if stdout != "" || err == nil || !strings.Contains(stderr, "on purpose") {
		t.Errorf("a failure printed %q and %q, and ended with %v", stdout, stderr, err)
	}
}
