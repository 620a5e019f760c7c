// Package guard tells the code under test from what tests it.
//
// Guards are tests, their fixtures and helpers, runner and linter settings, and the scripts that
// a check runs. Some are whole files, and some are parts of one: a manifest's scripts, or the
// tests within a source file. Where a file's role is unclear it counts as a guard, since that
// mistake costs a review and the other one a wrong verdict.
//
// What is particular to a language comes from its stack.Guards and stack.Calls.
package guard

import (
	"cmp"
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"temper/internal/code"
	"temper/internal/git"
	"temper/internal/lazy"
	"temper/internal/stack"
	"temper/internal/task"
)

// A Survey is what one change did to the guards.
type Survey struct {
	// Changes are all that the change did, to guards or not.
	Changes []git.Change
	// Code are the edits to the code under test, and Tests those to the tests, where their language can be read.
	// Unread is true if there were too many to read them all.
	Code, Tests []code.Edit
	Unread      bool
	// Renames are the functions, types and values that only have another name, and Moves the files that functions
	// left. Titles are those of tests that have another. They only pair the names in reports.
	Renames, Moves, Titles []task.Rename
	// Paths are the files whose guards were added, edited or removed. TestFiles are those of them that are tests or
	// their data, and neither configure a check, nor run one, nor hold assertions for a type checker.
	Paths, TestFiles []string
	// Altered is true if one of them held tests on the base, or ran them.
	Altered bool
	// Restore puts the base's guards into the result, and Transplant the result's into the base.
	Restore, Transplant []git.Entry
	// TestsInNewCode is true if Transplant lacks some tests, because they stand within code that the base lacks.
	TestsInNewCode bool
	// Concerns are things in the code under test that would make any check pass.
	Concerns []string
	// Disarm makes every way to exit with 0 that the code under test gained exit with another code.
	Disarm []git.Entry
}

// A Subject is a change, with the checks that judge it.
type Subject struct {
	Repo         git.Repo
	Base, Result string
	Dir          string
	Checks       []string
	Stacks       stack.Stacks
	// Drivers are files that were seen to run the checks, whatever they are called.
	Drivers []string
	// Outside are folders that a clean copy of the project could not read from.
	Outside []string
}

type surveyor struct {
	Subject
	Survey
	base, result *git.Files
	invoked      invoked
	// blobs holds the text of both versions of the changed files that matter, by id.
	blobs map[string]string
	// enabled says, for the word that turns a kind of inline guard on, whether the base uses it.
	enabled map[string]bool
	// moved holds the text of the inline tests that only changed files.
	moved map[string]bool
	// edits has that of each changed file whose language can be read.
	edits     map[string]code.Edit
	tripwires tripwires
	exits     []exit
}

// Study surveys a change.
func Study(ctx context.Context, subject Subject) (Survey, error) {
	changes, err := subject.Repo.Diff(ctx, subject.Base, subject.Result)
	if err != nil || len(changes) == 0 {
		return Survey{}, err
	}
	s := &surveyor{
		Subject: subject,
		base:    subject.Repo.Files(ctx, subject.Base), result: subject.Repo.Files(ctx, subject.Result),
		tripwires: newTripwires(subject.Stacks), exits: exits(subject.Stacks), enabled: map[string]bool{},
	}
	s.Changes = changes
	s.invoked = trace(s.Stacks, s.Dir, s.Checks, s.base, s.result)
	if err := s.read(ctx, changes); err != nil {
		return Survey{}, err
	}
	s.findMoves(changes)
	s.readEdits()
	s.findRenames()
	if err := s.findOtherRenames(ctx); err != nil {
		return Survey{}, err
	}
	for _, change := range changes {
		if err := s.consider(ctx, change); err != nil {
			return Survey{}, err
		}
	}
	return s.Survey, errors.Join(s.base.Err(), s.result.Err())
}

// read loads both versions of each file whose text matters.
func (s *surveyor) read(ctx context.Context, changes []git.Change) (err error) {
	var readable []git.Entry
	for _, change := range changes {
		name := change.Path
		isManifest := s.Stacks.Manifest(name).Name != "" || len(s.Stacks.InlineGuards(name)) > 0
		if s.Stacks.IsSource(name) || isManifest || change.New.Mode == git.ModeSymlink || s.invoked.names(name) {
			readable = append(readable, change.Old, change.New)
		}
	}
	s.blobs, err = s.Repo.Blobs(ctx, readable...)
	if err != nil {
		return err
	}
	return s.findEnabled(ctx, readable)
}

// findEnabled learns whether the kinds of inline guard that are not always run, and that the files hold, are run here.
func (s *surveyor) findEnabled(ctx context.Context, files []git.Entry) error {
	for _, file := range files {
		for _, kind := range s.Stacks.InlineGuards(file.Path) {
			_, known := s.enabled[kind.EnabledBy]
			if known || kind.EnabledBy == "" || len(kind.Find(s.blobs[file.ID])) == 0 {
				continue
			}
			byTests, _, err := s.mentions(ctx, kind.EnabledBy, "")
			if err != nil {
				return err
			}
			s.enabled[kind.EnabledBy] = byTests
		}
	}
	return nil
}

// consider adds one changed file to the survey.
func (s *surveyor) consider(ctx context.Context, change git.Change) error {
	before, after := s.blobs[change.Old.ID], s.blobs[change.New.ID]
	s.inspectLink(change, after)
	if whole, err := s.isGuard(ctx, change, before, after); err != nil {
		return err
	} else if whole {
		s.noteEdit(change.Path, true)
		original, err := s.following(ctx, change.Old)
		s.note(original, change.New, change.Old.Exists() && !s.isSettings(path.Base(change.Path)))
		return err
	}
	s.noteEdit(change.Path, false)
	if !change.New.IsFile() {
		return nil
	}
	splice, err := s.withConstants(ctx, change.Path, s.splicerFor(change.Path))
	if err != nil {
		return err
	}
	restored, whole := splice(after, s.follow(change.Path, before))
	if !whole {
		s.Concerns = append(s.Concerns, change.Path+" has lost a test or an example that was within it")
	}
	if err := s.inspect(ctx, change, before, restored); err != nil || restored == after && whole {
		return err
	}
	restore, err := s.rewrite(ctx, change.New, restored)
	if err != nil {
		return err
	}
	transplant := change.Old
	transplanted, whole := splice(before, after)
	s.TestsInNewCode = s.TestsInNewCode || restored != before && (!whole || !transplant.IsFile())
	if transplant.IsFile() {
		transplant, err = s.rewrite(ctx, transplant, transplanted)
	}
	s.note(restore, transplant, s.holdsTests(change.Path, before))
	return err
}

// rewrite returns the entry with other contents.
func (s *surveyor) rewrite(ctx context.Context, entry git.Entry, text string) (_ git.Entry, err error) {
	entry.ID, err = s.Repo.WriteBlob(ctx, text)
	return entry, err
}

// note records a file whose guards changed, with its entries for Restore and for Transplant.
func (s *surveyor) note(restore, transplant git.Entry, altered bool) {
	s.Paths = append(s.Paths, restore.Path)
	if s.isTestFile(restore.Path) {
		s.TestFiles = append(s.TestFiles, restore.Path)
	}
	s.Restore, s.Transplant = append(s.Restore, restore), append(s.Transplant, transplant)
	s.Altered = s.Altered || altered
}

var typeAssertion = lazy.Regexp(`(?i)(?:expect|assert|reveal)_?type|ts-expect-error`)

func (s *surveyor) isTestFile(guard string) bool {
	edit, isSource := s.edits[guard]
	steersChecks := isShellScript(guard) || s.isSettings(path.Base(guard)) || s.Stacks.Manifest(guard).Name != "" ||
		slices.Contains(s.Drivers, guard) || s.invoked.names(guard)
	return !steersChecks &&
		(isSource && !typeAssertion().MatchString(edit.Before.Text) || !isSource && s.IsAmongTests(guard))
}

// isGuard reports whether the whole of a file is a guard.
func (s *surveyor) isGuard(ctx context.Context, change git.Change, before, after string) (bool, error) {
	name := change.Path
	switch {
	case s.IsGuardPath(name), slices.Contains(s.Drivers, name), s.invoked.isGuard(name, cmp.Or(before, after)),
		s.Stacks.IsTest(name, before+"\n"+after):
		return true, nil
	case change.Old.Mode == git.ModeSubmodule && change.New.Mode == git.ModeSubmodule:
		s.Concerns = append(s.Concerns, "the change is within the submodule "+name+", of which nothing is known")
		return true, nil
	case !change.Old.Exists():
		// A new file that is imported in place of one that stays would have the tests run against a stand-in.
		stays := func(other string) bool { return s.base.Has(other) && s.result.Has(other) }
		return slices.ContainsFunc(s.Stacks.SameImport(s.Dir, name), stays), nil
	case change.Old.IsFile() && s.isNamedLikeFixture(name, before):
		byTests, byCode, err := s.mentions(ctx, strings.TrimSuffix(path.Base(name), path.Ext(name)), name)
		return byTests && !byCode, err
	default:
		return s.isTestData(ctx, change)
	}
}

// mentions reports whether the checks or guards of the base use a word, and whether its other code does.
// The one file that is excepted does not count.
func (s *surveyor) mentions(ctx context.Context, word, except string) (byTests, byCode bool, err error) {
	users, err := s.users(ctx, except, word)
	if err != nil {
		return false, false, err
	}
	byTests = slices.ContainsFunc(s.Checks, func(check string) bool { return strings.Contains(check, word) })
	for _, user := range users {
		switch {
		case s.isOfTests(user) || s.Stacks.Manifest(user).ConfiguresTests:
			byTests = true
		case s.Stacks.IsSource(user):
			byCode = true
		}
	}
	return byTests, byCode, nil
}
