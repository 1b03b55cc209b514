package proxy

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"

	"codemode/catalog"
	"codemode/proxy/downstream"
	"codemode/proxy/mcpconn"
	"codemode/proxy/openapi"
)

// TenantVariable in a server's settings stands for the name of the tenant that uses it.
const TenantVariable = "${TENANT}"

// dial makes the source's connection, which starts when it is first used. The mutex is held.
func (s *source) dial() (downstream.Conn, error) {
	if s.entry.Problem != "" {
		return nil, errors.New(s.entry.Problem)
	}
	options := s.hub.options
	spec := forTenant(s.entry.Spec, cmp.Or(s.id.tenant, DefaultTenant))
	if s.id.isolated && spec.Command != "" {
		if err := s.giveHome(&spec); err != nil {
			return nil, fmt.Errorf("cannot make the server's own folder: %w", err)
		}
	}
	host := downstream.Host{Logger: s.log(), Version: options.Version, Tenant: s.id.tenant, Changed: s.toolsChanged, Vault: vault{s}}
	if known := cmp.Or(s.listing, s.standIn()); known != nil {
		host.Protocol = known.Protocol
	}
	if options.DataDir != "" {
		host.CacheDir = filepath.Join(options.DataDir, "cache", "servers")
	}
	if s.hub.policy.Load().singleUser() {
		host.Roots = options.Roots
	} else {
		host.Shared = s.entry.Shared
	}
	if options.Dial != nil {
		if conn := options.Dial(spec, host); conn != nil {
			return conn, nil
		}
	}
	if spec.OpenAPI != "" {
		return openapi.New(spec, host), nil
	}
	return mcpconn.New(spec, host), nil
}

// giveHome moves a child's HOME and working folder to where no other tenant's child keeps its state.
// Settings of the user's own stay as they are.
func (s *source) giveHome(spec *downstream.Spec) error {
	if s.hub.options.DataDir == "" {
		return errors.New("there is no data folder")
	}
	root, err := filepath.Abs(filepath.Join(s.hub.options.DataDir, "tenants", folderName(s.id.tenant), folderName(spec.Name)))
	if err != nil {
		return err
	}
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
			if spec.Command, err = filepath.Abs(spec.Command); err != nil {
				return err
			}
		}
	}
	// A folder that all tenants are given must exist already: making it would hide a typing mistake.
	if spec.Dir != s.entry.Dir {
		err = os.MkdirAll(spec.Dir, 0o700)
	}
	return errors.Join(err, os.MkdirAll(home, 0o700))
}

// folderName is safe as a file's name, and differs for different names on any file system.
func folderName(name string) string {
	return fmt.Sprintf("%.40s-%.12s", catalog.Identifier(name), hashOf(name))
}

// forTenant returns a copy of spec with the tenant's name in place of ${TENANT}.
func forTenant(spec downstream.Spec, tenant string) downstream.Spec {
	expand := strings.NewReplacer(TenantVariable, tenant).Replace
	for _, field := range []*string{&spec.Command, &spec.Dir, &spec.URL, &spec.OpenAPI, &spec.BaseURL, &spec.OAuth.ClientID, &spec.OAuth.ClientSecret} {
		*field = expand(*field)
	}
	for _, list := range []*[]string{&spec.Args, &spec.OAuth.Scopes} {
		var expanded []string
		for _, item := range *list {
			expanded = append(expanded, expand(item))
		}
		*list = expanded
	}
	for _, values := range []*map[string]string{&spec.Env, &spec.Headers, &spec.Parameters} {
		expanded := make(map[string]string, len(*values))
		for name, value := range *values {
			expanded[name] = expand(value)
		}
		*values = expanded
	}
	return spec
}

func namesTenant(spec downstream.Spec) bool {
	return !reflect.DeepEqual(forTenant(spec, "a"), forTenant(spec, "b"))
}
