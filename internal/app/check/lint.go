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

	"temper/internal/app/catalog"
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
	// NewSince, if set, is a revision. What was already found where the current branch left it is not reported.
	NewSince string
	// Within, if set, is a folder. Whatever a link leads to outside it is left out.
	Within string
}

// A LintReport names files as they are reached from the current folder.
type LintReport struct {
	lint.Report
	Tools []outside.Check `json:"tools"`
	// Excluded are the files that were named, and that the settings leave out.
	Excluded []string `json:"excluded,omitempty"`
	// Old counts the findings that NewSince leaves out.
	Old int `json:"old,omitempty"`
}

// Lint checks config files. It writes nothing to the project.
func Lint(ctx context.Context, c scope.Caller, r LintRequest) (report LintReport, err error) {
	l, err := newLinter(ctx, c, r)
	if err != nil {
		return report, err
	}
	// Paths start at the root, so that a file is known by the folders above it wherever Temper is run.
	root := os.DirFS("/")
	named, found, err := l.discover(ctx, r.Paths)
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
	excluded := slices.DeleteFunc(slices.Clone(named), func(name string) bool { return !l.exclusions.Excludes(name) })
	named, found = slices.DeleteFunc(named, l.exclusions.Excludes), slices.DeleteFunc(found, l.exclusions.Excludes)
	report, err = l.run(ctx, root, named, found)
	if err != nil {
		return report, err
	}
	report.Report, report.Excluded = l.exclusions.Apply(report.Report), excluded
	if r.NewSince != "" {
		err = l.dropOld(ctx, &report, r.NewSince)
	}
	makeRelative(c, &report, l.here)
	return report, err
}

// A linter is what one request to lint works with. Its paths start at the file system's root.
type linter struct {
	scope.Caller
	// here is the current folder, and project the one that it is in.
	here       string
	project    *workspace.Project
	exclusions lint.Exclusions
	// definitions are the folders that the settings name for those of custom resources.
	definitions []fs.FS
	// tools is nil where the formats' own programs are left out.
	tools *outside.Runner
}

func newLinter(ctx context.Context, c scope.Caller, r LintRequest) (l linter, err error) {
	l.Caller = c
	if r.As != "" {
		l.Formats, err = lintAs(c, r.As)
		if err != nil {
			return l, err
		}
	}
	l.here, err = filepath.EvalSymlinks(c.Dir)
	if err != nil {
		return l, err
	}
	l.project, err = workspace.Find(ctx, c.Env, l.here, "", c.Stacks)
	if err != nil {
		return l, err
	}
	// The store stays closed. With no home folder, the user has no settings and no toolchain.
	u := &scope.User{Caller: c, Checkout: l.project}
	paths, homeless := config.UserPaths(c.Env)
	if homeless == nil {
		u.Paths, err = c.WithProfile(paths)
		c.Env = catalog.WithToolchain(u, c.Env)
	}
	if err != nil {
		return l, err
	}
	settings, err := config.Load(u.Paths, u.OpenFile, l.project.From, c.ConfigFile)
	l.exclusions, l.definitions = settings.LintExclusions(), definitions(l.project.Root, &settings)
	l.exclusions.Dir = filepath.Join(l.project.Root, l.exclusions.Dir)[1:]
	if !r.NoTools {
		l.tools = &outside.Runner{Env: c.Env, Confine: confineLinter(ctx, c), Trusted: trustsCode(ctx, c)}
	}
	return l, err
}

// run lints the files that were named, and those that were found in folders.
func (l linter) run(ctx context.Context, root fs.FS, named, found []string) (report LintReport, err error) {
	paths := slices.Concat(named, found)
	root = inProjects(ctx, l.Caller, root, paths, l.definitions)
	report.Report, err = lint.Run(ctx, l.Formats, root, paths)
	if err != nil {
		return report, err
	}
	var more lint.Report
	report.Tools = []outside.Check{}
	if l.tools != nil {
		tools := *l.tools
		tools.Files, tools.Root, tools.Formats = root, "/", l.Formats
		report.Tools, more, err = tools.Run(ctx, report.Report)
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
	more.Add(lint.Report{Findings: strangers.Findings, Ignored: strangers.Ignored})
	report.Add(more)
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
func (l linter) discover(ctx context.Context, paths []string) (named, found []string, err error) {
	if len(paths) == 0 {
		paths = []string{"."}
	}
	for _, given := range paths {
		name := filepath.Clean(given)
		if !filepath.IsAbs(name) {
			name = filepath.Join(l.here, name)
		}
		info, err := os.Stat(name)
		if failure, ok := errors.AsType[*fs.PathError](err); ok {
			return nil, nil, task.Invalid(fmt.Sprintf("cannot read %s: %v", given, failure.Err), "")
		}
		switch {
		case info.Mode().IsRegular():
			named = append(named, name[1:])
		case info.IsDir():
			within, err := l.lintable(ctx, name)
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

func (l linter) lintable(ctx context.Context, dir string) (_ []string, err error) {
	project := l.project
	if dir != l.here {
		project, err = workspace.Find(ctx, l.Env, dir, "", l.Stacks)
		if err != nil {
			return nil, err
		}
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
	alone := workspace.Project{Root: dir, From: ".", Stacks: l.Stacks, User: git.Repo{WorkTree: dir, Env: l.Env}}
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
	for i, name := range report.Excluded {
		report.Excluded[i] = local(name)
	}
	shown := func(f lint.Finding) lint.Finding {
		f.Path, f.Message, f.Hint = local(f.Path), masker().Mask(f.Message), masker().Mask(f.Hint)
		return f
	}
	for i, f := range report.Findings {
		report.Findings[i] = shown(f)
	}
	for i, f := range report.Ignored {
		report.Ignored[i] = lint.Ignored{Finding: shown(f.Finding), Reason: masker().Mask(f.Reason)}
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
