package bot

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"temper/test/forge"
)

func TestScenariosOnGitHub(t *testing.T) { runScenarios(stage{t, openGitHub}) }

// onGitHub is the site of the stand-in.
type onGitHub struct {
	*forge.Repo
	forge.Person
	hub *forge.Server
}

func openGitHub(m *team, hook string) site {
	hub := newHub(m.t, m.Repo)
	shop := hub.NewRepo("acme/shop", nil, forge.RepoOptions{Private: true, DefaultBranch: "trunk"})
	hub.Install(shop)
	hub.SetHook(hook, secret)
	return onGitHub{shop, shop.Grant("dev", "write"), hub}
}

func (g onGitHub) CloneURL() string {
	return strings.Replace(g.Repo.CloneURL, "://", "://dev:"+g.hub.UserToken("dev")+"@", 1)
}

func (g onGitHub) Protect()                            { g.Repo.Protect(forge.Rules{RequiredCheck: "Temper"}) }
func (g onGitHub) Intercept(f func(forge.Moment) bool) { g.hub.Intercept(f) }
func (g onGitHub) OpenPull(head string) int            { return g.Person.OpenPull(forge.Proposal{Head: head}) }

func (g onGitHub) Attach(number int, files forge.Files) {
	var body string
	for _, name := range slices.Sorted(maps.Keys(files)) {
		body += g.Upload(name, []byte(files[name])) + "\n"
	}
	g.Comment(number, body)
}

func (g onGitHub) Review(number int, state, body string, inline ...forge.Inline) {
	g.Person.Review(number, state, body, inline...)
}

func (g onGitHub) FailCI(commit, name, description string) {
	g.Status(commit, name, "failure", description)
}

func (g onGitHub) Comments(number int) (texts []string) {
	for _, comment := range g.Repo.Comments(number) {
		texts = append(texts, comment.Body)
	}
	return texts
}

func (g onGitHub) Remarks(number int) (texts []string) {
	for _, review := range g.Reviews(number) {
		texts = append(texts, review.Body)
	}
	for _, thread := range g.Threads(number) {
		for _, comment := range thread.Comments {
			texts = append(texts, comment.Body)
		}
	}
	return texts
}

func (g onGitHub) Verdict(commit string) (title string, isGreen bool) {
	for _, run := range g.CheckRuns() {
		if run.HeadSHA == commit && run.Name == "Temper" {
			title, isGreen = run.Title, run.Passes()
		}
	}
	return title, isGreen
}
