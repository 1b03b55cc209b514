package pool

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"

	"codemode/catalog"
	"codemode/proxy/downstream"
	"codemode/proxy/mcpconn"
	"codemode/proxy/openapi"
	"codemode/proxy/policy"
	"codemode/proxy/scripts"
)

// dial makes a connection, which starts when it is first used.
func (s *Server) dial() (downstream.Conn, error) {
	if s.problem != nil {
		return nil, s.problem
	}
	spec := s.spec
	s.addForwarded(&spec)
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

// giveHome moves a child's HOME and working folder to where no other owner's child keeps its state.
// What the configuration sets stays as it is.
func (s *Server) giveHome(spec *downstream.Spec) error {
	if s.common.DataDir == "" {
		return errors.New("there is no data folder")
	}
	owner := filepath.Join(s.common.DataDir, "tenants", folderName(s.owner.Tenant))
	if s.owner.User != "" || s.forUsers {
		// People may choose their own names, so this one has the whole hash.
		owner = filepath.Join(owner, "users", fmt.Sprintf("%.24s-%s", catalog.Identifier(s.owner.User), policy.Hash(s.owner.User)))
	}
	root, err := filepath.Abs(filepath.Join(owner, folderName(spec.Name)))
	if err != nil {
		return err
	}
	spec.Env = maps.Clone(spec.Env)
	home := cmp.Or(spec.Env["HOME"], filepath.Join(root, "home"))
	for name, folder := range map[string]string{
		"HOME": "", "USERPROFILE": "", "APPDATA": "AppData/Roaming", "LOCALAPPDATA": "AppData/Local",
		"XDG_CONFIG_HOME": ".config", "XDG_CACHE_HOME": ".cache", "XDG_DATA_HOME": ".local/share", "XDG_STATE_HOME": ".local/state",
	} {
		spec.Env[name] = cmp.Or(spec.Env[name], filepath.Join(home, folder))
	}
	if spec.Dir == "" {
		spec.Dir = filepath.Join(root, "work")
		if filepath.Base(spec.Command) != spec.Command {
			spec.Command, err = filepath.Abs(spec.Command)
			if err != nil {
				return err
			}
		}
	}
	// A folder that all tenants are given must exist already: making it would hide a typing mistake.
	if spec.Dir != s.settings.Dir {
		err = os.MkdirAll(spec.Dir, 0o700)
	}
	return errors.Join(err, os.MkdirAll(home, 0o700))
}

// folderName is safe as a file's name, and differs for different names on any file system.
func folderName(name string) string {
	return fmt.Sprintf("%.40s-%.12s", catalog.Identifier(name), policy.Hash(name))
}
