//go:build tools

package bot

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"log"
	"maps"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"temper/internal/proc"
	"temper/test/forge"
	"temper/test/gitea"
	"temper/test/rig"
)

func TestOnARealGitea(t *testing.T) {
	open := startGitea(t)
	t.Run("scenarios", func(t *testing.T) { runScenarios(stage{t, open}) })
	t.Run("large files", func(t *testing.T) { largeFiles(stage{t, open}) })
	t.Run("from the terminal", func(t *testing.T) { fromTheTerminal(stage{t, open}) })
	t.Run("teams", func(t *testing.T) { onlyTeamsThatWriteAreHeard(stage{t, open}) })
}

// onlyTeamsThatWriteAreHeard has a team that only reads, whose members Gitea lists among those who can be assigned.
func onlyTeamsThatWriteAreHeard(s stage) {
	s.t.Parallel()
	m := s.atWork(fix, nil)
	g, number := m.site.(*onGitea), m.OpenIssue("Make the answer right", "")
	join := func(login, access string) (team int) {
		_, err := g.AddUser(login, "all")
		g.check(err)
		var made struct{ ID int }
		units := gitea.Fields{"repo.code": access, "repo.issues": access, "repo.pulls": access}
		g.check(g.Call(gitea.Admin, "POST", "/orgs/acme/teams", gitea.Fields{"name": login, "units_map": units}, &made))
		g.check(g.Call(gitea.Admin, "PUT", fmt.Sprintf("/teams/%d/members/%s", made.ID, login), nil, nil))
		g.as(gitea.Admin, "PUT /teams/"+login, nil, nil)
		return made.ID
	}
	ask := func(login, text string) {
		g.as(login, fmt.Sprintf("POST /issues/%d/comments", number), gitea.Fields{"body": text}, nil)
	}
	isIgnored := func(times int) {
		ask("reader", "@temper status")
		m.settle("the reader is ignored, or answered", func() bool {
			return strings.Count(m.server.Load().Log(), "without write access") == times || len(m.said(number)) > 1
		})
		m.hears(number, 1, "@temper solve")
	}
	writers := join("writer", "write")
	ask("writer", "@temper help")
	m.hears(number, 1)

	join("reader", "read")
	isIgnored(1)
	m.Holds(m.server.Load().Log(), "its account must be an administrator")

	g.as(gitea.Admin, "PUT /collaborators/temper", gitea.Fields{"permission": "admin"}, nil)
	g.check(g.Call(gitea.Admin, "PUT", fmt.Sprintf("/teams/%d/members/temper", writers), nil, nil))
	isIgnored(2)
	for i, login := range []string{"writer", "dev"} {
		ask(login, "@temper status")
		m.hears(number, 2+i, "Nothing is running")
	}
}

// fromTheTerminal names no server: that is known from origin, or from the address.
func fromTheTerminal(s stage) {
	s.t.Parallel()
	m := s.newTeam(`case $TURN in 1) `+fix+`; printf 'a\nb\n' >calc ;;
		2|3) `+reviewer+` ;;
		4) echo c >calc; echo 'THREAD 1: Mended.' ;;
		5) echo more >notes ;; esac`, nil)
	agent, page := "--agent-command="+m.flags[2], m.site.(*onGitea).page
	delete(m.Env, "GITEA_URL")
	m.OpenIssue("Make the answer right", "")
	m.Holds(m.Temper("solve", "1", agent).String(), "exit 0", "Opened a pull request, verified", "/pulls/2")
	m.Holds(m.Temper("pr", "review", page+"/pulls/2/files", agent).String(), "exit 0", "2 findings")
	m.Holds(m.Temper("pr", "revise", "2", agent).String(), "exit 0", "Verified")
	m.Holds(strings.Join(m.Remarks(2), "\n"), "Divides by zero", "Mended.")
	m.pull()
	m.Holds(m.Temper("git", "pr", "merge", "2", "--squash").String(), "exit 0", "merged")
	m.Sh("git pull -q origin trunk")
	m.Holds(m.Temper("run", "add notes", "--auto-pr", agent).String(), "exit 0", "/pulls/3")
	m.Holds(m.Temper("git", "pr", "list").Stdout, "3", "notes")
	m.Holds(m.Temper("git", "pr", "close", "3").String(), "exit 0", "closed")

	var signed atomic.Int32
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		signed.Add(int32(len(r.Header.Values("Authorization"))))
		fmt.Fprint(w, `{"status": "pass"}`)
	}))
	defer other.Close()
	m.Holds(m.Temper("solve", other.URL+"/acme/shop/issues/1").String(), "exit 2", "there is no token for "+other.URL)
	if signed.Load() > 0 {
		s.t.Error("the token went to another server")
	}
}

// onGitea is a site of the real server. The bot reaches that through a proxy of its own.
type onGitea struct {
	*gitea.Server
	team              *team
	name, page, token string
	intercept         atomic.Pointer[func(forge.Moment) bool]
}

func startGitea(t *testing.T) opener {
	t.Helper()
	server, err := gitea.Start(rig.Tool(t, "gitea", "bin", "gitea"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Close)
	token, err := server.AddUser("temper", "write:repository", "write:issue", "read:user", "read:organization")
	var devsToken string
	if err == nil {
		devsToken, err = server.AddUser("dev", "all")
	}
	if err == nil {
		err = server.Call(gitea.Admin, "POST", "/orgs", gitea.Fields{"username": "acme"}, nil)
	}
	if err != nil {
		t.Fatal(err)
	}
	var made atomic.Int32
	return func(m *team, hook string) site {
		name := fmt.Sprint("shop-", made.Add(1))
		g := &onGitea{Server: server, team: m, token: devsToken, name: "acme/" + name}
		g.page = server.URL + "/" + g.name
		g.check(g.Call(gitea.Admin, "POST", "/orgs/acme/repos",
			gitea.Fields{"name": name, "private": true, "default_branch": "trunk", "auto_init": true}, nil))
		for _, login := range []string{"dev", "temper"} {
			g.as(gitea.Admin, "PUT /collaborators/"+login, gitea.Fields{"permission": "write"}, nil)
		}
		g.as(gitea.Admin, "POST /hooks", gitea.Fields{
			"type": "gitea", "active": true,
			"config": gitea.Fields{"url": hook, "content_type": "json", "secret": secret},
			"events": []string{"push", "issues", "pull_request", "status", "workflow_job"},
		}, nil)
		proxy := httptest.NewServer(http.HandlerFunc(g.proxy))
		m.t.Cleanup(proxy.Close)
		m.Env = m.Env.With(proc.Env{
			"GITEA_URL": proxy.URL, "GITEA_TOKEN": token, "WEBHOOK_SECRET": secret, "ALLOWED_ACCOUNTS": g.name,
		})
		return g
	}
}

func (g *onGitea) proxy(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	r.Body, r.ContentLength, r.TransferEncoding = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil
	behind, _ := url.Parse(g.URL)
	answer := httptest.NewRecorder()
	proxy := httputil.NewSingleHostReverseProxy(behind)
	proxy.ErrorLog = log.New(io.Discard, "", 0) // A server that is stopped leaves requests open.
	proxy.ServeHTTP(answer, r)
	moment := forge.Moment{Method: r.Method, Path: r.URL.Path, Body: string(body), After: true}
	if intercept := g.intercept.Load(); intercept != nil && (*intercept)(moment) {
		panic(http.ErrAbortHandler)
	}
	maps.Copy(w.Header(), answer.Header())
	w.WriteHeader(answer.Code)
	_, _ = answer.Body.WriteTo(w)
}

func (g *onGitea) check(err error) {
	if err != nil {
		g.team.t.Error(err)
	}
}

// as sends "METHOD path" in someone's name, where the path is below the repository's.
func (g *onGitea) as(login, request string, fields gitea.Fields, into any) {
	method, path, _ := strings.Cut(request, " ")
	g.check(g.Call(login, method, "/repos/"+g.name+path, fields, into))
}

// An item is what the tests read of any answer.
type item struct {
	ID                                               int64
	Number                                           int
	Name, Login, Title, Body, State, Status, Content string
	Context, Description                             string
	Draft, Merged                                    bool
	Pull                                             *struct{} `json:"pull_request"`
	Head                                             struct{ Ref, SHA string }
	Labels                                           []item
	Reviewers                                        []item `json:"requested_reviewers"`
}

func (g *onGitea) post(fields gitea.Fields, format string, args ...any) (made item) {
	g.as("dev", "POST "+fmt.Sprintf(format, args...), fields, &made)
	return made
}

// list reads the pages of a list until one has nothing new, as some lists are not paged.
func (g *onGitea) list(format string, args ...any) (all []item) {
	for page := 1; ; page++ {
		var items []item
		g.as("dev", fmt.Sprintf("GET %s?state=all&limit=5&page=%d", fmt.Sprintf(format, args...), page), nil, &items)
		if len(items) == 0 || page > 1 && items[0].ID == all[0].ID {
			return all
		}
		all = append(all, items...)
		if len(items) < 5 {
			return all
		}
	}
}

func each(items []item, field func(item) string) (texts []string) {
	for _, one := range items {
		texts = append(texts, field(one))
	}
	return texts
}

func bodies(items []item) []string { return each(items, func(one item) string { return one.Body }) }

func (one item) issue() forge.Issue {
	return forge.Issue{
		Number: one.Number, Title: one.Title, Body: one.Body, Closed: one.State != "open", IsPull: one.Pull != nil,
		Draft: one.Draft, Merged: one.Merged, Head: one.Head.Ref, HeadSHA: one.Head.SHA,
		Labels:    each(one.Labels, func(label item) string { return label.Name }),
		Reviewers: each(one.Reviewers, func(user item) string { return user.Login }),
	}
}

func (g *onGitea) CloneURL() string {
	return strings.Replace(g.page, "://", "://dev:"+g.token+"@", 1) + ".git"
}

func (g *onGitea) Protect() {
	g.as(gitea.Admin, "POST /branch_protections", gitea.Fields{
		"rule_name": "trunk", "enable_push": true, "enable_status_check": true,
		"status_check_contexts": []string{"Temper"},
	}, nil)
}

func (g *onGitea) Intercept(f func(forge.Moment) bool) { g.intercept.Store(&f) }

func (g *onGitea) OpenIssue(title, body string) int {
	return g.post(gitea.Fields{"title": title, "body": body}, "/issues").Number
}

func (g *onGitea) Attach(number int, files forge.Files) {
	path := fmt.Sprintf("/repos/%s/issues/comments/%d/assets", g.name, g.Comment(number, "See the files."))
	for name, content := range files {
		var body bytes.Buffer
		form := multipart.NewWriter(&body)
		part, _ := form.CreateFormFile("attachment", name) // Writing to a buffer cannot fail.
		fmt.Fprint(part, content)
		g.check(form.Close())
		g.check(g.Send("dev", "POST", path, form.FormDataContentType(), body.Bytes(), nil))
	}
}

// Label waits for the bot to create the label, which it does when it first hears of the repository.
func (g *onGitea) Label(number int, name string) {
	g.team.await("there is the label "+name, func() bool {
		return slices.ContainsFunc(g.list("/labels"), func(label item) bool { return label.Name == name })
	})
	g.as("dev", fmt.Sprintf("POST /issues/%d/labels", number), gitea.Fields{"labels": []string{name}}, nil)
}

func (g *onGitea) Comment(number int, body string) int64 {
	return g.post(gitea.Fields{"body": body}, "/issues/%d/comments", number).ID
}

func (g *onGitea) OpenPull(head string) (number int) {
	// It learns of a new branch a moment after the push.
	g.team.await("the branch is known", func() bool {
		return slices.ContainsFunc(g.list("/branches"), func(branch item) bool { return branch.Name == head })
	})
	return g.post(gitea.Fields{"title": head, "head": head, "base": "trunk"}, "/pulls").Number
}

func (g *onGitea) Review(number int, state, body string, inline ...forge.Inline) {
	var comments []gitea.Fields
	for _, c := range inline {
		comments = append(comments, gitea.Fields{"path": c.Path, "new_position": c.Line, "body": c.Body})
	}
	event := map[string]string{forge.Commented: "COMMENT", forge.ChangesRequested: "REQUEST_CHANGES"}[state]
	g.post(gitea.Fields{"event": event, "body": body, "comments": comments}, "/pulls/%d/reviews", number)
}

func (g *onGitea) FailCI(commit, name, description string) {
	g.post(gitea.Fields{"state": "failure", "context": name, "description": description}, "/statuses/%s", commit)
}

func (g *onGitea) Merge(number int) (err error) {
	g.team.await("it is known whether the pull request can be merged", func() bool {
		err = g.Call("dev", "POST", fmt.Sprintf("/repos/%s/pulls/%d/merge", g.name, number),
			gitea.Fields{"do": "merge"}, nil)
		return err == nil || !strings.Contains(err.Error(), "try again later")
	})
	return err
}

func (g *onGitea) Issue(number int) forge.Issue {
	var one item
	g.as("dev", fmt.Sprint("GET /issues/", number), nil, &one)
	return one.issue()
}

func (g *onGitea) Pulls() (pulls []forge.Issue) {
	for _, one := range g.list("/pulls") {
		pulls = append(pulls, one.issue())
	}
	return pulls
}

func (g *onGitea) Comments(number int) []string { return bodies(g.list("/issues/%d/comments", number)) }

func (g *onGitea) Remarks(number int) (texts []string) {
	for _, review := range g.list("/pulls/%d/reviews", number) {
		texts = slices.Concat(texts, []string{review.Body},
			bodies(g.list("/pulls/%d/reviews/%d/comments", number, review.ID)))
	}
	return texts
}

func (g *onGitea) Reactions(comment int64) []string {
	return each(g.list("/issues/comments/%d/reactions", comment), func(one item) string { return one.Content })
}

func (g *onGitea) Verdict(commit string) (title string, isGreen bool) {
	own := slices.DeleteFunc(g.list("/statuses/%s", commit), func(one item) bool { return one.Context != "Temper" })
	latest := slices.MaxFunc(append(own, item{}), func(a, b item) int { return cmp.Compare(a.ID, b.ID) })
	return latest.Description, latest.Status == "success" || latest.Status == "warning"
}
