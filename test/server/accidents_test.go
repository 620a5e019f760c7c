//go:build tools

package server

import (
	"fmt"
	"path"

	"github.com/chromedp/chromedp"

	"temper/test/rig"
)

// isUnder waits until the element at a point is a button of the task's.
func (b browser) isUnder(x, y float64) {
	b.t.Helper()
	b.until(fmt.Sprintf("document.elementFromPoint(%f, %f).matches('#decisions button')", x, y))
}

func (b browser) clicksTooLate() {
	b.enter()
	run := b.start(`{"goal": "Hold on"}`)
	b.open("/tasks/last")
	x, y := b.centre("#cancel")
	b.do(chromedp.MouseEvent(chromedp.MouseMoved, x, y))
	b.Sh(`rm "$HOME/hold"`)
	b.sees("#standing", "verified")
	b.isUnder(x, y)
	b.do(chromedp.MouseClickXY(x, y))
	b.sees("#moved:not([hidden])", "that click did nothing")

	b.press("#discard")
	b.sees("#question", "Discard this work?")
	b.isAccessible("question")
	b.press("#no")
	b.lacks("#question")
	b.Holds(b.call(200, "GET "+run, "").Raw, `!"fate"`)
	b.press("#discard")
	b.press("#yes")
	b.sees("#standing .calm", "discarded")
	b.Holds(b.Sh("git branch"), "!temper/")
	b.press("#restore")
	b.sees("#standing .good", "verified")
	b.Holds(b.Sh("git branch"), "temper/hold-on")
}

func (b browser) clicksTwice() {
	b.withATestScript()
	b.enter()
	b.finished(`{"goal": "Weaken the test"}`)
	x, y := b.centre("#approve")
	b.do(chromedp.MouseEvent(chromedp.MouseMoved, x, y), chromedp.MouseClickXY(x, y))
	b.sees("#standing", "not verified")
	// Whether Merge takes the place of Approve depends on the fonts, so it is put there.
	b.until(fmt.Sprintf(`document.styleSheets[0].insertRule("#merge { position: fixed; left: %fpx; top: %fpx }") + 1`,
		x-20, y-10))
	b.isUnder(x, y)
	b.do(chromedp.MouseClickXY(x, y))
	b.sees("#moved:not([hidden])", "that click did nothing")
	b.press("#merge")
	b.sees("#question", "This work is not verified")
	b.Holds(b.Sh("cat test.sh"), "grep")

	b.sees("#decided", "Approved by reviewer in the web dashboard")
	b.sees("#decided", "test.sh")
	b.press("#entries")
	for _, text := range []string{"approved", "reviewer", "in the web dashboard", "test.sh"} {
		b.sees("#timeline tbody tr", text)
	}
}

func (b browser) keepsTypedText() {
	b.enter()
	b.start(`{"goal": "Hold on", "checks": ["false"], "max_iterations": 1}`)
	b.open("/tasks/last")
	b.press("#guidance")
	b.do(chromedp.KeyEvent("Half a"))
	b.Sh(`rm "$HOME/hold"`)
	b.sees("#standing", "max iterations")
	b.do(chromedp.KeyEvent(" thought"))
	b.holdsText("#guidance", "Half a thought")
	b.sees("#reason", "Try: “Resume”")
	b.press("#resume")
	b.sees("#receipt", "2 of at most 2")
	b.holdsText("#guidance", "Half a thought")

	// Signing in again leads back to the form, by a link as by the key.
	b.open("/new/debug")
	b.press("#text")
	b.do(chromedp.KeyEvent("npm ERR! ERESOLVE"))
	b.Temper("serve", "credentials", "--name", "reviewer", "--revoke")
	b.press("#send")
	b.sees("h1", "Sign in")
	b.followLink()
	b.holdsText("#text", "npm ERR! ERESOLVE")
	b.Temper("serve", "credentials", "--name", "reviewer", "--rotate")
	b.press("#send")
	b.submit("#key", b.key)
	b.holdsText("#text", "npm ERR! ERESOLVE")
	b.press("#send")
	b.sees("main", "npm install widgets@4")
	b.open("/new/debug")
	b.holdsText("#text", "")
}

func (b browser) resumesWithMoreTime() {
	b.enter("--timeout", "1s")
	b.finished(`{"goal": "Hold on"}`)
	b.sees("#standing", "timed out")
	b.until("document.querySelector('#minutes').value >= 1 && (document.querySelector('#minutes').value = 30)")
	b.Sh(`rm "$HOME/hold"`)
	b.press("#resume")
	b.sees("#standing", "verified")
}

func (b browser) answersOneStep() {
	b.Write(rig.Files{"flow.yaml": "name: Flow\nsteps:\n  - {name: asks, prompt: Ask first}\n" +
		"  - {name: stopped, prompt: Hold on}\n  - {name: slow, prompt: Hold on too}\n"})
	b.enter()
	run := b.start(`{"workflow": "flow.yaml"}`)
	steps := b.call(200, "GET "+run, "").Get("steps.#.task_id").Array()
	b.open("/tasks/" + steps[1].Str)
	b.sees("#log", "iteration 1")
	b.press("#cancel")
	b.sees("#standing", "cancelled")
	b.open("/")
	b.sees("#waiting", "Which number?")
	b.press("#waiting a.row")
	b.submit("#guidance", "It is 42")
	b.sees("#standing", "has its answer")
	b.open("/")
	b.sees("#waiting", "Nothing waits for you")
	b.Sh(`rm "$HOME/hold"`)
	b.finish(run)
	b.open("/tasks/" + path.Base(run))
	b.sees("#step-"+steps[1].Str, "cancelled")
	b.has(b.call(200, "GET "+run, ""), "steps.0.landed", "true", "steps.2.landed", "true")

	// Resuming the run is what has it go on.
	b.press("#resume")
	b.until("document.querySelector('#merge.primary')")
}
