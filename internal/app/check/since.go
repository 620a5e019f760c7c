package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"temper/internal/git"
	"temper/internal/lint"
	"temper/internal/proc"
	"temper/internal/task"
	"temper/internal/textfile"
)

// dropOld takes out of a report what the same checks find where the current branch left a revision.
func (l linter) dropOld(ctx context.Context, report *LintReport, revision string) error {
	base, err := l.forkPoint(ctx, revision)
	if err != nil || len(report.Findings) == 0 {
		return err
	}
	scratch, err := os.MkdirTemp("", "temper-since-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	earlier := earlierTree{root: l.project.Root, copy: filepath.Join(scratch, filepath.Base(l.project.Root))}
	if err := earlier.checkOut(ctx, l.project.User, base); err != nil {
		return err
	}
	var paths []string
	for _, file := range report.Files {
		paths = append(paths, earlier.pathOf(file.Path))
	}
	for _, f := range report.Findings {
		paths = append(paths, earlier.pathOf(f.Path))
	}
	if l.tools != nil {
		tools, trusted := *l.tools, l.tools.Trusted
		tools.Trusted = func(string) bool { return trusted(earlier.root) }
		l.tools = &tools
	}
	old, err := l.run(ctx, os.DirFS("/"), task.Union(paths), nil)
	all := len(report.Findings)
	report.Findings = earlier.newAmong(report.Findings, old.Findings)
	report.Old = all - len(report.Findings)
	return err
}

// forkPoint returns the last commit that a revision shares with the current one.
func (l linter) forkPoint(ctx context.Context, revision string) (string, error) {
	if !l.project.InGit {
		return "", task.Invalid("--new-since needs a git repository", "")
	}
	const try = "fetch it; in CI, check out the whole history"
	commit, err := l.project.User.Resolve(ctx, revision+"^{commit}")
	if err != nil {
		return "", err
	} else if commit == "" {
		return "", task.Invalid(fmt.Sprintf("there is no revision %q", revision), try)
	}
	base, err := l.project.User.Run(ctx, "merge-base", commit, "HEAD")
	if git.Exited(err, 1) {
		err = task.Invalid(revision+" shares no commit with this branch", try)
	}
	return base, err
}

// An earlierTree is a copy of a project as it was.
type earlierTree struct {
	root, copy string
	// renamed holds the earlier names of files by their present ones, both from the project's top.
	renamed map[string]string
}

// checkOut fills the copy, and leaves the repository as it is.
func (e *earlierTree) checkOut(ctx context.Context, repo git.Repo, commit string) error {
	moves, err := repo.List(ctx, "diff", "-z", "--name-status", "--find-renames", "--diff-filter=R", commit, "--")
	if err != nil {
		return err
	}
	e.renamed = map[string]string{}
	for move := range slices.Chunk(moves, 3) {
		e.renamed[move[2]] = move[1]
	}
	repo = repo.WithIndex(e.copy + ".index")
	repo.Env = repo.Env.With(proc.Env{"GIT_LFS_SKIP_SMUDGE": "1"})
	if _, err := repo.Run(ctx, "read-tree", "--no-sparse-checkout", commit); err != nil {
		return err
	}
	_, err = repo.Run(ctx, "checkout-index", "--all", "--prefix", e.copy+"/")
	// Checks tell a repository's top by this folder.
	return errors.Join(err, os.MkdirAll(filepath.Join(e.copy, ".git"), 0o700))
}

// pathOf returns where a file of the project is in the copy. Like a report's, both paths lack their first slash.
func (e earlierTree) pathOf(name string) string {
	name, within := strings.CutPrefix("/"+name, e.root+"/")
	if !within {
		name = "/.git" + name // Nothing is there.
	}
	return filepath.Join(e.copy, cmp.Or(e.renamed[name], name))[1:]
}

// newAmong returns the present findings that have no twin among the old ones. A twin on a line that reads the same
// comes first, so that of two like findings it is the added one that stays.
func (e earlierTree) newAmong(present, old []lint.Finding) []lint.Finding {
	lines := map[string][]string{}
	lineOf := func(f lint.Finding) string {
		if lines[f.Path] == nil {
			text, _ := textfile.Read("/"+f.Path, lint.MaxMegabytes) // Then all its lines read the same.
			lines[f.Path] = strings.Split(text, "\n")
		}
		return strings.TrimSpace(lines[f.Path][min(f.Line, len(lines[f.Path]))-1])
	}
	type twin struct{ path, identity string }
	twinOf := func(path string, f lint.Finding) twin {
		return twin{path, strings.ReplaceAll(f.Identity(), e.copy[1:], e.root[1:])}
	}
	type placed struct {
		twin
		line string
	}
	left, leftOnLine := map[twin]int{}, map[placed]int{}
	for _, f := range old {
		// A file that was not checked to its end may hide any new fault.
		if !f.Unchecked() {
			left[twinOf(f.Path, f)]++
			leftOnLine[placed{twinOf(f.Path, f), lineOf(f)}]++
		}
	}
	present = slices.DeleteFunc(present, func(f lint.Finding) bool {
		key := placed{twinOf(e.pathOf(f.Path), f), lineOf(f)}
		leftOnLine[key]--
		if leftOnLine[key] >= 0 {
			left[key.twin]--
		}
		return leftOnLine[key] >= 0
	})
	return slices.DeleteFunc(present, func(f lint.Finding) bool {
		key := twinOf(e.pathOf(f.Path), f)
		left[key]--
		return left[key] >= 0
	})
}
