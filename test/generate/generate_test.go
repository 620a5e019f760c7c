package generate

import (
	"strings"
	"testing"

	"temper/test/rig"
	"temper/test/scripted"
)

func TestAnUpdateIsAnEditThatNeedsApproval(t *testing.T) {
	saved := "\ufeff" + strings.TrimSuffix(strings.ReplaceAll(compose, "\n", "\r\n"), "\r\n")
	u := newUser(t, rig.Files{"docker-compose.yml": saved, "terraform.tfstate": "the-state"},
		edit("docker-compose.yml", "  db:\n",
			redis+"    command: [redis-server, --requirepass, __SECRET_1__]\n  db:\n"))
	u.Sh("chmod 640 docker-compose.yml")
	shown := u.says(3, args("Add a Redis service to docker-compose"), "+  redis:", "nothing is written", "temper apply")
	u.says(3, args("merge"), "nothing is written")
	u.has("docker-compose.yml", saved)
	if request := u.lastRequest(); request.Mentions("hunter2") || request.Mentions("the-state") ||
		!request.Mentions("pinned on purpose") || strings.Contains(shown.String(), "hunter2") {
		t.Errorf("%s\n%s", request.Body, shown)
	}

	// What was shown is what is written, with no second call.
	if r := u.receipt(0, "apply", "--yes", "--backup"); !r.Verified || len(u.model.Requests()) != 1 {
		t.Errorf("%+v", r)
	}
	added := strings.ReplaceAll(redis+"    command: [redis-server, --requirepass, hunter2-x9]\n", "\n", "\r\n")
	u.has("docker-compose.yml", strings.Replace(saved, "  db:", added+"  db:", 1))
	u.has("docker-compose.yml.bak", saved)
	u.says(0, args("history", "audit"), "write", "docker-compose.yml")

	// A rollback keeps later edits, unless it is forced.
	u.Sh("echo '# later' >>docker-compose.yml")
	u.says(1, args("rollback", "last"), "has changed meanwhile", "--force")
	u.Sh("grep -q later docker-compose.yml; test -e docker-compose.yml.bak")
	u.says(0, args("rollback", "last", "--force"))
	u.has("docker-compose.yml", saved)
	u.Sh("test ! -e docker-compose.yml.bak; ls -l docker-compose.yml | grep -q '^-rw-r-----'")
	u.says(2, args("rollback", "last"))
	u.says(0, args("history", "verify"), "intact")
}

func TestAnEditLeavesNothingToClean(t *testing.T) {
	u := newUser(t, rig.Files{"docker-compose.yml": compose}, edit("docker-compose.yml", "  db:\n", redis+"  db:\n"))
	u.says(0, args("--yes", "Add a Redis service to docker-compose"))
	u.says(2, args("clean", "--yes"), "created no file", "rollback")
}

func TestNothingBrokenIsWritten(t *testing.T) {
	whole := strings.ReplaceAll(compose, "hunter2-x9", "__SECRET_1__") + redis
	for name, c := range map[string]struct {
		step scripted.Step
		says string
	}{
		"a reply that is cut off":       {scripted.Step{Text: whole[:60], End: scripted.CutOff}, "limit"},
		"a rewrite without the remarks": {scripted.Say(strings.SplitN(whole, "\n", 2)[1]), "comment"},
		"an invalid edit": {
			scripted.Say(edit("docker-compose.yml", "", "  redis:\n    imgae: redis\n")), "imgae",
		},
		"a secret that is made up": {
			scripted.Say(edit("docker-compose.yml", "", redis+"    user: __SECRET_9__\n")), "stands for nothing",
		},
		"another file": {
			scripted.Say(file("compose.override.yml", "services: {}\n")), "only docker-compose.yml",
		},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t, rig.Files{"docker-compose.yml": compose})
			u.model.Play(c.step, c.step, c.step, c.step, c.step, scripted.Say(whole))
			before := u.State()
			if outcome := u.Temper("--yes", "Add Redis to docker-compose.yml"); outcome.Exit == 0 ||
				outcome.Exit > 2 || !strings.Contains(outcome.String(), c.says) ||
				u.State() != before || len(u.model.Requests()) != 5 {
				t.Error(len(u.model.Requests()), outcome)
			}
		})
	}
}

func TestARemovalIsQuestionedAndCalledOut(t *testing.T) {
	drop := edit("docker-compose.yml", "  web:\n    image: nginx:1.27   # pinned on purpose\n", redis)
	u := newUser(t, rig.Files{"docker-compose.yml": compose}, drop, edit("docker-compose.yml", "", "# It had to go.\n"))
	r := u.receipt(3, "--yes", "Add Redis to docker-compose")
	if !u.lastRequest().Mentions("This removes service web") ||
		r.Risk != "HIGH" || strings.Join(r.Removes, "") != "service web in docker-compose.yml" {
		t.Errorf("%+v", r.Change)
	}
	u.says(3, args("apply", "--approve", strings.Repeat("0", 12)), "digest")
	u.has("docker-compose.yml", compose)
	r = u.receipt(0, "apply", "--approve", r.Digest[:12])
	if r.Verified || r.Disposition != "applied" {
		t.Errorf("%+v", r)
	}
}

func TestOldErrorsDoNotBlockAndTheChecksCanBeSkipped(t *testing.T) {
	u := newUser(t, rig.Files{"compose.yaml": "services:\n  web:\n    imgae: nginx\n"}, edit("compose.yaml", "", redis),
		edit("compose.yaml", "", "nonsense: 1\n"))
	u.says(0, args("-y", "Add Redis to compose"), "verified", "was wrong before")
	u.says(0, args("generate", "add nonsense", "--file", "compose.yaml", "--skip-verify", "-y"), "not verified")
}

func TestThePolicyHoldsForEveryWrite(t *testing.T) {
	u := newUser(t, rig.Files{"temper.toml": "[policy]\ndeny_paths = ['prod/**']\nmax_file_bytes = 100\n"})
	u.Sh("mkdir ../outside; ln -s ../outside linked; git add -A; git commit -qm link")
	before := u.State()
	for name, why := range map[string]string{
		"../outside/main.tf": "not a plain path", "/tmp/main.tf": "not a plain path", "linked/main.tf": "behind a link",
		"prod/main.tf": "deny_paths",
		"src/main.go":  "may write only", ".git/hooks/a.tf": "of git's", "big.tf": "limit of 100 bytes",
	} {
		reply := file(name, "locals {}\n"+strings.Repeat("#", 100)+"\n")
		u.replies(reply, reply, reply, reply, reply)
		if outcome := u.Temper("--yes", "--allow-all-paths", "write some terraform"); outcome.Exit == 0 ||
			!strings.Contains(outcome.String(), why) || u.State() != before {
			t.Errorf("%s:\n%s", name, outcome)
		}
	}
	u.Sh("rmdir ../outside")
	u.says(2, args("change the terraform", "--file", "terraform.tfstate"), "state")

	u.Sh(`echo 'approval = "deny"' >>temper.toml`)
	u.replies(file("main.tf", "locals {}\n"))
	u.says(3, args("--yes", "write some terraform"), `"deny"`)
	u.has("main.tf", "")
}

func TestAFileThatChangedMeanwhileStopsTheWrite(t *testing.T) {
	u := newUser(t, rig.Files{"docker-compose.yml": compose}, edit("docker-compose.yml", "", redis))
	u.says(0, args("Add Redis to docker-compose", "--dry-run", "--yes"), "+  redis:")
	u.Sh("echo '# mine' >>docker-compose.yml")
	u.says(2, args("apply", "--yes", "--force"), "has changed since")
	u.has("docker-compose.yml", compose+"# mine\n")
}

func TestPromptsThatAreNoConfig(t *testing.T) {
	u := newUser(t, nil)
	u.says(2, args("fix the failing date tests"), "temper run 'fix the failing date tests'")
	u.says(2, args("genrate"), "temper generate")
	u.says(2, args("--module=teraform", "a bucket please"), "nearest is terraform")
	u.says(5, args("apply"))
	u.says(5, args("history", "verify"), "no audit chain")
	if len(u.model.Requests()) > 0 {
		t.Error("a model was called")
	}
}

func TestAnInPlaceRunIsRolledBack(t *testing.T) {
	u := newUser(t, rig.Files{"answer": "wrong\n"})
	u.says(0, args("run", "fix it", "--in-place", "--check", "grep -q right answer", "--agent-command",
		u.Agent("echo right >answer")))
	u.Write(rig.Files{"answer": "mine\n", "other": "mine\n"})
	u.says(1, args("rollback", "last"))
	u.says(0, args("rollback", "last", "--force"))
	u.has("answer", "wrong\n")
	u.has("other", "mine\n")
}

func TestTheFileThatIsMeantIsTheOneThatChanges(t *testing.T) {
	const web, workflow = "services:\n  web:\n    image: nginx\n", "on: push\njobs:\n  a:\n    runs-on: " +
		"ubuntu-latest\n    steps:\n      - run: make\n"
	u := newUser(t, rig.Files{
		"docker-compose.yml": web, "a/docker-compose.yml": web, ".github/workflows/release.yml": workflow,
	},
		file("compose.yaml", "services:\n"+redis), edit("docker-compose.yml", "", redis))
	top := u.Dir
	u.Dir += "/a"
	u.says(0, args("-y", "Add Redis to docker-compose"), "would hide a/docker-compose.yml")
	u.Dir = top
	u.has("a/docker-compose.yml", web+redis)
	u.has("docker-compose.yml", web)

	u.replies(edit(".github/workflows/release.yml", "", "      - run: make test\n"))
	u.says(0, args("-y", "add a step to release.yml"))
	u.says(0, args("rollback"))
	u.says(0, args("rollback"))
	u.Sh(`test -z "$(git status --porcelain)"`)
}
