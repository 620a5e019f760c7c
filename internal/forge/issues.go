package forge

import (
	"context"
	"io"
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
	// React puts a reaction on a comment, by its Ref. It succeeds if that is there already.
	React(ctx context.Context, ref string, reaction Reaction) error
	// Attachments returns the files that were uploaded with an issue's text, as it is given, and with its comments.
	Attachments(ctx context.Context, issue Issue) ([]Attachment, error)

	// CreateLabels gives the repository those of the labels that it lacks.
	CreateLabels(ctx context.Context, labels []Label) error
	// AddLabel and RemoveLabel succeed if there is nothing to do.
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
	// Labels are set only in an Event.
	Labels []string
}

// A Comment is part of a conversation, or of a Thread.
type Comment struct {
	ID                int64
	Author, Body, URL string
	Created, Updated  time.Time
	// Ref is the forge's own name for it.
	Ref string
	// ByApp is true where the author is a program that the repository's administrators have let in.
	ByApp bool
	// Review is the id of the review that a comment in a thread came with.
	Review int64
}

// A Reaction is a small picture under a comment.
type Reaction string

// The reactions.
const (
	Eyes     Reaction = "eyes"
	ThumbsUp Reaction = "+1"
)

// An Attachment is a file that someone has uploaded.
type Attachment struct {
	Name, Author string
	// Added is when it may last have been changed.
	Added time.Time
	// Open starts its download.
	Open func(ctx context.Context) (io.ReadCloser, error)
}

// A Label is one that a repository offers. Its Color is six hexadecimal digits.
type Label struct{ Name, Color, Description string }
