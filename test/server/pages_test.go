//go:build tools

package server

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"temper/internal/store"
	"temper/internal/task"
	"temper/test/rig"
)

func (b browser) comparesFigures() {
	b.Sh("echo 42 >answer; git commit -qam green")
	b.enter()
	b.call(200, "POST /api/chat", `{"message": "Hello"}`)
	chat := b.call(200, "GET /api/metrics/cost", "").Get("total_usd").Float()
	b.open("/cost")
	b.sees("#spent", task.Dollars(chat))
	b.Sh("temper cost --reset --yes")

	plan := b.call(200, "POST /api/plan", `{"goal": "Set up CI/CD", "execute": true, "autoApprove": true}`)
	waiting := b.call(200, "POST /api/generate", `{"prompt": "Create a Kubernetes deployment for nginx"}`)
	b.call(200, "POST /api/runs/"+waiting.Get("receipt.task_id").Str+"/discard", "")
	b.open("/overview")
	b.until("total.firstChild.data == 2 && verified.firstChild.data == 1")
	b.lacks("#statuses .wait")
	b.press("#values summary")
	b.sees("#values tbody", "110")
	b.open("/history")
	b.sees("#counts", "2 tasks 1 verified 0 waiting")
	b.until("document.querySelectorAll('.row').length == 2 && document.querySelectorAll('.row .good').length == 1")
	b.open("/cost")
	b.sees("#each", task.Dollars(b.call(200, "GET /api/metrics/cost", "").Get("total_usd").Float())+" on tasks")
	b.sees("#each", "÷ 1 verified")
	b.sees("#spent", "for 2 tasks")
	b.until("!document.body.innerText.includes('no part of a task')")

	// The same file, asked for again, is no change.
	b.open("/new/generate")
	b.submit("#text", "Write the Dockerfile")
	b.sees("#nothing", "nothing was written")

	b.open("/tasks/" + plan.Get("receipt.task_id").Str)
	b.sees("#decided", "through the API, with the server's own key")
	b.press("#rollback")
	b.press("#yes")
	b.sees("#standing", "rolled back")
	b.lacks("#graph .good")
	b.open("/overview")
	b.until("verified.firstChild.data == 0")
	b.lacks("#figures rect.good")
}

func (b browser) seesWhatWasNotRead() {
	const pod = "apiVersion: v1\nkind: Pod\nmetadata:\n  name: a\nspec:\n  containers:\n    - name: a\n" +
		"      image: a:1\n      securityContext:\n        privileged: true\n"
	b.Write(rig.Files{"pod.yaml": pod + "  broken: [\n", "Dockerfile": image + "HEALTHCHECK CMD true\n"})
	b.Write(rig.Files{"main.bicep": "param name string\n"})
	b.enter()
	b.open("/security")
	b.press("#scan")
	b.sees("#trouble", "pod.yaml")
	b.sees("#findings", "No findings in what could be scanned")
	b.sees(".source", "Bicep (1 file)")
	b.until(`/just now|ago/.test(document.querySelector(".source time").textContent)`)

	b.Write(rig.Files{"Dockerfile": "FROM node:22\nUSER root\n", "ops/Dockerfile": "FROM node:22\nUSER root\n"})
	known := b.call(200, "POST /api/scan", `{"scanType": "iac"}`).Get(`findings.#(file=="ops/Dockerfile").id`)
	b.Write(rig.Files{".temper/scan-policy.yaml": "ignore: [{id: " + known.Raw + ", reason: Known}]"})
	b.press("#scan")
	b.sees("#ignored", "Because: Known")
	b.sees(".source", "fails")
	b.isAccessible("security")
	b.press("#findings button[aria-label$='in Dockerfile']")
	b.sees("#diff", "+USER node")
	b.sees("#standing", "awaiting approval")

	b.open("/new/diff")
	b.submit("#text", "Some words\nthat are no plan")
	b.sees("#risk", "unknown")
	b.sees("main", "Temper could not read this")
	b.sees("#input", "Some words\nthat are no plan")
	b.isAccessible("analysis")
	b.open("/history?calls")
	b.sees(".row", "risk unknown")
	b.isAccessible("calls")
	b.open("/new/diff")
	b.submit("#text", "  # aws_db_instance.garbled will be destroyed")
	b.sees("#risk", "critical")
	b.sees("main", "The model gave no reading")
}

func (b browser) cancelsAQuestion() {
	asked, dropped := make(chan bool, 10), make(chan bool, 10)
	silent := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		asked <- true
		<-r.Context().Done()
		dropped <- true
	}))
	b.t.Cleanup(silent.Close)
	b.Env["ANTHROPIC_BASE_URL"] = silent.URL
	b.enter()
	b.open("/new/debug")
	b.press("#text")
	b.do(chromedp.KeyEvent("npm ERR!"))
	// While the browser waits for the answer, it evaluates nothing.
	x, y := b.centre("#stop")
	b.until("setTimeout(() => send.click())")
	b.server.Until("the model is asked", func() bool { return len(asked) > 0 })
	b.do(chromedp.MouseClickXY(x, y))
	b.server.Until("the question is dropped", func() bool { return len(dropped) > 0 })
	b.sees("[role=alert]", "Cancelled")
	b.holdsText("#text", "npm ERR!")
}

// addWaiting stores copies of the last task, each with an entry in the audit chain.
func (b browser) addWaiting(id string, copies int) {
	b.t.Helper()
	must := func(err error) {
		if err != nil {
			b.t.Fatal(err)
		}
	}
	s, err := store.Open(b.t.Context(), b.Env["TEMPER_HOME"])
	must(err)
	defer s.Close()
	one, err := s.Task(b.t.Context(), id)
	must(err)
	for i := range copies {
		one.ID, one.Spec.Goal, one.Created = task.NewID(), fmt.Sprint("Copy ", i, "."), one.Created.Add(-time.Second)
		lease, err := s.Create(b.t.Context(), one)
		must(err)
		must(lease.Save(one, task.Event{Kind: task.EventStatus, Text: one.Spec.Goal}))
		lease.Release()
	}
}

func (b browser) findsItsWay() {
	b.enter()
	_, err := chromedp.Call(b.ctx, emulation.SetTimezoneOverride,
		emulation.SetTimezoneOverrideParams{TimezoneID: "Asia/Kathmandu"})
	if err != nil {
		b.t.Fatal(err)
	}
	id := b.call(200, "GET "+b.finished(`{"goal": "Ask first"}`), "").Get("task_id").Str
	b.until(`(time => time.title.endsWith("GMT+5:45") && time.textContent ==
		new Date(Date.parse(time.dateTime) + 345 * 60000).toISOString().slice(11, 19))(
		document.querySelector("#log time"))`)
	b.addWaiting(id, 60)

	// The focus stays on a row while others come in above it.
	b.open("/")
	b.do(chromedp.KeyEvent("j"))
	b.until("window.first = document.activeElement.closest('.row')")
	b.finish(b.start(`{"goal": "Ask first, again"}`))
	b.sees("#waiting", "Ask first, again")
	b.until("document.activeElement == first")

	b.press("#all-waiting")
	b.press("#older")
	b.sees("#entries", "Copy 59.")
	b.open("/audit")
	b.press("#older")
	b.sees("#timeline", "Copy 0.")
	b.press("#find")
	b.do(chromedp.KeyEvent("copy 42\r"))
	b.until("document.querySelectorAll('#timeline tbody tr').length == 1")
	b.Write(rig.Files{b.InHome("audit.jsonl"): b.call(200, "GET /audit/export", "").Raw})
	b.Holds(b.Sh(`temper history verify "$HOME/audit.jsonl"`), "intact")

	for address, heading := range map[string]string{
		"/tasks/" + id + "/merge": "Ask first", "/signout": "Now", "/signin": "Now", "/new": "New",
		"/tasks/": "History",
	} {
		b.open(address)
		b.sees("h1", heading)
	}
	b.open("/new/generate")
	b.submit("#text", "Something that no module knows")
	b.sees("[role=alert]", "for work on code, “New task”; for a config, name its module with “Kind of file”")
}
