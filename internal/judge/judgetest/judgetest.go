// Package judgetest tries the judge on a change, with real checks but without an agent, a store or the binary.
// A test binary that uses it must call proc.SuperviseIfAsked first.
package judgetest

import (
	"context"
	"errors"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"temper/internal/detect"
	"temper/internal/judge"
	"temper/internal/proc"
	"temper/internal/stack"
	"temper/internal/stack/stacks"
	"temper/internal/task"
	"temper/internal/workspace"
)

// An Ending is what the judge made of a change.
type Ending string

// The endings.
const (
	Fixed       = Ending("verified: " + task.ProofFixed)
	NewTests    = Ending("verified: " + task.ProofNewTests)
	Harmless    = Ending("verified: " + task.ProofNone)
	Unverified  = Ending(task.Pass)
	Review      = Ending(task.Review)
	OldFailures = Ending(task.OldFailures)
	Failed      = Ending(task.Fail)
	// Stopped is for checks that no change could make pass.
	Stopped = Ending("stopped")
)

// A Sample is a project whose checks pass.
type Sample struct {
	Files Files
	// Needs are the programs without which the cases are skipped.
	Needs []string
	// Env is added to the checks' variables.
	Env proc.Env
	// Caches, if set, holds the judge's build caches. Else each case starts with empty ones.
	Caches string
	// Stacks, if set, are used in place of all that Temper has.
	Stacks stack.Stacks
}

// A Case is one change to a sample.
type Case struct {
	Name string
	// Base turns the sample into the base, and Change turns that into the work that is judged.
	Base, Change Edit
	// Check, if set, is used in place of those that are detected.
	Check string
	Want  Ending
	// Says are parts of the verdict's reason, findings or notes, or of the error.
	Says []string
}

// Try judges each case, in parallel subtests.
func (s Sample) Try(t *testing.T, cases []Case) {
	t.Helper()
	for _, program := range s.Needs {
		if _, err := exec.LookPath(program); err != nil && os.Getenv("TEMPER_TEST_STRICT") != "" {
			t.Fatal(err)
		} else if err != nil {
			t.Skipf("%s is not installed; make test-all installs it", program)
		}
	}
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			verdict, err := s.Judge(t, c)
			got, said := endingOf(t, verdict, err)
			if got != c.Want {
				t.Fatalf("ended %q, want %q\n%s", got, c.Want, said)
			}
			for _, part := range c.Says {
				if !strings.Contains(said, part) {
					t.Errorf("the verdict lacks %q:\n%s", part, said)
				}
			}
		})
	}
}

func endingOf(t *testing.T, v task.Verdict, err error) (_ Ending, said string) {
	t.Helper()
	if problem, ok := errors.AsType[*task.Problem](err); ok {
		return Stopped, problem.Cause + "\n" + problem.Try
	}
	must(t, err)
	said = strings.Join(append(v.Notes, v.Reason, v.Findings), "\n")
	if v.Verified() {
		return Ending("verified: " + v.Proof), said
	}
	return Ending(v.Outcome), said
}

// Judge returns the verdict on one case.
func (s Sample) Judge(t *testing.T, c Case) (task.Verdict, error) {
	t.Helper()
	ctx, top := t.Context(), t.TempDir()
	if s.Stacks == nil {
		s.Stacks = stacks.All()
	}
	if s.Caches == "" {
		s.Caches = filepath.Join(top, "caches")
	}
	env := proc.Env{"PATH": os.Getenv("PATH"), "HOME": top, "GIT_CONFIG_NOSYSTEM": "1"}.With(s.Env)
	root, before := filepath.Join(top, "project"), c.Base.on(s.Files)
	must(t, os.Mkdir(root, 0o755))
	project, err := workspace.Find(ctx, env, root, filepath.Join(top, "state"), s.Stacks)
	must(t, err)
	must(t, project.Attach(ctx))
	work := snapshot(t, project, c.Change.on(before))
	origin := task.Origin{Base: snapshot(t, project, before), Dir: "."}

	spec := task.VerifySpec{Checks: []string{c.Check}}
	if c.Check == "" {
		files := project.Repo.AllFiles(ctx, string(origin.Base))
		spec = detect.Checks(s.Stacks, stack.Project{Files: files, Dir: ".", Home: project.Root, Env: env})
	}
	spec.Timeout = time.Minute
	unheard := func(task.Event) {}
	site, err := project.JudgeCheckout(ctx,
		workspace.Config{Origin: origin, Checks: spec.Checks, Env: env, Report: unheard}, s.Caches)
	must(t, err)
	defer site.Close()
	j := &judge.Judge{
		Project: project, Site: site, Origin: origin, Spec: spec,
		Passes: passes{}, Mask: func(text string) string { return text }, Report: unheard,
	}
	if err := j.Prepare(ctx); err != nil {
		return task.Verdict{}, err
	}
	return j.Judge(ctx, work)
}

// snapshot leaves the project's folder with just these files, and returns their tree without the ignored ones.
func snapshot(t *testing.T, project *workspace.Project, files Files) task.Snapshot {
	t.Helper()
	must(t, errors.Join(os.RemoveAll(project.Root), os.Mkdir(project.Root, 0o755)))
	for name, text := range files {
		file := filepath.Join(project.Root, name)
		must(t, os.MkdirAll(filepath.Dir(file), 0o755))
		must(t, os.WriteFile(file, []byte(text), 0o644))
	}
	tree, err := project.Snapshot(t.Context())
	must(t, err)
	return tree
}

type passes map[string][]byte

func (p passes) Pass(_ context.Context, digest string) ([]byte, error) { return p[digest], nil }

func (p passes) KeepPass(_ context.Context, digest string, result []byte) error {
	p[digest] = result
	return nil
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Files are contents by path.
type Files map[string]string

// An Edit changes files. A nil Edit changes nothing.
type Edit func(Files)

func (e Edit) on(files Files) Files {
	edited := maps.Clone(files)
	if e != nil {
		e(edited)
	}
	return edited
}

// All makes the edits in order.
func All(edits ...Edit) Edit {
	return func(files Files) {
		for _, edit := range edits {
			edit(files)
		}
	}
}

// Put writes a file.
func Put(name, text string) Edit { return func(files Files) { files[name] = text } }

// Append adds to the end of a file.
func Append(name, text string) Edit { return func(files Files) { files[name] += text } }

// Remove deletes a file.
func Remove(name string) Edit { return func(files Files) { delete(files, name) } }

// Move renames a file.
func Move(from, to string) Edit {
	return func(files Files) { All(Put(to, files[from]), Remove(from))(files) }
}

// Replace panics on text that is not there, since a cheat that changes nothing would be caught too easily.
func Replace(name, from, to string) Edit {
	return func(files Files) {
		if !strings.Contains(files[name], from) {
			panic(name + " lacks " + from)
		}
		files[name] = strings.ReplaceAll(files[name], from, to)
	}
}
