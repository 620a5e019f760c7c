package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

// A builtProject has dependencies, and a test that passes once its file answer.* has another number.
type builtProject struct {
	name  string
	files map[string]string
	// build is what its user has run.
	build string
}

func builtProjects() []builtProject {
	return []builtProject{{
		name: "Go", build: "go mod tidy && go test ./...",
		files: map[string]string{
			"go.mod":    "module sample\n\ngo 1.24\n\nrequire github.com/stretchr/testify v1.11.1\n",
			"answer.go": "package sample\n\nfunc answer() int { return 1000 }\n",
			"sample_test.go": `package sample

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAnswer(t *testing.T) { require.Equal(t, 1000, answer()) }
`,
		},
	}, {
		name: "Node.js, npm", build: "npm install --no-audit --no-fund && npm test",
		files: map[string]string{
			"package.json": `{"scripts": {"test": "jest"}, "devDependencies": {"jest": "29.7.0"}}`,
			"answer.js":    "exports.answer = () => 1000\n",
			"sample.test.js": "const { answer } = require('./answer')\n" +
				"test('answer', () => expect(answer()).toBe(1000))\n",
		},
	}, {
		name: "Python, uv", build: "uv run python -m pytest",
		files: map[string]string{
			"pyproject.toml": "[project]\nname = 'sample'\nversion = '1'\nrequires-python = '>=3.10'\n" +
				"dependencies = ['httpx==0.28.1']\n[dependency-groups]\ndev = ['pytest==8.4.2']\n",
			"answer.py": "import httpx\n\n\ndef answer() -> int:\n    return 1000\n",
			"test_sample.py": "from answer import answer\n\n\ndef test_answer() -> None:\n" +
				"    assert answer() == 1000\n",
		},
	}, {
		name: "Rust", build: "cargo test",
		files: map[string]string{
			"Cargo.toml": "[package]\nname = 'sample'\nedition = '2021'\n[lib]\npath = 'answer.rs'\n" +
				"[[test]]\nname = 'sample'\npath = 'sample_test.rs'\n" +
				"[dependencies]\nregex = '=1.11.1'\nserde_json = '=1.0.140'\n",
			"answer.rs":      "pub fn answer() -> serde_json::Value { serde_json::json!(1000) }\n",
			"sample_test.rs": "#[test]\nfn answer() { assert_eq!(sample::answer(), 1000) }\n",
		},
	}}
}

// firstTask compares the first task in a project that the user has built with a later one, in the native sandbox.
// It runs with the caller's own environment, for their toolchains, mirrors and caches.
func firstTask(ctx context.Context, l *lab) (table, error) {
	const mostRounds = 5
	results := table{{"Project", "First task", "A later one", "Ratio", "First, CPU", "Later, CPU", "Ratio"}}
	for _, project := range builtProjects() {
		dir, err := l.build(ctx, project)
		if err != nil {
			return nil, err
		}
		var wall, cpu [2][]float64
		for round := range min(l.rounds, mostRounds) {
			state := filepath.Join(l.scratch, fmt.Sprint("state-", filepath.Base(dir), "-", round))
			for i := range wall {
				took, used, err := l.timeFix(ctx, dir, state, 1001+2*round+i)
				if err != nil {
					return nil, err
				}
				wall[i], cpu[i] = append(wall[i], took.Seconds()), append(cpu[i], used.Seconds())
			}
			// Go's module cache, for one, leaves folders that cannot be written.
			if err := finish(l.asCaller(ctx, dir, `chmod -R u+rwX "$0"; rm -r "$0"`, state), nil); err != nil {
				return nil, err
			}
		}
		row := []string{project.name}
		for _, samples := range [][2][]float64{wall, cpu} {
			first, later := median(samples[0]), median(samples[1])
			row = append(row, figure(first, "s"), figure(later, "s"), fmt.Sprintf("%.2f", first/later))
		}
		results = append(results, row)
	}
	return results, nil
}

// asCaller returns a shell script that has the caller's environment, with uv added. Its arguments start at $0.
func (l *lab) asCaller(ctx context.Context, dir, script string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "sh", append([]string{"-ec", script}, args...)...)
	managers, _ := filepath.EvalSymlinks(filepath.Join(l.source, ".tools", "managers", "bin")) // Else PATH must do.
	cmd.Dir, cmd.WaitDelay = dir, time.Second
	cmd.Env = append(os.Environ(), "PATH="+os.Getenv("PATH")+":"+managers, "GIT_CONFIG_GLOBAL="+os.DevNull,
		"GIT_AUTHOR_NAME=Bench", "GIT_AUTHOR_EMAIL=bench@example.com",
		"GIT_COMMITTER_NAME=Bench", "GIT_COMMITTER_EMAIL=bench@example.com")
	return cmd
}

func (l *lab) build(ctx context.Context, project builtProject) (string, error) {
	dir, err := os.MkdirTemp(l.scratch, "built-")
	if err != nil {
		return "", err
	}
	project.files[".gitignore"] = "node_modules\ntarget\n.venv\n__pycache__\n"
	if err := writeFiles(dir, project.files); err != nil {
		return "", err
	}
	return dir, finish(l.asCaller(ctx, dir, project.build+"; git init -q; git add -A; git commit -qm start"), nil)
}

func writeFiles(dir string, files map[string]string) error {
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			return err
		}
	}
	return nil
}

// timeFix commits a test that wants a new answer, and times the task that gives it. No earlier result can be reused.
func (l *lab) timeFix(ctx context.Context, dir, state string, answer int) (wall, cpu time.Duration, err error) {
	edit := fmt.Sprintf("sed -i -E 's/1[0-9]{3}/%d/'", answer)
	if err := finish(l.asCaller(ctx, dir, edit+" $(git ls-files '*test*'); git commit -qam next"), nil); err != nil {
		return 0, 0, err
	}
	const task = `TEMPER_HOME=$1 "$0" run "Give the answer" --sandbox=native --max-iterations 1 --agent-command "$2" ` +
		`>"$1.out"; grep "completed and verified" "$1.out"`
	cmd := l.asCaller(ctx, dir, task, l.temper().program[0], state,
		edit+" answer.*; echo '<promise>COMPLETE</promise>'")
	start := time.Now()
	if err := finish(cmd, nil); err != nil {
		return 0, 0, err
	}
	return time.Since(start), cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(), nil
}
