package server

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"os"
	"sync"

	"codemode/internal/auth"
)

// errNoSocket says that no program on this machine holds the other end of a connection.
var errNoSocket = errors.New("no such socket")

// peerKey finds, in a request's context, the func that returns the account at the other end.
type peerKey struct{}

// notePeers returns an http.Server's ConnContext, or nil if the system cannot tell who is connected.
// It is asked once for each connection, and only when a request needs the answer.
func notePeers(listener net.Listener) func(context.Context, net.Conn) context.Context {
	own := addrPort(listener.Addr())
	nobody := netip.IPv6Unspecified()
	if own.Addr().Is4() {
		nobody = netip.IPv4Unspecified()
	}
	if uid, err := socketOwner(own, netip.AddrPortFrom(nobody, 0)); err != nil || uid != os.Geteuid() {
		return nil
	}
	return func(ctx context.Context, conn net.Conn) context.Context {
		return context.WithValue(ctx, peerKey{}, sync.OnceValues(func() (int, error) {
			return socketOwner(addrPort(conn.RemoteAddr()), addrPort(conn.LocalAddr()))
		}))
	}
}

func addrPort(address net.Addr) netip.AddrPort {
	tcp := address.(*net.TCPAddr).AddrPort()
	return netip.AddrPortFrom(tcp.Addr().Unmap(), tcp.Port())
}

// checkAccount keeps the other accounts of this machine from using the tools of the one that runs us.
func (s *Server) checkAccount(r *http.Request) error {
	peer, canTell := r.Context().Value(peerKey{}).(func() (int, error))
	if !canTell || s.app.Config().HTTP.AnyAccount {
		return nil
	}
	const wayOut = "set http.anyAccount: true to let everyone on this machine in, or configure tenants and use a key"
	uid, err := peer()
	switch {
	case errors.Is(err, errNoSocket):
		return fmt.Errorf("%w: this server answers only the account that runs it, and this connection is no local account's; %s", auth.ErrForbidden, wayOut)
	case err != nil:
		return fmt.Errorf("cannot tell which account has connected: %w", err)
	case uid != os.Geteuid():
		return fmt.Errorf("%w: this server answers only the account that runs it (uid %d), and yours is uid %d; %s", auth.ErrForbidden, os.Geteuid(), uid, wayOut)
	}
	return nil
}
