package web

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/alecthomas/chroma/v2"

	"temper/internal/app/record"
	"temper/internal/app/review"
	"temper/internal/task"
)

// changes is a page of a task's diff.
type changes struct {
	review.Page
	View review.Query
	// Task is the address of the task's page.
	Task string
	// Stamp differs once the diff would be shown differently.
	Stamp string
	// Unread says why there are no files, where they could not be read.
	Unread string
	// IsCode is false for config files, which have no more lines to show.
	IsCode, FollowedUp, TakesComments bool

	painter painter
}

func viewOf(r *http.Request) review.Query {
	query := r.URL.Query()
	number, _ := strconv.Atoi(query.Get("page")) // Without one, it is the first.
	return review.Query{
		Since: query.Has("since"), Find: strings.TrimSpace(query.Get("find")), Page: number,
		File: query.Get("file"), Whole: query.Has("whole"),
	}
}

// address returns a path with a view of the diff.
func address(path string, view review.Query) string {
	query := url.Values{}
	set := func(name, value string, so bool) {
		if so {
			query.Set(name, value)
		}
	}
	set("since", "1", view.Since)
	set("find", view.Find, view.Find != "")
	set("page", strconv.Itoa(view.Page), view.Page > 1)
	set("file", view.File, view.File != "")
	set("whole", "1", view.Whole)
	return strings.TrimSuffix(path+"?"+query.Encode(), "?")
}

func stampOf(f record.Found, r record.Receipt) string {
	verdict, _ := json.Marshal(f.Verdict()) // It was read from JSON.
	state := fmt.Sprintln(f.Origin.Base, f.Work, f.FollowedUp, r.TakesGuidance(), string(verdict))
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(state)))
}

func readChanges(ctx context.Context, f record.Found, r record.Receipt, view review.Query) *changes {
	view.Since = view.Since && f.FollowedUp != ""
	c := &changes{
		View: view, Task: "/tasks/" + f.ID, Stamp: stampOf(f, r), IsCode: r.Change == nil,
		FollowedUp: f.FollowedUp != "", TakesComments: r.TakesGuidance(),
	}
	c.painter.lexers = map[string]chroma.Lexer{}
	var err error
	c.Page, err = review.Read(ctx, f, r, view)
	if err != nil {
		c.Unread = f.Scope.Mask(err.Error())
	}
	return c
}

// Plain returns the address of the first page of all files, or of those since the follow-up.
func (c *changes) Plain(since bool) string { return address(c.Task, review.Query{Since: since}) }

// AsText returns the address of the patch.
func (c *changes) AsText() string { return address(c.Task+"/diff", review.Query{Since: c.View.Since}) }

// Turn returns the address of a page before or after this one, or "" if there is none.
func (c *changes) Turn(by int) string {
	view := c.View
	view.Page = c.Number + by
	if view.Page < 1 || view.Page > c.Pages {
		return ""
	}
	return address(c.Task, view)
}

// A shownFile is a file with the diff that it is in.
type shownFile struct {
	*review.File
	In *changes
	// Plain is true where its colours are left for later.
	Plain bool
}

// Shown returns the page's files.
func (c *changes) Shown() (files []shownFile) {
	lines := 0
	for _, file := range c.Files {
		files = append(files, shownFile{file, c, lines > paintedLines})
		lines += len(file.Lines)
	}
	return files
}

// Alone returns the address of a page with only this file.
func (f shownFile) Alone(whole bool) string {
	return address(f.In.Task, review.Query{Since: f.In.View.Since, File: f.Key, Whole: whole})
}

// Body returns the address of the file's lines, as a part of a page.
func (f shownFile) Body() string {
	return address(f.In.Task+"/files/"+f.Key, review.Query{Since: f.In.View.Since})
}

// Open reports whether the file starts unfolded. What the judge has marked is never folded away.
func (f shownFile) Open() bool { return f.Fold == "" || f.MarkCount() > 0 || f.In.View.File != "" }

// Name returns the last part of its path, and Folder the rest.
func (f shownFile) Name() string { return f.Path[len(f.Folder()):] }

// Folder ends with a slash, unless it is empty.
func (f shownFile) Folder() string { return f.Path[:strings.LastIndexByte(f.Path, '/')+1] }

// rowOf returns the id of the row that a comment is on.
func rowOf(c task.Comment) string { return rowID(review.KeyOf(c.Path), c.Line, c.Removed) }

func rowID(key string, line int, removed bool) string {
	if removed {
		return key + "-L" + strconv.Itoa(line)
	}
	return key + "-R" + strconv.Itoa(line)
}

// file serves the lines of one file, for a script to put into the page.
func (s site) file(w http.ResponseWriter, r *http.Request) error {
	view := review.Query{Since: viewOf(r).Since, File: r.PathValue("file")}
	c, err := withTask(s, r, func(ctx context.Context, f record.Found) (*changes, error) {
		receipt := record.ReceiptOf(f.Scope, f.Task)
		if f.Spec.Config != nil {
			receipt = f.Receipt(ctx)
		}
		return readChanges(ctx, f, receipt, view), nil
	})
	if err != nil {
		return err
	}
	if len(c.Files) == 0 {
		return errNoPage()
	}
	execute(s, w, http.StatusOK, "task", "lines", c.Shown()[0])
	return nil
}
