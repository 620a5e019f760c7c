package guard

import (
	"slices"

	"golang.org/x/sync/errgroup"

	"temper/internal/code"
	"temper/internal/stack"
)

// mostRead bounds the bytes of source code that are read for one change. That is about 100,000 lines.
const mostRead = 4 << 20

// readEdits compares the two versions of each changed source file.
func (s *surveyor) readEdits() {
	edits, size := make([]code.Edit, len(s.Changes)), 0
	var reading errgroup.Group
	reading.SetLimit(4)
	for i, change := range s.Changes {
		syntax, known := s.Stacks.SyntaxOf(change.Path)
		before, after := s.blobs[change.Old.ID], s.blobs[change.New.ID]
		if !known {
			continue
		}
		if size+len(before)+len(after) > mostRead {
			s.Unread = true
			continue
		}
		size += len(before) + len(after)
		reading.Go(func() error {
			edits[i] = code.Compare(syntax.Read(change.Path, before), syntax.Read(change.Path, after))
			return nil
		})
	}
	_ = reading.Wait()
	s.edits = map[string]code.Edit{}
	for _, edit := range edits {
		if edit.After != nil {
			s.edits[edit.Path()] = edit
		}
	}
}

// noteEdit counts a file's edit among the tests or the code. One with tests within it is in both.
func (s *surveyor) noteEdit(file string, isGuard bool) {
	edit, known := s.edits[file]
	if !known {
		return
	}
	if isGuard {
		s.Tests = append(s.Tests, edit)
		return
	}
	var spans []stack.Span
	for _, find := range s.finders(file) {
		spans = append(spans, find(edit.After.Text)...)
	}
	isTest := func(offset int) bool {
		return slices.ContainsFunc(spans, func(span stack.Span) bool {
			return span.Start <= offset && offset < span.End
		})
	}
	s.Code = append(s.Code, edit.Without(isTest))
	if tests := edit.Without(func(offset int) bool { return !isTest(offset) }); len(tests.Hunks) > 0 {
		s.Tests = append(s.Tests, tests)
	}
}
