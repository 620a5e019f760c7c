package server

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"temper/internal/task"
)

// Whatever is started and decided, in whichever order, all views give the same counts and sums, and those are what
// the tasks' own receipts add up to.
func TestAllViewsGiveTheSameFigures(t *testing.T) {
	for seed := range uint64(2) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			u, random := newUser(t).serve("--rate-limit", "1000"), rand.New(rand.NewPCG(seed, 1))
			work := []string{
				`runs {"goal": "Fix it, at a price"}`,
				`runs {"goal": "Fix it"}`,
				`runs {"goal": "Ask first, at a price"}`,
				`runs {"goal": "Fail, at a price", "checks": ["false"], "max_iterations": 1}`,
				`runs {"tasks": ["One, at a price", "Two, at a price"]}`,
				`plan {"goal": "Set up CI/CD", "execute": true, "autoApprove": true}`,
				`generate {"prompt": "Create a Kubernetes deployment for nginx"}`,
				`chat {"message": "How do I shrink a Docker image?"}`,
			}
			var ids []string
			for _, next := range random.Perm(len(work)) {
				if id := u.haveDone(work[next]); id != "" {
					ids = append(ids, id)
				}
				for range min(len(ids), 3) {
					verbs := []string{"approve", "merge", "discard", "discard", "restore", "rollback"}
					// Many of these are refused, which must change no figure either.
					route := "POST /api/runs/" + ids[random.IntN(len(ids))] + "/" + verbs[random.IntN(len(verbs))]
					u.send(route, "", "X-API-Key", u.key)
				}
				u.figuresAgree()
				u.Sh("echo 41 >answer; git add -A; git commit -qm again --allow-empty")
			}
		})
	}
}

// haveDone sends a request, given as its endpoint and body, and returns the id of its task once that has ended.
func (u *user) haveDone(request string) string {
	u.t.Helper()
	endpoint, body, _ := strings.Cut(request, " ")
	if endpoint == "runs" {
		return u.finish(u.start(body)).Get("task_id").Str
	}
	return u.call(200, "POST /api/"+endpoint, body).Get("receipt.task_id").Str
}

// sumOn adds up the numbers that a pattern finds on a page.
func sumOn(page, pattern string) (sum int) {
	for _, found := range regexp.MustCompile(pattern).FindAllStringSubmatch(page, -1) {
		number, _ := strconv.Atoi(found[1])
		sum += number
	}
	return sum
}

func sumOf(numbers gjson.Result) (sum float64) {
	for _, number := range numbers.Array() {
		sum += number.Float()
	}
	return task.RoundUSD(sum)
}

func (u *user) figuresAgree() {
	u.t.Helper()
	var total, verified, priced int
	var onTasks float64
	for _, listed := range u.call(200, "GET /api/runs", "").Get("runs").Array() {
		r := u.call(200, "GET /api/runs/"+listed.Get("task_id").Str, "")
		if r.Get("run_id").Exists() {
			continue
		}
		total, onTasks = total+1, task.RoundUSD(onTasks+r.Get("cost_usd").Float())
		if fate := r.Get("fate").Str; r.Get("verified").Bool() && fate != "discarded" && fate != "rolled_back" {
			verified++
			if r.Get("cost_usd").Float() > 0 {
				priced++
			}
		}
	}
	page := func(address string) string { return u.call(200, "GET "+address, "").Raw }
	overview, history, waiting := page("/overview"), page("/history"), page("/history?waiting")
	_, statuses, _ := strings.Cut(overview, `id="statuses"`)
	statuses, _, _ = strings.Cut(statuses, "</section>")
	cost := gjson.Parse(u.Temper("cost", "--format", "json").Stdout)
	allSame(u.t, "tasks", total, strings.Count(history, `class="row"`), sumOn(history, `<span>(\d+) tasks?<`),
		sumOn(overview, `id="total">(\d+)`), sumOn(statuses, `<b>(\d+)</b>`), sumOn(overview, `class="figure">(\d+)<`),
		int(cost.Get("total_tasks").Int()+cost.Get("unspent_tasks").Int()))
	allSame(u.t, "verified", verified, strings.Count(history, `"badge good"`), sumOn(history, `(\d+) verified<`),
		sumOn(overview, `id="verified">(\d+)`), sumOn(statuses, `<b>(\d+)</b><svg[^>]*><rect class="good"`),
		int(cost.Get("verified_tasks").Int()+cost.Get("unpriced_verified_tasks").Int()))
	allSame(u.t, "waiting", strings.Count(waiting, `class="row"`), sumOn(history, `(\d+) waiting for you`),
		sumOn(page("/"), `(\d+) waiting for you`))
	u.Holds(waiting, "!>discarded<", "!>rolled back<")
	allSame(u.t, "the divisor", priced, int(cost.Get("verified_tasks").Int()), sumOn(page("/cost"), `÷ (\d+) verified`))
	allSame(u.t, "spent on tasks", onTasks, cost.Get("on_tasks_usd").Float(),
		sumOf(cost.Get(`history.#(task_id)#.cost_usd`)))
	spent := cost.Get("total_usd").Float()
	for _, list := range []string{"daily", "monthly", "by_model", "by_project", "history"} {
		allSame(u.t, "spent, in "+list, spent, sumOf(cost.Get(list+".#.cost_usd")))
	}
	if spent > 0 {
		u.Holds(page("/cost"), `id="spent">`+task.Dollars(spent)+"<", task.Dollars(onTasks)+" on tasks",
			" "+task.Count(total, "task")+", and other calls")
	}
	if priced > 0 {
		u.Holds(page("/cost"), `id="each">`+task.Dollars(task.RoundUSD(onTasks/float64(priced)))+"<")
	}
}

func allSame[N int | float64](t *testing.T, what string, figures ...N) {
	t.Helper()
	for _, figure := range figures {
		if figure != figures[0] {
			t.Fatalf("the views differ on %s: %v", what, figures)
		}
	}
}
