package app

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"codemode/internal/config"
	"codemode/proxy"
)

// A configuration that lists codemode itself would start copies without end. Each codemode
// therefore passes a mark of its configuration to its children, in two ways: in their environment,
// which catches a cycle through several files, and in its handshake, which catches a URL or a
// wrapper that clears the environment.

const parentsVariable = "CODEMODE_PARENTS"

// ErrRecursion refuses to serve a codemode that has the same configuration.
var ErrRecursion = errors.New("this entry leads back to codemode on the same configuration; remove it from mcpServers")

// CheckParents returns ErrRecursion if a codemode on this configuration started this process.
func CheckParents(c *config.Config) error {
	if slices.Contains(strings.Fields(os.Getenv(parentsVariable)), markOf(c)) {
		return ErrRecursion
	}
	return nil
}

// markOf covers the servers too, since two machines may keep different files under one path.
func markOf(c *config.Config) string {
	hash := sha256.New()
	fmt.Fprintln(hash, c.Path)
	for _, server := range c.Proxy.Servers {
		fmt.Fprintln(hash, server.Name)
	}
	return fmt.Sprintf("%x", hash.Sum(nil)[:6])
}

func withMark(policy proxy.Config, mark string) proxy.Config {
	parents := strings.TrimSpace(os.Getenv(parentsVariable) + " " + mark)
	return mapServers(policy, func(_ string, server proxy.Server) proxy.Server {
		if server.Command != "" {
			env := map[string]string{parentsVariable: parents}
			maps.Copy(env, server.Env)
			server.Env = env
		}
		return server
	})
}

// mapServers returns a copy of a policy with each server replaced. owner is the tenant that brought
// the server, or empty.
func mapServers(policy proxy.Config, replace func(owner string, server proxy.Server) proxy.Server) proxy.Config {
	each := func(owner string, servers []proxy.Server) []proxy.Server {
		replaced := make([]proxy.Server, len(servers))
		for i, server := range servers {
			replaced[i] = replace(owner, server)
		}
		return replaced
	}
	policy.Servers = each("", policy.Servers)
	policy.Tenants = maps.Clone(policy.Tenants)
	for name, tenant := range policy.Tenants {
		tenant.Servers = each(name, tenant.Servers)
		policy.Tenants[name] = tenant
	}
	return policy
}
