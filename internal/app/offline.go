package app

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"codemode/internal/config"
	"codemode/proxy"
	"codemode/proxy/downstream"
)

// NotChecked is the error of a server that an offline App leaves alone.
const NotChecked = "not checked"

// MakeOffline leaves of a configuration what can be checked with its own files: skills, saved scripts
// and OpenAPI documents. An App on it starts no server, and has its store in the data folder.
// It returns the paths that it left out, because only the machine that serves may have them.
func MakeOffline(c *config.Config) (elsewhere []string) {
	c.Store, c.SecretKey, c.SearchModel = "", "", config.ModelOff
	isElsewhere := func(path string) bool {
		_, err := os.Stat(path)
		inside := strings.HasPrefix(path, filepath.Dir(c.Path)+string(filepath.Separator))
		missing := errors.Is(err, fs.ErrNotExist) && (!inside || strings.Contains(path, "${"))
		if missing && !slices.Contains(elsewhere, path) {
			elsewhere = append(elsewhere, path)
		}
		return missing
	}
	c.SkillDirs = slices.DeleteFunc(c.SkillDirs, isElsewhere)
	c.Proxy = mapServers(c.Proxy, func(_ string, server proxy.Server) proxy.Server {
		path := server.Scripts + server.OpenAPI // It has at most one.
		if server.Problem != "" || server.Disabled {
			return server
		}
		if !filepath.IsAbs(path) || isElsewhere(path) {
			server.Problem = NotChecked
		}
		// Reading a document takes no address and no certificate.
		if strings.Contains(server.BaseURL, "${") {
			server.BaseURL = config.StandIn
		}
		server.TLS = downstream.TLS{}
		return server
	})
	return elsewhere
}
