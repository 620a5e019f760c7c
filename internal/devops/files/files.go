// Package files writes generated files into the user's own, and records each write so that it can be taken back.
//
// What the files held is in the store, and the write in the audit chain, before any of them changes.
// A write that a crash cuts short is finished by the next Recover, or undone if its files have been edited since.
package files

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"

	"temper/internal/audit"
	"temper/internal/safewrite"
	"temper/internal/store"
	"temper/internal/task"
)

// Hash returns the name of a file's contents.
func Hash(contents string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(contents))) }

// maxBytes bounds a file that is read to be changed, whatever the policy allows.
const maxBytes = 64 << 20

// Read returns a file's contents and their hash, which is empty if there is no such file.
// It fails for a path through a link, and for what is not a plain file.
func Read(root *os.Root, name string) (contents, hash string, err error) {
	for dir := name; dir != "."; dir = path.Dir(dir) {
		switch info, err := root.Lstat(dir); {
		case errors.Is(err, fs.ErrNotExist):
		case err == nil && dir == name && info.Mode().IsRegular() && info.Size() > maxBytes:
			return "", "", task.Invalid(fmt.Sprintf("%s is larger than the limit of %d MB", name, maxBytes>>20), "")
		case err != nil || dir == name && !info.Mode().IsRegular() || dir != name && !info.IsDir():
			return "", "", task.Invalid(name+" is not a plain file within the project, or lies behind a link", "")
		}
	}
	text, err := root.ReadFile(name)
	if errors.Is(err, fs.ErrNotExist) {
		return "", "", nil
	}
	return string(text), Hash(string(text)), err
}

// Changed returns the files that hold neither what a change starts from nor what it leads to.
func Changed(root *os.Root, change []audit.File) (paths []string, _ error) {
	for _, f := range change {
		_, now, err := Read(root, f.Path)
		if err != nil {
			return nil, err
		}
		if now != f.Before && now != f.After {
			paths = append(paths, f.Path)
		}
	}
	return paths, nil
}

// A Writer writes into one folder.
type Writer struct {
	Folder safewrite.Folder
	Store  *store.Store
}

// Write makes the files hold the contents that the write's entry names, which are in the store. Unless it is
// forced, it writes nothing if any of them has changed. The entry is recorded with what the files really held.
func (w Writer) Write(ctx context.Context, write store.Write, force bool) error {
	turn, err := w.Folder.Open(ctx)
	if err != nil {
		return err
	}
	defer turn.Close()
	ctx = context.WithoutCancel(ctx)
	write, err = w.record(ctx, turn.Files(), write, force)
	if err != nil {
		return err
	}
	return w.finish(ctx, turn, write)
}

// record stores a write as pending, with the contents and modes that it replaces, and the folders that it makes.
func (w Writer) record(ctx context.Context, root *os.Root, write store.Write, force bool) (store.Write, error) {
	wanted, modes := write.Entry.Files, map[string]fs.FileMode{}
	maps.Copy(modes, write.Modes)
	write.ID, write.Root, write.Modes = rand.Text(), w.Folder.Root, modes
	write.Entry.Project, write.Entry.Files = w.Folder.Root, nil
	for _, f := range wanted {
		contents, now, err := Read(root, f.Path)
		switch {
		case err != nil:
			return write, err
		case now == f.After:
			continue
		case now != f.Before && !force:
			return write, changedMeanwhile(f.Path)
		case now != "":
			info, err := root.Stat(f.Path)
			if err != nil {
				return write, err
			}
			modes[f.Path] = info.Mode()
			if err := w.Store.KeepBlob(ctx, now, contents); err != nil {
				return write, err
			}
		}
		for dir := path.Dir(f.Path); !slices.Contains(write.Folders, dir); dir = path.Dir(dir) {
			if _, err := root.Lstat(dir); err == nil {
				break
			}
			write.Folders = append(write.Folders, dir)
		}
		write.Entry.Files = append(write.Entry.Files, audit.File{Path: f.Path, Before: now, After: f.After})
	}
	return write, w.Store.BeginWrite(ctx, write)
}

func changedMeanwhile(paths ...string) error {
	return &task.Problem{
		Kind: task.Conflict, Cause: "nothing was written, because " + task.Some(paths, 3) + " has changed meanwhile",
	}
}

// Recover deals with the writes that were cut short, and returns the ids of their tasks.
func (w Writer) Recover(ctx context.Context) (tasks []string, _ error) {
	pending, err := w.Store.PendingWrites(ctx, w.Folder.Root)
	if err != nil || len(pending) == 0 {
		return nil, err
	}
	turn, err := w.Folder.Open(ctx)
	if err != nil {
		return nil, err
	}
	defer turn.Close()
	// One that was only under way has ended by now.
	pending, err = w.Store.PendingWrites(ctx, w.Folder.Root)
	for _, write := range pending {
		// The first release prepared each file under this name.
		for _, f := range write.Entry.Files {
			_ = turn.Files().Remove(path.Join(path.Dir(f.Path), ".temper-"+write.ID))
		}
		what := "the writing for " + write.Entry.Subject + " was cut short, and is now finished"
		if failure := w.finish(context.WithoutCancel(ctx), turn, write); failure != nil {
			what = "the writing for " + write.Entry.Subject + " was cut short: " + failure.Error()
		}
		w.Folder.Notify(what)
		tasks = append(tasks, write.Entry.Subject)
	}
	return tasks, err
}

// finish brings every file of a pending write to its new contents, or if that fails, back to its old ones.
func (w Writer) finish(ctx context.Context, turn *safewrite.Writer, write store.Write) error {
	changed, err := Changed(turn.Files(), write.Entry.Files)
	if err == nil && len(changed) > 0 {
		err = changedMeanwhile(changed...)
	}
	if err == nil {
		err = w.move(ctx, turn, write, true)
	}
	if err == nil {
		return w.Store.EndWrite(ctx, write)
	}
	if saved, ok := errors.AsType[*safewrite.ChangedError](err); ok {
		err = changedMeanwhile(saved.Paths...)
	}
	if failure := w.move(ctx, turn, write, false); failure != nil {
		return fmt.Errorf("%w, and the files could not be put back: %w", err, failure)
	}
	return errors.Join(err, w.Store.DropWrite(ctx, write, "undone: "+err.Error()))
}

// move takes the files forward or back. Going back, it passes over those that hold something else.
func (w Writer) move(ctx context.Context, turn *safewrite.Writer, write store.Write, forward bool) error {
	change := safewrite.Change{Task: write.Entry.Subject, Tidy: write.Folders}
	for _, f := range write.Entry.Files {
		from, to := f.Before, f.After
		if !forward {
			from, to = to, from
		}
		now, err := turn.Observe(f.Path)
		if err != nil {
			return err
		}
		if now.Sum != from && now.Sum != to && forward {
			return changedMeanwhile(f.Path)
		}
		if now.Sum != from {
			continue
		}
		file := safewrite.File{Path: f.Path, Was: now, Mode: write.Modes[f.Path]}
		if to != "" {
			contents, err := w.Store.Blob(ctx, to)
			if err != nil {
				return err
			}
			if Hash(contents) != to {
				return errors.New("the stored contents of " + f.Path + " are damaged")
			}
			file.Open = safewrite.Text(contents)
		}
		change.Files = append(change.Files, file)
	}
	return turn.Write(ctx, change)
}
