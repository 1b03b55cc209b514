package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
)

type object = map[string]any

// fleet is three replicas on one PostgreSQL behind nginx.
type fleet struct {
	home     *testkit.Home
	mock     *testkit.Mock
	replicas []*testkit.Process
	agent    testkit.Agent
}

func newFleet(t *testing.T) *fleet {
	nginx := testkit.Need(t, "nginx")
	f := &fleet{mock: testkit.NewMock(t)}
	settings := fmt.Sprintf(`
mcpServers: {mock: {url: %q}}
store: %s
secretKey: only-for-this-test-0123456789
limits: {reply: 2s}
tenants: {acme: {tools: ["*"]}}
gates:
  - {tools: [mock/push], action: approve, code: needs_approval}
  - {tools: [mock/navigate_page], after: [mock/show_diff], action: deny, code: look_first}`, f.mock.URL, testkit.Postgres(t))
	f.home = testkit.NewHome(t, settings)
	front := testkit.FreeAddress(t)
	addresses := []string{"127.0.0.1:8080", front}
	for i := range 3 {
		// Each has a folder of its own, as on three machines.
		replica := testkit.NewHome(t, settings).Listen()
		f.replicas = append(f.replicas, replica)
		addresses = append(addresses, fmt.Sprint("127.0.0.1:", 8081+i), strings.TrimPrefix(replica.URL, "http://"))
	}
	startNginx(t, nginx, strings.NewReplacer(addresses...))
	f.agent = testkit.Agent{URL: "http://" + front, Key: f.home.Output("keys", "create", "--tenant", "acme")}
	testkit.Eventually(t, "nginx answers", (&testkit.Process{URL: f.agent.URL}).Ready)
	return f
}

// startNginx runs the shipped configuration with other addresses.
func startNginx(t *testing.T, program string, addresses *strings.Replacer) {
	site, err := os.ReadFile(filepath.Join(testkit.Root(), "deploy", "nginx.conf"))
	expect.NoError(t, err)
	dir := t.TempDir()
	testkit.WriteFiles(t, dir, map[string]string{"nginx.conf": `daemon off; master_process off; pid pid; events {}
		http { access_log off; client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp; uwsgi_temp_path temp; scgi_temp_path temp;
		` + addresses.Replace(string(site)) + "}"})
	command := exec.Command(program, "-p", dir, "-c", "nginx.conf", "-e", "errors")
	expect.NoError(t, command.Start())
	t.Cleanup(func() { _, _ = command.Process.Kill(), command.Wait() })
}

func (f *fleet) direct(replica int) testkit.Agent {
	return testkit.Agent{URL: f.replicas[replica].URL, Key: f.agent.Key}
}

// outcome resumes a run until it has ended, through whatever breaks on the way.
func outcome(t *testing.T, agent testkit.Agent, run string) (reply testkit.Reply) {
	for deadline := time.Now().Add(testkit.Patience); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		reply, _ = agent.Send(t.Context(), "tools/call", object{"name": "execute", "arguments": object{"resume": run}})
		if status := reply.Run("status"); status == "done" || status == "failed" {
			return reply
		}
	}
	t.Errorf("the run %s never ended: %s", run, reply.Body)
	return reply
}

func TestAnyReplicaServesWhatAnotherBegan(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	cut := f.direct(0).Execute(t, "await mock.show_diff(); return mock.rows({n: 3000})").Run("id")
	expect.Contains(t, f.direct(1).Execute(t, fmt.Sprintf("return (await codemode.result(%q)).length", cut)).Text(), "3000")
	const gated = "return mock.navigate_page({url: 'about:blank'})"
	expect.Contains(t, f.direct(2).Execute(t, gated).Text(), "Arrived.")
	expect.Contains(t, f.direct(0).Execute(t, gated).Run("error"), "look_first")

	endless := f.direct(0).Execute(t, "await mock.sleep({ms: 600000})").Run("id")
	f.direct(1).Call(t, "execute", object{"cancel": endless})
	expect.Contains(t, outcome(t, f.direct(2), endless).Run("error"), "cancelled")

	draining := f.direct(0).Execute(t, "await mock.sleep({ms: 4000}); return 'outlived the signal'").Run("id")
	expect.NoError(t, f.replicas[0].Signal(syscall.SIGTERM))
	testkit.Eventually(t, "it is no longer ready", func() bool { return !f.replicas[0].Ready() })
	expect.Contains(t, outcome(t, f.agent, draining).Text(), "outlived the signal")
}

func TestKillingAReplicaUnderLoad(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	const workers, rounds = 6, 10
	stranded := f.direct(0).Execute(t, "await mock.write({item: 'stranded'}); await mock.sleep({ms: 600000})").Run("id")
	parked := f.direct(0).Execute(t, "return mock.push({branch: 'parked'})").Run("id")
	f.home.Output("approvals", "approve", parked)

	var started, done, interrupted atomic.Int64
	var group sync.WaitGroup
	for range workers {
		group.Go(func() {
			for range rounds {
				n := started.Add(1)
				if n == workers*rounds/3 {
					f.replicas[0].Crash()
				}
				switch ending := f.approvedRun(t, n); {
				case ending.Text() == fmt.Sprintf(`{"pushed":"%d"}`, n):
					done.Add(1)
				case ending.Run("error") == "interrupted":
					interrupted.Add(1)
				case ending.Status != 0:
					t.Errorf("run %d ended with %s", n, ending.Body)
				}
			}
		})
	}
	group.Wait()
	// Only a request that was on the replica as it died may be lost, so at most one of each worker.
	if done.Load() < workers*(rounds-1) {
		t.Errorf("%d runs were done and %d interrupted, of %d", done.Load(), interrupted.Load(), workers*rounds)
	}

	expect.Contains(t, outcome(t, f.agent, parked).Text(), `{"pushed":"parked"}`)
	ending := outcome(t, f.agent, stranded)
	expect.Contains(t, ending.Run("error")+ending.Text(), "interrupted", "write")
	seen := map[string]bool{}
	for _, call := range f.mock.Calls() {
		if seen[call.Tool+call.Args] {
			t.Errorf("%s %s was called twice", call.Tool, call.Args)
		}
		seen[call.Tool+call.Args] = true
	}
}

// approvedRun takes a run through its approval. It returns no reply if the run was never acknowledged.
func (f *fleet) approvedRun(t *testing.T, n int64) testkit.Reply {
	code := fmt.Sprintf("await mock.write({item: '%d'}); return mock.push({branch: '%[1]d'})", n)
	reply, _ := f.agent.Send(t.Context(), "tools/call", object{"name": "execute", "arguments": object{"code": code}})
	for reply.Run("status") == "running" {
		reply, _ = f.agent.Send(t.Context(), "tools/call", object{"name": "execute", "arguments": object{"resume": reply.Run("id")}})
	}
	if reply.Status != 200 {
		return testkit.Reply{}
	}
	if reply.Run("status") != "awaiting_approval" {
		return reply
	}
	if output, err := f.home.Command("approvals", "approve", reply.Run("id")).CombinedOutput(); err != nil {
		t.Errorf("an acknowledged approval is gone: %s", output)
	}
	return outcome(t, f.agent, reply.Run("id"))
}

func TestLimitsHoldAcrossReplicasBehindPgBouncer(t *testing.T) {
	t.Parallel()
	settings := fmt.Sprintf(`
store: %s
secretKey: only-for-this-test-0123456789
limits: {reply: 100ms}
tenants: {few: {tools: ["*"], limits: {runs: 2}}, slow: {tools: ["*"], limits: {rate: 1}}}`, testkit.PgBouncer(t, testkit.Postgres(t)))
	homes := [2]*testkit.Home{testkit.NewHome(t, settings), testkit.NewHome(t, settings)}
	replicas := startTogether(t, homes)
	agents := func(tenant string) (first, second testkit.Agent) {
		key := homes[0].Output("keys", "create", "--tenant", tenant)
		return testkit.Agent{URL: replicas[0].URL, Key: key}, testkit.Agent{URL: replicas[1].URL, Key: key}
	}
	first, second := agents("slow")
	expect.Lacks(t, first.Execute(t, "return 1").Text(), "Busy")
	// On a stalled machine a replica may give up on the store, and then rightly counts alone.
	if text := second.Execute(t, "return 1").Text(); !strings.Contains(replicas[0].Log()+replicas[1].Log(), "alone") {
		expect.Contains(t, text, "limits.rate")
	}

	first, second = agents("few")
	for range 2 {
		expect.Equal(t, first.Execute(t, "await new Promise(done => setTimeout(done, 600000))").Run("status"), "running")
	}
	testkit.Eventually(t, "the first replica's runs count on the second", func() bool {
		return strings.Contains(second.Execute(t, "return 1").Text(), "limits.runs")
	})
	replicas[0].Crash()
	testkit.Eventually(t, "they count no longer", func() bool { return second.Execute(t, "return 1").Run("status") == "done" })
}
