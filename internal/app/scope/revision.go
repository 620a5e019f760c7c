package scope

import (
	"context"
	"io"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"temper/internal/config"
	"temper/internal/git"
	"temper/internal/proc"
	"temper/internal/task"
)

// A Revision is commits of a repository, to work on in place of the files in a folder.
type Revision struct {
	// Dir is a clone that has the commits.
	Dir string
	// Commit is what tasks start from, and Settings the commit whose settings and instructions count.
	Commit, Settings string
	// Variables are the repository's own, for its commands.
	Variables proc.Env
	// Services lets its services start on a server.
	Services bool
}

// At returns the User for work on a revision, with nobody to ask. Its checkout has snapshots.
func (u *User) At(ctx context.Context, r Revision, event func(task.Event)) (*User, error) {
	c := u.Unattended(event)
	c.Dir = r.Dir
	at, err := u.For(ctx, c)
	if err != nil {
		return nil, err
	}
	at.Revision = &r
	return at.In(at.Checkout), at.Checkout.Attach(ctx)
}

// variables returns the revision's, but for those that would steer the shell, git, Docker or an agent.
func (r *Revision) variables() proc.Env {
	if r == nil {
		return nil
	}
	names := []string{"PATH", "HOME", "SHELL", "ENV", "BASH_ENV", "IFS", "TMPDIR", "NODE_OPTIONS"}
	prefixes := []string{
		"LD_", "DYLD_", "GIT_", "SSL_", "XDG_", "DOCKER_", "COMPOSE_", "TEMPER_",
		"ANTHROPIC_", "CLAUDE_", "OPENAI_", "CODEX_", "GEMINI_", "OPENCODE_",
	}
	env := maps.Clone(r.Variables)
	maps.DeleteFunc(env, func(name, _ string) bool {
		return slices.Contains(names, name) || strings.HasSuffix(strings.ToUpper(name), "_PROXY") ||
			slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
	})
	return env
}

// SettingsIn returns a tree as the place to read settings from.
func SettingsIn(files *git.Files) config.Source {
	return func(name string) (io.ReadCloser, error) {
		isFile := files.Stat(name).IsFile()
		if err := files.Err(); err != nil {
			return nil, err
		}
		if !isFile {
			return nil, fs.ErrNotExist
		}
		return io.NopCloser(strings.NewReader(files.Read(name))), files.Err()
	}
}
