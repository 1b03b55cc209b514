package app

import (
	"errors"
	"fmt"

	"codemode/catalog"
	"codemode/catalog/skills"
	"codemode/internal/config"
	"codemode/proxy"
)

// settings is what is in force, replaced whole on each change.
type settings struct {
	config        *config.Config
	skills        []*catalog.Skill
	skillProblems []skills.Problem
	switches      switches
	policy        proxy.Config
	// stale says why the file on disk is not the one in force.
	stale error
}

// Config returns the configuration in force.
func (a *App) Config() *config.Config { return a.current.Load().config }

// SkillProblems lists the skills that could not be loaded, and clashes of names.
func (a *App) SkillProblems() []skills.Problem { return a.current.Load().skillProblems }

// Stale says why the last edit of the configuration was not taken, or is nil.
func (a *App) Stale() error { return a.current.Load().stale }

// Reload reads the configuration and the skills again. After an error the last good configuration
// stays in force.
func (a *App) Reload() error {
	a.applying.Lock()
	defer a.applying.Unlock()
	if err := a.background.Err(); err != nil {
		return err
	}
	running := a.Config()
	next, err := config.Load(config.Options{Path: running.Path, DataDir: running.DataDir})
	if err == nil {
		err = needsRestart(running, next)
	}
	if err == nil {
		err = a.apply(next)
	}
	if err == nil {
		if next.LogLevel != running.LogLevel {
			a.LogLevel.Set(next.LogLevel)
		}
		return nil
	}
	// A broken configuration should not hold up the edits to skills.
	err = errors.Join(err, a.apply(running))
	kept := *a.current.Load()
	kept.stale = err
	a.current.Store(&kept)
	return err
}

func needsRestart(running, next *config.Config) error {
	// An editor or a shell's ">" empties a file before it writes, and may never get further.
	if next.Blank && !running.Blank {
		return errors.New("the file is empty; to remove everything, write {} in it")
	}
	if running.HasTenants() && !next.HasTenants() {
		return errors.New("tenants was removed, which would let anyone in without a key; restart codemode to do that")
	}
	for name, changed := range map[string]bool{
		"store":             running.Store != next.Store,
		"secretKey":         running.SecretKey != next.SecretKey,
		"searchModel":       running.SearchModel != next.SearchModel,
		"logFormat":         running.LogFormat != next.LogFormat,
		"capacity":          running.Capacity != next.Capacity,
		"retention":         running.Retention != next.Retention,
		"http.metrics":      running.HTTP.Metrics != next.HTTP.Metrics,
		"http.tlsCert, key": running.HTTP.TLSCert != next.HTTP.TLSCert || running.HTTP.TLSKey != next.HTTP.TLSKey,
	} {
		if changed {
			return fmt.Errorf("%s is read only at start; restart codemode, or undo that change", name)
		}
	}
	return nil
}

// apply puts a configuration in force, with the skills as they are on disk now.
func (a *App) apply(c *config.Config) error {
	named, err := a.nameSwitches(c.Proxy, a.current.Load().switches)
	if err != nil {
		return err
	}
	next := &settings{config: c, switches: named}
	next.skills, next.skillProblems = skills.Load(c.SkillDirs)
	return a.enforce(next)
}

// enforce works out the policy of new settings, and makes them the current ones.
func (a *App) enforce(next *settings) error {
	next.policy = next.switches.over(markedPolicy(next.config))
	next.policy.Skills = next.skills
	if err := a.Hub.Apply(next.policy); err != nil {
		return err
	}
	a.current.Store(next)
	return nil
}
