package generate

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"temper/internal/app"
	"temper/internal/app/advise"
	"temper/internal/app/catalog"
	"temper/internal/app/check"
	"temper/internal/app/scope"
	"temper/internal/lint/formats"
	"temper/internal/llm/services"
	"temper/internal/scan/scanners"
	"temper/internal/stack/stacks"
	"temper/internal/task"
	"temper/test/rig"
	"temper/test/scripted"
)

const sre = `{"name": "SRE Specialist", "domain": "reliability", "description": "Runs incidents", "systemPrompt": ` +
	`"Stay calm.\n## Keywords\nare for routing", "keywords": ["incident", "outage"]}`

// heard wants the model's last request to have each of the texts, or with ! before it not to.
func (u *user) heard(texts ...string) {
	u.t.Helper()
	for _, text := range texts {
		if text, not := strings.CutPrefix(text, "!"); u.lastRequest().Mentions(text) == not {
			u.t.Fatalf("%q, wanted %t:\n%s", text, !not, u.lastRequest().Body)
		}
	}
}

func TestAConversationKnowsTheProjectAndGoesOn(t *testing.T) {
	u := newUser(t, rig.Files{
		"docker-compose.yml": compose, "AGENTS.md": "We deploy on Fridays.", ".env": "A=private",
		".gitignore": "mine.yml\n", "mine.yml": "ignored: text",
	}, "Use **profiles**.")
	u.says(5, args("chat", "--resume", "-m", "hello"), "no conversation")
	if out := u.says(0,
		args("chat", "-m", "Is docker-compose.yml fine, and .env and mine.yml? Mine has password: hunter2-zz"),
		"docker-specialist"); out.Stdout != "Use **profiles**.\n" {
		t.Error(out)
	}
	u.heard("container images", "pinned on purpose", "on Fridays", "!hunter2", "!A=private", "!ignored: text")

	// An answer that is cut off is neither shown nor kept.
	u.model.Play(scripted.Step{Text: "Half an", End: scripted.CutOff}, scripted.Say("Then restart."))
	if out := u.says(1, args("chat", "--resume", "-m", "lost")); out.Stdout != "" {
		t.Error(out)
	}
	reply := data[advise.ChatReply](u, 0, "chat", "--resume", "--message=and then?")
	u.heard("Use **profiles**.", "pinned on purpose", "container images", "!lost")
	if s := data[advise.ChatSession](u, 0, "chat", "show", reply.Session); s.Metadata.Messages != 4 ||
		s.Metadata.Specialist != "docker-specialist" {
		t.Errorf("%+v", s)
	}
	u.says(0, args("chat", "--session", "other", "--agent", "terraform", "-m", "pods"))
	u.says(0, args("chat", "--session=other", "-m", "more pods"))
	u.heard("OpenTofu", "!profiles")
	u.says(0, args("chat", "delete", "other"))
	u.says(5, args("chat", "show", "other"))
}

func TestALongConversationIsSummedUp(t *testing.T) {
	u := newUser(t, nil, "first answer", "second answer", "THE SUMMARY", "third answer")
	for _, message := range []string{strings.Repeat("early words ", 4100), "short"} {
		u.says(0, args("chat", "--session", "long", "-m", message[:min(len(message), 49_130)]))
	}
	u.says(0, args("chat", "--session", "long", "-m", "last"), "third answer")
	u.heard("THE SUMMARY", "second answer", "!early words", "!first answer")
	if s := data[advise.ChatSession](u, 0, "chat", "show"); len(s.Messages) != 6 || s.Summary != "THE SUMMARY" {
		t.Error(len(s.Messages), s.Summary)
	}
}

func TestTheSlashCommands(t *testing.T) {
	u := newUser(t, rig.Files{"docker-compose.yml": unsafe}, twoTasks, image, ci, "Noted.")
	u.Write(rig.Files{
		"../typed": "/agent kube\n/plan build an image in CI\n/apply\n/scan\n/etc/hosts is what?\n/save mine\n" +
			"/history\n/exit\nnever sent\n",
	})
	out := u.Sh("temper chat --yes <../typed")
	for _, text := range []string{
		"kubernetes-specialist answers", "+USER node", "applied", "is privileged", "Noted.", "mine has 5 messages",
	} {
		if !strings.Contains(out, text) {
			t.Errorf("%q is not in:\n%s", text, out)
		}
	}
	u.has("Dockerfile", image)
	u.heard("Kubernetes and Helm", "is privileged", "/etc/hosts is what?")
	u.Sh(`printf '/clear\n/agent auto\nhello' | temper chat --session mine`)
	u.heard("generalist", "!Noted.")
	u.says(2, args("chat", "-m", "/nonsense"), "no command /nonsense")
	u.says(2, args("chat", "-m", "/save mine"), "another conversation")
}

func TestSpecialistsGuideEachKindOfWork(t *testing.T) {
	const readme = "## Domain\nd\n## Description\nd\n## System Prompt\n%s\n## Keywords\nzebra\n"
	u := newUser(t, rig.Files{
		".dojops/agents/zoo/README.md": fmt.Sprintf(readme, "The project's zoo."),
		".temper/agents/bad/README.md": "## Domain\n", "answer": "wrong\n",
	}, "locals {}\n")
	u.Write(rig.Files{
		u.Home + "/.dojops/agents/zoo/README.md":  fmt.Sprintf(readme, "My zoo."),
		u.Home + "/.dojops/agents/farm/README.md": fmt.Sprintf(readme, "My farm."),
		"../theirs.md": fmt.Sprintf(readme, "Elsewhere."),
	})
	u.Sh("mkdir .temper/agents/link; ln -s ../../../../theirs.md .temper/agents/link/README.md")
	u.says(0, args("agents", "list"), "zoo", "farm", "bad/README.md: Domain is missing", "opencode")
	u.says(2, args("agents", "info", "link"), "cannot read")
	u.says(2, args("run", "x", "--specialist", "nobody", "--agent-command", "true"), "no specialist")

	agent := u.Agent("echo right >answer")
	u.says(0, args("run", "fix it", "--specialist", "zoo", "--agent-command", agent, "--check", "grep -q right answer"))
	u.says(0, args("parallel", "--task", "quote the bash script", "--specialist", "auto", "--agent-command", agent,
		"--check", "grep -q right answer"))
	u.Write(rig.Files{"flow.yaml": "name: flow\nsteps:\n  - name: one\n    prompt: fix it\n"})
	u.says(0, args("workflow", "run", "flow.yaml", "--specialist", "farm", "--agent-command", agent, "--check",
		"grep -q right answer"))
	for turn, guidance := range []string{"The project's zoo.", "ShellCheck", "My farm."} {
		if prompt := u.Prompt(turn + 1); !strings.Contains(prompt, guidance) {
			t.Error(prompt)
		}
	}
	u.says(0, args("--agent", "terraform", "a bucket, please", "--dry-run"), "main.tf")
	u.heard("Rename with moved blocks")

	u.says(3, args("agents", "remove", "farm"), "--yes")
	u.says(2, args("agents", "remove", "far", "--yes"), "whole name")
	u.says(2, args("agents", "remove", "ops-cortex", "--yes"), "built in")
	u.says(0, args("agents", "remove", "bad", "--yes"))
	u.replies(sre)
	u.says(3, args("agents", "create", "an SRE", "--name", "zoo"), "already")
	u.says(2, args("agents", "create", "an SRE", "--name", "../x"), "cannot be")
}

// Goroutines may share a scope.
func TestOneScopeServesManyAtOnce(t *testing.T) {
	u := newUser(t, rig.Files{"docker-compose.yml": compose}, flawless)
	user, err := app.Open(t.Context(), scope.Caller{
		Env:     u.Env,
		Options: scope.Options{Dir: u.Dir},
		UI:      scope.UI{Event: func(task.Event) {}},
		Parts: scope.Parts{
			Services: services.All(), Formats: formats.All(), Scanners: scanners.All(), Stacks: stacks.All(),
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	defer user.Close()
	p, err := user.Project(t.Context(), scope.Source{})
	if err != nil {
		t.Fatal(err)
	}
	const each = 6
	var all errgroup.Group
	for range each {
		all.Go(func() error {
			s, err := advise.OpenChat(t.Context(), p, advise.ChatOpening{Name: "shared", Mode: advise.Deterministic})
			var streamed strings.Builder
			if err == nil {
				_, err = advise.Chat(t.Context(), p, advise.ChatRequest{
					Message: "hello", Session: s.ID, OnText: func(text string) { streamed.WriteString(text) },
				})
			}
			if err == nil && streamed.String() != flawless+"\n" {
				err = fmt.Errorf("it streamed %q", streamed.String())
			}
			return err
		})
		all.Go(func() error {
			r, err := advise.ReviewConfigs(t.Context(), p, advise.ConfigReviewRequest{
				Files: []check.ConfigFile{
					{Path: "new/compose.yml", Content: new(unsafe)}, {Path: "docker-compose.yml"},
				},
			})
			if err == nil &&
				(len(r.Reviewed) != 2 || r.Report.Findings[len(r.Report.Findings)-1].File != "new/compose.yml") {
				err = fmt.Errorf("%+v", r)
			}
			return err
		})
		all.Go(func() error { catalog.Agents(p); return nil })
		all.Go(func() error {
			_, err := advise.DebugCI(t.Context(), p, advise.DebugRequest{Log: "boom", NoModel: true})
			return err
		})
		all.Go(func() error {
			_, err := advise.AnalyzeDiff(t.Context(), p, advise.AnalysisRequest{Diff: dropsData, NoModel: true})
			return err
		})
	}
	if err := all.Wait(); err != nil {
		t.Fatal(err)
	}
	if chats, err := advise.Chats(t.Context(), p); err != nil || len(chats) != 1 || len(chats[0].Messages) != 2*each {
		t.Error(chats, err)
	}
	if _, err := advise.ReviewConfigs(t.Context(), p, advise.ConfigReviewRequest{
		Files: []check.ConfigFile{{Path: "../compose.yml", Content: new(unsafe)}},
	}); err == nil {
		t.Error("a path outside the project was taken")
	}
}
