package config

import (
	"context"
	"fmt"
	"hash/fnv"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/fsnotify/fsnotify"
)

const (
	// settle is how long files must stay unchanged, so that a save in several steps counts once.
	settle = 100 * time.Millisecond
	// sweep catches what the system does not announce: network and container mounts, a folder that
	// does not exist yet, and everything once the user's watches have run out.
	sweep = 2 * time.Second
	// sweepShare spaces the sweeps of a large folder, so that they take a hundredth of the time.
	sweepShare = 100
	// maxWatched and maxWatchDepth bound the walk of a folder, symbolic links included.
	maxWatched    = 20_000
	maxWatchDepth = 8
)

// Watch calls changed after any of the files or folders in paths has changed, and on SIGHUP.
// Folders are watched with all that they hold. A path may be missing, be replaced, or lead through
// a link that is swapped. Watch returns at once; the calls come one at a time, until ctx ends.
func Watch(ctx context.Context, paths []string, changed func()) {
	hangup := make(chan os.Signal, 1)
	signal.Notify(hangup, syscall.SIGHUP)
	started := time.Now()
	go func() {
		defer signal.Stop(hangup)
		w := &watcher{paths: paths}
		if notifier, err := fsnotify.NewWatcher(); err == nil {
			defer notifier.Close()
			w.notifier, w.events, w.errors = notifier, notifier.Events, notifier.Errors
		}
		w.run(ctx, started, hangup, changed)
	}()
}

// watcher takes events only as a reason to look: what counts is whether the files' state differs.
type watcher struct {
	paths    []string
	notifier *fsnotify.Watcher
	events   <-chan fsnotify.Event
	errors   <-chan error
	// targets are the paths with their links resolved.
	targets []string
	// newest is the latest time of modification that the last look saw.
	newest time.Time
}

func (w *watcher) run(ctx context.Context, started time.Time, hangup <-chan os.Signal, changed func()) {
	seen := w.look()
	reported := seen
	timer := time.NewTimer(sweep)
	defer timer.Stop()
	// File times come from a coarser clock than ours.
	if w.newest.After(started.Add(-10*time.Millisecond)) && w.newest.Before(time.Now()) {
		reported = 0
		timer.Reset(settle)
	}
	soon := false
	for {
		select {
		case <-ctx.Done():
			return
		case <-hangup:
			seen = w.look()
			reported = seen
			changed()
		case <-w.errors: //nolint:errcheck // a lost event is made up for by the next look
		case event := <-w.events:
			if !soon && w.concerns(event.Name) {
				soon = true
				timer.Reset(settle)
			}
		case <-timer.C:
			begun := time.Now()
			now := w.look()
			soon = now != seen
			if soon {
				seen = now
				timer.Reset(settle)
				continue
			}
			timer.Reset(max(sweep, sweepShare*time.Since(begun)))
			if now != reported {
				reported = now
				changed()
			}
		}
	}
}

// look returns a digest of the files' state, and asks for events from the folders that it meets.
func (w *watcher) look() uint64 {
	digest, left := fnv.New64a(), maxWatched
	var visit func(path string, depth int)
	visit = func(path string, depth int) {
		info, err := os.Stat(path)
		left--
		if err != nil {
			return
		}
		if !info.IsDir() {
			fmt.Fprintln(digest, path, info.Size(), info.Mode(), info.ModTime().UnixNano())
			if info.ModTime().After(w.newest) {
				w.newest = info.ModTime()
			}
			return
		}
		w.subscribe(path)
		entries, _ := os.ReadDir(path) // An unreadable folder counts as empty.
		for _, entry := range entries {
			if name := entry.Name(); depth < maxWatchDepth && left > 0 && !strings.HasPrefix(name, ".") && name != "node_modules" {
				visit(filepath.Join(path, name), depth+1)
			}
		}
	}
	w.targets = nil
	for _, path := range w.paths {
		w.subscribe(filepath.Dir(path))
		if target, err := filepath.EvalSymlinks(path); err == nil {
			w.subscribe(filepath.Dir(target))
			w.targets = append(w.targets, target)
			visit(target, 0)
		}
	}
	return digest.Sum64()
}

// concerns tells our files from their neighbours, such as a busy store or log in the same folder.
func (w *watcher) concerns(name string) bool {
	return slices.ContainsFunc(slices.Concat(w.paths, w.targets), func(path string) bool {
		return name == path || strings.HasPrefix(name, path+string(filepath.Separator))
	})
}

func (w *watcher) subscribe(dir string) {
	if w.notifier != nil {
		_ = w.notifier.Add(dir) // The sweep covers a folder that cannot be watched.
	}
}
