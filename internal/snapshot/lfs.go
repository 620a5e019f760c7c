package snapshot

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/google/renameio/v2"

	"temper/internal/git"
	"temper/internal/lazy"
	"temper/internal/safewrite"
)

// pointer matches the file that Git LFS commits in place of a large one. Those are never longer than longestPointer.
var pointer = lazy.Regexp(`(?ms)\Aversion https://\S+\n.*^oid sha256:([0-9a-f]{64})$`)

const shortestPointer, longestPointer = 100, 1024

// sharedLFS is a folder that looks like a git directory to Git LFS. Its lfs is a link to the folder that the user
// has chosen with the setting lfs.storage, if they have.
func (s *Store) sharedLFS() string { return filepath.Join(s.dir, "shared") }

// borrowSharedLFS relies on Git LFS looking for its objects beside each folder that git borrows from.
func (s *Store) borrowSharedLFS() {
	if chosen, err := os.Readlink(filepath.Join(s.sharedLFS(), "lfs")); err == nil {
		s.userLFS = chosen
		s.View.Borrowed = append(s.View.Borrowed, filepath.Join(s.sharedLFS(), "objects"))
	}
}

// NoteLFS records the user's setting lfs.storage for the next Open of the store in dir.
func NoteLFS(ctx context.Context, dir string, user git.Repo, common string) error {
	chosen, _ := user.Run(ctx, "config", "--get", "lfs.storage") // It fails where there is no such setting.
	shared := (&Store{dir: dir}).sharedLFS()
	if chosen == "" {
		return os.RemoveAll(shared)
	}
	if !filepath.IsAbs(chosen) {
		chosen = filepath.Join(common, chosen)
	}
	if err := os.MkdirAll(filepath.Join(shared, "objects"), 0o700); err != nil {
		return err
	}
	return renameio.Symlink(chosen, filepath.Join(shared, "lfs"))
}

func lfsObject(storage, oid string) string {
	return filepath.Join(storage, "objects", oid[:2], oid[2:4], oid)
}

// shareLFS gives one folder of LFS objects what the other has for the pointers among the git objects.
func (s *Store) shareLFS(ctx context.Context, ids []string, from, to string) error {
	if _, err := os.Stat(filepath.Join(from, "objects")); err != nil || len(ids) == 0 {
		return nil
	}
	oids, err := pointedAt(ctx, s.View, linesOf(ids))
	if err != nil {
		return err
	}
	for oid := range oids {
		source, target := lfsObject(from, oid), lfsObject(to, oid)
		if _, err := os.Stat(source); isMissing(err) {
			continue
		}
		if err := linkOrCopy(source, target); err != nil {
			return fmt.Errorf("copy the Git LFS object %s: %w", oid, err)
		}
	}
	return nil
}

// pointedAt returns the LFS objects that some git objects point at. options are for cat-file.
func pointedAt(ctx context.Context, repo git.Repo, ids string, options ...string) (map[string]bool, error) {
	out, err := repo.Raw(ctx, ids, append([]string{"cat-file", "--batch-check", "--buffer"}, options...)...)
	if err != nil {
		return nil, err
	}
	var candidates []git.Entry
	for line := range strings.Lines(out) {
		id, text, isBlob := strings.Cut(strings.TrimSpace(line), " blob ")
		size, _ := strconv.Atoi(text)
		if isBlob && size >= shortestPointer && size <= longestPointer {
			candidates = append(candidates, git.Entry{Mode: "100644", ID: id})
		}
	}
	blobs, err := repo.Blobs(ctx, candidates...)
	oids := map[string]bool{}
	for _, text := range blobs {
		if match := pointer().FindStringSubmatch(text); match != nil {
			oids[match[1]] = true
		}
	}
	return oids, err
}

// linkOrCopy leaves a target that is there alone, as an object's name says what it holds.
func linkOrCopy(source, target string) error {
	if err := os.MkdirAll(filepath.Dir(target), 0o755); err != nil {
		return err
	}
	err := os.Link(source, target)
	if err == nil || errors.Is(err, fs.ErrExist) {
		return nil
	}
	return safewrite.Duplicate(source, target)
}

// collectLFS removes the store's LFS objects that no pointer in it names, and that are older than a time.
func (s *Store) collectLFS(ctx context.Context, before time.Time) error {
	objects, _ := fs.Glob(os.DirFS(s.dir), "lfs/objects/*/*/*")
	if len(objects) == 0 {
		return nil
	}
	wanted, err := pointedAt(ctx, s.own, "", "--batch-all-objects", "--unordered")
	if err != nil {
		return err
	}
	for _, name := range objects {
		file := filepath.Join(s.dir, name)
		info, err := os.Stat(file)
		if err != nil || wanted[info.Name()] || info.ModTime().After(before) {
			continue
		}
		if err := os.Remove(file); err != nil {
			return err
		}
	}
	return nil
}
