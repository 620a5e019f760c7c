//go:build tools

package server

import (
	"context"
	"path"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/tidwall/gjson"

	"temper/test/chromium"
	"temper/test/rig"
)

// The stories share one browser. Each has a window, a project and a server of its own.
func TestTheDashboardInABrowser(t *testing.T) {
	t.Parallel()
	running, stop := chromium.Open(context.WithoutCancel(t.Context()), t.TempDir())
	t.Cleanup(stop)
	if err := chromedp.Do(running, chromedp.Navigate("about:blank")); err != nil {
		t.Fatal(err)
	}
	for name, story := range map[string]func(browser){
		"a tour":                       browser.takesATour,
		"a review with the mouse":      func(b browser) { b.reviews(byMouse(b), 1280) },
		"a review with keys":           func(b browser) { b.reviews(byKeys(b), 1280) },
		"a review on a phone":          func(b browser) { b.reviews(byMouse(b), 390) },
		"folds and marks":              browser.readsFoldsAndMarks,
		"a review of a config":         browser.reviewsAConfig,
		"a config with warnings":       browser.readsAConfigsWarnings,
		"faults and doubts":            browser.readsFaultsAndDoubts,
		"an update":                    browser.updatesAndMerges,
		"a click meant for cancel":     browser.clicksTooLate,
		"a slow double click":          browser.clicksTwice,
		"typed text":                   browser.keepsTypedText,
		"a limit of time":              browser.resumesWithMoreTime,
		"a cancelled step":             browser.answersOneStep,
		"figures":                      browser.comparesFigures,
		"what could not be read":       browser.seesWhatWasNotRead,
		"a slow question":              browser.cancelsAQuestion,
		"long lists and odd addresses": browser.findsItsWay,
	} {
		t.Run(name, func(t *testing.T) { story(newUser(t).browse(running)) })
	}
}

func (b browser) takesATour() {
	b.serve()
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
	b.isAccessible("signin")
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
	b.sees("#reason", `The request speaks of "production"`)
	b.sees("#steps", "Build the image in CI")
	b.isAccessible("plan")
	b.click("#write")
	b.sees("#standing", "applied")
	b.Holds(b.Sh("cat Dockerfile"), "USER node")
}

func (b browser) cancelsATask() {
	b.Sh(`touch "$HOME/hold"`)
	other := b.start(`{"goal": "Hold on"}`)
	b.open("/new/run")
	b.submit("#text", "Hold on longer")
	b.sees("#log", "iteration 1")
	b.isAccessible("running")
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
	b.isAccessible("diagnosis")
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
	for _, address := range []string{
		"/", "/tasks/last", "/new/run", "/overview", "/security", "/audit", "/agents",
		"/history", "/history?calls", "/cost",
	} {
		b.open(address)
		b.until(
			`document.querySelector("h1") && !document.querySelector("[role=alert], [style]") && ` +
				`document.documentElement.scrollWidth <= 360 &&
			getComputedStyle(document.body).margin == "0px" && performance.getEntriesByType("resource").every(r => ` +
				`r.name.startsWith(location.origin))`)
	}
	b.do(chromedp.EmulateViewport(1280, 800))
	for _, name := range []string{"", "new/run", "overview", "audit", "agents", "history", "cost", "nowhere"} {
		b.open("/" + name)
		b.isAccessible(path.Base("now/" + name))
	}
	b.open("/")
	b.click("#theme")
	b.open("/")
	b.until("getComputedStyle(document.documentElement).colorScheme == 'dark'")
}
