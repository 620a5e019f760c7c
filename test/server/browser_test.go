//go:build tools

package server

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/tidwall/gjson"

	"temper/internal/poll"
	"temper/test/chromium"
	"temper/test/rig"
)

// A browser is a user with a tab open.
type browser struct {
	*user
	ctx context.Context
}

func (u *user) browse() browser {
	u.t.Helper()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(u.t.Context()), 5*time.Minute)
	u.t.Cleanup(cancel)
	ctx, stop := chromium.Open(ctx, u.Home)
	u.t.Cleanup(stop)
	b := browser{u, ctx}
	b.do(chromedp.EmulateViewport(1280, 800))
	return b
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
	ctx, cancel := context.WithTimeout(b.ctx, 30*time.Second)
	defer cancel()
	err := poll.Until(ctx, 25*time.Millisecond, func() (bool, error) {
		// The evaluation fails while one page gives way to the next.
		so, _ := chromedp.Run(b.ctx,
			chromedp.Evaluate[bool]("document.readyState == 'complete' && Boolean("+expression+")"))
		return so, nil
	})
	if err != nil {
		text, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string]("location.href + '\n' + document.body.innerText"))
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

func TestTheDashboardInABrowser(t *testing.T) {
	b := newUser(t).serve().browse()
	b.signsIn()
	b.watchesARun()
	b.approvesAPlan()
	b.cancelsATask()
	b.answersATask()
	b.asksAModel()
	b.fitsAPhone()
}

func (b browser) signsIn() {
	b.open("/cost")
	b.submit("#key", "not the key")
	b.sees("[role=alert]", "not this server's key")
	b.submit("#key", b.key)
	b.sees("main", "Nothing has been spent")
	b.click(".tools form button")
	b.sees("h1", "Sign in")
	b.do(chromedp.Navigate(gjson.Get(b.Temper("serve", "credentials", "--format", "json").Stdout, "sign_in_link").Str))
	b.sees("main", "No tasks yet")
}

// watchesARun follows one that a terminal has started, and loads no page anew to see it change.
func (b browser) watchesARun() {
	b.Temper("run", "--detach", "Hold on <script>document.title=1</script>", "--agent-command", b.Agent(agent))
	b.sees("#running", "Hold on <script>")
	b.do(chromedp.KeyEvent("j"), chromedp.KeyEvent("\r"))
	b.sees("#log", "iteration 1")
	b.until("window.same = true")
	b.Sh(`rm "$HOME/hold"`)
	b.sees("#standing", "verified")
	b.sees("#receipt", "check failed on the base")
	b.sees("#diff", "<b>name")
	b.sees("#log", "<img src=x")
	b.until(
		"window.same && document.title.startsWith('Verified') && !document.querySelector('main img, main script') && " +
			"document.querySelectorAll('#log .iteration').length == 1")
	b.click("#merge")
	b.sees("#standing", "merged")
	b.Holds(b.Sh("cat answer"), "42")
}

func (b browser) approvesAPlan() {
	b.open("/new/plan")
	b.submit("#text", "Set up CI/CD for production")
	b.sees("#diff", "+USER node")
	b.sees("#receipt", "high")
	b.until("document.querySelectorAll('.graph a').length == 2 && document.querySelectorAll('.graph path').length == 1")
	b.Sh("test ! -e Dockerfile")
	b.click("#approve")
	b.sees("#standing", "applied")
	b.Holds(b.Sh("cat Dockerfile"), "USER node")
}

func (b browser) cancelsATask() {
	b.Sh(`touch "$HOME/hold"`)
	other := b.start(`{"goal": "Hold on"}`)
	b.open("/new/run")
	b.submit("#text", "Hold on longer")
	b.sees("#log", "iteration 1")
	b.click("#cancel")
	b.sees("#standing", "cancelled")
	b.has(b.call(200, "GET "+other, ""), "status", "running")
}

func (b browser) answersATask() {
	b.Sh("echo 41 >answer")
	b.start(`{"goal": "Ask first"}`)
	b.open("/")
	b.sees("#waiting", "Which number?")
	b.click("#waiting a.row")
	b.submit("#guidance", "It is 42")
	b.sees("#standing", "verified")
}

func (b browser) asksAModel() {
	b.open("/new/debug")
	b.submit("#text", "npm ERR! ERESOLVE")
	b.sees("main", "npm install widgets@4")
	b.open("/new/diff")
	b.submit("#text", `+ resource "aws_s3_bucket" "main" {}`)
	b.sees("main", "Block public access")
	b.open("/new/generate")
	b.submit("#text", "Something that no module knows")
	b.sees("[role=alert]", "No module fits")
	b.sees("#text", "Something that no module knows")
	b.Write(rig.Files{"ops/Dockerfile": "FROM node:latest\nUSER root\n"})
	b.open("/security")
	b.click("#scan")
	b.sees("main", "ops/Dockerfile")
}

// fitsAPhone also sees that each page is styled, which its own policy could forbid, and loads nothing from elsewhere.
func (b browser) fitsAPhone() {
	b.do(chromedp.EmulateViewport(360, 740))
	for _, path := range []string{
		"/", "/tasks/last", "/new/run", "/overview", "/security", "/audit", "/agents",
		"/history", "/history?calls", "/cost",
	} {
		b.open(path)
		b.until(
			`document.querySelector("h1") && !document.querySelector("[role=alert], [style]") && ` +
				`document.documentElement.scrollWidth <= 360 &&
			getComputedStyle(document.body).margin == "0px" && performance.getEntriesByType("resource").every(r => ` +
				`r.name.startsWith(location.origin))`)
	}
	b.click("#theme")
	b.open("/")
	b.until("getComputedStyle(document.documentElement).colorScheme == 'dark'")
}
