package pool

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"

	"codemode/proxy/downstream"
	"codemode/proxy/mcpconn"
	"codemode/proxy/openapi"
	"codemode/proxy/policy"
	"codemode/proxy/scripts"
)

var errUserEnvFile = errors.New("an operator must give this user an env file of their own")

// dial makes a connection, which starts when it is first used.
func (s *Server) dial() (downstream.Conn, error) {
	if s.problem != nil {
		return nil, s.problem
	}
	spec := s.spec
	s.addForwarded(&spec)
	if spec.UserEnvFile != "" {
		env, secrets, err := s.common.ReadEnvFile(spec.UserEnvFile)
		if err != nil {
			return nil, fmt.Errorf("%w: %w", errUserEnvFile, err)
		}
		s.redactor.Add(secrets...)
		maps.Copy(env, spec.Env)
		spec.Env = env
	}
	if s.settings.Sharing.Isolated() && spec.Command != "" {
		if err := s.giveHome(&spec); err != nil {
			return nil, fmt.Errorf("cannot make the server's own folder: %w", err)
		}
	}
	host := s.host()
	if s.common.Dial != nil {
		if conn := s.common.Dial(spec, host); conn != nil {
			return conn, nil
		}
	}
	if spec.Scripts != "" {
		return scripts.New(spec), nil
	}
	if spec.OpenAPI != "" {
		return openapi.New(spec, host), nil
	}
	return mcpconn.New(spec, host), nil
}

func (s *Server) host() downstream.Host {
	host := downstream.Host{
		Logger:  s.log,
		Version: s.common.Version,
		Mark:    func() string { return s.common.config.Load().Mark },
		Private: s.common.config.Load().Private,
		Tenant:  s.owner.Tenant,
		User:    s.owner.User,
		Shared:  s.settings.Sharing == policy.AllTenants || s.settings.SharedInTenant,
		Changed: s.toolsChanged,
		Vault:   &vault{store: s.common.Store, log: s.log, tenant: s.stored(), identity: s.settings.Identity},
	}
	host.ListsForOthers = s.isProbe()
	if s.forwards() {
		host.Redact = s.redactor.Text
	}
	if known := cmp.Or(s.known().Listing, s.probe.known().Listing); known != nil {
		host.Protocol = known.Protocol
	}
	if s.common.DataDir != "" {
		host.CacheDir = filepath.Join(s.common.DataDir, "cache", "servers")
	}
	if s.settings.Sharing == policy.NoTenants {
		host.Roots = s.common.Roots
	}
	return host
}
