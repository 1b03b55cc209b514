package e2e

import (
	"context"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
)

func TestSigningInWithChromium(t *testing.T) {
	t.Parallel()
	allocator, stop := chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(testkit.Need(t, "chromium")), chromedp.NoSandbox, chromedp.DisableGPU)...)
	defer stop()
	tab, closeTab := chromedp.NewContext(allocator)
	defer closeTab()
	evaluate := func(script string) string {
		text, _ := chromedp.Run(tab, chromedp.Evaluate[string](script)) // it fails while a page loads
		return text
	}
	see := func(text string) {
		testkit.Eventually(t, "the page says "+text, func() bool { return strings.Contains(evaluate("document.body.innerText"), text) })
	}
	r := newSignInRig(t, "")
	expect.NoError(t, chromedp.Do(tab, chromedp.Navigate(r.provider.Issuer+"/.well-known/openid-configuration")))
	evaluate(`document.cookie = "account=first; path=/"`)

	withToken, withKey := r.tokenHolder("first"), r.keyHolder("me")
	expect.NoError(t, chromedp.Do(tab, chromedp.Navigate(linkIn(t, withToken.Execute(t, askWhoIAm).Text()))))
	see("Signed in to notes")
	expect.NoError(t, chromedp.Do(tab, chromedp.Navigate(linkIn(t, withKey.Execute(t, askWhoIAm).Text()))))
	see("Your codemode key")
	evaluate(`document.querySelector("input").value = "` + withKey.Key + `"; document.querySelector("button").click(); ""`)
	see("Signed in to notes")
	expect.Contains(t, withKey.Execute(t, askWhoIAm).Text(), "first")
}
