package console_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"codemode/internal/auth"
	"codemode/internal/store"
	"codemode/internal/testkit/expect"
	"codemode/metrics"
	"codemode/proxy"
	"codemode/runtime"
)

// storeRuns puts runs into the history as another process would. It fills in what they lack.
func (f *fixture) storeRuns(runs ...store.RunRecord) {
	f.t.Helper()
	var batch store.Batch
	for _, run := range runs {
		run.Tenant, run.Status = "default", store.StatusDone
		totals := metrics.Totals{Runs: 1, SavedInRuns: run.Tokens.Saved(), Tokens: run.Tokens}
		if run.Tokens.FlatOnly > 0 {
			totals.FlatOnlyRuns = 1
		}
		batch.Runs = append(batch.Runs, store.RunReport{RunRecord: run, Totals: totals})
	}
	expect.NoError(f.t, f.app.Store.WriteHistory(f.t.Context(), &batch))
}

// oldRuns are a minute apart, the latest first, and each saved 10 tokens.
func oldRuns(count int, latest time.Time) (runs []store.RunRecord) {
	for i := range count {
		ended := latest.Add(-time.Duration(i) * time.Minute).UnixMilli()
		runs = append(runs, store.RunRecord{ID: fmt.Sprintf("run_%016x", ended), Script: fmt.Sprintf("return 'old %d.'", i), Ended: ended,
			Tokens: metrics.Tokens{Input: 5, ToolSearchOutput: 15}})
	}
	return runs
}

func (b *tab) seeRows(count int) {
	b.t.Helper()
	b.until(`all(".run-name").length === %s && !one(".run-list .running")`, count)
}

func (b *tab) openRun(id string) {
	b.t.Helper()
	b.until(`location.hash = %s`, "#/runs/"+id)
	b.see("h1 | " + id)
}

// seeSums waits until the rows add up to the first line under them, and those lines to the headline.
func (b *tab) seeSums(lines ...string) {
	b.t.Helper()
	for _, line := range lines {
		b.see(".run-sums dt | " + line)
	}
	b.until(`((figures, sum) => {
	  const lines = figures(".run-sums dd"), total = lines.pop();
	  return lines.length === %s + 1 && sum(figures("tbody td:last-child")) === lines[0] && sum(lines) === total && figures(".stat-value")[3] === total;
	})((target) => all(target).map((e) => Number(e.textContent.replaceAll(",", "")) || 0), (list) => list.reduce((a, b) => a + b, 0))`, len(lines))
}

func TestRunsShowWithoutAReload(t *testing.T) {
	f := serve(t, oneServer)
	b := f.open()
	b.visit("Runs")
	b.see(".empty | No runs")
	f.agent("").Execute(t, "await mock.sleep({ms: 30});\nconst rows = await mock.rows({n: 500});\nreturn rows.length + ' rows'")
	f.agent("").Execute(t, "await mock.fail({message: 'out of paper'})")
	b.see(".stat | Runs21 failed", ".bar .saved", ".bar .spent", ".run-name | mock/fail")
	b.click("button | 24 hours")
	b.until(`all(".bar").length === 25`)
	b.click("[aria-label=Outcome] button | Done")
	b.miss(".run-name | mock/fail")

	b.click(".run-name a | mock/sleep, mock/rows")
	b.see(".code | const rows = await", ".code | 500 rows", ".stat | Tokens spent", ".stat | Tokens saved")
	b.until(`((bars) => bars.length === 2 && bars[1].offsetLeft >= bars[0].offsetLeft + bars[0].offsetWidth - 3)(all(".track span"))`)
	b.click(".call summary | mock/rows")
	b.see(`.call pre | {"n":500}`)
	b.until(`location.hash = "#/runs/run_0"`)
	b.see(".empty | history has no run")
}

func TestTheHeadlineIsBoundedAndItsRowsAddUp(t *testing.T) {
	f := serve(t, oneServer)
	agent := f.agent("")
	agent.Call(t, "search", object{"query": "list records"})
	const readMuch = "for (let i = 0; i < 9; i++) await mock.rows({n: 3000});"
	agent.Execute(t, readMuch+"return 'read'")
	failed := agent.Execute(t, readMuch+"throw new Error('lost')").Run("id")
	b := f.open()
	b.visit("Runs")
	b.seeSums()
	b.see(".stat | than a flat list", ".stat | of 200,000 with tool search", fmt.Sprintf("[data-run=%s] td:last-child | -", failed))

	agent.Call(t, "search", object{"query": "say a text"})
	b.seeSums("belong to no run")
	f.storeRuns(oldRuns(60, time.Now().Add(-48*time.Hour))...)
	b.seeSums("12 older runs", "belong to no run")
	b.shoot("runs")
	b.click("button | Show older runs")
	b.seeRows(62)
	b.seeSums("belong to no run")
	expect.NoError(t, f.app.Store.PruneHistory(t.Context(), time.Now().Add(-time.Hour)))
	b.seeSums("60 runs that the history no longer holds", "belong to no run")
	b.click("button | 24 hours")
	b.seeSums("belong to no run")
}

func TestWhatWasCountedTheOldWayIsSetApart(t *testing.T) {
	f := serve(t, oneServer)
	old := oldRuns(2, time.Now().Add(-72*time.Hour))
	for i := range old {
		old[i].Tokens = metrics.Tokens{Input: 900, FlatOnly: 900, FlatOutput: 6_300_000}
	}
	f.storeRuns(old...)
	b := f.open()
	b.visit("Runs")
	b.see(".notice | 2 runs and the searches of that time were counted the old way", ".stat | –counted the old way", "td | old way", ".bar .old")
	f.storeRuns(oldRuns(3, time.Now())...)
	b.see(".stat | Tokens saved30")
	b.seeSums()
	b.shoot("runs-old-way")
	b.click("button | 24 hours")
	b.miss(".notice | old way")
}

func TestRunsAreFoundByToolTextIDUserAndDate(t *testing.T) {
	f := serve(t, twoTenants)
	ann, bob := f.agent(f.key(auth.NewKey{Tenant: "acme", Role: store.RoleAgent, User: "ann"})), f.agent(f.key(auth.NewKey{Tenant: "small", Role: store.RoleAgent, User: "bob"}))
	pushed := ann.Execute(t, "await mock.echo({}); await mock.say({text: 'a'}); await mock.rows({n: 1}); return mock.push({branch: 'Zwei' + 'glein'})").Run("id")
	echoed := bob.Execute(t, "mock.echo({})").Run("id")
	noon := time.Date(2024, 5, 6, 12, 0, 0, 0, time.Local)
	f.storeRuns(append(oldRuns(400, time.Now().Add(time.Minute)), oldRuns(2, noon)...)...)
	b := f.open()
	b.visit("Runs")
	for _, search := range [][3]string{{"tool", "push", pushed}, {"tool", "mock.push", pushed}, {"text", "zweiGLEIN", pushed}, {"text", echoed, echoed}, {"user", "bob", echoed}} {
		field := fmt.Sprintf("[role=search] [name=%s]", search[0])
		b.fill(field, search[1])
		b.seeRows(1)
		b.see(fmt.Sprintf("[data-run=%s]", search[2]))
		b.until(`location.hash.includes(%s)`, search[0]+"="+search[1])
		b.fill(field, "")
		b.seeRows(50)
	}

	b.fill("[name=tool]", "echo")
	b.seeRows(2)
	b.shoot("runs-search")
	b.choose("Tenant", "small")
	b.seeRows(1)
	b.see(".run-name | small · bob")
	b.choose("Tenant", "")
	b.seeRows(2)
	b.fill("[name=tool]", "absent")
	b.see(".empty | No run matches in this period")
	b.fill("[name=tool]", "")

	b.click("button | Dates")
	b.until(`all("[type=date]").every((e) => (e.value = "2024-05-06", e.dispatchEvent(new Event("input"))))`)
	b.seeRows(2)
	b.do(chromedp.Reload())
	b.see(".stat | Runs20 failed")
	b.seeRows(2)
	b.seeSums()
	b.shoot("runs-dates")
}

func TestASearchGoesOnThroughPagesThatHoldNothing(t *testing.T) {
	f := serve(t, oneServer)
	f.storeRuns(oldRuns(26_000, time.Now())...)
	b := f.open()
	b.visit("Runs")
	b.fill("[name=text]", "old 25999.")
	b.seeRows(1)
}

func TestBackKeepsTheSearchAndThePlace(t *testing.T) {
	f := serve(t, oneServer)
	f.storeRuns(oldRuns(150, time.Now())...)
	b := f.open()
	b.visit("Runs")
	b.fill("[name=text]", "old")
	b.see(".run-sums | whole period")
	b.click("button | Show older runs")
	b.seeRows(100)
	b.click(".run-name a | old 80.")
	b.see(".numbered | old 80.")
	b.until("history.back() ?? true")
	b.seeRows(100)
	b.until(`one("[name=text]").value === "old" && document.activeElement.textContent.includes("old 80.") && scrollY > 2000`)

	b.click(".run-name a | old 81.")
	b.click("a.crumb")
	b.seeRows(100)
	f.agent("").Execute(t, "return 'not old'")
	b.see(".run-name | not old", ".run-name | old 98.")
}

func TestARowTellsOfTrouble(t *testing.T) {
	f := serve(t, oneServer+"gates: [{tools: [mock/push], action: deny, code: no_push}]")
	f.agent("").Execute(t, `await Promise.allSettled([mock.fail({message: "a"}), mock.fail({message: "b"}), mock.push({branch: "main"}), mock.echo({})]);
		await mock.weather({}); return mock.rows({n: 2000})`)
	b := f.open()
	b.visit("Runs")
	b.see(".run-name | mock/fail, mock/push, mock/echo and 2 more tools", ".badge | 2 calls failed", ".badge | 1 call refused", ".badge | Answer cut")
	b.shoot("runs-trouble")
	b.click(".run-name a")
	b.see(".stat | 2 failed, 1 refused")
}

func TestARunsPageLeadsWithItsFailureAndOwnsUpToCuts(t *testing.T) {
	f := serve(t, oneServer)
	failed := f.agent("").Execute(t, "const rows = await mock.rows({n: 2});\n\nreturn rows[5].title; // "+strings.Repeat("a long line ", 20)).Run("id")
	long := f.agent("").Execute(t, "await mock.echo({a: 'x'.repeat(20000)}); return 1 // "+strings.Repeat("y", 40_000)).Run("id")
	b := f.open()
	b.openRun(failed)
	b.until(`one("h2").textContent === "Why it failed" && one(".code").textContent.includes("TypeError")`)
	b.until(`all(".numbered > span").length === 3 && all(".numbered > span")[2].matches(".at-fault")`)
	b.until(`getComputedStyle(one(".at-fault"), "::before").content === "counter(line)"`)
	b.see(".stat | a failed run saves nothing")
	b.miss(".shortened")
	b.shoot("run-failed")

	b.openRun(long)
	b.click(".call summary")
	b.see(".shortened | this script", ".call | only the beginning of these arguments")
	b.miss("button | Save as a tool")
	f.storeRuns(store.RunRecord{ID: "run_long", Answer: strings.Repeat("z ", 9000), Ended: time.Now().UnixMilli()})
	b.openRun("run_long")
	b.see(".shortened | this answer")
	b.shoot("run-shortened")
}

func TestAnUnfinishedRunClaimsNoDurationOrSavingAndIsFollowedToItsEnd(t *testing.T) {
	f := serve(t, oneServer)
	run := runtime.AuditedRun{ID: "run_killed", Caller: proxy.Caller{ID: "local"}, Script: "mock.write({})", Started: time.Now()}
	call := metrics.Call{Server: "mock", Tool: "write", Start: 3 * time.Second, Outcome: metrics.OutcomeUnknown}
	expect.NoError(t, f.app.Audit.RecordWrite(t.Context(), runtime.AuditedCall{Run: run, Record: call}))
	b := f.open()
	b.visit("Runs")
	b.see("td | ≥ 3.0 s", ".badge | 1 call unanswered")
	b.click(".run-name a")
	b.see(".notice | has not ended", ".stat | Tokens spent–")
	b.shoot("run-unfinished")
	f.app.Audit.RecordRun(&metrics.Run{ID: run.ID, Status: "failed", Error: runtime.CodeInterrupted, Answer: "Interrupted.", Started: run.Started, Duration: 7 * time.Second})
	b.see(".stat | 7.0 suntil its process stopped", "h2 | Why it failed")
}

func TestBadQueriesForRunsAreRefused(t *testing.T) {
	f := serve(t, oneServer)
	token := f.session(tokenOf(f.link()))
	for _, path := range []string{"runs?since=lately", "savings?until=soon", "runs?cursor=x", "runs?status=odd", "runs?text=" + strings.Repeat("x", 1001)} {
		expect.Equal(t, f.http(token, http.MethodGet, "/api/"+path, nil).Status, http.StatusBadRequest)
	}
	for _, period := range []string{"since=2030-01-01&until=2020-01-01", "since=0002-01-01&until=9999-12-31", "until=1970-01-01", "since=9999-01-01"} {
		expect.Equal(t, f.http(token, http.MethodGet, "/api/savings?"+period, nil).Status, http.StatusOK)
	}
}

func TestARunIsSavedAsATool(t *testing.T) {
	f := serve(t, "mcpServers: {mock: {url: MOCK}, team: {scripts: scripts}}")
	run := f.agent("").Execute(t, "return 6 * 7").Run("id")
	b := f.open()
	b.until(`location.hash = %s`, "#/runs/"+run)
	b.click("button | Save as a tool")
	b.fill("dialog [name=name]", "two words\r")
	b.see("dialog [role=alert] | cannot name a script")
	b.fill("dialog [name=name]", "answer\r")
	b.see("dialog | answer.js")
	expect.NoError(t, f.app.Reload())
	expect.Equal(t, f.agent("").Execute(t, "team.answer()").Text(), "42")
}
