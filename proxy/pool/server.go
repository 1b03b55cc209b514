package pool

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"sync"
	"time"

	"codemode/proxy/downstream"
	"codemode/proxy/policy"
	"codemode/proxy/scripts"
)

// defaultIdle is how long a tenant's own process or session may go unused.
const defaultIdle = 10 * time.Minute

// Server is a configured server as it runs for one tenant or for all: a connection, and the
// discovery of its tools.
type Server struct {
	common *common
	// settings is from the policy that was in force at the start. Only what its Revision covers may be read.
	settings *policy.Server
	// tenant is policy.TopLevel unless the connection is one tenant's own.
	tenant string
	// spec has the tenant's name filled in, and stamp is that of its OpenAPI files.
	spec  downstream.Spec
	stamp string
	// probe lists the tools in this Server's place. It may be nil.
	probe *Server
	log   *slog.Logger
	// ctx ends when the Server is retired.
	ctx    context.Context
	cancel context.CancelFunc

	connection *connection
	cache      *cache
	readCache  func()
	// Fingerprint returns a hash of all that says where a call goes, and as whom.
	Fingerprint func() string

	mu sync.Mutex
	discovery
}

func newServer(common *common, settings *policy.Server, tenant string, probe *Server) *Server {
	s := &Server{common: common, settings: settings, tenant: tenant, probe: probe}
	s.spec = settings.SpecFor(cmp.Or(tenant, policy.DefaultTenant))
	s.stamp = documentStamp(s.documents())
	s.log = common.Logger.With("server", settings.Name)
	if tenant != policy.TopLevel {
		s.log = s.log.With("tenant", tenant)
	}
	s.ctx, s.cancel = context.WithCancel(common.ctx)
	s.connection = &connection{common: common, retired: s.ctx, log: s.log, dial: s.dial}
	if settings.Sharing.Isolated() {
		// A second bridges the gap between listing a server's tools and calling one.
		s.connection.idle = max(cmp.Or(settings.Idle, defaultIdle), time.Second)
	}
	s.cache = &cache{common: common, tenant: tenant, identity: settings.Identity, settings: policy.Hash(settings.Spec, settings.Problem, s.stamp)}
	s.readCache = sync.OnceFunc(s.takeCachedListing)
	s.Fingerprint = sync.OnceValue(func() string {
		// The file may name the service's address. Its stamp would differ from one replica to the next.
		var document []byte
		for _, path := range s.documents() {
			data, _ := os.ReadFile(path)
			document = append(append(document, path...), data...)
		}
		return policy.Hash(s.spec, document)
	})
	return s
}

// documents returns the server's OpenAPI file with its parts, its folder with its scripts, or nothing.
func (s *Server) documents() []string {
	if s.spec.Scripts != "" {
		return scripts.Paths(s.spec.Scripts)
	}
	path := policy.DocumentOf(s.spec)
	if path == "" {
		return nil
	}
	return append([]string{path}, s.common.config.Load().Parts[path]...)
}

// documentStamp changes when one of the files does.
func documentStamp(paths []string) string {
	var stamps []string
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			stamps = append(stamps, fmt.Sprint(info.Size(), info.ModTime().UnixNano()))
		}
	}
	return strings.Join(stamps, ",")
}

func (s *Server) isProbe() bool { return s.settings.Sharing.Isolated() && s.tenant == policy.TopLevel }

// Acquire returns the connection, which stays open until the caller calls Release.
func (s *Server) Acquire(ctx context.Context) (downstream.Conn, error) {
	return s.connection.acquire(ctx, inUse)
}

// Release ends a use that Acquire began.
func (s *Server) Release() { s.connection.release() }

// retire gives up discovery, refuses new uses, and ends the connection after the calls in flight.
func (s *Server) retire() {
	s.cancel()
	s.connection.stopIfUnused()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cancelPlan()
}
