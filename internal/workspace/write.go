package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"temper/internal/git"
	"temper/internal/safewrite"
	"temper/internal/task"
	"temper/internal/workspace/spare"
)

// An Edit is a change to the user's checkout. It is made around whatever else the user has changed there.
type Edit struct {
	// From and To are the trees between which the change is.
	From, To string
	// Force gives each file that differs between them what To has, whatever it holds now.
	Force bool
	// Commit, if set, is where HEAD goes from Head. The change is then made in the index too.
	Head, Commit string
	// Ignored are further files, which no snapshot has.
	Ignored []safewrite.File
	// DryRun, if set, is shown the files that would change, and nothing is written.
	DryRun func([]safewrite.File)
}

// Folder returns the user's folder as one to write into.
func (p *Project) Folder(notify func(text string)) safewrite.Folder {
	return safewrite.Folder{Root: p.Root, State: p.state, Env: p.User.Env, Notify: notify}
}

// Change makes the change between two snapshots in the user's files.
func (p *Project) Change(ctx context.Context, id string, from, to task.Snapshot, notify func(string)) error {
	return p.Write(ctx, id, notify, func(*safewrite.Writer) (Edit, error) {
		return Edit{From: string(from), To: string(to)}, nil
	})
}

// Write makes an edit for a task, whole or not at all. plan is called once it is this writer's turn, and again if
// the user saves one of the files meanwhile. Where the edit collides with the user's, the error is a *git.Conflict.
func (p *Project) Write(
	ctx context.Context, id string, notify func(string), plan func(*safewrite.Writer) (Edit, error),
) error {
	const attempts = 5
	w, err := p.Folder(notify).Open(ctx)
	if err != nil {
		return err
	}
	defer w.Close()
	for range attempts {
		var edit Edit
		edit, err = plan(w)
		if err == nil {
			err = p.write(ctx, w, id, edit)
		}
		if blocked, ok := errors.AsType[*safewrite.BlockedError](err); ok {
			return &git.Conflict{Paths: blocked.Paths, Ignored: true}
		}
		if !errors.As(err, new(*safewrite.ChangedError)) {
			return err
		}
	}
	return &task.Problem{Kind: task.Conflict, Cause: "nothing was written, because " + err.Error(), Try: "try again"}
}

func (p *Project) write(ctx context.Context, w *safewrite.Writer, id string, edit Edit) error {
	scratch, err := w.Scratch()
	if err != nil {
		return err
	}
	plan := &writePlan{
		writer: w, scratch: scratch, here: p.From, spares: p.Spares(id), change: safewrite.Change{Task: id},
	}
	if err := plan.add(ctx, p.users(""), "", edit); err != nil {
		return err
	}
	plan.change.Files = append(plan.change.Files, edit.Ignored...)
	if edit.DryRun != nil {
		edit.DryRun(plan.change.Files)
		return nil
	}
	if err := w.Write(ctx, plan.change); err != nil {
		return err
	}
	for _, dir := range plan.submodules {
		if safewrite.Direct(p.Root, dir) {
			// Without it, git would only show the submodule as deleted.
			_ = os.MkdirAll(filepath.Join(p.Root, dir), 0o777)
		}
	}
	if edit.Commit != "" {
		// This only spares the next git command from reading the files again.
		_, _ = p.User.Run(context.WithoutCancel(ctx), "update-index", "-q", "--refresh")
	}
	return nil
}

// A writePlan turns an Edit into a safewrite.Change.
type writePlan struct {
	writer  *safewrite.Writer
	scratch string
	// made counts the names that have been given out in scratch.
	made int
	// here is the folder that the user is in, which is never removed.
	here   string
	spares spare.Files
	change safewrite.Change
	// submodules are those that the edit adds.
	submodules []string
}

func (pl *writePlan) temporary() string {
	pl.made++
	return filepath.Join(pl.scratch, strconv.Itoa(pl.made))
}

// add plans an edit to the checkout, which is the user's or one of its submodules, at the folder dir.
func (pl *writePlan) add(ctx context.Context, c checkout, dir string, edit Edit) error {
	wanted, err := c.Diff(ctx, edit.From, edit.To)
	if err != nil {
		return err
	}
	if edit.Commit != "" {
		if err := pl.addHead(ctx, c, edit, dir != ""); err != nil {
			return err
		}
	}
	if len(wanted) == 0 {
		return nil
	}
	c.Index = pl.temporary()
	changes, seen, err := pl.merge(ctx, c, dir, edit, wanted)
	if err != nil {
		return err
	}
	if err := pl.addFiles(ctx, c, dir, changes, seen); err != nil {
		return err
	}
	for _, change := range wanted {
		if change.Old.Mode == git.ModeSubmodule && change.New.Mode == git.ModeSubmodule {
			if err := pl.addSubmodule(ctx, c, dir, edit, change); err != nil {
				return err
			}
		}
	}
	return nil
}

// merge returns how the files must change, and what each held when that was worked out. It leaves the checkout's
// index as the files are. Each file that may change is read from the disk, whatever git has been told to assume of it.
func (pl *writePlan) merge(
	ctx context.Context, c checkout, dir string, edit Edit, wanted []git.Change,
) (changes []git.Change, seen map[string]safewrite.State, err error) {
	seen = map[string]safewrite.State{}
	// A change follows a file that the user has renamed, to a path that must then be read too.
	for changes = wanted; ; {
		unseen, err := pl.observe(dir, changes, seen)
		if err != nil || !unseen {
			return changes, seen, err
		}
		ours, err := c.asOnDisk(ctx, edit.From, wanted, seen)
		if err != nil {
			return nil, nil, err
		}
		var merged string
		if edit.Force {
			merged, err = c.EditTree(ctx, ours, git.After(wanted))
		} else {
			merged, err = c.Merge(ctx, edit.From, ours, edit.To)
		}
		if conflict, ok := errors.AsType[*git.Conflict](err); ok {
			conflict.Ignored = len(ignoredOf(ctx, c.store.View, ".", conflict.Paths)) == len(conflict.Paths)
			for i, name := range conflict.Paths {
				conflict.Paths[i] = path.Join(dir, name)
			}
		}
		if err == nil {
			changes, err = c.Diff(ctx, ours, merged)
		}
		if err != nil {
			return nil, nil, err
		}
	}
}

// observe notes the state of each changed path that has not been seen, and reports whether there was one.
func (pl *writePlan) observe(dir string, changes []git.Change, seen map[string]safewrite.State) (unseen bool, _ error) {
	removed := map[string]string{}
	for _, change := range changes {
		if !change.New.Exists() {
			removed[strings.ToLower(change.Path)] = change.Path
		}
	}
	for _, change := range changes {
		if _, known := seen[change.Path]; known {
			continue
		}
		state, err := pl.writer.Observe(path.Join(dir, change.Path))
		if err != nil {
			return false, err
		}
		// On a disk that ignores case, a file that is being renamed answers to its new name already.
		if old := removed[strings.ToLower(change.Path)]; old != "" && !change.Old.Exists() &&
			safewrite.SameFile(filepath.Join(pl.writer.Root, dir, old),
				filepath.Join(pl.writer.Root, dir, change.Path)) {
			state = safewrite.State{}
		}
		seen[change.Path], unseen = state, true
	}
	return unseen, nil
}

// asOnDisk returns the user's side of a merge: a tree in which the paths that have been seen are as on the disk.
func (c checkout) asOnDisk(
	ctx context.Context, from string, wanted []git.Change, seen map[string]safewrite.State,
) (tree string, err error) {
	start := from
	// A file that is not there has been deleted or renamed, or lies outside a sparse checkout. Only git knows which.
	if slices.ContainsFunc(wanted, func(change git.Change) bool {
		return change.Old.Exists() && change.Old.Mode != git.ModeSubmodule && !seen[change.Path].IsFile()
	}) {
		if err := c.borrowIndex(); err != nil {
			return "", err
		}
		start, err = c.scan(ctx)
		if err != nil {
			return "", err
		}
	}
	if _, err := c.Run(ctx, "read-tree", start); err != nil {
		return "", err
	}
	// Submodules are merged from within.
	var links []git.Entry
	for _, change := range wanted {
		if change.Old.Mode == git.ModeSubmodule {
			links = append(links, change.Old)
		}
	}
	var present []string
	for name, state := range seen {
		if state.IsFile() {
			present = append(present, name)
		}
	}
	if err := c.Stage(ctx, links); err != nil {
		return "", err
	}
	if err := c.Each(ctx, present, "update-index", "--add", "--remove", "--replace", "-z", "--stdin"); err != nil {
		return "", err
	}
	return c.Run(ctx, "write-tree")
}

// addFiles has git write the new contents into scratch, through the user's filters, and plans to copy them from there.
func (pl *writePlan) addFiles(
	ctx context.Context, c checkout, dir string, changes []git.Change, seen map[string]safewrite.State,
) error {
	isFile := func(entry git.Entry) bool { return entry.Exists() && entry.Mode != git.ModeSubmodule }
	var names []string
	for _, change := range changes {
		if isFile(change.New) {
			names = append(names, change.Path)
		}
	}
	drafts := pl.temporary()
	err := c.Stage(ctx, git.After(changes))
	if err == nil {
		err = c.Each(ctx, names, "checkout-index", "--prefix="+drafts+"/", "-z", "--stdin")
	}
	if err != nil {
		return fmt.Errorf("prepare the new contents: %w", err)
	}
	for _, change := range changes {
		file := safewrite.File{Path: path.Join(dir, change.Path), Was: seen[change.Path]}
		switch {
		case isFile(change.New):
			original := pl.spares.Original(change.New, file.Path)
			file, err = safewrite.CopyOf(cmp.Or(original, filepath.Join(drafts, change.Path)), file.Path, file.Was)
			if err != nil {
				return err
			}
			if original == "" {
				file.Mode = keepPermissions(file, change)
			}
		case change.New.Exists():
			pl.submodules = append(pl.submodules, file.Path)
		default:
			for folder := file.Path; folder != "." && folder != pl.here; folder = path.Dir(folder) {
				pl.change.Tidy = append(pl.change.Tidy, folder)
			}
		}
		pl.change.Files = append(pl.change.Files, file)
	}
	return nil
}

// keepPermissions returns the mode for a file's new contents. Git knows only whether it is executable.
func keepPermissions(file safewrite.File, change git.Change) fs.FileMode {
	old := file.Was.Mode
	switch {
	case !file.Was.IsFile() || !old.IsRegular() || !file.Mode.IsRegular():
		return file.Mode
	case change.Old.Mode == change.New.Mode:
		return old
	case file.Mode&0o100 != 0:
		return old | old&0o444>>2
	default:
		return old &^ 0o111
	}
}

// addSubmodule plans the change within a submodule. Its HEAD follows to a commit that its repository has.
func (pl *writePlan) addSubmodule(ctx context.Context, c checkout, dir string, outer Edit, change git.Change) error {
	sub, cloned := c.submodule(ctx, change.New)
	if !cloned {
		return nil
	}
	trees, err := sub.TreesOf(ctx, change.Old.ID, change.New.ID)
	if err != nil {
		return fmt.Errorf("read the submodule %s: %w", change.Path, err)
	}
	edit := Edit{From: trees[0], To: trees[1], Force: outer.Force}
	head, err := sub.Resolve(ctx, "HEAD")
	if err != nil {
		return err
	}
	has, err := sub.store.UserHas(ctx, change.New.ID)
	switch {
	case err != nil:
		return err
	case head == change.Old.ID && has:
		edit.Head, edit.Commit = head, change.New.ID
	case outer.Commit != "" && head != change.New.ID:
		return &git.Conflict{Paths: []string{path.Join(dir, change.Path)}}
	}
	return pl.add(ctx, sub.checkout, path.Join(dir, change.Path), edit)
}
