package server_test

import (
	"context"
	"io"
	"net"
	"net/http"
	"os"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"codemode/internal/app"
	"codemode/internal/testkit/expect"
)

// dialAsNobody makes a socket of another account, on a thread that is then thrown away.
func dialAsNobody(_ context.Context, network, address string) (conn net.Conn, err error) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		runtime.LockOSThread()
		if err = unix.Setfsuid(65534); err == nil {
			conn, err = net.Dial(network, address)
		}
	}()
	<-done
	return conn, err
}

func pingAsNobody(t *testing.T, origin string) string {
	client := http.Client{Transport: &http.Transport{DialContext: dialAsNobody, DisableKeepAlives: true}}
	resp, err := client.Post(origin+"/mcp", "application/json", strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"ping"}`))
	expect.NoError(t, err)
	defer resp.Body.Close()
	body, _ := io.ReadAll(resp.Body)
	return resp.Status + " " + string(body)
}

func TestWithoutTenantsOnlyTheOwnAccountGetsIn(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can act as another account")
	}
	for _, address := range []string{"127.0.0.1:0", "[::1]:0"} {
		t.Run(address, func(t *testing.T) {
			free, err := net.Listen("tcp", address)
			if err != nil {
				t.Skip(err)
			}
			expect.NoError(t, free.Close())

			f := open(t, oneUser, nil, app.Options{})
			f.listen(address)
			expect.Equal(t, f.local.Execute(t, "return 1").Text(), "1")
			expect.Contains(t, pingAsNobody(t, f.local.URL), "403 Forbidden", "uid 65534", "http.anyAccount")

			f = open(t, oneUser+"http: {anyAccount: true}", nil, app.Options{})
			f.listen(address)
			expect.Lacks(t, pingAsNobody(t, f.local.URL), "403 Forbidden")
		})
	}
}
