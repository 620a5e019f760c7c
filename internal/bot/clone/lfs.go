package clone

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"temper/internal/task"
)

// usesLFS reports whether a commit keeps any file in Git LFS.
func (c *Clone) usesLFS(ctx context.Context, commit string) bool {
	_, err := c.Run(ctx, "--no-literal-pathspecs", "grep", "--quiet", "-F", "filter=lfs", commit, "--",
		":(glob)**/.gitattributes")
	return err == nil
}

func (c *Clone) hasLFS() bool {
	_, installed := c.Env.LookPath("git-lfs")
	return installed
}

// runLFS names the server itself, so that no file of the repository can choose another.
func (c *Clone) runLFS(ctx context.Context, url string, args ...string) error {
	with := *c
	with.Config = []string{"lfs.url=" + url + "/info/lfs", "lfs.pushurl=" + url + "/info/lfs", "lfs.locksverify=false"}
	_, err := with.runSignedIn(ctx, url, append([]string{"lfs"}, args...)...)
	return err
}

// FetchLFS gets the files that a commit keeps in Git LFS. Those that it cannot get are checked out as their pointers.
func (c *Clone) FetchLFS(ctx context.Context, commit string) error {
	if !c.usesLFS(ctx, commit) {
		return nil
	}
	if !c.hasLFS() {
		return errors.New("the files in Git LFS were not fetched, as git-lfs is not on PATH")
	}
	if c.IsOwn() {
		if err := c.WithLock(ctx, "init", func() error { return c.setUpLFS(ctx) }); err != nil {
			return fmt.Errorf("set up Git LFS: %w", err)
		}
	}
	if err := c.runLFS(ctx, c.URL, "fetch", c.URL, commit); err != nil {
		return fmt.Errorf("not all files in Git LFS were fetched: %w", err)
	}
	return nil
}

// setUpLFS has the filter use only what has been fetched. It runs without a token, and without a remote to ask.
func (c *Clone) setUpLFS(ctx context.Context) error {
	for _, setting := range [][2]string{
		{"filter.lfs.process", "git-lfs filter-process"}, {"filter.lfs.required", "true"},
		{"lfs.url", "file://" + c.GitDir}, {"lfs.skipDownloadErrors", "true"},
	} {
		if _, err := c.Run(ctx, "config", setting[0], setting[1]); err != nil {
			return err
		}
	}
	return nil
}

// pushLFS sends the files that a commit adds to Git LFS. Git leaves that to a hook, and Temper runs none.
func (c *Clone) pushLFS(ctx context.Context, url, commit string) error {
	if !c.hasLFS() || !c.usesLFS(ctx, commit) {
		return nil
	}
	listed, err := c.Run(ctx, "lfs", "ls-files", "--long", commit+"^", commit)
	var objects []string
	for line := range strings.Lines(listed) {
		object, _, _ := strings.Cut(line, " ")
		objects = append(objects, object)
	}
	if len(objects) > 0 {
		err = c.runLFS(ctx, url, append([]string{"push", "--object-id", url}, objects...)...)
	}
	if err != nil && !errors.As(err, new(Outage)) {
		return c.refusal("its files in Git LFS could not be sent: " + task.Headline(err.Error(), 400))
	}
	return err
}
