package committer

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"temper/internal/git"
	"temper/internal/lazy"
	"temper/internal/proc"
	"temper/internal/stack"
	"temper/internal/task"
)

// hooks are those that git commit would run before it commits.
type hooks struct {
	dir string
	// texts has each one that is installed, by its name.
	texts map[string]string
}

// A Refusal is a hook that has failed.
type Refusal struct {
	Hook, Output string
	// OfMessage is true where it has refused a message, and no commit is a person's.
	OfMessage bool
}

func (r *Refusal) Error() string {
	return strings.TrimSpace("your " + r.Hook + " hook refuses it\n" + r.Output)
}

func findHooks(ctx context.Context, repo git.Repo) (h hooks, err error) {
	// Temper turns hooks off for its own calls of git, with a setting whose scope is the command.
	scoped, _ := repo.List(ctx, "config", "-z", "--show-scope", "--type=path", "--get-all", "core.hooksPath")
	for pair := range slices.Chunk(scoped, 2) {
		if pair[0] != "command" {
			h.dir = pair[1]
		}
	}
	if h.dir == "" {
		h.dir, err = commonDir(ctx, repo)
		h.dir = filepath.Join(h.dir, "hooks")
	} else if !filepath.IsAbs(h.dir) {
		h.dir = filepath.Join(repo.WorkTree, h.dir)
	}
	h.texts = map[string]string{}
	for _, name := range []string{"pre-commit", "prepare-commit-msg", "commit-msg"} {
		if _, notRunnable := exec.LookPath(filepath.Join(h.dir, name)); notRunnable != nil {
			continue
		}
		text, _ := os.ReadFile(filepath.Join(h.dir, name)) // It is read only to see what it uses.
		if filepath.Base(h.dir) == "_" {
			// Husky's hooks only call those of the same name in the folder above.
			text, _ = os.ReadFile(filepath.Join(h.dir, "..", name))
		}
		h.texts[name] = string(text)
	}
	return h, err
}

func commonDir(ctx context.Context, repo git.Repo) (string, error) {
	return repo.Run(ctx, "rev-parse", "--path-format=absolute", "--git-common-dir")
}

// run runs a hook, if it is installed, with the user's own environment.
func (h hooks) run(ctx context.Context, s scratch, name string, args ...string) error {
	if _, installed := h.texts[name]; !installed {
		return nil
	}
	// Like git, the shell takes a file without a #! line for a script.
	argv := append([]string{"-c", `"$0" "$@"`, filepath.Join(h.dir, name)}, args...)
	cmd, output := exec.CommandContext(ctx, "/bin/sh", argv...), &proc.Tail{Max: task.MaxFindings}
	env := s.repo.Env.With(proc.Env{"GIT_EDITOR": ":", "PWD": s.repo.WorkTree})
	for _, name := range []string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"} {
		delete(env, name)
	}
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = s.repo.WorkTree, env.List(), output, output, time.Second
	switch err := cmd.Run(); {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.As(err, new(*exec.ExitError)):
		return &Refusal{Hook: name, Output: output.String()}
	case err != nil && !errors.Is(err, exec.ErrWaitDelay):
		return fmt.Errorf("run your %s hook: %w", name, err)
	}
	return nil
}

// onMessage returns a message as the hooks for those have left it.
func (h hooks) onMessage(ctx context.Context, s scratch, message string) (string, error) {
	file := filepath.Join(s.repo.GitDir, "COMMIT_EDITMSG")
	if err := os.WriteFile(file, []byte(message+"\n"), 0o600); err != nil {
		return "", err
	}
	if err := h.run(ctx, s, "prepare-commit-msg", file, "message"); err != nil {
		return "", err
	}
	if err := h.run(ctx, s, "commit-msg", file); err != nil {
		return "", err
	}
	text, err := os.ReadFile(file)
	return strings.TrimSpace(string(text)), err
}

// mention matches a path, after the word that would run it if there is one.
var mention = lazy.Regexp(`(?m)(\b(?:\w*sh|python3?|node|tsx|ruby|perl|source|run) +|^\s*\. +)?["']?` +
	`(?:\$\{?\w+\}?/|\$\([^)]*\)/)?([\w./-]+)`)

// settingsOf returns patterns for the files from which a runner takes its commands.
func settingsOf(program string) []string {
	return map[string][]string{
		"npm": {"package.json", ".npmrc"}, "npx": {"package.json", ".npmrc"}, "pnpm": {"package.json", ".pnpmfile.*"},
		"eslint": {".eslintrc*", "eslint.config.*"}, "prettier": {".prettierrc*", "prettier.config.*"},
		"yarn": {"package.json", ".yarnrc*"}, "bun": {"package.json"}, "make": {"*[Mm]akefile", "*.mk"},
		"just": {"*[Jj]ustfile"}, "lint-staged": {"package.json", ".lintstagedrc*", "lint-staged.config.*"},
		"commitlint": {".commitlintrc*", "commitlint.config.*"}, "lefthook": {"*lefthook*"},
		"pre-commit": {".pre-commit-config.y*ml"}, "overcommit": {".overcommit.yml"},
	}[program]
}

// editedParts returns the changes between a commit and a tree to files that say what the hooks do: the hooks
// themselves, the scripts that they call however deep or find in a folder that they name, the settings of the runners
// that they start, and what would take the place of an ignored file, such as an installed tool.
func (h hooks) editedParts(
	ctx context.Context, repo git.Repo, since, tree string, ignored []string,
) ([]git.Change, error) {
	base, err := repo.TreeOf(ctx, since)
	if err != nil {
		return nil, err
	}
	files, isPart := repo.Files(ctx, base), map[string]bool{}
	isNamed, isIgnored := map[string]bool{}, map[string]bool{}
	for _, name := range ignored {
		isIgnored[path.Clean(name)] = true
	}
	var texts, settings []string
	add := func(file string) {
		if !isPart[file] {
			isPart[file], texts = true, append(texts, files.Read(file))
		}
	}
	for _, text := range h.texts {
		texts = append(texts, text)
	}
	for i := 0; i < len(texts); i++ {
		for _, found := range mention().FindAllStringSubmatch(texts[i], -1) {
			word := path.Clean(found[2])
			settings, isNamed[word] = task.Union(settings, settingsOf(path.Base(word))), true
			if filepath.IsLocal(word) && (files.Stat(word).Mode == "100755" || found[1] != "" && !files.IsDir(word)) {
				add(word)
			}
		}
		for _, entry := range files.List(".") {
			if entry.IsFile() && stack.MatchAny(entry.Path, settings...) {
				add(entry.Path)
			}
		}
	}
	changes, err := repo.Diff(ctx, base, tree)
	dir, _ := filepath.Rel(repo.WorkTree, strings.TrimSuffix(h.dir, "/_")) // One elsewhere holds no file of the change.
	return slices.DeleteFunc(changes, func(change git.Change) bool {
		isScript := change.New.Mode == "100755" || path.Ext(change.Path) == ".sh"
		return !isPart[change.Path] && !stack.MatchAny(path.Base(change.Path), settings...) &&
			!strings.HasPrefix(change.Path, dir+"/") && !liesIn(isIgnored, change.Path) &&
			(!isScript || !liesIn(isNamed, change.Path))
	}), errors.Join(err, files.Err())
}

// liesIn reports whether a set has a file, or a folder above it other than the top.
func liesIn(set map[string]bool, file string) bool {
	return file != "." && (set[file] || liesIn(set, path.Dir(file)))
}
