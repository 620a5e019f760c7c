package bot

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"temper/internal/app/coding"
	"temper/internal/app/record"
	"temper/internal/condense"
	"temper/internal/forge"
	"temper/internal/lazy"
	"temper/internal/markdown"
	"temper/internal/proc"
	"temper/internal/secret"
)

const (
	// maxAttachments and maxAttachmentBytes bound what one job downloads. The newest files are kept.
	maxAttachments     = 10
	maxAttachmentBytes = 10 << 20
	// maxExcerptBytes is how much of one log is in a prompt.
	maxExcerptBytes = 6000
)

// excerpt returns the telling lines of a log as a block of code, with its secrets masked.
func (j *commandJob) excerpt(write func(io.Writer) error) (string, error) {
	telling := condense.New(j.user.Mask)
	var keys secret.KeyFilter
	lines := &proc.Lines{Max: 4 << 10, Each: func(line []byte) { telling.Add(keys.Line(string(line))) }}
	err := write(lines)
	lines.Flush()
	return markdown.Fence("", telling.Text(maxExcerptBytes)), err
}

// attachments returns those that may reach the agent, by the rule for the texts that they came with.
func (j *commandJob) attachments(ctx context.Context) (allowed []forge.Attachment, _ error) {
	all, err := j.repo.Attachments(ctx, forge.Issue{Number: j.Number, Author: j.Author, Body: j.Body})
	for _, file := range all {
		may, err := j.mayWrite(ctx, file.Author)
		if err != nil {
			return nil, err
		}
		if may || file.Author == j.Author && !file.Added.After(j.At) {
			allowed = append(allowed, file)
		}
	}
	return allowed[max(len(allowed)-maxAttachments, 0):], err
}

// runAttached is runTask for an agent that gets the subject's attachments. They are no part of its work.
func (j *commandJob) runAttached(ctx context.Context, purpose string, r coding.Request) (record.Receipt, error) {
	files, err := j.attachments(ctx)
	if err != nil {
		return record.Receipt{}, err
	}
	// Nothing is written into a user's own checkout.
	if len(files) > 0 && j.clone.IsOwn() {
		r.Attached = path.Join(".temper-attached", j.id)
		defer os.RemoveAll(filepath.Join(j.clone.WorkTree, r.Attached))
	}
	told := j.download(ctx, files, r.Attached)
	for i := range r.Steps {
		r.Steps[i].Goal += told
	}
	if len(r.Steps) == 0 {
		r.Goal += told
	}
	return j.runTask(ctx, purpose, r)
}

// attachedSince returns what a task that has begun is told of the files that came with the command.
func (j *commandJob) attachedSince(ctx context.Context) (string, error) {
	files, err := j.attachments(ctx)
	return j.download(ctx, slices.DeleteFunc(files, func(file forge.Attachment) bool {
		// A file is uploaded while its comment is being written.
		age := j.At.Sub(file.Added)
		return file.Author != j.Sender || age > time.Hour || age < -time.Minute
	}), ""), err
}

var unsafeInName = lazy.Regexp(`[^\w.-]+`)

// download saves files in a folder of the clone, unless that is "", and returns what a prompt says of them.
func (j *commandJob) download(ctx context.Context, files []forge.Attachment, folder string) string {
	var told strings.Builder
	for i, file := range files {
		name := unsafeInName().ReplaceAllString(file.Name, "_")
		about, err := j.downloadOne(ctx, file, folder, fmt.Sprintf("%d-%.80s", i+1, name))
		if err != nil {
			j.notice(fmt.Sprintf("the attachment %s has not reached the agent: %v", name, err))
			about = "It could not be read."
		}
		fmt.Fprintf(&told, "\n\n<attachment name=%q author=%q>\n%s\n</attachment>", name, file.Author, about)
	}
	return told.String()
}

func (j *commandJob) downloadOne(ctx context.Context, file forge.Attachment, folder, name string) (string, error) {
	ctx, stop := context.WithTimeout(ctx, 2*time.Minute)
	defer stop()
	body, err := file.Open(ctx)
	if err != nil {
		return "", err
	}
	defer body.Close()
	content, err := io.ReadAll(io.LimitReader(body, maxAttachmentBytes+1))
	if err != nil {
		return "", err
	}
	if len(content) > maxAttachmentBytes {
		return "", errors.New("it is larger than 10 MB")
	}
	var about []string
	kind, format, _ := strings.Cut(http.DetectContentType(content), "/")
	switch {
	case kind == "text":
		content = []byte(j.user.Mask(markdown.StripInvisible(string(content))))
		text, _ := j.excerpt(func(to io.Writer) error { // Writing to it cannot fail.
			_, err := bytes.NewReader(content).WriteTo(to)
			return err
		})
		about = append(about, text)
	case kind != "image":
		return "", errors.New("it is neither text nor an image")
	case folder == "":
		return "", errors.New("an image reaches only a new task in Temper's own clone")
	case path.Ext(name) == "":
		name += "." + format
	}
	if folder == "" {
		return about[0], nil
	}
	dir := filepath.Join(j.clone.WorkTree, folder)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	about = append(about, fmt.Sprintf("The whole %s is in the file %s.", kind, path.Join(folder, name)))
	return strings.Join(about, "\n"), os.WriteFile(filepath.Join(dir, name), content, 0o644)
}
