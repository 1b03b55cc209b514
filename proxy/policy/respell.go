package policy

import (
	"maps"
	"slices"
	"strings"

	"codemode/catalog"
)

// respelt returns a configuration whose globs spell each server as its entry does.
func respelt(config Config) Config {
	topLevel := serverNames(config.Servers)
	everywhere := slices.Clone(topLevel)
	config.Tenants = maps.Clone(config.Tenants)
	for name, tenant := range config.Tenants {
		own := serverNames(tenant.Servers)
		tenant.Tools = respellAll(tenant.Tools, slices.Concat(topLevel, own), false)
		config.Tenants[name] = tenant
		everywhere = append(everywhere, own...)
	}
	slices.Sort(everywhere)
	everywhere = slices.Compact(everywhere)
	config.Gates = slices.Clone(config.Gates)
	for i, g := range config.Gates {
		config.Gates[i].Tools = respellAll(g.Tools, everywhere, true)
		config.Gates[i].After = respellAll(g.After, everywhere, false)
	}
	config.Pinned = respellAll(config.Pinned, everywhere, false)
	return config
}

func serverNames(servers []ServerConfig) (names []string) {
	for _, server := range servers {
		names = append(names, server.Name)
	}
	return names
}

func respellAll(globs, servers []string, forbids bool) []string {
	respelt := slices.Clone(globs[:0]) // nil stays nil, since gates are hashed
	for _, glob := range globs {
		respelt = append(respelt, respell(glob, servers, forbids)...)
	}
	return respelt
}

// respell returns the globs that one stands for. A server's exact name wins, and a name that could
// mean two servers stays as it is, for Validate to refuse. So does a pattern of servers that allows.
func respell(glob string, servers []string, forbids bool) []string {
	written, _, _ := strings.Cut(glob, "/")
	isPattern := strings.Contains(written, "*")
	reaches := func(server string) bool { return Reaches(glob, server) }
	reached := slices.ContainsFunc(servers, reaches)
	if isPattern && !forbids || !isPattern && reached {
		return []string{glob}
	}
	var meant []string
	for _, server := range servers {
		if rest, ok := afterServer(glob, server); ok && !reaches(server) {
			meant = append(meant, server+rest)
		}
	}
	switch {
	case reached:
		return append([]string{glob}, meant...)
	case len(meant) == 0, len(meant) > 1 && !isPattern:
		return []string{glob}
	}
	return meant
}

// afterServer returns what follows the server in a glob that may spell it in another way.
func afterServer(glob, server string) (rest string, ok bool) {
	means := func(written string) bool {
		return catalog.Match(loosely(written), loosely(server)) || written == server+"_" && catalog.Reserved(server)
	}
	if written, tool, slash := strings.Cut(glob, "/"); slash {
		return "/" + tool, means(written)
	}
	if written, tool, dot := strings.Cut(glob, "."); dot && !strings.Contains(written, "*") && means(written) {
		return "/" + tool, true // as a script writes it
	}
	head, tail, starred := strings.Cut(glob, "*")
	return "/*" + tail, starred && strings.HasPrefix(loosely(server), loosely(head))
}
