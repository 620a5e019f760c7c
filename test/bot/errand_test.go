package bot

import (
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"temper/internal/proc"
	"temper/test/forge"
	"temper/test/rig"
)

func TestALaptopDoesTheSameWithAToken(t *testing.T) {
	t.Parallel()
	w := newWorld(t, `case $TURN in 1) `+fix+`; printf 'a\nb\n' >calc ;;
		2|3) `+reviewer+` ;;
		4) echo c >calc; echo 'THREAD 1: Mended.' ;; esac`, nil)
	agent := "--agent-command=" + w.flags[2]
	w.Sh("git remote add origin git@127.0.0.1:Acme/shop.git; echo mine >draft")
	number := w.guest.OpenIssue("Make the answer right", "")
	w.Holds(w.Temper("solve", "1", agent).Stderr, "there is no token")
	w.Env["GITHUB_TOKEN"] = w.hub.UserToken("dev")
	w.Holds(w.Temper("solve", "9", agent).Stderr, "acme/shop#9 does not exist")
	w.Holds(w.Temper("pr", "review", "1", agent).Stderr, "is an issue", "temper solve")

	before := w.State()
	w.Holds(w.Temper("solve", "#1", "keep it short", agent).String(), "exit 0", "Opened a pull request, verified",
		"/pull/2")
	w.Holds(w.Prompt(1), "keep it short")
	w.says(number, 1, "is done")
	w.Holds(w.Temper("pr", "review", w.hub.URL+"/acme/shop/pull/2/files", agent).String(), "exit 0", "2 findings")
	w.Holds(w.Temper("pr", "revise", "acme/shop#2", agent, "--format=json").String(), "exit 0", `"result":"done"`)
	if files := w.shop.Files(w.pull().Head); files["calc"] != "c\n" || files["draft"] != "" || w.State() != before {
		t.Errorf("pushed %q, or changed the checkout", files)
	}
	w.Holds(w.shop.Threads(2)[0].Comments[1].Body, "Mended.")
	w.Holds(w.Temper("show", "last").Stdout, "Address review feedback")
}

func TestANamesakeOnAnotherHostIsLeftAlone(t *testing.T) {
	t.Parallel()
	w := newWorld(t, fix, nil)
	w.Env["GITHUB_TOKEN"] = w.hub.UserToken("dev")
	w.guest.OpenIssue("Make the answer right", "")
	var asked atomic.Int32
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { asked.Add(1) }))
	defer other.Close()
	host, before := other.Listener.Addr().String(), len(w.hub.Requests())
	w.Sh("git remote add origin " + other.URL + "/acme/shop.git")
	for _, command := range []string{
		"solve " + other.URL + "/acme/shop/issues/1", "solve 1", "pr review 1 --repo " + host + "/acme/shop",
	} {
		w.Holds(w.Temper(strings.Fields(command)...).String(), "exit 2", "no token for "+host, "GH_HOST="+host)
	}
	w.Holds(w.Temper("solve", "acme/shop#1", "--repo", "acme/other").String(), "exit 2", "names another repository")
	if asked.Load() > 0 || len(w.hub.Requests()) > before {
		t.Errorf("the other host got %d requests, and this one %+v", asked.Load(), w.hub.Requests()[before:])
	}
	// The checkout is the namesake's, so the work is done elsewhere.
	w.Holds(w.Temper(append([]string{"solve", w.hub.URL + "/acme/shop/issues/1"}, w.flags...)...).String(), "exit 0")
	w.Holds(w.Sh("git for-each-ref"), "!temper")
}

func TestAnEnterpriseServerIsFoundByItsName(t *testing.T) {
	t.Parallel()
	w := newWorld(t, fix, nil)
	w.guest.OpenIssue("Make the answer right", "")
	behind, err := url.Parse(w.hub.URL)
	if err != nil {
		t.Fatal(err)
	}
	server := httptest.NewTLSServer(httputil.NewSingleHostReverseProxy(behind))
	defer server.Close()
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	w.Write(rig.Files{w.InHome("ca.pem"): string(certificate)})
	delete(w.Env, "GITHUB_API_URL")
	token := w.hub.UserToken("dev")
	w.Env = w.Env.With(proc.Env{
		"SSL_CERT_FILE": w.InHome("ca.pem"), "GH_HOST": server.Listener.Addr().String(),
		"GH_ENTERPRISE_TOKEN": token, "GITHUB_TOKEN": "dummy-for-the-public-host",
	})
	w.Holds(w.Temper("pr", "review", server.URL+"/acme/shop/pull/1").String(), "is an issue")
	for _, request := range w.hub.Requests() {
		if request.Token != token {
			t.Errorf("%+v", request)
		}
	}
}

func TestAWorkflowTakesTheTextOfItsEvent(t *testing.T) {
	t.Parallel()
	w := newWorld(t, fix, nil)
	w.Env["GITHUB_TOKEN"], w.Env["GITHUB_REPOSITORY"] = w.shop.ActionsToken(nil), "acme/shop"
	w.Env["GITHUB_EVENT_PATH"] = w.InHome("event.json")
	number := w.guest.OpenIssue("Make the answer right", "edited-later")
	event := func(sender string) {
		w.Write(rig.Files{w.InHome("event.json"): `{"repository": {"full_name": "acme/shop"},
			"sender": {"login": "` + sender + `"},
			"issue": {"number": 1, "title": "Make the answer right", "body": "As it was seen.",
				"updated_at": "2020-01-01T00:00:00Z"}}`})
	}
	event("guest")
	w.Holds(w.Temper("solve", "1", "--agent-command", w.flags[2]).String(), "exit 3", "no write access")
	event("dev")
	w.Holds(w.Temper("solve", "1", "--agent-command", w.flags[2]).String(), "exit 2", "--no-sandbox")
	w.Holds(w.Temper(append([]string{"solve", "1"}, w.flags...)...).String(), "exit 0")
	w.Holds(w.Prompt(1), "As it was seen.", "!edited-later")
	w.onlyOnce(number)
	if w.pull().Author != forge.ActionsLogin {
		t.Errorf("%+v", w.pull())
	}
}

func TestAForksCodeNeedsASandboxAndGetsNoIgnoredFile(t *testing.T) {
	t.Parallel()
	w := newWorld(t, `ls -a >"$HOME/seen"; `+fix, forge.Files{"temper.toml": "workspace.copy = ['.env']"})
	w.Sh("git remote add origin " + w.hub.URL + "/acme/shop; echo A=1 >.env; echo .env >.gitignore")
	w.Env["GITHUB_TOKEN"] = w.hub.UserToken("dev")
	fork := w.guest.Fork()
	fork.As("guest").Push("trunk", forge.Files{"answer": "40\n"})
	w.guest.OpenPull(forge.Proposal{Title: "Change the answer", Head: "trunk", From: fork})
	w.Holds(w.Temper("pr", "revise", "1", "make it 42", "--agent-command", w.flags[2]).String(), "exit 2",
		"--no-sandbox")
	w.Holds(w.Temper(append([]string{"pr", "revise", "1", "make it 42"}, w.flags...)...).String(), "exit 0",
		"The patch is in")
	w.Holds(w.Sh(`cat "$HOME/seen"`), "answer", "!.env")
}
