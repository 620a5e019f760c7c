package config

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"temper/internal/proc"
	"temper/internal/task"
)

// files are a project's files by path. The one named "user" is the user's config.toml.
type files map[string]string

func (f files) open(name string) (io.ReadCloser, error) {
	text, ok := f[name]
	if !ok {
		return nil, fs.ErrNotExist
	}
	return io.NopCloser(strings.NewReader(text)), nil
}

func (f files) try(t *testing.T, from, named string) (Loaded, error) {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "config.toml"), []byte(f["user"]), 0o600); err != nil {
		t.Fatal(err)
	}
	return Load(Paths{Config: dir}, f.open, from, named)
}

func (f files) load(t *testing.T, from string) Loaded {
	t.Helper()
	loaded, err := f.try(t, from, "")
	if err != nil {
		t.Fatal(err)
	}
	return loaded
}

func same[T any](t *testing.T, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func TestDefaults(t *testing.T) {
	l := files{}.load(t, ".")
	same(t, task.Limits{Iterations: 50, BudgetUSD: 20, Timeout: 2 * time.Hour, Idle: 3, Silence: 15 * time.Minute},
		l.Limits())
	if l.InPlace() || l.Yolo || l.Verify.AllowTestChanges ||
		l.Verify.IgnoreFailingBase || l.Agent.Auth != AuthAuto || l.Agent.Env != nil || l.File != "" {
		t.Errorf("unsafe defaults: %+v", l)
	}
}

func TestTheManualHasEveryKey(t *testing.T) {
	manual, err := os.ReadFile("../../docs/configuration.md")
	if err != nil {
		t.Fatal(err)
	}
	for key, kind := range keyTypes() {
		if kind.Kind() != reflect.Struct && !strings.Contains(string(manual), "| `"+key+"` |") {
			t.Errorf("docs/configuration.md has no row for %s", key)
		}
	}
}

func TestTheNearestProjectFileLiesOverTheUsers(t *testing.T) {
	f := files{
		"user":            "default_model = 'opus'\nmax_iterations = 9\n[verify]\nchecks = ['a', 'b']\ntimeout = 90",
		"temper.toml":     "max_iterations = 5\nverify.checks = ['c']",
		"doodoori.toml":   "not read",
		".doobee.json":    "not read",
		"web/temper.toml": "default_model = 'haiku'\ninstructions_file = 'notes.md'\n[workspace]\nsetup = []",
	}
	top, web := f.load(t, "docs"), f.load(t, "web/src")
	same(t, "temper.toml . opus 5 [c] 1m30s", fmt.Sprint(top.File, " ", top.Dir, " ", top.Model, " ", top.MaxIterations,
		top.Verify.Checks, top.Verify.Timeout))
	same(t, "web/temper.toml web haiku 9 [a b]",
		fmt.Sprint(web.File, " ", web.Dir, " ", web.Model, " ", web.MaxIterations, web.Verify.Checks))
	same(t, "web/notes.md", web.InstructionsFile)
	same(t, []string{}, web.Workspace.Setup) // Not nil, which would have set-up detected.
}

func TestANamedFileReplacesTheProjectsAndIsTrusted(t *testing.T) {
	dir, f := t.TempDir(), files{"temper.toml": "not read"}
	named := filepath.Join(dir, "ci.toml")
	if _, err := f.try(t, ".", named); err == nil || err.Error() != "there is no settings file "+named {
		t.Errorf("error %v", err)
	}
	if err := os.WriteFile(named, []byte("yolo_mode = true\nprice_file = 'p.toml'"), 0o600); err != nil {
		t.Fatal(err)
	}
	if l, err := f.try(t, ".", named); err != nil || !l.Yolo || l.PriceFile != filepath.Join(dir, "p.toml") {
		t.Errorf("got %+v, error %v", l, err)
	}
}

func TestWhatLoosensWaitsForTrust(t *testing.T) {
	const user = "sandbox_mode = true\ngit.auto_commit = false\nagent.iteration_timeout = '5m'\n" +
		"hooks.pre_run = 'true'\nnotifications.webhook_url = 'https://own'\n"
	users := files{"user": user}.load(t, ".").Settings
	digests := map[string]bool{}
	for _, line := range []string{
		"yolo_mode = true", "sandbox_mode = false", "git.enabled = false", "git.auto_branch = false",
		"git.auto_commit = true",
		"agent.name = 'command'", "agent.command = 'sh a'", "agent.command = 'sh b'", "agent.auth = 'api-key'",
		"agent.allow = ['Bash']", "agent.env = ['AWS_*']",
		"price_file = 'free.toml'", "instructions_file = '../x'", "instructions_file = '/x'",
		"sandbox.backend = 'off'", "sandbox.backend = 'docker'", "sandbox.network = 'host'",
		"sandbox.allow_hosts = ['a.example']", "sandbox.read = ['~/.ssh']",
		"sandbox.write = ['/etc']", "sandbox.image = 'other'", "sandbox.volume = 'other'", "sandbox.memory = '64g'",
		"sandbox.processes = 99999",
		"services.start = ['up']", "services.stop = ['down']", "services.ports = ['PATH']",
		"git.auto_pr = true", "git.auto_merge = true", "verify.exam = false", "logging.file = 'log'",
		"hooks.enabled = false", "hooks.pre_run = ''", "hooks.on_error = 'a'", "hooks.env = ['AWS_*']",
		"hooks.timeout_secs = 61",
		"notifications.enabled = false", "notifications.events = []", "notifications.webhook_url = ''",
		"notifications.slack_webhook = 'https://s'", "notifications.discord_webhook = 'https://d'",
		"budget_limit = 21", "max_iterations = 51", "timeout = '3h'",
		"agent.idle_iterations = 4", "agent.silence_timeout = '1h'", "agent.iteration_timeout = '6m'",
	} {
		l := files{"user": user, "temper.toml": line}.load(t, ".")
		same(t, users, l.Settings)
		key, _, _ := strings.Cut(line, " ")
		if len(l.Loosening) != 1 || !strings.HasPrefix(l.Loosening[0], key+" = ") || digests[l.TrustDigest()] {
			t.Errorf("%s: held back %q, under a digest already seen: %t", line, l.Loosening, digests[l.TrustDigest()])
		}
		digests[l.TrustDigest()] = true
		same(t, key == "agent.name" || key == "agent.command", l.WantsOtherAgent())
		l.Trust()
		if cmp.Equal(users, l.Settings) || l.Loosening != nil {
			t.Errorf("%s does not apply once trusted", line)
		}
	}
}

func TestWhatTightensAppliesAtOnce(t *testing.T) {
	l := files{
		"user": "yolo_mode = true\nbudget_limit = 50\nagent.env = ['A', 'B']",
		"temper.toml": "yolo_mode = false\nbudget_limit = 30\nmax_iterations = 2\ntimeout = '1h'\nagent.env = ['B']\n" +
			"agent.name = 'claude'",
	}.load(t, ".")
	same(t, nil, l.Loosening)
	same(t, task.Limits{
		Iterations: 2, BudgetUSD: 30, BudgetSet: true, Timeout: time.Hour, Idle: 3, Silence: 15 * time.Minute,
	}, l.Limits())
	same(t, "false [B]", fmt.Sprint(l.Yolo, l.Agent.Env))
}

func TestEveryDoodooriKeyIsTaken(t *testing.T) {
	const text = `
default_model = "opus"
max_iterations = 7
budget_limit = 2.5
yolo_mode = true
sandbox_mode = true
price_file = "p.toml"
instructions_file = "i.md"
git = {enabled = false, auto_branch = false, auto_commit = false, auto_pr = true, auto_merge = true, ` +
		`branch_prefix = "x/"}
logging = {level = "debug", file = "log", progress = false}
parallel = {workers = 2, isolate_workspaces = true}
[hooks]
enabled = true
timeout_secs = 5
pre_run = "a"
post_run = "a"
on_error = "a"
on_iteration = "a"
on_complete = "a"
[notifications]
enabled = true
slack_webhook = "https://s"
discord_webhook = "https://d"
webhook_url = "https://w"
events = ["error"]
`
	want := Defaults()
	want.Model, want.MaxIterations, want.Budget, want.Yolo, want.Sandbox = "opus", 7, new(2.5), true, true
	want.Parallel.Workers = 2
	want.PriceFile, want.InstructionsFile, want.Logging.Level, want.Logging.Progress = "p.toml", "i.md", "debug", false
	want.Git.Enabled, want.Git.AutoBranch, want.Git.AutoCommit, want.Git.BranchPrefix = false, false, false, "x/"
	want.Git.AutoPR, want.Git.AutoMerge, want.Logging.File = true, true, "log"
	want.Hooks = Hooks{
		Enabled: true, Timeout: Duration(5 * time.Second), PreRun: "a", PostRun: "a", OnError: "a", OnIteration: "a",
		OnComplete: "a",
	}
	want.Notifications = Notifications{
		Enabled: true, Slack: "https://s", Discord: "https://d", Webhook: "https://w", Events: []string{"error"},
	}
	for _, name := range []string{"temper.toml", "doodoori.toml"} {
		l := files{name: text}.load(t, ".")
		l.Trust()
		same(t, want, l.Settings)
		for _, key := range unusedKeys() {
			if len(l.Notices) != 1 || !strings.Contains(l.Notices[0], key) {
				t.Errorf("%s is not named in %q", key, l.Notices)
			}
		}
	}
}

func TestDoobeesFile(t *testing.T) {
	l := files{"doodoori.toml": "budget_limit = 3", ".doobee.json": `{
		"$schema": "s.json", "baseBranch": "main", "ports": ["PORT"],
		"commands": {"setup": [ ], "start": ["up"], "stop": [], "verify": ["npm test"], "fix": null},
		"maxRetries": 3.0, "timeout": 600, "model": "opus", "promptContext": "Use tabs."
	}`}.load(t, ".")
	want := Defaults()
	want.Budget, want.Verify.Checks, want.MaxIterations, want.Model = new(3.0), []string{"npm test"}, 4, "opus"
	want.Agent.IterationTimeout, want.Agent.Instructions = Duration(10*time.Minute), "Use tabs."
	want.GitHub.BaseBranch = "main"
	same(t, want, l.Settings)
	same(t, "doodoori.toml and .doobee.json", l.File)
	l.Trust()
	same(t, Services{Start: []string{"up"}, Ports: []string{"PORT"}}, l.Services)
}

func TestMistakesAreNamedWithTheirLine(t *testing.T) {
	for _, c := range []struct{ text, cause, try string }{
		{"\nmax_iteration = 3", "temper.toml:2: unknown key max_iteration", "max_iterations"},
		{"checks = ['a']", "temper.toml:1: unknown key checks", "checks under [verify]"},
		{"[git]\nyolo_mode = true", "temper.toml:2: unknown key git.yolo_mode", "yolo_mode"},
		{"\n[verfy]\nchecks = []", "temper.toml:2: unknown key verfy", "verify"},
		{"[hooks]\nprerun = 'a'", "temper.toml:2: unknown key hooks.prerun", "pre_run under [hooks]"},
		{"agent = {nme = 'a'}", "temper.toml:1: unknown key agent.nme", "name under [agent]"},
		{"\nmax_iterations = 'many'", "temper.toml:2: max_iterations must be a whole number", ""},
		{"\nmax_iterations = 0", "temper.toml:2: max_iterations must allow at least 1 iteration", ""},
		{"\nbudget_limit = '$5'", "temper.toml:2: budget_limit must be a number", ""},
		{"\nbudget_limit = nan", "temper.toml:2: budget_limit must be an amount of more than 0, not NaN", ""},
		{"\nyolo_mode = 'yes'", "temper.toml:2: yolo_mode must be true or false", ""},
		{"\ntimeout = 'soon'", `temper.toml:2: "soon" is not a length of time`, ""},
		{"\ntimeout = 0", `temper.toml:2: "0" is not a length of time`, ""},
		{"\ntimeout = -5", `temper.toml:2: "-5" is not a length of time`, ""},
		{"\ntimeout = ['1h']", `temper.toml:2: timeout must be a length of time`, ""},
		{"\nagent = 'claude'", "temper.toml:2: agent must be a section", ""},
		{"[agent]\nauth = 'key'", `temper.toml:2: agent.auth must be "auto" or "api-key", not "key"`, ""},
		{"[agent]\nenv = ['A=b']", "temper.toml:2: agent.env takes the names of variables, without values", ""},
		{"[verify]\nchecks = 'make'", "temper.toml:2: verify.checks must be a list of text", ""},
		{"[verify]\nchecks = [' ']", "temper.toml:2: verify.checks cannot hold an empty command", ""},
		{
			"[workspace]\ncopy = ['../.env']",
			"temper.toml:2: workspace.copy takes paths and patterns inside the project", "",
		},
		{"[logging]\nlevel = 'loud'", "temper.toml:2: logging.level must be error,", ""},
		{"timeout = 1\ntimeout = 2", "temper.toml:2: key timeout is already defined", ""},
		{"\ndefault_model = opus", "temper.toml:2: ", ""},
		{"\ndefault_model =\u00a0'opus'", "temper.toml:2: ", "as pasted text often does"},
		{"\nverify.checks = ['sh caf\xe9.sh']", "temper.toml:2: this line is not UTF-8 text", "save the file as UTF-8"},
		{"{\"model\": \"opus\",\n}", ".doobee.json:2: invalid character", "no comma before a closing bracket"},
		{strings.Repeat("#\n", 1<<20), "temper.toml is larger than the limit of 1 MB", ""},
		{strings.Repeat("x", 1<<19) + " = 1", "temper.toml:1: unknown key xxx", ""},
		{"{\n\"maxRetry\": 1}", ".doobee.json:2: unknown key maxRetry", "maxRetries"},
		{"{\n\"verify\": []}", ".doobee.json:2: unknown key verify", "commands.verify"},
		{"{\n\"maxRetries\": \"3\"}", ".doobee.json:2: maxRetries must be a whole number", ""},
		{"{\n\"maxRetries\": -1}", ".doobee.json:2: maxRetries must allow at least 1 iteration", ""},
		{"{\n\"timeout\": -1}", ".doobee.json:2: timeout must be a length of time", ""},
		{"{\"commands\": {\n\"verify\": \"make\"}}", ".doobee.json:2: commands.verify must be a list of text", ""},
		{"{\n\"commands\": []}", ".doobee.json:2: an object", ""},
		{"{\n\"model\": opus}", ".doobee.json:2: invalid character", ""},
	} {
		name := "temper.toml"
		if c.text[0] == '{' {
			name = doobeeFile
		}
		_, err := files{name: c.text}.try(t, ".", "")
		if err == nil {
			t.Errorf("%.40q was accepted", c.text)
		} else if p := task.Explain(err); p.Kind != task.BadInput ||
			!strings.HasPrefix(p.Cause, c.cause) || !strings.HasSuffix(p.Try, c.try) || len(p.Cause) > 200 {
			t.Errorf("%.40q: got %.200v, want %q and %q", c.text, p, c.cause, c.try)
		}
	}
}

func TestAFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	for name, clean := range map[string]string{
		"temper.toml": "[agent]\ninstructions = '''\n한글\ncafé'''\n",
		doobeeFile:    "{\n\"promptContext\": \"한글\\ncafé\"\n}\n",
	} {
		windows := strings.ReplaceAll(clean, "\n", "\r\n")
		wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)
		for _, text := range []string{clean, windows, "\ufeff" + clean, wide, strings.TrimSpace(clean)} {
			same(t, "한글\ncafé", files{name: text}.load(t, ".").Agent.Instructions)
		}
	}
}

func TestUserPaths(t *testing.T) {
	for variables, want := range map[string][3]string{
		"HOME=/h": {"/h/.config/temper", "/h/.local/state/temper", "/h/.cache/temper"},
		"HOME=/h XDG_CONFIG_HOME=here XDG_STATE_HOME=/s": {"/h/.config/temper", "/s/temper", "/h/.cache/temper"},
		"TEMPER_HOME=/t XDG_STATE_HOME=/s":               {"/t", "/t", "/t/cache"},
		"XDG_STATE_HOME=/s XDG_CACHE_HOME=/c":            {},
	} {
		got, err := UserPaths(proc.ParseEnv(strings.Fields(variables)))
		if [3]string{got.Config, got.State, got.Cache} != want || (err != nil) != (want[0] == "") {
			t.Errorf("%s: got %v, error %v", variables, got, err)
		}
	}
}
