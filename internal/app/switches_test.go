package app

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"codemode/internal/config"
	"codemode/internal/store"
	"codemode/internal/testkit/expect"
	"codemode/proxy/policy"
	"codemode/proxy/pool"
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

func TestAStoredSwitchFindsAServerThatWasEditedBeforeTheUpgrade(t *testing.T) {
	options := config.Options{Path: filepath.Join(t.TempDir(), "codemode.yaml"), DataDir: t.TempDir()}
	const edited = "searchModel: off\nmcpServers: {grown: {command: s, args: [one, two]}, moved: {command: new}, other: {command: s, args: [one]}}"
	expect.NoError(t, os.WriteFile(options.Path, []byte(edited), 0o600))
	c, err := config.Load(options)
	expect.NoError(t, err)
	kept, err := OpenStore(t.Context(), c)
	expect.NoError(t, err)
	var rows []store.Switch
	for _, name := range []string{"grown", "moved", "gone"} {
		rows = append(rows, store.Switch{Server: policy.Hash(name, "s", []string{"one"}, "", "", ""), Kind: store.ToolOff, Tool: "write"})
	}
	expect.NoError(t, kept.SaveSwitches(t.Context(), rows, nil))
	listing := pool.StoredListing{Listed: time.Now(), JSON: []byte(`{"tools":[{"server":"moved","name":"write"}]}`)}
	expect.NoError(t, kept.SaveListing(t.Context(), "", rows[1].Server, listing))
	expect.NoError(t, kept.Close())

	a, err := Open(t.Context(), c, Options{})
	expect.NoError(t, err)
	defer a.Close()
	for _, server := range a.Policy().Servers {
		expect.Equal(t, server.SwitchedOff["write"], server.Name != "other")
	}
}
