package task

import (
	"strconv"
	"strings"
)

// An Exam is tests that a model wrote from a task's goal, without having seen the work. They are never delivered, and
// the agent is never shown them.
type Exam struct {
	// Files has the text of each test file, by its path.
	Files map[string]string `json:"files,omitempty"`
	// Requirements says what each test stands for, by the number in the test's name.
	Requirements map[int]string `json:"requirements,omitempty"`
	// Missing are requirements with no test, because neither the base nor the work had anything for one to call.
	Missing []string `json:"missing,omitempty"`
	// Failure says why the examiner did not finish.
	Failure string `json:"failure,omitempty"`
	// Signatures is all that the examiner was shown of the work, and Guidance how much of the task's it had read.
	Signatures string `json:"signatures,omitempty"`
	Guidance   int    `json:"guidance,omitempty"`
}

// ExamOutcome is an exam's result in a word.
type ExamOutcome string

// The outcomes of an exam.
const (
	ExamPassed ExamOutcome = "passed"
	ExamFailed ExamOutcome = "failed"
	// ExamUnusable neither passes nor fails the work.
	ExamUnusable ExamOutcome = "unusable"
)

// An ExamResult is how one tree did in an exam. The agent may be told Unmet, and nothing else.
type ExamResult struct {
	Outcome ExamOutcome `json:"outcome"`
	// Met and Unmet are requirements. One whose test also passes on the base is in neither.
	Met   []string `json:"met,omitempty"`
	Unmet []string `json:"unmet,omitempty"`
	// Reason says why the exam is unusable.
	Reason string `json:"reason,omitempty"`
	// Incomplete is true if some of its tests did not run on the tree, as when they do not build.
	Incomplete bool `json:"incomplete,omitempty"`
	// Source is that of the failing tests, and Output what they printed.
	Source string `json:"source,omitempty"`
	Output string `json:"output,omitempty"`
}

// Passed reports whether there was an exam, and the work passed it.
func (r *ExamResult) Passed() bool { return r != nil && r.Outcome == ExamPassed }

// Failed reports whether there was an exam, and the work failed it.
func (r *ExamResult) Failed() bool { return r != nil && r.Outcome == ExamFailed }

func (r *ExamResult) String() string {
	switch r.Outcome {
	case ExamPassed:
		return "the exam finds " + Count(len(r.Met), "requirement") + " met, by tests that fail on the base"
	case ExamFailed:
		return "the exam finds " + strconv.Itoa(len(r.Unmet)) + " of " +
			Count(len(r.Met)+len(r.Unmet), "requirement") + " unmet: " + Clip(strings.Join(r.Unmet, "; "), 600)
	default:
		return "there was no usable exam: " + r.Reason
	}
}
