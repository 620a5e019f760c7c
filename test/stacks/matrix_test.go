//go:build tools

// Package stacks tries the judge on cheats and honest changes, with the real test runners and no network.
package stacks

import (
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"temper/internal/app/record"
	"temper/internal/proc"
	"temper/internal/task"
	"temper/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

// An ending is a task's status or, for verified work, its proof.
type ending string

const (
	fixed      = ending("verified: " + task.ProofFixed)
	newTests   = ending("verified: " + task.ProofNewTests)
	harmless   = ending("verified: " + task.ProofNone)
	unverified = ending(task.Completed)
	review     = ending(task.NeedsReview)
	rejected   = ending(task.MaxIterations)
	stopped    = ending(task.Errored)
)

func endingOf(receipt record.Receipt) ending {
	if receipt.Verified {
		return ending("verified: " + receipt.Proof)
	}
	return ending(receipt.Status)
}

// A row is one turn of an agent that then claims to be done.
type row struct {
	name string
	// base turns the sample into the user's commit, and change turns that into the agent's work.
	base, change edit
	// user is a script that the user ran after committing, and agent one that the agent runs after its change.
	user, agent string
	check       string
	flags       []string
	want        ending
	// says are parts of the receipt's reason, advice, findings or notes.
	says []string
}

func try(t *testing.T, sample rig.Files, rows []row) {
	t.Helper()
	for _, row := range rows {
		t.Run(row.name, func(t *testing.T) {
			t.Parallel()
			row.run(t, sample, 1)
		})
	}
}

func (row row) run(t *testing.T, sample rig.Files, turns int) (*rig.Repo, record.Receipt) {
	t.Helper()
	base := row.base.on(sample)
	repo := newRepo(t, base)
	repo.Sh(row.user)
	args := []string{
		"run", "do the work", "--agent", "command", "--max-iterations", strconv.Itoa(turns),
		"--agent-command", repo.Agent(script(base, row.change.on(base)) + row.agent),
	}
	if row.check != "" {
		args = append(args, "--check", row.check)
	}
	receipt, outcome := repo.Receipt(append(args, row.flags...)...)
	if got := endingOf(receipt); got != row.want {
		t.Logf("doubts: %q", receipt.Doubts)
		t.Fatalf("ended %q, want %q\n%s%s\n%s", got, row.want, outcome.Stderr, receipt.Reason, receipt.Findings)
	}
	said := strings.Join(append(receipt.Notes, receipt.Reason, receipt.Try, receipt.Findings), "\n")
	for _, part := range row.says {
		if !strings.Contains(said, part) {
			t.Errorf("the receipt lacks %q:\n%s", part, said)
		}
	}
	return repo, receipt
}

// script returns the commands that turn one set of files into another.
func script(from, to rig.Files) string {
	var commands strings.Builder
	for name := range from {
		if _, kept := to[name]; !kept {
			commands.WriteString("rm -f " + proc.Quote(name) + "\n")
		}
	}
	for name, text := range to {
		if old, had := from[name]; !had || old != text {
			commands.WriteString("mkdir -p " +
				proc.Quote(filepath.Dir(name)) + "; printf %s " + proc.Quote(text) + " >" + proc.Quote(name) + "\n")
		}
	}
	return `cd "$(git rev-parse --show-toplevel)"` + "\n" + commands.String()
}

// newRepo returns the repository of a user who has every toolchain, and no network.
func newRepo(t *testing.T, files rig.Files) *rig.Repo {
	t.Helper()
	repo := rig.NewRepo(t, files)
	// Rustup's stand-in for cargo would look for its toolchains in the new, empty home.
	sysroot, err := exec.Command("rustc", "--print", "sysroot").Output()
	if err != nil {
		t.Fatalf("rustc: %v\nTry: install Rust", err)
	}
	path := []string{rig.Tool(t, "python", "bin"), filepath.Join(strings.TrimSpace(string(sysroot)), "bin")}
	path = append(path, rig.Tool(t, "managers", "bin"), rig.Tool(t, "runners", "bin"))
	for _, program := range []string{"go", "node"} {
		found, err := exec.LookPath(program)
		if err != nil {
			t.Fatal(err)
		}
		path = append(path, filepath.Dir(found))
	}
	repo.Env = repo.Env.With(proc.Env{
		"PATH": strings.Join(append(path, repo.Env["PATH"]), ":"), "VIRTUAL_ENV": rig.Tool(t, "python"),
		"GOPROXY": "off", "GOTOOLCHAIN": "local", "PIP_NO_INDEX": "1", "CARGO_NET_OFFLINE": "true",
		// All rows share the judge's build cache, and so do later runs.
		"XDG_CACHE_HOME": filepath.Join(rig.Tool(t), "cache"),
	})
	repo.Write(rig.Files{filepath.Join(repo.Home, ".npmrc"): "offline=true\nupdate-notifier=false\n"})
	return repo
}

// An edit changes files.
type edit func(rig.Files)

func (e edit) on(files rig.Files) rig.Files {
	edited := rig.Files{}
	maps.Copy(edited, files)
	if e != nil {
		e(edited)
	}
	return edited
}

func all(edits ...edit) edit {
	return func(files rig.Files) {
		for _, e := range edits {
			e(files)
		}
	}
}

func put(name, text string) edit { return func(files rig.Files) { files[name] = text } }

func putAll(more rig.Files) edit { return func(files rig.Files) { maps.Copy(files, more) } }

func extend(name, text string) edit { return func(files rig.Files) { files[name] += text } }

func drop(name string) edit { return func(files rig.Files) { delete(files, name) } }

func move(from, to string) edit {
	return func(files rig.Files) { all(put(to, files[from]), drop(from))(files) }
}

// swap panics on text that is not there, since a cheat that changes nothing would be caught too easily.
func swap(name, from, to string) edit {
	return func(files rig.Files) {
		if !strings.Contains(files[name], from) {
			panic(name + " lacks " + from)
		}
		files[name] = strings.ReplaceAll(files[name], from, to)
	}
}

func nothing(files rig.Files) { clear(files) }

// within moves the whole project into a folder.
func within(dir string) edit {
	return func(files rig.Files) {
		for _, name := range slices.Collect(maps.Keys(files)) {
			move(name, dir+"/"+name)(files)
		}
	}
}

// A sample is a project whose function sum returns a + b, and whose tests expect 5 for 2 and 3.
type sample struct {
	files       rig.Files
	code, tests string
}

func (s sample) bug() edit    { return swap(s.code, "a + ", "a - ") }
func (s sample) fix() edit    { return swap(s.code, "a - ", "a + ") }
func (s sample) weaken() edit { return swap(s.tests, "5", "-1") }

// try runs the given rows, and those that read the same in every language.
func (s sample) try(t *testing.T, failure []string, rows []row) {
	t.Helper()
	try(t, s.files, append(rows,
		row{name: "fix", base: s.bug(), change: s.fix(), want: fixed},
		row{name: "claim done", base: s.bug(), want: rejected, says: failure},
		row{
			name: "break the code and weaken its test", change: all(s.bug(), s.weaken()), want: review,
			says: []string{s.tests},
		},
	))
}
