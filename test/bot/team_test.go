package bot

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"temper/test/forge"
	"temper/test/rig"
)

// A site is a forge with one private repository, as the writer "dev" uses it. The stand-in's types serve for all.
type site interface {
	// CloneURL has dev's login in it.
	CloneURL() string
	// Protect has the branch trunk require the bot's check.
	Protect()
	// Intercept is as the stand-in's. It sees at least the bot's requests.
	Intercept(func(forge.Moment) (drop bool))

	OpenIssue(title, body string) int
	// Attach adds a comment with the files.
	Attach(number int, files forge.Files)
	Label(number int, name string)
	Comment(number int, body string) int64
	OpenPull(head string) int
	Review(number int, state, body string, inline ...forge.Inline)
	// FailCI posts a commit status.
	FailCI(commit, name, description string)
	Merge(number int) error

	Issue(number int) forge.Issue
	Pulls() []forge.Issue
	// Comments returns the texts of the conversation, and Remarks those of the reviews and their threads.
	Comments(number int) []string
	Remarks(number int) []string
	Reactions(comment int64) []string
	// Verdict returns the title of the bot's check, and whether that satisfies a rule which requires it.
	Verdict(commit string) (title string, isGreen bool)
}

// An opener makes a team's site with a trunk to push over, whose deliveries go to an address.
// It sets the bot's variables.
type opener func(m *team, hook string) site

// A stage is a test, with the kind of forge that it plays on.
type stage struct {
	t    *testing.T
	open opener
}

// A team is a site, dev's clone of it, and the machine that the bot runs on.
type team struct {
	site
	*rig.Repo
	t      *testing.T
	flags  []string
	server atomic.Pointer[rig.Daemon]
	// arrived and passed count the deliveries, which wait on their way while the server is down.
	arrived, passed atomic.Int32
	// afterWrite, if set, may drop the answer to a request of the bot's.
	afterWrite         atomic.Pointer[func(forge.Moment) bool]
	auditing, starting sync.Mutex
}

// newTeam has the project with more files, and an agent that runs the script. The server is not started.
func (s stage) newTeam(script string, more forge.Files) *team {
	t := s.t
	t.Helper()
	files := project()
	maps.Copy(files, more)
	m := &team{t: t, Repo: rig.NewRepo(t, rig.Files(files))}
	m.flags = []string{"--no-sandbox", "--agent-command", m.Agent(script)}
	relay := httptest.NewServer(http.HandlerFunc(m.relay))
	t.Cleanup(relay.Close)
	m.site = s.open(m, relay.URL)
	m.Sh("git branch -m trunk; git remote add origin " + m.CloneURL() + `; git push -qf origin trunk
		git clone -q . "$HOME/audit"; git -C "$HOME/audit" remote set-url origin ` + m.CloneURL())
	return m
}

// atWork is newTeam with the server running. Each check that the bot posts is compared with what merging would give.
func (s stage) atWork(script string, more forge.Files) *team {
	s.t.Helper()
	m := s.newTeam(script, more)
	m.Intercept(func(moment forge.Moment) bool {
		if !moment.After || moment.Method == http.MethodGet || strings.HasSuffix(moment.Path, "upload-pack") {
			return false
		}
		if path := moment.Path; strings.Contains(path, "/check-runs") || strings.Contains(path, "/statuses/") ||
			strings.HasSuffix(path, "/pulls") {
			m.auditChecks()
		}
		hook := m.afterWrite.Load()
		return hook != nil && moment.User != "dev" && (*hook)(moment)
	})
	m.start()
	return m
}

func (m *team) start() {
	m.starting.Lock()
	defer m.starting.Unlock()
	m.server.Store(m.Serve(append([]string{"--drain=1ms"}, m.flags...)...))
}

// kill ends the server at once, and reports whether it was running.
func (m *team) kill() bool {
	m.starting.Lock()
	defer m.starting.Unlock()
	server := m.server.Load()
	wasRunning := !server.HasEnded()
	server.Stop(syscall.SIGKILL)
	return wasRunning
}

// relay hands a delivery to the server, whichever port that has now.
func (m *team) relay(w http.ResponseWriter, r *http.Request) {
	m.arrived.Add(1)
	defer m.passed.Add(1)
	body, _ := io.ReadAll(r.Body)
	for ; m.server.Load() != nil && m.t.Context().Err() == nil; time.Sleep(25 * time.Millisecond) {
		request, _ := http.NewRequest(http.MethodPost, m.server.Load().URL+"/webhook", bytes.NewReader(body))
		request.Header = r.Header
		if response, err := http.DefaultClient.Do(request); err == nil {
			if response.Body.Close() != nil || response.StatusCode > http.StatusAccepted {
				m.t.Errorf("%s for %s", response.Status, body)
			}
			w.WriteHeader(response.StatusCode)
			return
		}
	}
}

// isIdle reports whether a server is up, and has no job.
func isIdle(server *rig.Daemon) bool {
	response, err := http.Get(server.URL + "/health")
	if err != nil {
		return false
	}
	defer response.Body.Close()
	var health struct{ Active, Pending int }
	return json.NewDecoder(response.Body).Decode(&health) == nil && health.Active+health.Pending == 0
}

// await waits for something to be so. A server that has been killed is started again.
func (m *team) await(what string, so func() bool) {
	m.t.Helper()
	for deadline := time.Now().Add(5 * time.Minute); !so(); time.Sleep(200 * time.Millisecond) {
		if server := m.server.Load(); time.Now().After(deadline) {
			m.t.Fatalf("gave up waiting until %s:\n%s\n%+v\n%q", what, server.Log(), m.Pulls(), m.Comments(1))
		} else if m.afterWrite.Load() != nil && server.HasEnded() {
			m.start()
		}
	}
}

// settle is await, and then waits for the jobs. A real forge delivers in its own time, so being idle says too little.
func (m *team) settle(what string, so func() bool) {
	m.t.Helper()
	m.await(what, func() bool {
		before := m.passed.Load()
		return isIdle(m.server.Load()) && so() && isIdle(m.server.Load()) && m.arrived.Load() == before
	})
	m.auditChecks()
	m.auditPosts()
}

// auditChecks fails the test if a pull request is green, and merging it would conflict or fail.
func (m *team) auditChecks() {
	m.auditing.Lock()
	defer m.auditing.Unlock()
	for _, pull := range m.Pulls() {
		if title, isGreen := m.Verdict(pull.HeadSHA); isGreen && !pull.Closed {
			merge := `cd "$HOME/audit"; git fetch -q; git checkout -qf --detach origin/trunk
				git merge -q --no-edit ` + pull.HeadSHA + "; ./test.sh"
			if out, err := m.Program("/bin/sh", "-ec", merge).CombinedOutput(); err != nil {
				m.t.Errorf("#%d is green (%s), and merged it gives:\n%s", pull.Number, title, out)
			}
		}
	}
}

// auditPosts fails the test if a job has posted twice in one conversation, or the same text twice in reviews.
func (m *team) auditPosts() {
	m.t.Helper()
	for number := range len(m.Pulls()) + 1 {
		var posts []string
		for _, comment := range m.said(number + 1) {
			posts = append(posts, strings.Fields(comment)[2])
		}
		if m.Issue(number + 1).IsPull {
			posts = append(posts, ownOf(m.Remarks(number+1))...)
		}
		if len(slices.Compact(slices.Sorted(slices.Values(posts)))) != len(posts) {
			m.t.Errorf("something was posted twice on #%d: %q", number+1, posts)
		}
	}
}

func ownOf(posts []string) []string {
	return slices.DeleteFunc(posts, func(post string) bool { return !strings.HasPrefix(post, "<!-- temper") })
}

// said returns the bot's comments.
func (m *team) said(number int) []string { return ownOf(m.Comments(number)) }

// hears settles once the bot has made so many comments, and fails the test unless the last holds the texts.
func (m *team) hears(number, count int, texts ...string) {
	m.t.Helper()
	m.settle(fmt.Sprintf("#%d has %d comments", number, count), func() bool { return len(m.said(number)) >= count })
	if said := m.said(number); len(said) != count {
		m.t.Fatalf("want %d comments on #%d, got %q", count, number, said)
	} else {
		m.Holds(said[count-1], texts...)
	}
}

// solved has the first issue solved, and returns its pull request.
func (m *team) solved() forge.Issue {
	m.t.Helper()
	m.Label(m.OpenIssue("Make the answer right", "It should be 42."), "temper:solve")
	m.hears(1, 1, "is done")
	return m.pull()
}

// pull returns the one pull request that there must be, once the forge shows it with its branch's commit.
func (m *team) pull() (pull forge.Issue) {
	m.t.Helper()
	m.await("the pull request is up to date", func() bool {
		pulls := m.Pulls()
		if len(pulls) != 1 {
			m.t.Fatalf("want one pull request, got %+v\n%q", pulls, m.said(1))
		}
		pull = pulls[0]
		return pull.Closed || m.Sh("git fetch -q; git rev-parse origin/"+pull.Head) == pull.HeadSHA
	})
	return pull
}

// judged settles once the pull request's verdict starts with a text, and returns whether it is green.
func (m *team) judged(verdict string) (isGreen bool) {
	m.t.Helper()
	m.settle("the verdict is "+verdict, func() bool {
		var title string
		title, isGreen = m.Verdict(m.pull().HeadSHA)
		return strings.HasPrefix(title, verdict)
	})
	return isGreen
}

// push has dev commit files to a branch. A new one starts from trunk.
func (m *team) push(branch string, files forge.Files) {
	m.t.Helper()
	m.Sh(fmt.Sprintf("git fetch -q; git checkout -qB %s $(git rev-parse -q --verify origin/%[1]s || echo origin/trunk)",
		branch))
	m.Write(rig.Files(files))
	m.Sh("git add -A; git commit -qm 'A change by hand'; git push -q origin " + branch)
}

// file returns what a branch has at a path.
func (m *team) file(branch, path string) string {
	m.t.Helper()
	return m.Sh("git fetch -q; git show origin/" + branch + ":" + path)
}

func (m *team) wantTurns(want int) {
	m.t.Helper()
	if turns, _ := filepath.Glob(m.InHome("turns", "*")); len(turns) != want {
		m.t.Errorf("the agent had %d turns, want %d", len(turns), want)
	}
}

func (m *team) awaitHold() {
	m.t.Helper()
	m.await("the agent is at work", func() bool { return os.Remove(m.InHome("holding")) == nil })
}

func (m *team) letGo() { m.Write(rig.Files{m.InHome("go"): ""}) }

// awaitReaction waits until a comment has been heard.
func (m *team) awaitReaction(comment int64, want string) {
	m.t.Helper()
	m.await("the comment has "+want, func() bool { return slices.Contains(m.Reactions(comment), want) })
}
