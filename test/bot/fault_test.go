package bot

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"syscall"
	"testing"

	"temper/test/forge"
)

// onlyOnce fails the test unless a solve has left one of each thing, and one check run for each base.
func (w *world) onlyOnce(number int) {
	w.t.Helper()
	pull := w.pull()
	w.says(number, 1, "is done")
	w.labelled(number)
	branches := w.shop.Git("branch", "--list", "temper/*")
	w.checked(pull.HeadSHA, "success")
	bases := map[string]bool{}
	for _, run := range w.shop.CheckRuns() {
		_, base, _ := strings.Cut(run.ExternalID, "@")
		bases[base] = true
	}
	if pull.Draft || len(w.shop.CheckRuns()) != len(bases) || branches != "temper/1" {
		w.t.Errorf("%+v\n%+v\n%s", pull, w.shop.CheckRuns(), branches)
	}
}

// The server is killed just before, and just after, each step of a solve that GitHub sees.
func TestAKilledSolveEndsInOnePullRequest(t *testing.T) {
	for _, stage := range []struct {
		request string
		nth     int
	}{
		{"GET /permission", 1}, {"POST /labels", 1}, {"POST /comments", 1}, {"PATCH /issues/comments/", 1},
		{"POST /git-upload-pack", 1}, {"POST /git-receive-pack", 1}, {"POST /check-runs", 1}, {"POST /pulls", 1},
		{"PATCH /issues/comments/", 2}, {"DELETE in-progress", 1},
	} {
		for _, after := range []bool{false, true} {
			t.Run(fmt.Sprint(stage, after), func(t *testing.T) {
				w := serving(t, fix, nil)
				w.settle()
				method, path, _ := strings.Cut(stage.request, " ")
				killed, server, seen := make(chan struct{}), w.server, 0
				var counting sync.Mutex
				w.hub.Intercept(func(m forge.Moment) bool {
					counting.Lock()
					defer counting.Unlock()
					if m.Method != method || !strings.Contains(m.Path, path) || m.After != after {
						return false
					}
					seen++
					if seen == stage.nth {
						server.Stop(syscall.SIGKILL)
						close(killed)
					}
					return seen == stage.nth
				})
				number := w.dev.OpenIssue("Make the answer right", "")
				w.dev.Label(number, "temper:solve")
				<-killed
				w.start()
				w.settle()
				w.onlyOnce(number)
				if w.turns() != "1" {
					t.Errorf("the agent had %s turns", w.turns())
				}
			})
		}
	}
}

func TestAStoppedServerKeepsWhatTheAgentHasDone(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM} {
		t.Run(signal.String(), func(t *testing.T) {
			w := serving(t, `if [ $TURN = 1 ]; then echo kept >half; `+hold+`; fi; `+fix, nil)
			number := w.dev.OpenIssue("Make the answer right", "")
			w.dev.Label(number, "temper:solve")
			w.awaitHold()
			if exit := w.server.Stop(signal); signal == syscall.SIGTERM && exit != 0 {
				t.Errorf("exit %d\n%s", exit, w.server.Log())
			}
			w.start()
			w.settle()
			w.onlyOnce(number)
			if w.shop.Files("temper/1")["half"] != "kept\n" {
				t.Error("the interrupted turn's work is gone")
			}
		})
	}
}

func TestWhatWasMissedIsFetchedAtTheStart(t *testing.T) {
	w := serving(t, fix, nil)
	w.settle()
	w.server.Stop(syscall.SIGTERM)
	number := w.dev.OpenIssue("Make the answer right", "")
	w.dev.Label(number, "temper:solve")
	w.startAndCatchUp()
	w.onlyOnce(number)
}

// startAndCatchUp starts the server, and waits until it has done what it had GitHub send again.
func (w *world) startAndCatchUp() {
	w.t.Helper()
	// The hook must lead to the server before that asks.
	hooked := make(chan struct{})
	w.hub.Intercept(func(m forge.Moment) bool {
		if m.Path == "/app/hook/deliveries" {
			<-hooked
		}
		return false
	})
	w.start()
	close(hooked)
	w.server.Until("the delivery is back", func() bool {
		return strings.Contains(w.server.Log(), "asked for missed deliveries")
	})
	w.settle()
}

func TestTheServerComesUpWhileGitHubIsDown(t *testing.T) {
	t.Parallel()
	w := newWorld(t, fix, nil)
	w.hub.Intercept(func(forge.Moment) bool { return true })
	w.start()
	w.hub.Install(w.shop)
	number := w.dev.OpenIssue("Make the answer right", "")
	w.dev.Label(number, "temper:solve")
	if deliveries := w.hub.Deliveries(); deliveries[len(deliveries)-1].Status != http.StatusAccepted {
		t.Errorf("%+v", deliveries)
	}
	w.Holds(w.server.Log(), "GitHub cannot be reached")
	w.Holds(w.get("/", w.Sh(`cat "$TEMPER_HOME/server.key"`)), "200 OK")
	w.hub.Intercept(nil)
	w.settle()
	w.onlyOnce(number)
}

// A deploy that fails puts back the store from before it, and leaves a note.
func TestWhatARestoredStoreLacksIsDeliveredAgain(t *testing.T) {
	w := serving(t, `[ $TURN != 1 ] || { `+hold+`; }; `+fix, nil)
	w.Sh(`touch "$HOME/redeliver-since"`)
	number := w.dev.OpenIssue("Make the answer right", "")
	w.dev.Label(number, "temper:solve")
	w.awaitHold()
	w.server.Stop(syscall.SIGTERM)
	w.Sh(`cd "$TEMPER_HOME"; rm -f temper.db* audit.head; mv "$HOME/redeliver-since" .`)
	w.startAndCatchUp()
	w.onlyOnce(number)
}

func TestLimitsOutagesAndExpiredTokensAreGotPast(t *testing.T) {
	w := serving(t, hold+"; "+fix, nil)
	w.hub.Refuse(forge.PrimaryLimit, 1, "/permission")
	w.hub.Refuse(forge.SecondaryLimit, 1, "POST /repos/acme/shop/check-runs")
	w.hub.Refuse(forge.BadGateway, 2, "/sub_issues")
	w.hub.Refuse(forge.LostReply, 1, "POST /repos/acme/shop/issues/1/comments")
	w.hub.Refuse(forge.LostReply, 1, "POST /repos/acme/shop/pulls")
	number := w.dev.OpenIssue("Make the answer right", "")
	w.dev.Label(number, "temper:solve")
	w.awaitHold()
	w.hub.ExpireTokens()
	w.Sh(`touch "$HOME/go"`)
	w.settle()
	w.onlyOnce(number)
}

func TestTheServerSaysWhatItLacks(t *testing.T) {
	t.Parallel()
	w := newWorld(t, fix, nil)
	for _, c := range []struct{ variable, value, want string }{
		{"ALLOWED_ACCOUNTS", "", "ALLOWED_ACCOUNTS is not set"},
		{"PRIVATE_KEY_PATH", w.InHome("agent.sh"), "private key cannot be read"},
		{"APP_ID", "7", "does not accept the App's id and key"},
		{"LABEL_PREFIX", "a b", "LABEL_PREFIX must be"},
	} {
		was := w.Env[c.variable]
		w.Env[c.variable] = c.value
		w.Holds(w.Temper("serve", "--no-sandbox").Stderr, c.want)
		w.Env[c.variable] = was
	}
	w.Holds(w.Temper("serve").Stderr, "the sandbox is turned off", "--no-sandbox")
	w.Env["TEMPER_SANDBOX"], w.Env["PATH"] = "", w.InHome("bin")
	w.Holds(w.Temper("serve").Stderr, "neither sandbox can be had", "--no-sandbox")
}
