package demo

import (
	"context"
	"errors"
	"os"

	"go.yaml.in/yaml/v3"

	"codemode/examples"
	"codemode/internal/app"
	"codemode/internal/config"
	"codemode/internal/demo/agent"
	"codemode/internal/demo/sim"
	"codemode/proxy"
)

// Stage is a codemode of its own, on the example configuration, with the simulated servers behind
// it. All of it lives in a temporary folder.
type Stage struct {
	World *sim.World
	App   *app.App
	Agent *agent.Agent

	dir  string
	host *sim.Host
}

// Open sets a stage. The caller closes it.
func Open(ctx context.Context, options app.Options) (_ *Stage, err error) {
	s := &Stage{}
	if s.dir, err = os.MkdirTemp("", "codemode-demo-"); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			_ = s.Close()
		}
	}()
	if s.World, err = sim.Open(s.dir); err != nil {
		return nil, err
	}
	if s.host, err = sim.Listen(s.World.Servers()); err != nil {
		return nil, err
	}
	cfg, err := s.configure()
	if err != nil {
		return nil, err
	}
	if s.App, err = app.Open(ctx, cfg, options); err != nil {
		return nil, err
	}
	s.App.Hub.Discover()
	s.Agent, err = agent.Connect(ctx, s.App, proxy.Caller{Tenant: proxy.DefaultTenant, ID: "demo"})
	return s, err
}

// configure copies the examples, and points each server at this process in place of a child.
func (s *Stage) configure() (*config.Config, error) {
	path, err := examples.Write(s.dir)
	if err != nil {
		return nil, err
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var file struct {
		Servers map[string]struct{ Description, URL, Scripts string } `yaml:"mcpServers"`
		Rest    map[string]any                                        `yaml:",inline"`
	}
	if err := yaml.Unmarshal(data, &file); err != nil {
		return nil, err
	}
	for name, server := range file.Servers {
		if server.Scripts == "" {
			server.URL = s.host.URL(name)
			file.Servers[name] = server
		}
	}
	if data, err = yaml.Marshal(file); err != nil {
		return nil, err
	}
	if err := os.WriteFile(path, data, 0o600); err != nil {
		return nil, err
	}
	return agent.Isolated(path)
}

// Close stops everything and deletes the folder.
func (s *Stage) Close() error {
	var errs []error
	if s.Agent != nil {
		errs = append(errs, s.Agent.Close())
	}
	if s.App != nil {
		errs = append(errs, s.App.Close())
	}
	if s.host != nil {
		errs = append(errs, s.host.Close())
	}
	return errors.Join(append(errs, os.RemoveAll(s.dir))...)
}
