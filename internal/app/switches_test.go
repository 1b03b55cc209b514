package app

import (
	"os"
	"path/filepath"
	"testing"

	"codemode/internal/config"
	"codemode/internal/store"
	"codemode/internal/testkit/expect"
	"codemode/proxy/policy"
)

func TestAStoredSwitchStaysWithItsServersName(t *testing.T) {
	options := config.Options{Path: filepath.Join(t.TempDir(), "codemode.yaml"), DataDir: t.TempDir()}
	configure := func(args string) {
		expect.NoError(t, os.WriteFile(options.Path, []byte("searchModel: off\nmcpServers: {files: {command: s, args: "+args+"}}"), 0o600))
	}
	configure("[one]")
	c, err := config.Load(options)
	expect.NoError(t, err)
	kept, err := OpenStore(t.Context(), c)
	expect.NoError(t, err)
	off := store.Switch{Server: policy.Hash("files", "s", []string{"one"}, "", "", ""), Kind: store.ToolOff, Tool: "write"}
	expect.NoError(t, kept.SaveSwitches(t.Context(), []store.Switch{off}, nil))
	expect.NoError(t, kept.Close())

	a, err := Open(t.Context(), c, Options{})
	expect.NoError(t, err)
	defer a.Close()
	isOff := func() bool { return a.Policy().Servers[0].SwitchedOff["write"] }
	expect.Equal(t, isOff(), true)
	configure("[one, two]")
	expect.NoError(t, a.Reload())
	expect.Equal(t, isOff(), true)

	off.Server = "files"
	expect.NoError(t, a.SaveSwitches(t.Context(), nil, []store.Switch{off}))
	configure("[one]")
	expect.NoError(t, a.Reload())
	expect.Equal(t, isOff(), false)
}
