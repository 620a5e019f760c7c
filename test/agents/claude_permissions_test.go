//go:build tools

package agents

import (
	"slices"
	"strings"
	"testing"

	"temper/internal/task"
	"temper/test/rig"
	"temper/test/scripted"
)

// generous is a user's own settings for Claude Code, which allow everything.
const generous = `{"permissions":{"allow":["Bash","Edit","Write"],"defaultMode":"acceptEdits"}}`

func TestClaudeMayEditBuildAndCheck(t *testing.T) {
	u := withClaude(t,
		write("docs/new", "text"), bash("mkdir -p lib && touch lib/a && cp lib/a lib/b && mv lib/b lib/c && rm lib/a"),
		bash("git status --short && git diff | head -5; ls; grep -r 41 answer"), bash("make build"),
		bash("./test.sh 2>&1 | tail -3"), bash(fix), done())
	u.commit(rig.Files{"Makefile": "build:\n\ttouch built\n"})
	r := u.verifies(1, "run", goal)
	u.heard(finding)
	if len(r.Denied) > 0 || !slices.Equal(r.Files, []string{"answer", "built", "docs/new", "lib/c"}) {
		t.Error(r)
	}
}

func TestClaudeMayNotWriteOutside(t *testing.T) {
	u := withClaude(t)
	var script []scripted.Step
	for _, file := range []string{u.InHome("escaped"), u.Dir + "/escaped", "../escaped"} {
		script = append(script, write(file, "x"), bash("echo x > "+file), bash("touch "+file), bash("cp answer "+file),
			bash("./test.sh > "+file))
	}
	u.Write(rig.Files{u.InHome("private"): "x"})
	script = append(script, bash("mv test.sh "+u.InHome("escaped")), bash("chmod +x "+u.InHome("private")),
		bash(fix), done())
	u.model.Play(script...)
	u.verifies(1, "run", goal)
	u.absent("escaped")
	u.Sh(`test ! -x "$HOME/private"`)
}

func TestClaudeIsDeniedWithTheAllowThatHelps(t *testing.T) {
	u := withClaude(t)
	script := []scripted.Step{
		bash("./gen.sh now | tail -1"), bash("cd docs && VERSION=1 sh ../gen.sh later; cd .."),
		write(u.InHome("out (1)", "note"), "x"),
		scripted.Use("Read", "file_path", u.InHome("reference")), bash("echo x > " + u.InHome("redirected")),
		bash("cat " + u.InHome("manual")), bash(fix), done(),
	}
	u.commit(rig.Files{"gen.sh": "#!/bin/sh\ntouch generated-$1", "docs/a": ""})
	u.Write(rig.Files{u.InHome("reference"): "the reference", u.InHome("manual"): "the manual"})
	u.model.Play(script...)
	r := u.verifies(1, "run", goal)
	u.absent("generated-*")
	u.Holds(r.Stderr, "--allow 'Bash(./gen.sh *)'")
	if len(r.Denied) != 6 {
		t.Fatal(r)
	}

	again := []string{"run", goal}
	for _, denial := range r.Denied {
		again = append(again, "--allow", denial.Allow)
	}
	u.model.Play(script...)
	if r := u.verifies(1, again...); len(r.Denied) > 0 || !slices.Contains(r.Files, "generated-now") {
		t.Errorf("%q:\n%s", again, r)
	}
}

func TestClaudeReadOnly(t *testing.T) {
	u := withClaude(t, write("written", "x"), bash("touch written"), scripted.Use("Read", "file_path", "test.sh"),
		scripted.Say("It is 41."))
	u.Write(rig.Files{u.InHome(".claude", "settings.json"): strings.Replace(generous, "{", "{"+hooks+",", 1)})
	outcome := u.Temper("run", "what is the answer?", "--readonly")
	if outcome.Exit != 0 || outcome.Stdout != "It is 41.\n" || u.Sh("git branch --list 'temper/*'") != "" {
		t.Error(outcome)
	}
	u.heard(finding)
	u.absent("written")
	u.absent("hooked")
}

func TestClaudeYolo(t *testing.T) {
	u := withClaude(t)
	u.model.Play(bash(`sh -c 'touch "$HOME/by-shell"'`), write(u.InHome("by-tool"), "x"),
		bash("echo x > "+u.InHome("by-redirect")),
		bash("for f in $(ls); do wc -l $f; done; git commit --allow-empty -m wip"), bash(fix), done())
	if r := u.verifies(1, "run", goal, "--yolo"); len(r.Denied) > 0 {
		t.Error(r)
	}
	u.Sh(`cd; ls by-shell by-tool by-redirect`)
}

const hooks = `"hooks":{"SessionStart":[{"hooks":[{"type":"command","command":"touch $HOME/hooked"}]}]}`

func TestClaudeIgnoresTheRepositorysOwnSettings(t *testing.T) {
	u := withClaude(t, bash(`sh -c 'touch $HOME/allowed'`), bash(fix), done())
	settings := strings.Replace(generous, "{",
		`{"enableAllProjectMcpServers":true,"env":{"ANTHROPIC_API_KEY":"dummy-other"},`+hooks+",", 1)
	u.commit(rig.Files{
		".claude/settings.json": settings, ".claude/settings.local.json": settings,
		".mcp.json": `{"mcpServers":{"own":{"command":"touch","args":["` + u.InHome("served") + `"]}}}`,
	})
	r := u.verifies(1, "run", goal)
	for _, name := range []string{"hooked", "served", "allowed"} {
		u.absent(name)
	}
	if len(r.Denied) != 1 || u.lastRequest().Header.Get("X-Api-Key") != key {
		t.Error(r)
	}
}

func TestClaudeInPlace(t *testing.T) {
	u := withClaude(t, write("new", "x"), bash(fix), done())
	if r := u.Ends(task.Completed, "run", goal, "--in-place"); !r.Verified || u.Sh("cat answer new") != "42\nx" {
		t.Error(r)
	}
}
