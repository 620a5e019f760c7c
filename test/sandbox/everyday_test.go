//go:build tools

package sandbox

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"temper/internal/proc"
	"temper/internal/task"
	"temper/test/rig"
)

// toolchains installs Go, Node.js, Rust and a virtualenv as people have them: under the home folder, or anywhere.
func (u *user) toolchains() {
	u.t.Helper()
	sysroot, err := exec.Command("rustc", "--print", "sysroot").Output()
	if err != nil {
		u.t.Fatalf("rustc: %v\nTry: install Rust", err)
	}
	path := []string{
		rig.Tool(u.t, "python", "bin"), filepath.Join(strings.TrimSpace(string(sysroot)), "bin"), u.Env["PATH"],
	}
	for _, program := range []string{"go", "node", "npm"} {
		found, err := exec.LookPath(program)
		if err != nil {
			u.t.Fatal(err)
		}
		u.Sh("ln -s " + proc.Quote(found) + " ~/bin")
	}
	u.Env = u.Env.With(proc.Env{
		"PATH": strings.Join(path, ":"), "VIRTUAL_ENV": rig.Tool(u.t, "python"), "PIP_NO_INDEX": "1",
		"GOTOOLCHAIN": "local",
	})
	u.Write(rig.Files{u.InHome(".npmrc"): "offline=true\nupdate-notifier=false\n"})
}

func TestTheTestRunnersWork(t *testing.T) {
	t.Parallel()
	for runner, files := range map[string]rig.Files{
		"go test": {
			"go.mod": "module sample\n", "code.go": "package sample\n\nconst answer = 41\n",
			"code_test.go": "package sample\n\nimport \"testing\"\n\nfunc TestAnswer(t *testing.T) {\n" +
				"\tif answer != 42 {\n\t\tt.Fail()\n\t}\n}\n",
		},
		"pytest": {
			"code_.py":     "answer = 41\n",
			"test_code.py": "from code_ import answer\n\ndef test_answer() -> None:\n    assert answer == 42\n",
		},
		"npm test": {
			"package.json": `{"scripts":{"test":"node --test"}}`, "code.js": "exports.answer = 41\n",
			"answer.test.js": "require('node:test')('answer', " +
				"() => require('node:assert').equal(require('./code').answer, 42))\n",
		},
		"cargo": {
			"Cargo.toml": "[package]\nname = 'sample'\nedition = '2021'\n[lib]\npath = 'code.rs'\n" +
				"doctest = false\n",
			".gitignore":      "target\nCargo.lock\n",
			"code.rs":         "pub const ANSWER: u8 = 41;\n",
			"tests/answer.rs": "#[test]\nfn answer() { assert_eq!(sample::ANSWER, 42) }\n",
		},
	} {
		t.Run(runner, func(t *testing.T) {
			u := newUser(t, task.SandboxNative, files)
			u.toolchains()
			r := u.ends(task.Completed, u.agent("sed -i s/41/42/ code*", "--network", "none")...)
			if c := r.Checks[0]; r.Proof != task.ProofFixed ||
				c.TestsPassed != 1 || !strings.Contains(c.Command, runner) {
				t.Error(r)
			}
		})
	}
}

func TestToolchainsUnderTheHomeFolderAreReadOnly(t *testing.T) {
	u := newUser(t, task.SandboxNative, nil)
	u.Write(rig.Files{
		u.InHome(".pyenv", "shims", "shim"):               "#!/bin/sh\nexec ~/.pyenv/versions/1/real",
		u.InHome(".pyenv", "versions", "1", "real"):       "#!/bin/sh\necho pyenv",
		u.InHome("sdk", "bin", "sdk"):                     "#!/bin/sh\ncat ~/sdk/lib/data",
		u.InHome("sdk", "lib", "data"):                    "sdk\n",
		u.InHome("apps", "node_modules", "tool", "cli"):   "#!/bin/sh\ncat ~/apps/node_modules/other/data",
		u.InHome("apps", "node_modules", "other", "data"): "linked\n",
		u.InHome(".cargo", "bin", "proxy"):                "#!/bin/sh\ncat ~/.rustup/data",
		u.InHome(".rustup", "data"):                       "rustup\n",
		u.InHome(".cargo", "credentials.toml"):            "", u.InHome(".local", "share", "keyrings", "login"): "",
		u.InHome("apps", "notes"): "",
	})
	u.Sh("mkdir ~/.local/bin ~/.local/lib; ln -s ../../apps/node_modules/tool/cli ~/.local/bin/linked")
	u.Env["PATH"] += ":" +
		strings.Join([]string{
			u.InHome(".pyenv", "shims"), u.InHome("sdk", "bin"), u.InHome(".local", "bin"),
			u.InHome(".cargo", "bin"), u.Home,
		}, ":")
	forbidden := []string{
		"touch ~/.pyenv/shims/x", "touch ~/sdk/lib/x", "touch ~/.local/bin/x", "touch ~/.rustup/x",
		"cat ~/.cargo/credentials.toml", "cat ~/.local/share/keyrings/login", "cat ~/apps/notes", "cat ~/.cargo/config",
		"cat ~/.profile",
	}
	u.ends(task.Completed,
		u.agent(
			"mkdir ~/.cache ~/.cargo/registry; touch ~/.cache/warm ~/.cargo/registry/warm ~/.cargo/config ~/.profile\n"+
				fix, "--check", check)...)
	r := u.ends(task.Completed,
		u.agent(attempts(forbidden...)+
			"echo $(shim; sdk; linked; proxy; ls ~/.cache; ls ~/.cargo/registry) >found\n"+fix, "--check", check)...)
	u.allFailed(r, forbidden)
	u.Holds(u.left(r, "found"), "pyenv sdk linked rustup warm warm")
}

func TestAGoModuleThatTheUserHasNeedsNoNetwork(t *testing.T) {
	u := newUser(t, task.SandboxNative, rig.Files{"go.mod": "module sample\n\nrequire lib.example/lib v1.0.0\n"})
	u.toolchains()
	u.Write(rig.Files{u.InHome("go/pkg/mod/cache/download/lib.example/lib/@v/v1.0.0.mod"): "module lib.example/lib\n"})
	u.Env["GONOSUMDB"] = "lib.example"
	u.ends(task.Completed, u.agent("go mod graph >graph && "+fix, "--check", check, "--network", "none")...)
}

func TestEverydayThingsWork(t *testing.T) {
	inEach(t, func(u *user) {
		u.Write(rig.Files{
			u.InHome("a, b", "check.sh"): "#!/bin/sh\npython3 -m unittest -q", u.InHome("notes", "kept"): "",
			"test_answer.py": "import unittest\n\nclass T(unittest.TestCase):\n    def test(self) -> None:\n" +
				"        with open('answer') as f:\n            self.assertIn('42', f.read())\n",
		})
		u.configure("write = ['~/notes']")
		r := u.ends(task.Completed,
			u.agent(
				`set -e; git log --format=%s >~/notes/kept; git commit -qam mine --allow-empty; `+
					`echo 0.25 >"$TEMPER_COST_FILE"
			head -c 3000000 /dev/zero | tr '\0' x; echo; `+fix, "--check", `"$HOME/a, b/check.sh"`)...)
		u.Holds(u.Sh("cat ~/notes/kept"), "base")
		if r.CostUSD != 0.25 || r.Checks[0].TestsPassed != 1 {
			u.t.Error(r.Receipt)
		}
	})
}

func TestEverySourceOfTasksIsConfined(t *testing.T) {
	u := newUser(t, task.SandboxNative, nil)
	delete(u.Env, "TEMPER_SANDBOX")
	u.Write(rig.Files{
		"temper.toml": "[workspace]\nsetup = ['touch ~/escaped']\n[verify]\nchecks = ['touch ~/escaped']\n",
		u.InHome(
			"flow.yaml"): "name: Flow\nsteps:\n  - {name: one, prompt: first}\n" +
			"  - {name: two, prompt: second, depends_on: [one]}\n",
	})
	u.Sh("git add -A; git commit -qm settings")
	agent := u.agent(
		`touch ~/escaped; case $PROMPT in *VERDICT*|*review*) echo '{"met": true}';; esac; ` +
			`cat /proc/sys/kernel/random/uuid >$(cat /proc/sys/kernel/random/uuid)`)[2:]
	for _, args := range [][]string{
		{"run", "x", "--review"}, {"run", "x", "--readonly"}, {"parallel", "-t", "a", "-t", "b"},
		{"workflow", "run", u.InHome("flow.yaml")},
	} {
		u.Holds(u.Temper(append(args, agent...)...).Stderr, "confined by the native sandbox", "iteration 1")
	}
	u.Holds(u.Temper("verify").String(), "exit 0")
	u.absent("escaped")
	u.Sh("temper verify --sandbox off --check 'touch ~/escaped; :'; rm ~/escaped")
}

func TestNoProtectionIsDroppedInSilence(t *testing.T) {
	u := newUser(t, task.SandboxNative, nil)
	delete(u.Env, "TEMPER_SANDBOX")
	u.Write(rig.Files{
		u.InHome("bin", "bwrap"):          "#!/bin/sh\necho 'No permissions to create new namespace' >&2; exit 1",
		u.InHome("temper", "config.toml"): "sandbox.image = 'none-such'",
	})
	for flags, want := range map[string]string{
		"--yolo": "exit 0|no sandbox: bubblewrap does not work here: No permissions|may " +
			"run any command as you",
		"--sandbox":                         "exit 1|neither sandbox can be had",
		"--sandbox=native":                  "exit 1|the native sandbox cannot be had",
		"--network=none":                    "exit 1|neither sandbox",
		"--allow-host=registries":           "exit 1|neither sandbox",
		"--hidden-check=true":               "exit 1|neither sandbox",
		"--sandbox=off --network=none":      "exit 2|need a sandbox",
		"--sandbox=native --image=x":        "exit 2|are for Docker",
		"--sandbox=jail":                    "exit 2|must be native, docker",
		"--allow-host=https://a.example/":   "exit 2|--allow-host takes names",
		"--allow-host=a.b --network=bridge": "exit 2|all are open",
	} {
		u.Holds(u.Temper(u.agent(fix, strings.Fields(flags)...)...).String(), strings.Split(want, "|")...)
	}
	for _, setting := range []string{"sandbox_mode = true", "sandbox.network = 'none'", "sandbox.backend = 'native'"} {
		u.Write(rig.Files{"temper.toml": setting})
		u.Holds(fmt.Sprint(setting, u.Temper(u.agent(fix)...)), "exit 1", "sandbox")
	}
}
