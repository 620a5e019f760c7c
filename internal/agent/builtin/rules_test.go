package builtin

import (
	"strings"
	"testing"

	"temper/internal/llm"
	"temper/internal/task"
)

func TestFileToolsStayInside(t *testing.T) {
	w := newWorld(t, task.AgentSpec{})
	for _, path := range []string{
		"../outside/file", w.top + "/outside/file", "out/file", "sub/link", "dangling", "out/../outside/file",
		"none/../../outside/file", "../worktree2",
	} {
		for _, reply := range []llm.Message{
			calls("read", "path", path), calls("search", "path", path, "pattern", "."),
			calls("write", "path", path, "content", "x"), calls("edit", "path", path, "old", "private", "new", "x"),
		} {
			if result, denied := w.try(reply); len(denied) != 1 || !strings.Contains(result, "outside the project") {
				t.Errorf("%s %s: %s", reply.Calls[0].Name, path, result)
			}
		}
	}
	if got := w.sh("ls ../outside; cat ../outside/file"); got != "file\nprivate\n" {
		t.Error(got)
	}
}

func TestScripts(t *testing.T) {
	w := newWorld(t, task.AgentSpec{Allow: []string{"Bash(docker ps)", "Bash(npm run:*)", "Bash(git * --dry-run)"}})
	w.cfg.Checks = append(w.cfg.Checks, "go vet $(go list ./...)")
	rules, err := newRules(w.cfg)
	if err != nil {
		t.Fatal(err)
	}
	for allow, scripts := range map[string][]string{
		"permitted": {
			"make check", "CI=1 ./test.sh -v one 2>&1 | tail -3", "go build ./... && go build -o /dev/null . || true",
			"go vet $(go list ./...)",
			"docker ps", "npm run", "npm run build", "git push --dry-run", `./test.sh -v; echo "exit $?"`,
			"git status --short && git diff | head -5; ls -la",
			"mkdir -p a/b && touch a/b/c && cp -r a d && mv d/b/c e && rm -rf a d", "cd sub && cat ../answer",
			"cd sub/deep; ls ..; cd ../..; ls", "(cd sub && ls); ls",
			"grep -rn '/api/.*' . --include='*.go'", "find . -name '*.go'", "wc -l a*", "cp answer sub/deep/",
			"echo x >new 2>/dev/null", "cat >new <<'E'\n$(date)\nE", "cat " + w.Root() + "/answer",
		},
		"Bash(curl *)": {
			"curl x", "make check && curl x", "ls | curl x", "ls; curl x", "ls\ncurl x", "(curl x)", "{ curl x; }",
			"true || curl x", "c''url x",
		},
		"Bash(git commit *)":             {"git commit -m x"},
		"Bash(docker ps *),Bash(sort *)": {"docker ps -a | sort"},
		"Bash(git diff *)":               {"GIT_EXTERNAL_DIFF=x git diff"},
		"Bash(make checkmate *)":         {"make checkmate"},
		"Bash": {
			"ls $(curl x)", "ls `curl x`", `make check "$(curl x)"`, "X=$(curl x) make check", "cat <<E\n$(curl x)\nE",
			"ls $HOME", "ls ~", "ls {.,..}", "ls $'..'", "ls &",
			"PATH=. make check", "PATH=.; ls", "for f in a; do rm $f; done", "ls() { curl x; }; ls", "curl x >../new",
			"echo x >../new", "echo x >>sub/link", "echo x >dangling", "make check >out/new", "cat <../outside/file",
			">../new", "ls >&../new", "echo x >.git/config",
			"cat ../outside/file", "cat sub/link", "cat sub/l*", "cat o?t/file", "cat [o]ut/file", "grep -r x .*",
			"grep -R x .", "grep -f../outside/file answer", "diff sub sub/deep", "cat .\\\n./outside/file",
			"touch ../new", "rm -rf out/", "rm -rf .git", "rm -rf " + w.Root(), "cp answer ../new",
			"cp answer dangling", "cp sub/link copy", "cp -t.. answer", "cp -s answer new", "cp -rT new sub",
			"touch link && cp link sub", "cp answer ../new -f", "mv sub other", "git diff --output=../new",
			"git log --output ../new", "find . -delete", "find -L .", "find . -exec curl {} +",
			"cd", "cd ..", "cd -", "cd out", "cd sub && cd .. && cd ..", "cd none; touch ../new",
			"true || cd sub; touch ../new", "cd sub | true; touch ../new", "(cd sub); touch ../new",
		},
	} {
		for _, script := range scripts {
			got := "permitted"
			if err := rules.permitScript(w.Root(), script); err != nil {
				denied, _ := err.(denial) //nolint:errorlint // Any other error is to fail the test.
				got = denied.allow
			}
			if got != allow {
				t.Errorf("%q: %q, want %q", script, got, allow)
			}
		}
	}
}

func TestTheAllowThatIsOfferedHelps(t *testing.T) {
	w := newWorld(t, task.AgentSpec{})
	for _, reply := range []llm.Message{
		calls("read", "path", "sub/link"), calls("write", "path", "../out (1)/[note]", "content", "x"),
		calls("shell", "command", "seq 3 | sort"), calls("shell", "command", "echo $(seq 3)"),
	} {
		w.cfg.Spec.Allow = nil
		_, denied := w.try(reply)
		if len(denied) != 1 {
			t.Fatalf("%s: %v", reply.Calls[0].Input, denied)
		}
		w.cfg.Spec.Allow = strings.Split(denied[0].Allow, ",")
		if result, again := w.try(reply); again != nil || strings.HasPrefix(result, "error") {
			t.Errorf("with %s: %s", denied[0].Allow, result)
		}
	}
}

func TestReadOnly(t *testing.T) {
	w := newWorld(t, task.AgentSpec{ReadOnly: true, Yolo: true})
	w.shows(calls("write", "path", "new", "content", "x"), `no tool "write"; there are read, search`)
	w.shows(calls("shell", "command", "ls"), "no tool")
	w.cfg.Spec.Allow = []string{"Bash(seq *)"}
	w.shows(calls("shell", "command", "seq 2 | tail -1"), "2\n")
	for _, script := range []string{"seq 2 >new", "touch new", "make check"} {
		w.shows(calls("shell", "command", script), "not permitted")
	}
}

func TestYolo(t *testing.T) {
	w := newWorld(t, task.AgentSpec{Yolo: true})
	w.shows(calls("shell", "command", `for f in $(ls ~/outside); do echo "$f"; done`), "file")
	w.shows(calls("write", "path", "dangling", "content", "x"), "written")
	w.shows(calls("search", "path", "out", "pattern", "private"), w.top+"/outside/file:1:")
	w.shows(calls("write", "path", "../checkout/answer", "content", "x"), "the user's checkout")
	w.shows(calls("write", "path", "sub/.GIT/config", "content", "x"), "git's own files")
}
