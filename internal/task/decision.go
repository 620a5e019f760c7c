package task

import (
	"strconv"
	"time"
)

// An Actor is a person, and the way in that they took, such as "on the command line".
type Actor struct {
	Name string `json:"by"`
	Via  string `json:"via"`
}

// A Decision is what a person has made of a task's work.
type Decision struct {
	// What is "approved", "restored" or a Disposition.
	What string `json:"what"`
	Actor
	At time.Time `json:"at"`
	// Files are the first of the FileCount that the work then had.
	Files     []string `json:"files,omitempty"`
	FileCount int      `json:"file_count"`
}

// Decided records a decision about the task's files.
func (t *Task) Decided(what string, by Actor, files []string) {
	const mostFiles = 20
	t.Decisions = append(t.Decisions, Decision{
		What: what, Actor: by, At: time.Now().UTC().Truncate(time.Second),
		Files: files[:min(len(files), mostFiles)], FileCount: len(files),
	})
}

// A Comment is what a reviewer has written on a line of a task's change.
type Comment struct {
	ID     string `json:"id"`
	Author string `json:"author"`
	Path   string `json:"path"`
	// Line counts in the file as it was before if the line is Removed, and else as it is now. Quote is its text.
	Line    int    `json:"line"`
	Removed bool   `json:"removed,omitempty"`
	Quote   string `json:"quote"`
	Text    string `json:"text"`
}

// Place names the comment's line.
func (c Comment) Place() string {
	if c.Removed {
		return c.Path + ", removed line " + strconv.Itoa(c.Line)
	}
	return Position(c.Path, c.Line)
}
