package cli

import (
	"errors"
	"log/slog"
	"os/user"

	"github.com/spf13/cobra"

	"codemode/internal/app"
	"codemode/internal/config"
	"codemode/internal/store"
)

// globals are the flags of every command, with the ways to open what they name.
type globals struct {
	config  string
	dataDir string
	version string
}

func (g *globals) load() (*config.Config, error) {
	return config.Load(config.Options{Path: g.config, DataDir: g.dataDir})
}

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
	level := slog.LevelError
	if c.LogLevel < slog.LevelInfo {
		level = c.LogLevel
	}
	return g.open(cmd, c, app.Options{Logger: newLogger(cmd, c, level)}, run)
}

// open runs a command on an App, and closes that afterwards.
func (g *globals) open(cmd *cobra.Command, c *config.Config, options app.Options, run func(*app.App) error) error {
	options.Version = g.version
	if options.Logger == nil {
		options.Logger = newLogger(cmd, c, c.LogLevel)
	}
	a, err := app.Open(cmd.Context(), c, options)
	if err != nil {
		return err
	}
	return errors.Join(run(a), a.Close())
}

func newLogger(cmd *cobra.Command, c *config.Config, level slog.Level) *slog.Logger {
	options := &slog.HandlerOptions{Level: level}
	if c.LogFormat == "json" {
		return slog.New(slog.NewJSONHandler(cmd.ErrOrStderr(), options))
	}
	return slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), options))
}

// actor names the person at the shell in the audit log.
func actor() string {
	if current, err := user.Current(); err == nil {
		return "cli:" + current.Username
	}
	return "cli"
}
