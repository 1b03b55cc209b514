package app

import (
	"context"
	"slices"

	"codemode/internal/config"
)

// Follow keeps the App up to date with the configuration file and the skills until it is closed.
func (a *App) Follow() {
	a.logProblems()
	a.workers.Go(func() {
		for a.background.Err() == nil {
			a.watch()
		}
	})
}

// watch returns when the App is closed, or when a reload names other folders of skills.
func (a *App) watch() {
	paths := a.watched()
	ctx, cancel := context.WithCancel(a.background)
	defer cancel()
	err := config.Watch(ctx, paths, func() {
		if err := a.Reload(); err != nil {
			a.Logger.Error("the last good configuration stays in force", "error", a.Hub.Redact(err.Error()))
			return
		}
		a.Logger.Info("configuration reloaded")
		a.logProblems()
		if !slices.Equal(paths, a.watched()) {
			cancel()
		}
	})
	if err != nil && ctx.Err() == nil {
		a.Logger.Error("edits to the configuration need a restart", "error", err)
	}
	<-ctx.Done()
}

func (a *App) logProblems() {
	for _, note := range a.Config().Notes {
		a.Logger.Info(note)
	}
	for _, problem := range a.SkillProblems() {
		a.Logger.Warn("skill has a problem", "path", problem.Path, "problem", problem.Message)
	}
}
