package app

import (
	"context"
	"slices"

	"codemode/internal/config"
)

// Follow keeps the App up to date with the configuration file, the skills and the OpenAPI files until it is closed.
func (a *App) Follow() {
	a.logProblems()
	a.watch()
}

func (a *App) watch() {
	paths := a.watched()
	ctx, cancel := context.WithCancel(a.background)
	config.Watch(ctx, paths, func() {
		if err := a.Reload(); err != nil {
			a.Logger.Error("the last good configuration stays in force", "error", err)
			return
		}
		a.Logger.Info("configuration reloaded")
		a.logProblems()
		if !slices.Equal(paths, a.watched()) {
			cancel()
			a.watch()
		}
	})
}

func (a *App) watched() []string {
	c := a.Config()
	return slices.Concat([]string{c.Path}, c.SkillDirs, c.Proxy.Documents())
}

func (a *App) logProblems() {
	for _, note := range a.Config().Notes {
		a.Logger.Info(note)
	}
	for _, unread := range a.Config().Unread {
		a.Logger.Warn(unread)
	}
	for _, problem := range a.SkillProblems() {
		a.Logger.Warn("skill has a problem", "path", problem.Path, "line", problem.Line, "problem", problem.Message)
	}
}
