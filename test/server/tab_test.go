//go:build tools

package server

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/tidwall/gjson"

	"temper/internal/poll"
	"temper/test/rig"
)

// A browser is a user with a tab open.
type browser struct {
	*user
	ctx context.Context
}

// browse opens a window that shares no cookie or storage with the others of a running browser.
func (u *user) browse(running context.Context) browser {
	u.t.Helper()
	ctx, closeTab := chromedp.NewContext(running, chromedp.WithNewBrowserContext())
	u.t.Cleanup(closeTab)
	b := browser{u, ctx}
	b.do(chromedp.EmulateViewport(1280, 800))
	return b
}

// enter starts the server, and signs in with a link of a named key.
func (b browser) enter(flags ...string) {
	b.t.Helper()
	b.serve(flags...)
	b.followLink()
	b.sees("h1", "Now")
}

func (b browser) followLink() {
	b.t.Helper()
	credentials := b.Temper("serve", "credentials", "--name", "reviewer", "--format", "json").Stdout
	b.do(chromedp.Navigate(gjson.Get(credentials, "sign_in_link").Str))
}

// finished has a task done, opens its page, and returns the path of its receipt.
func (b browser) finished(request string) string {
	b.t.Helper()
	run := b.start(request)
	b.open("/tasks/" + b.finish(run).Get("task_id").Str)
	return run
}

func (b browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

// until waits for an expression to be true, on whichever page is there by then.
func (b browser) until(expression string) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, time.Minute)
	defer cancel()
	err := poll.Until(ctx, 25*time.Millisecond, func() (bool, error) {
		// The evaluation fails while one page gives way to the next.
		so, _ := chromedp.Run(b.ctx,
			chromedp.Evaluate[bool]("document.readyState == 'complete' && !!("+expression+")"))
		return so, nil
	})
	if err != nil {
		text, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string](`location.href + "\n" + document.body.innerText`))
		b.t.Fatalf("%s never became true on %s", expression, text)
	}
}

func (b browser) sees(selector, text string) {
	b.t.Helper()
	b.until(fmt.Sprintf("document.querySelector(%q)?.textContent.includes(%q)", selector, text))
}

func (b browser) open(path string) {
	b.t.Helper()
	b.do(chromedp.Navigate(b.server.URL + path))
}

func (b browser) click(selector string) {
	b.t.Helper()
	b.until(fmt.Sprintf("(element => element && (element.click(), true))(document.querySelector(%q))", selector))
}

// submit types into a field, and presses the form's button.
func (b browser) submit(field, text string) {
	b.t.Helper()
	b.until(fmt.Sprintf("document.querySelector(%q)", field))
	b.do(chromedp.SendKeys(field, text), chromedp.Click("#send"))
}

func (b browser) lacks(selector string) {
	b.t.Helper()
	b.until(fmt.Sprintf("!document.querySelector(%q)", selector))
}

func (b browser) holdsText(field, text string) {
	b.t.Helper()
	b.until(fmt.Sprintf("document.querySelector(%q)?.value == %q", field, text))
}

// centre scrolls to an element, and returns where it then is.
func (b browser) centre(selector string) (x, y float64) {
	b.t.Helper()
	b.until(fmt.Sprintf(`(element => {
		if (!element?.checkVisibility() || document.body.matches(".settling")) return false;
		element.scrollIntoView({block: "center"});
		const box = element.getBoundingClientRect();
		window.aim = element;
		return window.centre = [box.x + box.width / 2, box.y + box.height / 2];
	})(document.querySelector(%q))`, selector))
	at, err := chromedp.Run(b.ctx, chromedp.Evaluate[[2]float64]("window.centre"))
	if err != nil {
		b.t.Fatal(err)
	}
	return at[0], at[1]
}

// press moves the mouse to an element, and clicks. As a person would, it aims again if the page has just moved.
func (b browser) press(selector string) {
	b.t.Helper()
	for range 20 {
		x, y := b.centre(selector)
		b.until(`window.missed = true, addEventListener("click", event => {
			window.missed = !aim.contains(event.target) || document.body.matches(".settling");
			if (missed) event.preventDefault(), event.stopPropagation();
		}, {capture: true, once: true}), true`)
		b.do(chromedp.MouseEvent(chromedp.MouseMoved, x+20, y), chromedp.MouseEvent(chromedp.MouseMoved, x, y),
			chromedp.MouseClickXY(x, y))
		// The evaluation fails while one page gives way to the next.
		const again = `Boolean(window.missed || document.querySelector("#moved:not([hidden])"))`
		if missed, _ := chromedp.Run(b.ctx, chromedp.Evaluate[bool](again)); !missed {
			return
		}
	}
	b.t.Fatalf("no click reaches %s", selector)
}

// reach presses a key until an element has the focus.
func (b browser) reach(selector, key string, options ...chromedp.KeyOption) {
	b.t.Helper()
	b.until(fmt.Sprintf("document.querySelector(%q)", selector))
	for range 200 {
		there, err := chromedp.Run(b.ctx,
			chromedp.Evaluate[bool](fmt.Sprintf("document.activeElement.matches(%q)", selector)))
		if err != nil {
			b.t.Fatal(err)
		}
		if there {
			return
		}
		b.do(chromedp.KeyEvent(key, options...))
	}
	b.t.Fatalf("the key %q does not lead to %s", key, selector)
}

// activate is press with the keyboard alone.
func (b browser) activate(selector string) {
	b.t.Helper()
	b.reach(selector, kb.Tab)
	b.do(chromedp.KeyEvent(kb.Enter))
}

func (b browser) fits(width int) {
	b.t.Helper()
	b.until(fmt.Sprintf("document.documentElement.scrollWidth <= %d", width))
}

// isAccessible has axe-core look at the page in both themes. With TEMPER_TEST_PICTURES set to a folder, it leaves a
// picture of each there.
func (b browser) isAccessible(name string) {
	b.t.Helper()
	axe, err := os.ReadFile(rig.Tool(b.t, "axe", "node_modules", "axe-core", "axe.min.js"))
	if err != nil {
		b.t.Fatal(err)
	}
	b.until(`!document.body.matches(".settling")`)
	// The second theme differs only in its colours.
	for _, pass := range [][2]string{{"light", ""}, {"dark", `runOnly: ["color-contrast", "link-in-text-block"]`}} {
		found, err := chromedp.Run(b.ctx, chromedp.Evaluate[string](string(axe)+fmt.Sprintf(`
			document.documentElement.dataset.theme = %q;
			axe.run({resultTypes: ["violations"], preload: false, %s}).then(results => results.violations
				.filter(rule => ["serious", "critical"].includes(rule.impact))
				.flatMap(rule => rule.nodes.slice(0, 3).map(node => node.html + "\n" + node.failureSummary))
				.join("\n"))`, pass[0], pass[1]), chromedp.EvalAwaitPromise))
		if err != nil || found != "" {
			b.t.Errorf("%s, %s: %v\n%s", name, pass[0], err, found)
		}
		b.photograph(name + "-" + pass[0])
		axe = nil
	}
}

func (b browser) photograph(name string) {
	b.t.Helper()
	folder := os.Getenv("TEMPER_TEST_PICTURES")
	if folder == "" {
		return
	}
	picture, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
	if err == nil {
		err = os.WriteFile(filepath.Join(folder, name+".png"), picture, 0o644)
	}
	if err != nil {
		b.t.Fatal(err)
	}
}
