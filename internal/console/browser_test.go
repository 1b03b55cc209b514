package console_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
)

// chromium is the one browser process of all tests.
var chromium struct {
	sync.Once
	ctx   context.Context
	err   error
	close func()
}

func sharedChromium(t testing.TB) context.Context {
	t.Helper()
	path := testkit.Need(t, "chromium")
	chromium.Do(func() {
		allocator, stop := chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:],
			chromedp.ExecPath(path), chromedp.NoSandbox, chromedp.DisableGPU, chromedp.Flag("disable-background-networking", true))...)
		ctx, cancel := chromedp.NewContext(allocator)
		chromium.ctx, chromium.err, chromium.close = ctx, chromedp.Do(ctx), func() { cancel(); stop() }
	})
	expect.NoError(t, chromium.err)
	return chromium.ctx
}

func closeChromium() {
	if chromium.close != nil {
		chromium.close()
	}
}

// helpers are in each page before its own scripts. A target is a CSS selector, and after " | " a
// text that the element holds. Only elements in the layout count.
const helpers = `
window.faults = [];
addEventListener("error", (event) => faults.push(event.message ?? "cannot load " + (event.target.href ?? event.target.src)), true);
addEventListener("unhandledrejection", (event) => faults.push(String(event.reason)));
addEventListener("securitypolicyviolation", (event) => faults.push("CSP: " + event.violatedDirective));
window.all = (target) => {
  const [selector, text = ""] = target.split(" | ");
  return [...document.querySelectorAll(selector)].filter((e) => e.checkVisibility() && e.textContent.includes(text));
};
window.one = (target) => all(target)[0];`

// tab is a browser profile of its own, with its own storage.
type tab struct {
	t   testing.TB
	ctx context.Context
}

func newTab(t testing.TB) *tab {
	t.Helper()
	ctx, cancel := chromedp.NewContext(sharedChromium(t), chromedp.WithNewBrowserContext())
	b := &tab{t, ctx}
	t.Cleanup(func() {
		defer cancel()
		if faults := value[[]string](b, "window.faults ?? []"); len(faults) > 0 {
			t.Errorf("the page had faults: %q", faults)
		}
	})
	b.do(chromedp.EmulateViewport(1280, 900))
	command(b, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{Source: helpers})
	command(b, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true})
	return b
}

// open signs in as a person would, and waits for the Servers page.
func (f *fixture) open() *tab {
	f.t.Helper()
	b := newTab(f.t)
	if f.app.Config().HasTenants() {
		b.do(chromedp.Navigate(f.url))
		b.fill("input[type=password]", f.adminKey()+"\r")
	} else {
		b.do(chromedp.Navigate(f.link()))
	}
	b.see("h1 | Servers")
	return b
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	expect.NoError(b.t, chromedp.Do(b.ctx, steps...))
}

func command[P, R any](b *tab, name cdp.Command[P, R], params P) {
	b.t.Helper()
	_, err := chromedp.Call(b.ctx, name, params)
	expect.NoError(b.t, err)
}

// script fills each %s of an expression with a value as JSON.
func script(expression string, args ...any) string {
	quoted := make([]any, len(args))
	for i, arg := range args {
		quoted[i], _ = json.Marshal(arg)
	}
	return fmt.Sprintf(expression, quoted...)
}

func value[T any](b *tab, expression string, args ...any) T {
	b.t.Helper()
	result, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](script(expression, args...), chromedp.EvalAwaitPromise))
	expect.NoError(b.t, err)
	return result
}

// until waits for an expression to be truthy.
func (b *tab) until(expression string, args ...any) {
	b.t.Helper()
	code := "!!(" + script(expression, args...) + ")"
	for deadline := time.Now().Add(testkit.Patience); ; time.Sleep(15 * time.Millisecond) {
		holds, err := chromedp.Run(b.ctx, chromedp.Evaluate[bool](code))
		if holds {
			return
		}
		if time.Now().After(deadline) {
			b.t.Fatalf("never true: %s (%v)\nThe page says:\n%s", code, err, value[string](b, "document.body.innerText.slice(-2500)"))
		}
	}
}

func (b *tab) see(targets ...string) {
	b.t.Helper()
	for _, target := range targets {
		b.until("one(%s)", target)
	}
}

func (b *tab) miss(targets ...string) {
	b.t.Helper()
	for _, target := range targets {
		b.until("!one(%s)", target)
	}
}

// click uses the mouse, once nothing covers the target and it is not busy.
func (b *tab) click(target string) {
	b.t.Helper()
	b.do(chromedp.MouseClickXY(b.aim(target)))
}

// doubleClick leaves time between the two clicks for the first one's request to be answered.
func (b *tab) doubleClick(target, between string) {
	b.t.Helper()
	x, y := b.aim(target)
	b.do(chromedp.MouseClickXY(x, y))
	b.see(between)
	b.do(chromedp.MouseClickXY(x, y, chromedp.ClickCount(2)))
}

func (b *tab) aim(target string) (x, y float64) {
	b.t.Helper()
	b.until(`((e) => {
	  if (!e || e.disabled || e.ariaBusy) return false;
	  const middle = () => { const r = e.getBoundingClientRect(); return [r.x + r.width / 2, r.y + r.height / 2]; };
	  if (!e.contains(document.elementFromPoint(...middle()))) e.scrollIntoView({block: "center"});
	  return e.contains(document.elementFromPoint(...(window.point = middle())));
	})(one(%s))`, target)
	point := value[[]float64](b, "point")
	return point[0], point[1]
}

// fill types over what a field holds.
func (b *tab) fill(target, text string) {
	b.t.Helper()
	b.click(target)
	b.until("document.activeElement.select() ?? true")
	b.do(chromedp.KeyEvent("\b" + text))
}

func (b *tab) choose(label, option string) {
	b.t.Helper()
	b.until(`((e) => e && (e.value = %s, e.dispatchEvent(new Event("change"))))(one(%s))`, option, fmt.Sprintf("select[aria-label=%q]", label))
}

func (b *tab) text(target string) string {
	b.t.Helper()
	b.see(target)
	return value[string](b, "one(%s).innerText", target)
}

func (b *tab) visit(name string) {
	b.t.Helper()
	b.click("nav a | " + name)
	b.see("h1 | " + name)
}

func (b *tab) theme(scheme string) {
	b.t.Helper()
	command(b, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}})
}

// shoot saves the page in both themes, wide and on a phone, if CONSOLE_SHOTS names a folder.
func (b *tab) shoot(name string) {
	b.t.Helper()
	dir := os.Getenv("CONSOLE_SHOTS")
	if dir == "" {
		return
	}
	before := value[[]int64](b, "[innerWidth, innerHeight]")
	for _, width := range []int64{1280, 360} {
		b.do(chromedp.EmulateViewport(width, 740))
		b.do(chromedp.EmulateViewport(width, min(value[int64](b, "document.documentElement.scrollHeight"), 2000)))
		for _, scheme := range []string{"dark", "light"} {
			b.theme(scheme)
			picture, err := chromedp.Run(b.ctx, chromedp.CaptureScreenshot())
			expect.NoError(b.t, err)
			testkit.WriteFiles(b.t, dir, map[string]string{fmt.Sprintf("%s-%d-%s.png", name, width, scheme): string(picture)})
		}
	}
	b.do(chromedp.EmulateViewport(before[0], before[1]))
}

// copied presses a Copy button and returns what the clipboard then holds.
func (b *tab) copied(within string) string {
	b.t.Helper()
	for _, name := range []string{"clipboard-read", "clipboard-write"} {
		_, err := chromedp.CallBrowser(b.ctx, browser.SetPermission, browser.SetPermissionParams{Permission: &browser.PermissionDescriptor{Name: name},
			Setting: browser.PermissionSettingGranted, BrowserContextID: chromedp.FromContext(b.ctx).BrowserContextID})
		expect.NoError(b.t, err)
	}
	b.click(within + " button | Copy")
	b.see(within + " button | Copied")
	return value[string](b, "navigator.clipboard.readText()")
}

// find narrows the Servers page to a tool, and returns the selector of its row.
func (b *tab) find(id string) string {
	b.t.Helper()
	b.fill("input[type=search]", id)
	b.see(row(id))
	return row(id)
}

func row(id string) string    { return fmt.Sprintf("[data-tool=%q]", id) }
func card(name string) string { return fmt.Sprintf("[data-server=%q]", name) }

// switchOf selects the switch of a server or a tool.
func switchOf(id string) string {
	if strings.Contains(id, "/") {
		return row(id) + " .switch"
	}
	return card(id) + " header .switch"
}

const (
	isOn  = "[aria-checked=true]"
	isOff = "[aria-checked=false]"
)
