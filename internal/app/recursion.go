package app

import (
	"crypto/sha256"
	"encoding/hex"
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
	if slices.Contains(strings.Fields(os.Getenv(parentsVariable)), fileMark(c)) {
		return ErrRecursion
	}
	return nil
}

// Mark tells the handshake of a codemode on the configuration in force from any other client's.
func (a *App) Mark() string { return a.current.Load().policy.Mark }

// fileMark is for the environment. An edit leaves it as it is, and so restarts no child.
func fileMark(c *config.Config) string { return shortHash([]string{c.Path}) }

// handshakeMark covers the servers too, since two machines may keep different files under one path.
func handshakeMark(c *config.Config) string {
	parts := []string{c.Path}
	for _, server := range c.Proxy.Servers {
		parts = append(parts, server.Name)
	}
	return shortHash(parts)
}

func shortHash(parts []string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return hex.EncodeToString(sum[:6])
}

// markedPolicy returns a configuration's policy with both marks.
func markedPolicy(c *config.Config) proxy.Config {
	policy := c.Proxy
	policy.Mark = handshakeMark(c)
	parents := strings.TrimSpace(os.Getenv(parentsVariable) + " " + fileMark(c))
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
			replaced[i].PerTenant = maps.Clone(server.PerTenant)
			for tenant, own := range server.PerTenant {
				replaced[i].PerTenant[tenant] = replace(owner, own)
			}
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
