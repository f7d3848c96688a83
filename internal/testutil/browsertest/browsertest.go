// Package browsertest controls a page in headless Chromium, for tests. Of this module, it imports only testutil.
package browsertest

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/yarnlab/yarnlab/internal/testutil"
)

const (
	// browserTimeout only ends a test that hangs, so it is far longer than any test needs.
	browserTimeout = 4 * time.Minute
	pollTimeout    = browserTimeout / 2

	windowWidth  = 1200
	windowHeight = 900
)

// Tab is an open browser tab. Its methods fail the test on any error.
type Tab struct {
	t   testing.TB
	ctx context.Context
}

// OpenTab starts a browser and loads url, or skips the test if no browser is installed. Any console message, such as
// an exception or a Content Security Policy violation, fails the test unless it contains one of allowedMessages.
func OpenTab(t testing.TB, url string, allowedMessages ...string) *Tab {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(testutil.RequireProgram(t, "chromium", "chromium-browser", "google-chrome")),
		chromedp.StartTimeout(browserTimeout),
		chromedp.DisableGPU,
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("disable-quic", true),
		chromedp.WindowSize(windowWidth, windowHeight))
	timeoutCtx, cancelTimeout := context.WithTimeout(context.Background(), browserTimeout)
	browserCtx, closeBrowser := chromedp.NewExecAllocator(timeoutCtx, options...)
	tabCtx, closeTab := chromedp.NewContext(browserCtx)

	consoleMessages := chromedp.Console(tabCtx)
	consoleClosed := make(chan struct{})
	go func() {
		defer close(consoleClosed)
		for message, err := range consoleMessages {
			if err == nil && !containsAny(message.Text, allowedMessages) {
				t.Errorf("unexpected console message: %s", message.Text)
			}
		}
	}()
	t.Cleanup(func() {
		closeTab()
		closeBrowser()
		cancelTimeout()
		<-consoleClosed
	})

	tab := &Tab{t: t, ctx: tabCtx}
	tab.RunActions(chromedp.Navigate(url))
	return tab
}

func containsAny(text string, substrings []string) bool {
	return slices.ContainsFunc(substrings, func(substring string) bool { return strings.Contains(text, substring) })
}

// RunActions runs actions in order.
func (tab *Tab) RunActions(actions ...chromedp.Action[chromedp.Void]) {
	tab.t.Helper()
	runAction(tab, chromedp.Steps(actions...))
}

// EvaluateScript evaluates the JavaScript expression script in tab, and decodes its value as a T.
func EvaluateScript[T any](tab *Tab, script string) T {
	tab.t.Helper()
	return runAction(tab, chromedp.Evaluate[T](script))
}

func runAction[T any](tab *Tab, action chromedp.Action[T]) T {
	tab.t.Helper()
	value, err := chromedp.Run(tab.ctx, action)
	if err != nil {
		tab.t.Fatal(err)
	}
	return value
}

// ReadText returns the rendered text of the first element that matches selector.
func (tab *Tab) ReadText(selector string) string {
	tab.t.Helper()
	return EvaluateScript[string](tab, fmt.Sprintf("document.querySelector(%q).innerText", selector))
}

// CountElements returns the number of elements that match selector.
func (tab *Tab) CountElements(selector string) int {
	tab.t.Helper()
	return EvaluateScript[int](tab, fmt.Sprintf("document.querySelectorAll(%q).length", selector))
}

// WaitForText waits until the rendered text of the first element that matches selector contains expected.
func (tab *Tab) WaitForText(selector, expected string) {
	tab.t.Helper()
	condition := fmt.Sprintf("document.querySelector(%q).innerText.includes(%q)", selector, expected)
	poll := chromedp.Poll[bool](condition, chromedp.WithPollingTimeout(pollTimeout))
	if _, err := chromedp.Run(tab.ctx, poll); err != nil {
		tab.t.Fatalf("waiting for %s to contain %q: %v; its text is %q",
			selector, expected, err, tab.ReadText(selector))
	}
}

// ClickElement clicks the first element that matches selector with the mouse.
func (tab *Tab) ClickElement(selector string) {
	tab.t.Helper()
	tab.RunActions(chromedp.Click(chromedp.CSS(selector)))
}

// SetValue sets the value of an input or select element, and dispatches the events that user input would.
func (tab *Tab) SetValue(selector, value string) {
	tab.t.Helper()
	const script = `((field) => {
		field.value = %q;
		return ["input", "change"].every((type) => field.dispatchEvent(new Event(type, {bubbles: true})));
	})(document.querySelector(%q))`
	EvaluateScript[bool](tab, fmt.Sprintf(script, value, selector))
}

// EmulateDisplay sets the viewport size and colorScheme, "light" or "dark", and waits until the page has redrawn.
func (tab *Tab) EmulateDisplay(width, height int64, colorScheme string) {
	tab.t.Helper()
	media := emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: colorScheme}},
	}
	if _, err := chromedp.Call(tab.ctx, emulation.SetEmulatedMedia, media); err != nil {
		tab.t.Fatal(err)
	}
	tab.RunActions(chromedp.EmulateViewport(width, height))
	const waitTwoFrames = "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(() => done(true))))"
	runAction(tab, chromedp.Evaluate[bool](waitTwoFrames, chromedp.EvalAwaitPromise))
}
