//go:build tools

package agents

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"temper/internal/proc"
	"temper/internal/task"
	"temper/test/rig"
	"temper/test/scripted"
)

// A speaker is an agent that Temper drives through the Agent Client Protocol.
type speaker struct {
	name, command string
	setUp         func(*user)
	shell         func(command string) scripted.Step
	// reply is what 1,000 tokens in and 100 out cost at Temper's prices.
	reply float64
}

func speakers() []speaker {
	return []speaker{
		{
			name: "qwen", reply: 0.0028,
			command: `export QWEN_HOME=$TEMPER_AGENT_DIR
				cp $HOME/bin/qwen.json $QWEN_HOME/settings.json; qwen --acp`,
			shell: func(command string) scripted.Step { return scripted.Use("run_shell_command", "command", command) },
			setUp: func(u *user) {
				node, err := exec.LookPath("node")
				if err == nil {
					err = os.Symlink(node, u.InHome("bin", "node"))
				}
				if err != nil {
					u.t.Fatal(err)
				}
				u.Sh("ln -s " + proc.Quote(rig.Tool(u.t, "acp", "node_modules", ".bin", "qwen")) + " ~/bin/qwen")
				u.Env = u.Env.With(proc.Env{
					"OPENAI_API_KEY": key, "OPENAI_BASE_URL": u.model.URL + "/v1", "OPENAI_MODEL": "gpt-4.1",
					"QWEN_USAGE_STATISTICS_ENABLED": "false", "QWEN_CODE_DISABLE_PRECONNECT": "1",
					"QWEN_DISABLE_AUTO_TITLE": "1", "QWEN_CODE_NO_RELAUNCH": "true",
				})
				// Its memory would ask the model after each turn, and so take steps of the script.
				u.Write(rig.Files{
					u.InHome("bin", "qwen.json"): `{"memory":{"enableManagedAutoMemory":false},` +
						`"ui":{"enableFollowupSuggestions":false}}`,
				})
				u.configure(`agent.env = ["OPENAI_MODEL", "QWEN_*"]`)
			},
		},
		{
			name: "gemini", reply: 0.001125, shell: gemini().shell, setUp: func(u *user) {
				gemini().setUp(u)
				u.Write(rig.Files{u.InHome("bin", "gemini.json"): `{"privacy":{"usageStatisticsEnabled":false},` +
					`"security":{"auth":{"selectedType":"gemini-api-key"}},"general":{"enableAutoUpdate":false}}`})
			},
			command: `export GEMINI_CLI_HOME=$TEMPER_AGENT_DIR GEMINI_CLI_NO_RELAUNCH=true
				mkdir -p $GEMINI_CLI_HOME/.gemini && cp $HOME/bin/gemini.json $GEMINI_CLI_HOME/.gemini/settings.json
				gemini --acp --model gemini-3.8-flash`,
		},
	}
}

// heardLast is heard for the last request that had tools, as an agent may ask for a summary after that.
func (u *user) heardLast(texts ...string) {
	u.t.Helper()
	turns := slices.DeleteFunc(u.model.Requests(), func(r scripted.Request) bool { return r.Tools == 0 })
	for _, text := range texts {
		if !turns[len(turns)-1].Mentions(text) {
			u.t.Errorf("the model was not told %q", text)
		}
	}
}

func TestAnAgentIsDrivenThroughItsProtocol(t *testing.T) {
	t.Parallel()
	for _, s := range speakers() {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			u := newUser(t, scripted.Say("All is well already.\n"+task.ClaimComplete.Marker()),
				s.shell("cat /proc/*/environ | grep -ac 'dummy-[k]ey' >found; "+fix), done())
			s.setUp(u)
			u.model.AnswerAsides()
			r := u.verifies(2, "run", goal, "--agent=acp", "--agent-command", s.command, "--sandbox=native",
				"--network=none", "--budget=5")
			u.heardLast(goal, "All is well already.", finding)
			u.paid(r, float64(len(u.model.Requests()))*s.reply)
			u.Holds(r.Stderr, fix)
			u.Holds(fmt.Sprint(u.lastRequest().Header), key)
			if found := u.Sh("git show " + r.Branch + ":found"); found != "0" {
				t.Errorf("the key was found %s times", found)
			}

			u.model.Play(s.shell("echo more >notes.md"), done())
			r = u.verifies(3, "tell", r.TaskID, "add some notes")
			u.heardLast("All is well already.", "add some notes")
			u.paid(r, float64(len(u.model.Requests()))*s.reply)
			if notes := u.Sh("git show " + r.Branch + ":notes.md"); notes != "more" {
				t.Error(notes)
			}
		})
	}
}

// scriptedSpeaker answers each request with the next of its arguments, in which ID stands for the request's.
const scriptedSpeaker = `#!/bin/sh
for answer; do
	read -r request || exit
	printf '%s\n' "$request" >>requests.md
	id=${request#*\"id\":}
	echo "$answer" | sed "s/ID/${id%%,*}/"
done
read -r request
`

func (u *user) speaking(answers ...string) []string {
	u.Write(rig.Files{u.InHome("bin", "speaker"): scriptedSpeaker})
	command := "speaker"
	for _, answer := range answers {
		command += " " + proc.Quote(answer)
	}
	return []string{"run", goal, "--agent=acp", "--sandbox=native", "--network=none", "--agent-command", command}
}

func result(fields string) string { return `{"jsonrpc":"2.0","id":ID,"result":{` + fields + `}}` }

func update(fields string) string {
	return `{"jsonrpc":"2.0","method":"session/update","params":{"sessionId":"s","update":{` + fields + "}}}\n"
}

func TestWhatAnAgentOffersAndReportsIsUsed(t *testing.T) {
	t.Parallel()
	const efforts = `"configOptions":[{"id":"think","name":"Think","type":"select","category":"thought_level",` +
		`"currentValue":"1","options":[{"value":"1","name":"Low"},{"value":"2","name":"High"}]}]`
	cost := func(usd string) string {
		return update(`"sessionUpdate":"usage_update","used":1,"size":9,"cost":{"currency":"USD","amount":` + usd + `}`)
	}
	u := newUser(t)
	args := u.speaking(result(`"protocolVersion":1`), result(`"sessionId":"s",`+efforts), result(efforts),
		cost("0.25")+cost("0.75")+result(`"stopReason":"end_turn"`))
	r := u.Ends(task.MaxIterations, append(args, "--effort=high", "--model=other", "--max-iterations=2")...)
	u.paid(r, 1.5) // It cannot go on with a conversation, so each turn counts anew.
	u.Holds(r.Stderr, "the agent offers no model other")
	u.Holds(u.Temper("diff", r.TaskID).Stdout, `"configId":"think"`, `"value":"2"`)
}

func TestAnAgentMayTalkFasterThanItIsHeard(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	say := func(text string) string {
		return update(`"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":"` + text + `"}`)
	}
	const calls = 1000
	call := update(`"sessionUpdate":"tool_call","toolCallId":"c","title":"look","status":"completed"`)
	u.Write(rig.Files{
		u.InHome("bin", "flood"): strings.Repeat(say("Well")+call, calls) + say(task.ClaimComplete.Marker()),
	})
	args := u.speaking(result(`"protocolVersion":1`), result(`"sessionId":"s"`))
	args[len(args)-1] += "; " + fix + "; cat $HOME/bin/flood; echo " +
		proc.Quote(strings.Replace(result(`"stopReason":"end_turn"`), "ID", "3", 1)) + "; read -r end"
	if r := u.verifies(1, append(args, "--max-iterations=1")...); strings.Count(r.Stderr, "tool look") != calls {
		t.Errorf("%d calls were shown", strings.Count(r.Stderr, "tool look"))
	}
}

func TestAnAgentThatCannotBeDrivenSaysWhy(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	hello, session := result(`"protocolVersion":1`), result(`"sessionId":"s"`)
	ended := result(`"stopReason":"end_turn"`)
	const refusal = `{"jsonrpc":"2.0","id":ID,"error":{"code":-32000,"message":"Authentication required"}}`
	for want, args := range map[string][]string{
		"needs a sandbox":                    append(u.speaking(), "--sandbox=off", "--network="),
		"did not answer in the Agent Client": append(u.speaking(), "--agent-command", "echo Usage; exit 2"),
		"could not sign in":                  u.speaking(hello, refusal),
		"exited with code 0 in mid-turn":     append(u.speaking(hello, session), "--max-iterations=1"),
		"the budget cannot be kept":          append(u.speaking(hello, session, ended), "--budget=1"),
	} {
		if outcome := u.Temper(args...); outcome.Exit == 0 || !strings.Contains(outcome.Stdout+outcome.Stderr, want) {
			t.Errorf("want %q:\n%s", want, outcome)
		}
	}
}

func TestAnAgentIsLentOnlyTheChosenProviderAtItsAddress(t *testing.T) {
	t.Parallel()
	u := newUser(t, scripted.Say("42"))
	u.Env = u.Env.With(proc.Env{
		"ANTHROPIC_API_KEY": "dummy-other", "ANTHROPIC_BASE_URL": u.model.URL, "OPENAI_API_KEY": key,
	})
	u.configure(fmt.Sprintf("addresses.openai = %q", u.model.URL+"/v1"))
	u.Write(rig.Files{u.InHome("bin", "ask"): `#!/bin/bash
echo "lent: ${ANTHROPIC_API_KEY:+anthropic}${OPENAI_API_KEY:+openai}." >&2
test -n "$OPENAI_BASE_URL" || exit
body='{"model":"gpt-4.1","stream":true,"messages":[{"role":"user","content":"?"}]}'
exec 3<>/dev/tcp/127.0.0.1/${OPENAI_BASE_URL##*:}
printf 'POST /chat/completions HTTP/1.0\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n%s' \
	"$OPENAI_API_KEY" ${#body} "$body" >&3
cat <&3 >/dev/null
`})
	with := func(provider string) string {
		return u.Temper(append(u.speaking(), "--agent-command=ask", "--provider", provider)...).String()
	}
	u.Holds(with("gemini"), "lent: .", "gemini has no key that the agent can be lent")
	u.Holds(with("opnai"), "there is no provider opnai")
	u.Holds(with("openai"), "lent: openai.")
	u.Holds(u.lastRequest().Header.Get("Authorization"), key)
}
