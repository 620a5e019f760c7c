package forge

import (
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"
)

const shop = " /repos/acme/shop"

func TestTheAppSignsInByTheRules(t *testing.T) {
	w := newWorld(t, Options{})
	w.same(w.ask(asApp(), 200, "GET /app", "").Get("slug").Str, AppSlug)
	w.same(w.ask(asApp(), 200, "GET /app/installations", "").Get("0.id").Int(), w.installation)
	w.same(w.ask(asApp(), 200, "GET"+shop+"/installation", "").Get("id").Int(), w.installation)
	other := asApp()
	unsigned := other[:strings.LastIndex(other, ".")+1]
	for _, bad := range []string{
		"", w.bot, unsigned, jwt(time.Minute, 2*time.Minute), jwt(-time.Hour, -time.Minute),
		jwt(0, 11*time.Minute),
	} {
		w.ask(bad, 401, "GET /app", "")
	}
	w.ask(asApp(), 401, "GET"+shop, "")
}

func TestTokensAreNarrowedAndExpire(t *testing.T) {
	w := newWorld(t, Options{})
	w.Install(w.NewRepo("acme/other", nil, RepoOptions{Private: true}))
	w.NewRepo("acme/uninstalled", nil, RepoOptions{Private: true})
	w.ask(w.bot, 200, "GET /repos/acme/other", "")
	w.ask(w.bot, 404, "GET /repos/acme/uninstalled", "")
	w.mint(422, `{"repositories":["uninstalled"]}`)
	w.mint(422, `{"permissions":{"workflows":"write"}}`)
	for _, which := range []string{`"repositories":["shop"]`, fmt.Sprintf(`"repository_ids":[%d]`, w.shop.ID)} {
		narrow := w.mint(201, `{`+which+`,"permissions":{"issues":"read"}}`)
		w.ask(narrow, 200, "GET"+shop+"/labels", "")
		w.ask(narrow, 403, "POST"+shop+"/labels", `{"name":"a"}`)
		w.ask(narrow, 403, "GET"+shop+"/actions/variables", "")
		w.ask(narrow, 404, "GET /repos/acme/other", "")
		w.ask(narrow, 204, "DELETE /installation/token", "")
		w.ask(narrow, 401, "GET"+shop, "")
	}
	w.ExpireTokens()
	w.ask(w.bot, 401, "GET"+shop, "")
	w.SetTokenLifetime(time.Nanosecond)
	w.ask(w.mint(201, ""), 401, "GET"+shop, "")
	w.same(len(w.Tokens()), 4)
}

func TestPeopleAndActionsHaveTheirOwnRights(t *testing.T) {
	w := newWorld(t, Options{})
	w.dev.OpenIssue("Title", "")
	w.shop.Grant("helper", "triage")
	helper, actions := w.UserToken("helper"), w.shop.ActionsToken(nil)
	w.same(w.ask(helper, 200, "GET /user", "").Get("login").Str, "helper")
	w.ask(helper, 403, "POST"+shop+"/labels", `{"name":"a"}`)
	w.ask(w.UserToken("stranger"), 404, "GET"+shop, "")
	w.ask(actions, 403, "GET /user", "")
	w.same(w.ask(actions, 201, "POST"+shop+"/issues/1/comments", `{"body":"a"}`).Get("user.login").Str, ActionsLogin)
	w.same(w.ask(w.bot, 200, "GET"+shop+"/collaborators/helper/permission", "").Get("[permission,role_name]").Raw,
		`["read","triage"]`)
}

func TestIssues(t *testing.T) {
	w := newWorld(t, Options{PageSize: 2})
	for range 4 {
		w.dev.OpenIssue("Title", "Body")
	}
	w.ask(w.bot, 201, "POST"+shop+"/labels", `{"name":"t:go"}`)
	w.ask(w.bot, 422, "POST"+shop+"/labels", `{"name":"T:GO"}`)
	w.ask(w.bot, 200, "POST"+shop+"/issues/1/labels", `["t:go","new"]`)
	w.same(w.ask(w.bot, 200, "GET"+shop+"/labels", "").Get("#.name").Raw, `["t:go","new"]`)
	w.ask(w.bot, 200, "DELETE"+shop+"/issues/1/labels/t%3Ago", "")
	w.ask(w.bot, 404, "DELETE"+shop+"/issues/1/labels/t%3Ago", "")
	w.same(w.ask(w.bot, 200, "GET"+shop+"/issues/1", "").Get("labels.#.name").Raw, `["new"]`)

	w.ask(w.bot, 422, "POST"+shop+"/issues/1/comments", `{"body":"`+strings.Repeat("é", 65537)+`"}`)
	comment := w.ask(w.bot, 201, "POST"+shop+"/issues/1/comments",
		`{"body":"`+strings.Repeat("é", 65536)+`"}`).Get("url").Str
	w.ask(w.bot, 200, "PATCH "+comment, `{"body":"short"}`)
	w.same(w.ask(w.bot, 200, "GET "+comment, "").Get("body").Str, "short")
	w.same(w.ask(w.bot, 200, "GET"+shop+"/issues/1/comments", "").Get("#.user.type").Raw, `["Bot"]`)
	w.same(w.shop.Comments(1)[0].Edits, 1)

	for child := 2; child <= 4; child++ {
		w.shop.AddSubIssue(1, child)
	}
	w.shop.Block(3, 2)
	w.same(w.ask(w.bot, 200, "GET"+shop+"/issues/1/sub_issues?per_page=100", "").Get("#.number").Raw, "[2,3]")
	w.same(w.ask(w.bot, 200, w.next(), "").Get("#.number").Raw, "[4]")
	w.same(strings.Contains(w.header.Get("Link"), "next"), false)
	w.same(w.ask(w.bot, 200, "GET"+shop+"/issues/3/dependencies/blocked_by", "").Get("#.number").Raw, "[2]")
	w.same(w.ask(w.bot, 200, "GET"+shop+"/issues/3/parent", "").Get("number").Raw, "1")
	w.ask(w.bot, 404, "GET"+shop+"/issues/1/parent", "")
	w.ask(w.bot, 404, "GET"+shop+"/pulls/1", "")
	w.ask(w.bot, 404, "GET"+shop+"/milestones", "")
	w.wantFault("is not served")
}

func TestPullsAndReviews(t *testing.T) {
	w := newWorld(t, Options{PageSize: 1})
	longer := strings.Repeat("line\n", 20) + "more\n"
	w.dev.Push("work", Files{"list.txt": longer})
	w.ask(w.bot, 422, "POST"+shop+"/pulls", `{"title":"a","head":"unknown","base":"main"}`)
	w.ask(w.bot, 422, "POST"+shop+"/pulls", `{"title":"a","head":"main","base":"work"}`)
	id := w.ask(w.bot, 201, "POST"+shop+"/pulls",
		`{"title":"a","head":"work","base":"main","draft":true}`).Get("node_id").Str
	w.ask(w.bot, 422, "POST"+shop+"/pulls", `{"title":"a","head":"acme:work","base":"main"}`)
	w.same(w.ask(w.bot, 200, "GET"+shop+"/pulls?head=acme:work", "").Get("#.draft").Raw, "[true]")
	w.same(w.ask(w.bot, 200, "GET"+shop+"/pulls?head=acme:other", "").Get("#").Raw, "0")
	graph := "POST " + w.URL + "/api/graphql"
	w.ask(w.bot, 200, graph, `{"query":"markPullRequestReadyForReview","variables":{"id":"`+id+`"}}`)
	w.ask(w.bot, 200, "PATCH"+shop+"/pulls/1", `{"title":"b"}`)
	w.same(w.ask(w.bot, 200, "GET"+shop+"/pulls/1", "").Get("[title,draft,additions]").Raw, `["b",false,1]`)
	w.same(w.ask(w.bot, 200, "GET"+shop+"/issues/1", "").Get("pull_request").Exists(), true)

	const reviews, onLine = "POST" + shop + "/pulls/1/reviews",
		`{"event":"COMMENT","body":"a","comments":[{"path":"list.txt","line":%d,"body":"b"}]}`
	w.ask(w.bot, 422, reviews, `{"event":"APPROVE"}`)
	w.ask(w.bot, 422, reviews, `{"event":"COMMENT"}`)
	w.ask(w.bot, 422, reviews, fmt.Sprintf(onLine, 17))
	w.ask(w.bot, 422, reviews, fmt.Sprintf(onLine, 22))
	w.ask(w.bot, 200, reviews, fmt.Sprintf(onLine, 18))
	thread := w.dev.Review(1, ChangesRequested, "No.", Inline{Path: "list.txt", Line: 21, Body: "Why?"})[0]
	w.ask(w.bot, 201, fmt.Sprintf("POST%s/pulls/1/comments/%d/replies", shop, thread), `{"body":"Because."}`)
	w.dev.Resolve(thread)
	w.same(w.shop.Threads(1)[1].Comments[1].Body, "Because.")
	w.same(w.ask(w.bot, 200, "GET"+shop+"/pulls/1/reviews?page=2", "").Get("0.state").Str, ChangesRequested)

	const threads = `{"query":"reviewThreads(first: 100)",
		"variables":{"owner":"acme","name":"shop","number":1,"after":%s}}`
	const within = "data.repository.pullRequest.reviewThreads."
	cursor := w.ask(w.bot, 200, graph, fmt.Sprintf(threads, "null")).Get(within + "pageInfo.endCursor").Raw
	last := w.ask(w.bot, 200, graph, fmt.Sprintf(threads, cursor)).Get(within +
		"[pageInfo.hasNextPage,nodes.0.isResolved,nodes.0.comments.nodes.0.databaseId]")
	w.same(last.Raw, fmt.Sprintf("[false,true,%d]", thread))

	w.dev.Push("work", Files{"list.txt": strings.Replace(longer, "more", "less", 1)})
	w.same(w.ask(w.bot, 200, "GET"+shop+"/pulls/1/comments", "").Get("0.[line,original_line]").Raw, "[18,18]")
	w.same(w.ask(w.bot, 200, w.next(), "").Get("0.[line,original_line]").Raw, "[21]")
}

func TestChecksAndActions(t *testing.T) {
	w := newWorld(t, Options{})
	sha := w.dev.Push("a/b", Files{"a": "b"})
	w.dev.OpenPull(Proposal{Head: "a/b"})
	create := `{"name":"temper","head_sha":"` + sha + `"}`
	w.ask(w.UserToken("dev"), 403, "POST"+shop+"/check-runs", create)
	run := w.ask(w.bot, 201, "POST"+shop+"/check-runs", create).Get("url").Str
	annotated := func(n int) string {
		const one = `,{"path":"a","start_line":1,"end_line":1,"annotation_level":"notice","message":"m"}`
		return `{"conclusion":"success","output":{"title":"t","summary":"s","annotations":[` +
			strings.Repeat(one, n)[1:] + `]}}`
	}
	w.ask(w.bot, 422, "PATCH "+run, annotated(51))
	w.wantFaultIfDescribed("maxItems")
	w.ask(w.bot, 200, "PATCH "+run, annotated(50))
	w.same(w.ask(w.bot, 200, "GET "+run, "").Get("[status,pull_requests.0.number]").Raw, `["completed",1]`)
	w.same(w.ask(w.bot, 200, "GET "+run+"/annotations", "").Get("#").Raw, "30")

	job := w.shop.CI("a/b", Job{Name: "test", Conclusion: "failure", Log: "FAIL"})
	w.shop.CI("a/b", Job{Name: "test", Conclusion: "success"})
	const list = "GET" + shop + "/commits/a/b/check-runs?check_name=test"
	w.same(w.ask(w.bot, 200, list, "").Get("check_runs.#.conclusion").Raw, `["success"]`)
	w.same(w.ask(w.bot, 200, list+"&filter=all", "").Get("total_count").Raw, "2")
	w.ask(w.bot, 302, fmt.Sprintf("GET%s/actions/jobs/%d/logs", shop, job), "")
	w.same(w.ask("", 200, "GET "+w.header.Get("Location"), "").Raw, "FAIL")

	w.shop.SetVariables(map[string]string{"A": "1"}, map[string]string{"B": "2"})
	w.same(w.ask(w.bot, 200, "GET"+shop+"/actions/variables", "").Get("variables.#.name").Raw, `["A"]`)
	w.same(w.ask(w.bot, 200, "GET"+shop+"/actions/organization-variables", "").Get("variables.#.name").Raw, `["B"]`)
}

func (w *world) wantFaultIfDescribed(text string) {
	w.t.Helper()
	if w.description != nil {
		w.wantFault(text)
	}
}

func TestRefusalsAndInterception(t *testing.T) {
	w := newWorld(t, Options{})
	w.dev.OpenIssue("Title", "")
	const comment, body = "POST" + shop + "/issues/1/comments", `{"body":"a"}`
	w.Refuse(BadGateway, 1, "POST")
	w.Refuse(LostReply, 1, "/comments")
	w.ask(w.bot, 200, "GET"+shop, "")
	w.ask(w.bot, 502, comment, body)
	w.ask(w.bot, 502, comment, body)
	w.same(len(w.shop.Comments(1)), 1)
	for _, after := range []bool{false, true} {
		w.Intercept(func(m Moment) bool { return m.After == after })
		w.ask(w.bot, 0, comment, body)
	}
	w.Intercept(nil)
	w.same(len(w.shop.Comments(1)), 2)

	w.Refuse(PrimaryLimit, 1, "")
	w.ask(w.bot, 403, "GET"+shop, "")
	w.same(w.header.Get("X-RateLimit-Remaining"), "0")
	w.Refuse(SecondaryLimit, 1, "")
	w.ask(w.bot, 403, comment, body)
	w.ask(w.bot, 403, comment, body)
	w.wantFault("before its rate limit allowed")
	time.Sleep(must(time.ParseDuration(w.header.Get("Retry-After") + "s")))
	w.ask(w.bot, 201, comment, body)
	w.ask(w.bot, 200, "GET"+shop, "")
}

func TestAManifestConvertsOnce(t *testing.T) {
	w := newWorld(t, Options{})
	page := "POST " + w.URL + "/organizations/acme/settings/apps/new?state=s"
	w.ask("", 422, page, "manifest={}")
	const named = `{"name":"My Bot","url":"u","redirect_url":"http://127.0.0.1/","default_permissions":{}}`
	w.ask("", 302, page, "manifest="+url.QueryEscape(named))
	back := must(url.Parse(w.header.Get("Location"))).Query()
	w.same(back.Get("state"), "s")
	convert := "POST /app-manifests/" + back.Get("code") + "/conversions"
	w.same(w.ask("", 201, convert, "").Get("slug").Str, "my-bot")
	w.ask("", 404, convert, "")
}
