package pool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"codemode/proxy/downstream"
	"codemode/proxy/policy"
	"codemode/proxy/redact"
	"codemode/proxy/scripts"
)

// defaultIdle is how long a tenant's or a user's own process or session may go unused.
const defaultIdle = 10 * time.Minute

// Server is a configured server as it runs for one user, for one tenant or for all: a connection, and the
// discovery of its tools.
type Server struct {
	common *common
	// settings is from the policy that was in force at the start. Only what its Revision covers may be read.
	settings *policy.Server
	key
	// spec has the owner's names filled in, and stamp is that of its OpenAPI files.
	spec  downstream.Spec
	stamp string
	// problem is why the server cannot be used, or nil.
	problem error
	// redactor also knows the forwarded values.
	redactor *redact.Redactor
	// foundAt is when a Server with forwarded values was last looked up, in Unix ms.
	foundAt atomic.Int64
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

func newServer(common *common, settings *policy.Server, key key, probe *Server) *Server {
	s := &Server{common: common, settings: settings, key: key, probe: probe, redactor: common.Redactor}
	user := key.owner.User
	if key.forUsers {
		user = "nobody" // This probe reads a file, and sends the name nowhere.
	}
	s.spec, s.problem = settings.SpecOf(cmp.Or(key.owner.Tenant, policy.DefaultTenant), user)
	if settings.Problem != "" {
		s.problem = errors.New(settings.Problem)
	}
	s.stamp = documentStamp(s.documents())
	s.log = common.Logger.With("server", settings.Name)
	if key.owner.Tenant != policy.TopLevel {
		s.log = s.log.With("tenant", key.owner.Tenant)
	}
	if key.owner.User != "" {
		s.log = s.log.With("user", key.owner.User)
	}
	if s.forwards() {
		s.redactor = s.redactor.With(key.owner.Forwarded.Secrets()...)
		s.log = slog.New(s.redactor.Handler(s.log.Handler()))
		s.foundAt.Store(time.Now().UnixMilli())
	}
	s.ctx, s.cancel = context.WithCancel(common.ctx)
	s.connection = &connection{common: common, retired: s.ctx, log: s.log, dial: s.dial}
	s.connection.isBounded = settings.Sharing.Isolated() && s.spec.Command != "" && s.problem == nil
	if settings.Sharing.Isolated() || s.forwards() {
		// A second bridges the gap between listing a server's tools and calling one.
		s.connection.idle = max(cmp.Or(settings.Idle, defaultIdle), time.Second)
	}
	s.cache = &cache{common: common, tenant: key.stored(), identity: settings.Identity, settings: policy.Hash(settings.Spec, settings.Problem, s.stamp)}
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

func (s *Server) isProbe() bool {
	return s.forUsers || s.settings.Sharing.Isolated() && s.owner.Tenant == policy.TopLevel
}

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
