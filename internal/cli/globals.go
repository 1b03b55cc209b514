package cli

import (
	"errors"
	"os"
	"os/exec"
	"os/user"
	"runtime"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"codemode/internal/app"
	"codemode/internal/config"
	"codemode/internal/store"
	"codemode/tracing"
)

// globals are the flags of every command, with the ways to open what they name.
type globals struct {
	flags   *pflag.FlagSet
	version string
}

// places says where the configuration and the data are.
func (g *globals) places() config.Options { return config.OptionsFrom(g.flags) }

func (g *globals) load() (*config.Config, error) { return config.Load(g.places()) }

// withStore runs a command that needs no downstream server and no engine.
func (g *globals) withStore(cmd *cobra.Command, run func(*config.Config, *store.Store) error) error {
	c, err := g.load()
	if err != nil {
		return err
	}
	s, err := app.OpenStore(cmd.Context(), c)
	if err != nil {
		return err
	}
	return errors.Join(run(c, s), s.Close())
}

// withApp runs a short command, which logs only errors unless logLevel is debug.
func (g *globals) withApp(cmd *cobra.Command, run func(*app.App) error) error {
	c, err := g.load()
	if err != nil {
		return err
	}
	// A traced program, such as a CI job, names its span to a command in these variables.
	cmd.SetContext(tracing.Continue(cmd.Context(), os.Getenv("TRACEPARENT"), os.Getenv("TRACESTATE")))
	return g.open(cmd, c, app.Options{Quiet: true, EmbeddingWorkers: runtime.GOMAXPROCS(0)}, run)
}

// open runs a command on an App, and closes that afterwards.
func (g *globals) open(cmd *cobra.Command, c *config.Config, options app.Options, run func(*app.App) error) error {
	options.Version, options.Log = g.version, cmd.ErrOrStderr()
	options.Program = programOffPath()
	a, err := app.Open(cmd.Context(), c, options)
	if err != nil {
		return err
	}
	return errors.Join(run(a), a.Close())
}

// actor names the person at the shell in the audit log.
func actor() string {
	if current, err := user.Current(); err == nil {
		return "cli:" + current.Username
	}
	return "cli"
}

// programOffPath is this program's path, or "" if the word codemode starts it. Someone who came
// through npx or the bundle has no such command.
func programOffPath() string {
	self, _ := os.Executable()            // If it is unknown, the word is the best guess.
	found, _ := exec.LookPath("codemode") // If there is none, it is not this program.
	if config.SameFile(found, self) {
		return ""
	}
	return self
}
