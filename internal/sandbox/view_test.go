package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"temper/internal/proc"
	"temper/internal/stack"
	"temper/internal/stack/registry"
	"temper/internal/task"
)

// These tests work out what a box would hold, and start none. Those that do are in test/sandbox.

// toy is a language of which the sandbox knows only what its stack says.
func toy() stack.Stacks {
	return stack.Stacks{{}, {
		Scripts:   []string{".toy"},
		Variables: []string{"TOY_*"},
		Sandbox: registry.Ecosystem{
			Caches:          []string{".toy/downloads"},
			Toolchains:      []string{".toyenv"},
			PathVariables:   []string{"TOY_PATH"},
			PackageFolders:  []string{"toy_modules"},
			EnvironmentFile: "toyenv.cfg", EnvironmentProgram: "toy",
			Translate: func(s *registry.Settings) { s.Unset("TOY_TOKEN") },
		},
	}}
}

// A machine is a folder with a user's home, their project and a box's own folder in it.
type machine struct {
	t    *testing.T
	top  string
	plan Plan
}

func newMachine(t *testing.T, files ...string) *machine {
	t.Helper()
	m := &machine{t: t, top: resolve(t.TempDir())}
	m.plan = Plan{
		SandboxSpec: task.SandboxSpec{Backend: task.SandboxNative}, Stacks: toy(),
		Env: proc.Env{"HOME": m.path("home")}, Project: m.path("home/project"), Dir: m.path("box"),
	}
	for _, name := range append(files, "home/project/a", "home/.ssh/key") {
		m.must(os.MkdirAll(filepath.Dir(m.path(name)), 0o700))
		m.must(os.WriteFile(m.path(name), []byte("text"), 0o600))
	}
	return m
}

func (m *machine) path(name string) string { return filepath.Join(m.top, name) }

func (m *machine) must(err error) {
	m.t.Helper()
	if err != nil {
		m.t.Fatal(err)
	}
}

func (m *machine) link(name, target string) {
	m.t.Helper()
	m.must(os.MkdirAll(filepath.Dir(m.path(name)), 0o700))
	m.must(os.Symlink(m.path(target), m.path(name)))
}

func (m *machine) view() *view {
	m.t.Helper()
	v, err := prepare(m.plan, m.path("home/project/a"))
	m.must(err)
	return v
}

// expect checks which of the machine's files can be read inside.
func (m *machine) expect(shown, hidden []string) {
	m.t.Helper()
	v := m.view()
	for _, name := range slices.Concat(shown, hidden) {
		path := m.path(name)
		if got := v.shows(path) && v.mountAt(path).Path != os.DevNull; got != slices.Contains(shown, name) {
			m.t.Errorf("%s: shown is %t", name, got)
		}
	}
}

func TestToolchainsAreShownAndTheRestOfHomeIsNot(t *testing.T) {
	shown := []string{"home/.toyenv/toy", "libs/a.toy", "sdk/bin/toy", "sdk/lib/core", "tools/toy_modules/dep/a"}
	hidden := []string{"home/.ssh/key", "home/project/a", "home/project/lib/a.toy", "tools/notes"}
	m := newMachine(t, slices.Concat(shown, hidden, []string{"tools/toy_modules/.bin/lint"})...)
	m.plan.Env["TOY_PATH"] = m.path("libs") + ":" + m.path("home/project/lib")
	m.plan.Env["PATH"] = m.path("sdk/bin") + ":" + m.path("tools/toy_modules/.bin")
	m.expect(shown, hidden)

	m.plan.Stacks = nil
	m.expect([]string{"sdk/lib/core"}, []string{"home/.toyenv/toy", "libs/a.toy", "tools/toy_modules/dep/a"})
}

func TestNoPathGivesAwayHomeOrWhatIsHidden(t *testing.T) {
	m := newMachine(t, "data/public", "data/private/key", "data/token")
	m.link("home/project/keys", "home/.ssh")
	m.link("shortcut", "home")
	m.plan.Read = []string{m.top, m.path("home"), m.path("shortcut"), m.path("home/project/keys"), m.path("data")}
	m.plan.Hide = []string{m.path("data/private"), m.path("data/token")}
	m.expect([]string{"data/public"},
		[]string{"home/.ssh/key", "shortcut/.ssh/key", "home/project/keys/key", "data/private/key", "data/token"})
}

func TestAnEnvironmentComesWithItsInterpreter(t *testing.T) {
	m := newMachine(t, "home/project/env/toyenv.cfg", "home/project/src/a.toy", "sdk/bin/toy2", "sdk/lib/core",
		"home/project/forged/toyenv.cfg")
	m.link("home/project/env/bin/toy", "sdk/bin/toy2")
	m.link("home/project/forged/bin/toy", "home/.ssh/key")
	m.plan.Read = Environments(m.plan.Stacks, m.plan.Project)
	m.expect([]string{"home/project/env/toyenv.cfg", "sdk/lib/core"},
		[]string{"home/project/src/a.toy", "home/.ssh/key"})
}

func TestOnlyCachesOutlastATask(t *testing.T) {
	kept := []string{"box/home/.cache/a", "box/home/.toy/downloads/a"}
	removed := []string{"box/home/.toy/config", "box/home/.profile", "box/shared/a"}
	m := newMachine(t, slices.Concat(kept, removed)...)
	m.view()
	for _, name := range slices.Concat(kept, removed) {
		if got := exists(m.path(name)); got != slices.Contains(kept, name) {
			t.Errorf("%s: kept is %t", name, got)
		}
	}
}

func TestSettingsAreWrittenThroughNoLink(t *testing.T) {
	m := newMachine(t)
	v := m.view()
	m.link("box/home/.toy", "home/.ssh")
	m.must(v.writeSettings(&registry.Settings{Files: map[string][]byte{".toy/key": []byte("settings")}}))
	for name, want := range map[string]string{"home/.ssh/key": "text", "box/home/.toy/key": "settings"} {
		if got, err := os.ReadFile(m.path(name)); string(got) != want {
			t.Errorf("%s holds %q, want %q (%v)", name, got, want, err)
		}
	}
}

func TestVariablesInside(t *testing.T) {
	for backend, wantPath := range map[string]string{task.SandboxNative: "libs", task.SandboxDocker: ""} {
		m := newMachine(t, "libs/a.toy")
		m.plan.Backend = backend
		m.plan.Env = m.plan.Env.With(proc.Env{
			"TOY_PATH": m.path("libs"), "TOY_TOKEN": "secret", "TOY_MODE": "fast",
			"XDG_CACHE_HOME": m.path("cache"), "TMPDIR": m.path("temp"),
		})
		want := proc.Env{"HOME": m.path("home"), "TMPDIR": "/tmp", "TOY_MODE": "fast"}
		if wantPath != "" {
			want["TOY_PATH"] = m.path(wantPath)
		}
		if got := m.view().environment(m.plan.Env.With(nil)); !slices.Equal(got.List(), want.List()) {
			t.Errorf("%s: got %q, want %q", backend, got.List(), want.List())
		}
	}
}

func TestPathsThatACommandNames(t *testing.T) {
	m := newMachine(t, "home/check.toy", "home/cases.txt", "home/settings")
	got := Named(m.plan.Env, `toy ~/check.toy --cases=$HOME/cases.txt ~/absent`, `sh -c 'cat ~/settings; ls a'`)
	want := []string{m.path("home/check.toy"), m.path("home/cases.txt"), m.path("home/settings")}
	if !slices.Equal(got, want) {
		t.Fatalf("got %q, want %q", got, want)
	}
	if !IsScript(toy(), want[0]) || IsScript(toy(), want[1]) || IsScript(nil, want[0]) {
		t.Error("only a stack's extension makes a script of a file that is not executable")
	}
}

func TestTheSystemsGitSettingsLoseTheirLogins(t *testing.T) {
	got, err := systemGitSettings([]byte("[core]\nautocrlf = input\n[http]\nextraHeader = SECRET\n" +
		"[url \"https://me:SECRET@a.example\"]\ninsteadOf = https://a.example\n"))
	if err != nil || !strings.Contains(string(got), "autocrlf = input") || strings.Contains(string(got), "SECRET") {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestLinksToDownloadsFollowNoLinkOutOfTheBox(t *testing.T) {
	m := newMachine(t, "outside/a")
	m.link("box/home/.toy/downloads/lib", "outside")
	for range 2 {
		v := m.view()
		v.settings.Links[".toy/downloads/lib"] = []string{"/lent/lib/v1.zip"}
		m.must(v.writeSettings(v.settings))
	}
	if target, _ := os.Readlink(m.path("box/home/.toy/downloads/lib/v1.zip")); target != "/lent/lib/v1.zip" {
		t.Errorf("the link leads to %q", target)
	}
	if _, err := os.Lstat(m.path("outside/v1.zip")); err == nil {
		t.Error("a link was made outside the box")
	}
}
