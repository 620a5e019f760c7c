package forge

import (
	"context"
	"time"
)

// Issues is the part of a Repo for issues. Its numbers may be those of pull requests too.
type Issues interface {
	Issue(ctx context.Context, number int) (Issue, error)
	// SubIssues returns an issue's children in their order, and Blockers the issues that it is marked as blocked by.
	SubIssues(ctx context.Context, number int) ([]Issue, error)
	Blockers(ctx context.Context, number int) ([]Issue, error)

	Comments(ctx context.Context, number int) ([]Comment, error)
	AddComment(ctx context.Context, number int, body string) (Comment, error)
	EditComment(ctx context.Context, id int64, body string) error

	// CreateLabel gives the repository a label. Like AddLabel and RemoveLabel, it succeeds if there is nothing to do.
	CreateLabel(ctx context.Context, label Label) error
	AddLabel(ctx context.Context, number int, name string) error
	RemoveLabel(ctx context.Context, number int, name string) error
}

// An Issue is an issue, or what a pull request has in common with one.
type Issue struct {
	// Repo may be another repository, for a sub-issue or a blocker.
	Repo                RepoName
	Number              int
	Title, Body, Author string
	IsPull, Closed      bool
	Updated             time.Time
}

// A Comment is part of a conversation, or of a Thread.
type Comment struct {
	ID                int64
	Author, Body, URL string
	Created, Updated  time.Time
}

// A Label is one that a repository offers. Its Color is six hexadecimal digits.
type Label struct{ Name, Color, Description string }
