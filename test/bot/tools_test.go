//go:build tools

package bot

import (
	"encoding/json"
	"errors"
	"net/http"
	"os"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"temper/internal/task"
	"temper/test/forge"
	"temper/test/postgres"
	"temper/test/rig"
	"temper/test/scripted"
)

func TestClaudeCodeSolvesAnIssueInTheSandbox(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "", nil)
	model := scripted.Start(t, scripted.Say("All is well.\n"+task.ClaimComplete.Marker()),
		scripted.Use("Bash", "command",
			"cat "+w.InHome("key.pem")+" "+w.InHome("temper/clones/acme/shop/.git/config")+" /proc/*/environ; "+fix),
		scripted.Say("Done.\n"+task.ClaimComplete.Marker()))
	platform := runtime.GOOS + "-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1)
	if err := os.Symlink(rig.Tool(t, "node", "node_modules", "@anthropic-ai", "claude-code-"+platform, "claude"),
		w.InHome("bin/claude")); err != nil {
		t.Fatal(err)
	}
	w.Env["ANTHROPIC_API_KEY"], w.Env["ANTHROPIC_BASE_URL"] = "dummy-key", model.URL
	w.Env["TEMPER_SANDBOX"], w.flags = "", []string{"--yolo"}
	w.start()
	w.hub.Install(w.shop)
	w.onlyOnce(w.solved())

	w.Holds(w.server.Log(), "confined by the native sandbox; the network leads only to the model, registries")
	requests := model.Requests()
	w.Holds(requests[len(requests)-1].Body, finding, "No such file", "!PRIVATE KEY", "!"+secret,
		"!"+w.hub.Tokens()[0].Value)
}

// Each example is sent as it is, and again with an installation, which most of them lack.
func TestEveryExampleDeliveryIsAcceptedOrIgnored(t *testing.T) {
	t.Parallel()
	w := newWorld(t, fix, nil)
	w.Env["ALLOWED_ACCOUNTS"] = "Codertocat,Octocoders,octo-org,octocat"
	w.start()
	text, err := os.ReadFile(rig.Tool(t, "node", "node_modules", "@octokit", "webhooks-examples", "api.github.com",
		"index.json"))
	var events []struct {
		Name     string
		Examples []json.RawMessage
	}
	if err := errors.Join(err, json.Unmarshal(text, &events)); err != nil {
		t.Fatal(err)
	}
	answers := map[int]int{}
	for _, event := range events {
		for _, example := range event.Examples {
			installed, _ := sjson.SetBytes(example, "installation.id", 987654)
			for _, payload := range [][]byte{example, installed} {
				response, err := http.DefaultClient.Do(forge.NewDelivery(w.server.URL+"/webhook", secret, event.Name,
					forge.NewGUID(), payload))
				if err != nil {
					t.Fatal(err)
				}
				answers[response.StatusCode]++
				if response.Body.Close() != nil || response.StatusCode > http.StatusAccepted {
					t.Errorf("%s %s: %s", event.Name, gjson.GetBytes(payload, "action"), response.Status)
				}
			}
		}
	}
	w.settle()
	t.Log(answers)
	if answers[http.StatusOK] < 500 || answers[http.StatusAccepted] == 0 || w.turns() != "0" {
		t.Errorf("the answers were %v", answers)
	}
}

// The real Compose says which ports it would publish, and a small server stands in for the containers.
func TestComposePortsAreMovedAndStillReachable(t *testing.T) {
	t.Parallel()
	const reachBoth = `curl -sf --noproxy '*' 127.0.0.1:5432/answer &&
		curl -sf --noproxy '*' "127.0.0.1:$WEB_PORT/answer" && `
	w := newWorld(t, reachBoth+fix, forge.Files{
		"compose.yaml": "services:\n  db: {image: postgres, ports: ['5432:5432']}\n" +
			"  web: {image: nginx, ports: ['${WEB_PORT:-8080}:80']}\n",
		"temper.toml": `verify.checks = ['./test.sh']
			services.start = ["""for port in $(docker-compose config | grep published | tr -dc '0-9\\n'); do
				echo $port >>~/ports; python3 -m http.server -b 127.0.0.1 $port &
				until curl -sf 127.0.0.1:$port/answer; do sleep 0.05; done; done"""]`,
	})
	if err := os.Symlink(rig.Tool(t, "validators", "bin", "docker-compose"),
		w.InHome("bin/docker-compose")); err != nil {
		t.Fatal(err)
	}
	w.Env["TRUSTED_REPOS"], w.Env["TEMPER_SANDBOX"], w.flags = "acme", "", w.flags[1:]
	w.start()
	w.hub.Install(w.shop)
	w.onlyOnce(w.solved())
	if ports := w.Sh("sort -u ~/ports | grep -cvx -e 5432 -e 8080"); ports != "4" {
		t.Errorf("the agent's and the judge's services had %s ports of their own", ports)
	}
}

// The second machine has nothing of the first but the database, and what that one has pushed.
func TestAnotherMachineFinishesAJob(t *testing.T) {
	t.Parallel()
	server, err := postgres.Start("")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Close)
	for stage, turns := range map[string]string{"POST /repos/acme/shop/pulls": "1", "the agent": "2"} {
		t.Run(stage, func(t *testing.T) {
			w := newWorld(t, `if [ $TURN = 1 ] && [ "`+stage+`" = "the agent" ]; then `+hold+`; fi; `+fix, nil)
			w.Env["TEMPER_DATABASE_URL"], err = server.NewDatabase()
			if err != nil {
				t.Fatal(err)
			}
			w.start()
			w.hub.Install(w.shop)
			w.hub.Intercept(func(m forge.Moment) bool {
				if m.Method+" "+m.Path == stage {
					w.Write(rig.Files{w.InHome("holding"): ""})
				}
				return m.Method+" "+m.Path == stage
			})
			number := w.dev.OpenIssue("Make the answer right", "")
			w.dev.Label(number, "temper:solve")
			w.awaitHold()
			w.server.Stop(syscall.SIGTERM)
			w.hub.Intercept(nil)
			w.dev.Push("trunk", forge.Files{"later": ""})
			w.Sh(`rm -rf "$TEMPER_HOME"`)
			w.start()
			w.settle()
			w.onlyOnce(number)
			if w.turns() != turns {
				t.Errorf("the agent had %s turns", w.turns())
			}
		})
	}
}

func TestLargeFilesOnGitHub(t *testing.T) { largeFiles(stage{t, openGitHub}) }

// largeFiles is a scenario that needs git-lfs. The bot's user has that set up, as on GitHub's runners.
func largeFiles(s stage) {
	s.t.Parallel()
	m := s.atWork("cp value.bin answer; echo made >made.bin", nil)
	m.Sh("git lfs install")
	m.push("trunk", forge.Files{".gitattributes": "*.bin filter=lfs diff=lfs merge=lfs -text\n", "value.bin": "42\n"})
	pull := m.solved()
	m.Holds(m.file(pull.Head, "made.bin"), "oid sha256:")
	m.Holds(m.Sh("git checkout -q "+pull.Head+"; cat made.bin answer"), "made\n42")
}
