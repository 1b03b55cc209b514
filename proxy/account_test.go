package proxy_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/semaphore"

	"codemode/internal/store"
	"codemode/internal/store/storetest"
	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
	"codemode/proxy"
	"codemode/proxy/downstream"
)

var errSpent = errors.New("the CPU is used up")

// account has room for one answer of unknown size, and CPU until spent is set.
type account struct {
	spent    bool
	room     *semaphore.Weighted
	reserved atomic.Int64
}

func newAccount() *account { return &account{room: semaphore.NewWeighted(3 * downstream.MaxMessage)} }

func (a *account) Compute(ctx context.Context, work func(context.Context)) error {
	if a.spent {
		return errSpent
	}
	work(ctx)
	return nil
}

func (a *account) Reserve(ctx context.Context, bytes int64) error {
	err := a.room.Acquire(ctx, bytes)
	if err == nil {
		a.reserved.Add(bytes)
	}
	return err
}

func (a *account) Release(bytes int64) {
	a.reserved.Add(-bytes)
	a.room.Release(bytes)
}

func TestASpentAccountGetsNoWorkDone(t *testing.T) {
	config, mock := gated(t, proxy.Gate{Tools: []string{"mock/push"}, When: `args.branch == "main"`})
	view := open(t, proxy.Options{}, config).View(local)
	for _, call := range []proxy.Call{callOf("mock/ecko", ""), callOf("mok/echo", ""), callOf("mock/write", `{"item":1}`), pushMain("1"), callOf("mock/echo", "")} {
		call.Account = &account{spent: true}
		if err := failure[*proxy.Stopped](t, view, call, "!Did you mean"); !errors.Is(err, errSpent) {
			t.Errorf("got %v", err)
		}
	}
	expect.Equal(t, len(mock.Calls()), 0)
}

func TestBeforeSendSeesTheRealCallAndCanStopIt(t *testing.T) {
	config, mock := gated(t, reviewGate())
	view := open(t, proxy.Options{}, config).View(local)
	var seen []string
	var verdict error
	watched := func(call proxy.Call) proxy.Call {
		call.BeforeSend = func(_ context.Context, out proxy.Outgoing) error {
			seen = append(seen, fmt.Sprintf("%s %s %v", out.Tool.ID(), out.Args, out.MayWrite))
			return verdict
		}
		return call
	}
	fails[*proxy.Refusal](t, view, watched(pushMain("1")))
	passes(t, view, watched(callOf("mock/echo", "")))
	finish(t, view, "1", "mock/show_diff")
	verdict = errors.New("the lease is lost")
	fails[*proxy.Stopped](t, view, watched(pushMain("2")), "the lease is lost")
	expect.Equal(t, len(mock.Called("push")), 0)
	expect.Equal(t, strings.Join(seen, "; "), `mock/echo {} false; mock/push {"branch":"main"} true`)
	passes(t, view, pushMain("2")) // the opening was given back
}

func TestLargeOpenAPIAnswersHoldMemoryUntilReleased(t *testing.T) {
	body := `"` + strings.Repeat("x", 1<<20) + `"`
	service := testkit.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/chunked" {
			w.Header().Set("Content-Length", strconv.Itoa(len(body)))
		}
		if r.URL.Path == "/broken" {
			fmt.Fprint(w, body[:len(body)/2])
			return
		}
		fmt.Fprint(w, body)
	}))
	dir := t.TempDir()
	testkit.WriteFiles(t, dir, map[string]string{"api.json": `{"openapi":"3.0.3","info":{"title":"Files","version":"1"},"paths":{
		"/sized":{"get":{"operationId":"sized"}},"/chunked":{"get":{"operationId":"chunked"}},"/broken":{"get":{"operationId":"broken"}}}}`})
	view := open(t, proxy.Options{}, serving(proxy.Server{Spec: downstream.Spec{Name: "s", OpenAPI: filepath.Join(dir, "api.json"), BaseURL: service}})).View(local)

	payer := newAccount()
	var calls sync.WaitGroup
	for i := range 12 {
		calls.Go(func() {
			call := callOf([]string{"s/sized", "s/chunked", "s/broken"}[i%3], "")
			call.Account = payer
			reply, err := view.Call(t.Context(), call)
			want := 3 * int64(len(body))
			if call.Tool == "broken" {
				want = 0
			}
			if reply.Reserved != want || (err != nil) != (want == 0) {
				t.Errorf("%s reserved %d bytes: %v", call.Tool, reply.Reserved, err)
			}
			payer.Release(reply.Reserved)
		})
	}
	calls.Wait()
	expect.Equal(t, payer.reserved.Load(), 0)
}

// silentShapes is a store whose shapes never come.
type silentShapes struct{ proxy.Store }

func (silentShapes) Shapes(ctx context.Context, _ string) ([]proxy.StoredShape, error) {
	<-ctx.Done()
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		panic("a signature waited for the store")
	}
	return nil, ctx.Err()
}

func TestASignatureDoesNotWaitForTheStore(t *testing.T) {
	var servers fleet
	options := proxy.Options{Store: silentShapes{storetest.Open(t, store.Options{})}, Dial: servers.dial}
	view := open(t, options, serving(command("s"))).View(local)
	_, err := view.Tools(t.Context(), "s")
	expect.NoError(t, err)
	tools := view.Catalog(t.Context(), 0)
	holds(t, tools.Signature(tools.Tool("s", "echo")), "s.echo(")
}
