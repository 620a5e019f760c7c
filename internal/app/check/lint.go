package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"temper/internal/app/scope"
	"temper/internal/config"
	"temper/internal/git"
	"temper/internal/lint"
	"temper/internal/lint/outside"
	"temper/internal/lint/yml"
	"temper/internal/sandbox"
	"temper/internal/secret"
	"temper/internal/task"
	"temper/internal/workspace"
)

// A LintRequest says what to lint.
type LintRequest struct {
	// Paths are files and folders. None means the current folder.
	Paths []string
	// As, if set, is the format of every file that Paths names.
	As string
	// NoTools leaves out the formats' own programs.
	NoTools bool
	// Within, if set, is a folder. Whatever a link leads to outside it is left out.
	Within string
}

// A LintReport names files as they are reached from the current folder.
type LintReport struct {
	lint.Report
	Tools []outside.Check `json:"tools"`
}

// Lint checks config files. It writes nothing to the project.
func Lint(ctx context.Context, c scope.Caller, r LintRequest) (report LintReport, err error) {
	formats := c.Formats
	if r.As != "" {
		formats, err = lintAs(c, r.As)
		if err != nil {
			return report, err
		}
	}
	here, err := filepath.EvalSymlinks(c.Dir)
	if err != nil {
		return report, err
	}
	// Paths start at the root, so that a file is known by the folders above it wherever Temper is run.
	root := os.DirFS("/")
	named, found, err := discover(ctx, c, here, r.Paths)
	if err != nil {
		return report, err
	}
	if r.Within != "" {
		confined := confinedFS{r.Within}
		root, found = confined, slices.DeleteFunc(found, func(name string) bool { return !confined.holds(name) })
	}
	if r.As != "" && len(found) > 0 {
		return report, task.Invalid("--as is for files, and not for folders", "name each file")
	}
	report.Report, err = lint.Run(ctx, formats, root, slices.Concat(named, found))
	if err != nil {
		return report, err
	}
	var more lint.Report
	report.Tools = []outside.Check{}
	if !r.NoTools {
		runner := outside.Runner{Env: c.Env, Confine: confineLinter(ctx, c), Trusted: trustsCode(ctx, c)}
		report.Tools, more.Findings, err = runner.Run(ctx, report.Report)
		if err != nil {
			return report, err
		}
	}
	named = slices.DeleteFunc(named, func(name string) bool {
		_, linted := slices.BinarySearchFunc(report.Files, name, func(f lint.Linted, name string) int {
			return cmp.Compare(f.Path, name)
		})
		return linted
	})
	strangers, err := lint.Run(ctx, []lint.Format{lint.Format{Name: "unknown", Check: checkUnrecognised}.Assumed()},
		root, named)
	more.Findings = append(more.Findings, strangers.Findings...)
	report.Add(more)
	makeRelative(c, &report, here)
	return report, err
}

func lintAs(c scope.Caller, name string) ([]lint.Format, error) {
	var names []string
	for _, format := range c.Formats {
		names = append(names, format.Name)
		if format.Name == name {
			return []lint.Format{format.Assumed()}, nil
		}
	}
	return nil, task.Invalid(fmt.Sprintf("there is no config format %q", name),
		"--as with one of "+strings.Join(slices.Sorted(slices.Values(names)), ", "))
}

// checkUnrecognised keeps a file that was asked for from passing in silence.
func checkUnrecognised(f *lint.File) {
	f.Warn(1, "not-checked", "this is of no format that Temper knows, or is a template", "name its format with --as")
	if lint.HasSuffix(f.Path, yml.Extensions()...) && !yml.IsTemplate(f.Text) {
		yml.Parse(f, lint.Warning)
	}
}

// discover returns the files that were named, and those that are not ignored in the folders that were.
func discover(ctx context.Context, c scope.Caller, here string, paths []string) (named, found []string, err error) {
	if len(paths) == 0 {
		paths = []string{"."}
	}
	for _, given := range paths {
		name := filepath.Clean(given)
		if !filepath.IsAbs(name) {
			name = filepath.Join(here, name)
		}
		info, err := os.Stat(name)
		if failure, ok := errors.AsType[*fs.PathError](err); ok {
			return nil, nil, task.Invalid(fmt.Sprintf("cannot read %s: %v", given, failure.Err), "")
		}
		switch {
		case info.Mode().IsRegular():
			named = append(named, name[1:])
		case info.IsDir():
			within, err := lintable(ctx, c, name)
			found = append(found, within...)
			if err != nil {
				return nil, nil, err
			}
		default:
			return nil, nil, task.Invalid(given+" is neither a file nor a folder", "")
		}
	}
	return named, found, nil
}

func lintable(ctx context.Context, c scope.Caller, dir string) ([]string, error) {
	project, err := workspace.Find(ctx, c.Env, dir, "", c.Stacks)
	if err != nil {
		return nil, err
	}
	names, err := project.Files(ctx)
	var within []string
	for _, name := range names {
		if rest, ok := strings.CutPrefix(name, project.From+"/"); ok || project.From == "." {
			within = append(within, filepath.Join(dir, rest)[1:])
		}
	}
	if err != nil || len(within) > 0 || project.From == "." {
		return within, err
	}
	// The folder is itself ignored, but was asked for.
	alone := workspace.Project{Root: dir, From: ".", Stacks: c.Stacks, User: git.Repo{WorkTree: dir, Env: c.Env}}
	names, err = alone.Files(ctx)
	for _, name := range names {
		within = append(within, filepath.Join(dir, name)[1:])
	}
	return within, err
}

// makeRelative makes a report fit to show.
func makeRelative(c scope.Caller, report *LintReport, here string) {
	masker := sync.OnceValue(func() *secret.Masker { return scope.NewMasker(c) })
	local := func(name string) string {
		if relative, err := filepath.Rel(here, "/"+name); err == nil && !strings.HasPrefix(relative, "../../") {
			return relative
		}
		return "/" + name
	}
	for i, file := range report.Files {
		report.Files[i].Path = local(file.Path)
	}
	for i, f := range report.Findings {
		f.Path, f.Message, f.Hint = local(f.Path), masker().Mask(f.Message), masker().Mask(f.Hint)
		report.Findings[i] = f
	}
	for i, check := range report.Tools {
		report.Tools[i].Reason = masker().Mask(check.Reason)
	}
}

// confineLinter returns the way to a sandbox with no network.
func confineLinter(
	ctx context.Context, c scope.Caller,
) func(own, writable string, readable []string) (outside.Shell, error) {
	paths, pathsErr := config.UserPaths(c.Env)
	works := sync.OnceValue(func() error {
		if c.Env[scope.SandboxVariable] == task.SandboxOff {
			return errors.New("that is turned off")
		}
		if pathsErr != nil {
			return pathsErr
		}
		return sandbox.CheckNative(ctx, c.Env, paths.State)
	})
	return func(own, writable string, readable []string) (outside.Shell, error) {
		if err := works(); err != nil {
			return nil, err
		}
		return sandbox.Open(sandbox.Plan{
			SandboxSpec: task.SandboxSpec{Backend: task.SandboxNative, Network: task.NetworkNone, Read: readable},
			Env:         c.Env, Dir: own, Mounts: []sandbox.Mount{{Path: writable, Writable: true}},
			Hide: []string{paths.State, paths.Config}, Notice: func(string) {},
			Stacks: c.Stacks,
		})
	}
}

// trustsCode returns whether a folder is in the current project, and the user has trusted that as it stands.
func trustsCode(ctx context.Context, c scope.Caller) func(dir string) bool {
	trusted := sync.OnceValue(func() string { return trustedRoot(ctx, c) })
	return func(dir string) bool {
		root := trusted()
		if root == "" {
			return false
		}
		other, err := workspace.Find(ctx, c.Env, dir, "", c.Stacks)
		return err == nil && (other.Root == root || !other.InGit && sandbox.Within(root, other.Root))
	}
}

// trustedRoot returns the top of the caller's checkout if the user has trusted its settings, and else "".
func trustedRoot(ctx context.Context, c scope.Caller) string {
	u, err := scope.Peek(ctx, c)
	if err != nil || u.Store == nil {
		return ""
	}
	defer u.Close()
	settings, err := u.SettingsToTrust()
	if err != nil {
		return ""
	}
	if trusted, _ := u.Store.Trusts(ctx, u.Checkout.ID(), settings.TrustDigest()); !trusted {
		return ""
	}
	return u.Checkout.Root
}
