// Package bot runs the bot, through the built binary, against the stand-in for GitHub and against a real Gitea.
package bot

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"temper/internal/proc"
	"temper/test/forge"
	"temper/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

const (
	secret  = "webhook-secret-1234"
	finding = "FAIL test_answer: want 42"
	fix     = "echo 42 >answer"
	// hold has the agent wait until the test lets it go.
	hold = `touch "$HOME/holding"; until [ -e "$HOME/go" ]; do sleep 0.02; done`
)

func project() forge.Files {
	return forge.Files{
		"answer":      "41\n",
		"test.sh":     "#!/bin/sh\n" + `[ "$(cat answer)" = 42 ] || { echo "` + finding + `"; exit 1; }` + "\n",
		"temper.toml": "[verify]\nchecks = ['./test.sh']\n",
	}
}

// A world is GitHub with one repository, and the machine that the bot runs on.
type world struct {
	*rig.Repo
	t      *testing.T
	hub    *forge.Server
	shop   *forge.Repo
	dev    forge.Person
	guest  forge.Person
	server *rig.Daemon
	flags  []string
}

// newHub starts the stand-in, and gives a machine the App's variables.
func newHub(t *testing.T, machine *rig.Repo) *forge.Server {
	t.Helper()
	hub := forge.New(forge.Options{OpenAPI: forge.Description(), PageSize: 2})
	t.Cleanup(func() {
		if faults := hub.Faults(); len(faults) > 0 {
			t.Errorf("GitHub's contract was broken:\n%s", strings.Join(faults, "\n"))
		}
		hub.Close()
	})
	machine.Write(rig.Files{machine.InHome("key.pem"): string(hub.PrivateKey())})
	machine.Env = machine.Env.With(proc.Env{
		"APP_ID": fmt.Sprint(forge.AppID), "PRIVATE_KEY_PATH": machine.InHome("key.pem"), "WEBHOOK_SECRET": secret,
		"ALLOWED_ACCOUNTS": "Acme, others", "GITHUB_API_URL": hub.API,
	})
	return hub
}

// newWorld has the project with more files, and an agent that runs the script. The server is not started.
func newWorld(t *testing.T, script string, more forge.Files) *world {
	t.Helper()
	w := &world{t: t, Repo: rig.NewRepo(t, nil)}
	w.hub = newHub(t, w.Repo)
	t.Cleanup(func() {
		for _, push := range w.shop.Pushes() {
			if push.Forced && push.By == forge.BotLogin {
				t.Errorf("a forced push: %+v", push)
			}
		}
	})
	files := project()
	maps.Copy(files, more)
	w.shop = w.hub.NewRepo("acme/shop", files, forge.RepoOptions{Private: true, DefaultBranch: "trunk"})
	w.dev, w.guest = w.shop.Grant("dev", "write"), w.shop.Grant("guest", "read")
	w.flags = []string{"--no-sandbox", "--agent-command", w.Agent(script)}
	return w
}

// serving is newWorld, with the App running and installed.
func serving(t *testing.T, script string, more forge.Files, flags ...string) *world {
	t.Helper()
	t.Parallel()
	w := newWorld(t, script, more)
	w.flags = append(w.flags, flags...)
	w.start()
	w.hub.Install(w.shop)
	return w
}

func (w *world) start() {
	w.t.Helper()
	w.server = w.Serve(append([]string{"--drain=1ms"}, w.flags...)...)
	w.hub.SetHook(w.server.URL+"/webhook", secret)
}

// settle waits until all that has been delivered is done.
func (w *world) settle() {
	w.t.Helper()
	w.server.Until("the jobs are done", func() bool {
		before := len(w.hub.Deliveries())
		return isIdle(w.server) && len(w.hub.Deliveries()) == before
	})
}

func (w *world) awaitHold() {
	w.t.Helper()
	w.server.Until("the agent is at work", func() bool { return w.Sh(`ls "$HOME/holding" 2>/dev/null || true`) != "" })
}

// solved has an issue solved, and returns its number.
func (w *world) solved() int {
	w.t.Helper()
	number := w.dev.OpenIssue("Make the answer right", "It should be 42.")
	w.dev.Label(number, "temper:solve")
	w.settle()
	return number
}

// pull returns the one pull request that there must be.
func (w *world) pull() forge.Issue {
	w.t.Helper()
	pulls := w.shop.Pulls()
	if len(pulls) != 1 {
		w.t.Fatalf("want one pull request, got %+v\n%q\n%s", pulls, w.said(1), w.server.Log())
	}
	return pulls[0]
}

// said returns the bot's comments.
func (w *world) said(number int) (bodies []string) {
	for _, comment := range w.shop.Comments(number) {
		if strings.HasPrefix(comment.Body, "<!-- temper") {
			bodies = append(bodies, comment.Body)
		}
	}
	return bodies
}

// says fails the test unless the bot has made so many comments, of which the last holds the texts.
func (w *world) says(number, count int, texts ...string) {
	w.t.Helper()
	said := w.said(number)
	if len(said) != count {
		w.t.Fatalf("want %d comments on #%d, got %q\n%s", count, number, said, w.server.Log())
	} else if count > 0 {
		w.Holds(said[count-1], texts...)
	}
}

func (w *world) labelled(number int, want ...string) {
	w.t.Helper()
	if got := w.shop.Issue(number).Labels; !slices.Equal(got, want) {
		w.t.Errorf("#%d has the labels %q, want %q", number, got, want)
	}
}

// checked fails the test unless the bot's last check run is on the commit, with the conclusion.
func (w *world) checked(commit, conclusion string) {
	w.t.Helper()
	runs := slices.DeleteFunc(w.shop.CheckRuns(), func(run forge.CheckRun) bool { return run.Name != "Temper" })
	if len(runs) == 0 || runs[len(runs)-1].HeadSHA != commit || runs[len(runs)-1].Conclusion != conclusion {
		w.t.Errorf("want a check run on %s that ends in %s, got %+v", commit, conclusion, runs)
	}
}

func (w *world) turns() string { return w.Sh(`ls "$HOME/turns" 2>/dev/null | wc -l | tr -d ' '`) }
