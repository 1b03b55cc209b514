package app

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/fsnotify/fsnotify"
)

// Processes that share a SQLite store share its folder too, so a file there tells them of a saved
// switch. Replicas on PostgreSQL poll, since LISTEN does not pass a pooler.
const (
	// switchPoll leaves most of a second for a change to be applied and announced to clients.
	switchPoll = 250 * time.Millisecond
	// switchSweep makes up for an event that was lost.
	switchSweep = 10 * time.Second
)

// eventsDir is apart from the store's own files, whose every write would be an event.
func (a *App) eventsDir() string { return filepath.Join(a.Config().DataDir, "events") }

func (a *App) announceSwitches() {
	// The folder is missing when nobody watches it.
	_ = os.WriteFile(filepath.Join(a.eventsDir(), "switches"), []byte("\n"), 0o600)
}

// followSwitches runs for every command, since the script of a single exec may run for minutes.
func (a *App) followSwitches() {
	// A short command ends during this wait, and so never pays for a watch.
	select {
	case <-a.background.Done():
		return
	case <-time.After(switchPoll):
	}
	var saved <-chan fsnotify.Event
	if watcher, err := fsnotify.NewWatcher(); err == nil {
		defer watcher.Close()
		if a.Config().Store == "" && os.MkdirAll(a.eventsDir(), 0o700) == nil && watcher.Add(a.eventsDir()) == nil {
			saved = watcher.Events
		}
	}
	for failing := false; ; {
		ctx, cancel := context.WithTimeout(a.background, 5*time.Second)
		err := a.SyncSwitches(ctx)
		cancel()
		if err != nil && !failing && a.background.Err() == nil {
			a.Logger.Warn("the last known switches stay in force", "error", err)
		}
		failing = err != nil
		pause := switchSweep
		if saved == nil || failing {
			pause = switchPoll
		}
		select {
		case <-a.background.Done():
			return
		case <-saved:
		case <-time.After(pause):
		}
	}
}
