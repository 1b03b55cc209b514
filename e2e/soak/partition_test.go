//go:build linux

package soak

import (
	"io"
	"net"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
)

// relay passes TCP on to one address. While it is cut it holds all bytes back, as a lost route does.
type relay struct {
	address string
	cut     sync.RWMutex
}

func newRelay(t *testing.T, target string) *relay {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	expect.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	r := &relay{address: listener.Addr().String()}
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			if far, err := net.Dial("tcp", target); err == nil {
				go r.pass(far, near)
				go r.pass(near, far)
			}
		}
	}()
	return r
}

func (r *relay) pass(to, from net.Conn) {
	defer to.Close()
	_, _ = io.Copy(relayed{r, to}, from)
}

type relayed struct {
	*relay
	to io.Writer
}

func (r relayed) Write(data []byte) (int, error) {
	r.cut.RLock()
	defer r.cut.RUnlock()
	return r.to.Write(data)
}

func TestReplicaCutOffFromPostgreSQL(t *testing.T) {
	t.Parallel()
	database, err := url.Parse(testkit.Postgres(t))
	expect.NoError(t, err)
	k := newKilling(t, database.String())
	key := k.home.Output("keys", "create", "--tenant", "acme")
	healthy := launch(t, k.home).awaitReady(t).client(key)

	route := newRelay(t, database.Host)
	lonely := testkit.NewHome(t, strings.Replace(testkit.ReadFile(t, k.home.Dir+"/codemode.yaml"), database.Host, route.address, 1))
	cutOff := launch(t, lonely).awaitReady(t).client(key)
	started, err := cutOff.call(t.Context(), "execute", object{"code": `for (let i = 0; i < 900; i++) await steady.write({token: "tok-acme-1/" + i, ms: 100})`})
	expect.NoError(t, ending("running")(started, err))
	testkit.Eventually(t, "the run writes", func() bool { return k.effects.text() != "" })

	route.cut.Lock()
	reply, err := healthy.resume(t.Context(), started.Run("id"))
	told := k.effects.text()
	route.cut.Unlock()
	expect.NoError(t, ending("interrupted")(reply, err))

	testkit.Eventually(t, "the replica works again", func() bool { return returns("1")(cutOff.run(t.Context(), "1")) == nil })
	expect.NoError(t, ending("interrupted")(cutOff.resume(t.Context(), started.Run("id"))))
	time.Sleep(time.Second) // Ten more writes would fit in.
	if late := strings.TrimPrefix(k.effects.text(), told); late != "" {
		t.Errorf("after the agent was told that the run had ended, it did this:\n%s", late)
	}
	k.effects.check(t)
	k.effects.checkAudited(t, k.home)
	expect.Equal(t, strings.Count(k.home.Output("audit", "--json", "--kind", "run"), started.Run("id")), 1)
}
