// Package exam gives the loop its examiner: an agent that writes tests for a goal without seeing the work.
//
// Of the work, only signatures reach the examiner. Of what the examiner does, only new test files are kept, and those
// run in a hidden checkout. docs/exam.md has the rules.
package exam

import (
	"context"
	"fmt"
	"strings"
	"unicode/utf8"

	"temper/internal/agent"
	"temper/internal/app/scope"
	"temper/internal/code"
	"temper/internal/git"
	"temper/internal/judge"
	"temper/internal/task"
	"temper/internal/workspace"
)

// maxExam bounds an exam's files together, since they are stored with the task.
const maxExam = 256 << 10

// An Examiner is the engine.Examiner of one task.
type Examiner struct {
	Scope *scope.Project
	// Agents has one for each of the task's models.
	Agents map[string]agent.Agent
	// Folder is what the agents' folder needs to know, and Checkout the same for that of the checks.
	Folder   workspace.Config
	Checkout func() (workspace.Config, error)
	// Judge is one of the task's, with no Site.
	Judge judge.Judge

	// worktree is held from Begin until Collect.
	worktree *workspace.Worktree
}

// Signatures returns the declarations that the work adds or changes outside its tests, file by file.
func (e *Examiner) Signatures(ctx context.Context, work task.Snapshot) (string, error) {
	repo, stacks := e.Scope.Checkout.Repo, e.Scope.Stacks
	tree, err := e.Judge.WithoutOwnTests(ctx, work)
	if err != nil {
		return "", err
	}
	changes, err := repo.Diff(ctx, string(e.Judge.Origin.Base), tree)
	if err != nil {
		return "", fmt.Errorf("list what the work changes: %w", err)
	}
	var sources []git.Change
	var versions []git.Entry
	for _, change := range changes {
		if stacks.IsSource(change.Path) {
			sources, versions = append(sources, change), append(versions, change.Old, change.New)
		}
	}
	texts, err := repo.Blobs(ctx, versions...)
	if err != nil {
		return "", fmt.Errorf("read what the work changes: %w", err)
	}
	var files []string
	for _, change := range sources {
		var lines []string
		if syntax, known := stacks.SyntaxOf(change.Path); known {
			before, after := syntax.Read(change.Path, texts[change.Old.ID]), syntax.Read(change.Path,
				texts[change.New.ID])
			lines = code.Edit{Before: before, After: after}.Signatures()
		}
		heading := change.Path
		switch {
		case !change.New.Exists():
			heading += " (removed)"
		case !change.Old.Exists():
			heading += " (new)"
		case len(lines) == 0:
			continue
		}
		files = append(files, strings.Join(append([]string{heading}, lines...), "\n    "))
	}
	return task.Printable(strings.Join(files, "\n\n")), nil
}

// Begin takes a sealed worktree, and sets the base up in it.
func (e *Examiner) Begin(ctx context.Context) (err error) {
	e.worktree, err = e.Scope.Checkout.Sealed(ctx, e.Folder)
	if err != nil {
		return fmt.Errorf("take a folder for the examiner: %w", err)
	}
	if err := e.worktree.Restore(ctx, e.Judge.Origin.Base); err != nil {
		e.worktree.Close()
		return fmt.Errorf("give the examiner the base: %w", err)
	}
	return nil
}

// Turn has the task's agent work in that worktree.
func (e *Examiner) Turn(ctx context.Context, turn task.Turn) (task.Reply, error) {
	return e.Agents[turn.Model].Turn(ctx, e.worktree, turn)
}

// Collect returns the new test files, masked, and gives the worktree back without them.
func (e *Examiner) Collect(ctx context.Context) (map[string]string, error) {
	defer e.worktree.Close()
	written, err := e.worktree.Snapshot(ctx)
	if err == nil {
		err = e.worktree.Reset(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("take what the examiner wrote: %w", err)
	}
	entries, err := e.Judge.NewTestFiles(ctx, written)
	if err != nil {
		return nil, err
	}
	texts, err := e.Scope.Checkout.Repo.Blobs(ctx, entries...)
	if err != nil {
		return nil, fmt.Errorf("read the exam: %w", err)
	}
	files, size := map[string]string{}, 0
	for _, entry := range entries {
		text := texts[entry.ID]
		if !utf8.ValidString(text) || strings.ContainsRune(text, 0) || size+len(text) > maxExam {
			e.Judge.Report(task.Event{
				Kind: task.EventNotice, Text: entry.Path + " is left out of the exam, which takes up to 256 KB of text",
			})
			continue
		}
		files[entry.Path], size = e.Scope.Mask(text), size+len(text)
	}
	return files, nil
}

// Grade runs the exam in a hidden checkout, with the open checks that gave the verdict.
func (e *Examiner) Grade(ctx context.Context, exam task.Exam, verdict *task.Verdict) (task.ExamResult, error) {
	config, err := e.Checkout()
	if err != nil {
		return task.ExamResult{}, err
	}
	hidden := e.Judge
	hidden.Spec = hidden.Spec.Ran(verdict)
	hidden.Site, err = e.Scope.Checkout.HiddenCheckout(ctx, config, e.Scope.Paths.Cache)
	if err != nil {
		return task.ExamResult{}, fmt.Errorf("take a folder for the exam: %w", err)
	}
	defer hidden.Site.Close()
	return hidden.Examine(ctx, exam, verdict.Tree)
}
