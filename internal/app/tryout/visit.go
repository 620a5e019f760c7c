package tryout

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"temper/internal/app/record"
	"temper/internal/git"
	"temper/internal/proc"
	"temper/internal/task"
	"temper/internal/workspace"
)

// A visit is one shell in a task's result. For as long as it may have edits that are saved nowhere else, it has a
// marker: a file that holds the tree which it started from, and is locked while its process lives.
type visit struct {
	task   record.Found
	name   string
	start  task.Snapshot
	marker *os.File
}

// markers returns how the paths of a task's markers start. They end in a visit's name.
func markers(f record.Found) string { return filepath.Join(f.Scope.Paths.State, "shells", f.ID+"-") }

// chain is the id of the visit's snapshots. It lies within the task's, so they are pruned together.
func (v *visit) chain() string { return v.task.ID + "/shell-" + v.name }

func newVisit(ctx context.Context, f record.Found) (_ *visit, err error) {
	v := &visit{task: f, name: task.NewID(), start: f.Work}
	if err := os.MkdirAll(filepath.Dir(markers(f)), 0o700); err != nil {
		return nil, err
	}
	v.marker, err = proc.Lock(ctx, markers(f)+v.name)
	if err != nil {
		return nil, err
	}
	if _, err := v.marker.WriteString(string(v.start)); err != nil {
		v.close()
		return nil, err
	}
	return v, nil
}

func (v *visit) close() { proc.Unlock(v.marker) }

func (v *visit) forget() error { return os.Remove(v.marker.Name()) }

// end deals with what the visit has edited. That is saved first, and committed if keeps agrees to those files.
func (v *visit) end(ctx context.Context, edited task.Snapshot, say func(string), keeps func(files string) bool) error {
	saved, err := v.save(ctx, edited)
	if err != nil || saved.patch == "" {
		return err
	}
	if !keeps(saved.files) {
		say(v.notKept(ctx, saved))
		return nil
	}
	if err := commit(ctx, v.task, v.start, edited, saved.files); err != nil {
		say(v.notKept(ctx, saved))
		return err
	}
	say(fmt.Sprintf("your edits to %s are a commit on %s, and have not been judged",
		saved.files, v.task.Delivered.Branch))
	// A receipt names the task's folder for as long as there is one.
	_, _ = os.Remove(saved.patch), os.Remove(filepath.Dir(saved.patch))
	return nil
}

// savedEdits are the file of a patch, and words for the files that it changes.
type savedEdits struct{ patch, files string }

// save writes the edits, if there are any, to where the task's receipt says that left-out files are.
func (v *visit) save(ctx context.Context, edited task.Snapshot) (savedEdits, error) {
	if edited == v.start {
		return savedEdits{}, v.forget()
	}
	repo := v.task.Scope.Checkout.Repo
	changes, err := repo.Diff(ctx, string(v.start), string(edited))
	if err != nil {
		return savedEdits{}, err
	}
	dir := workspace.Aside(v.task.Scope.Paths.State, v.task.ID)
	saved := savedEdits{patch: filepath.Join(dir, "shell-"+v.name+".patch"), files: task.Some(git.Paths(changes), 5)}
	patch, err := repo.Patch(ctx, string(v.start), string(edited), false)
	if err == nil {
		err = os.MkdirAll(dir, 0o700)
	}
	if err == nil {
		err = os.WriteFile(saved.patch, []byte(patch), 0o600)
	}
	if err != nil {
		return savedEdits{}, fmt.Errorf("save your edits, which the next temper shell %s tries again: %w",
			v.task.ID, err)
	}
	return saved, v.forget()
}

func (v *visit) notKept(ctx context.Context, saved savedEdits) string {
	text := "your edits to " + saved.files + " are not part of the task"
	if refuseKeeping(ctx, v.task) != nil {
		return text + "; they are saved in " + saved.patch
	}
	// In a folder below the top, git would pass over the files elsewhere.
	top := ""
	if dir := v.task.Origin.Dir; dir != "." {
		top = " -C " + strings.Repeat("../", strings.Count(dir, "/")+1)
	}
	return fmt.Sprintf("%s; to add them: temper shell %s --keep -- git%s apply <%s",
		text, v.task.ID, top, proc.Quote(saved.patch))
}

// saveAbandoned saves the edits of the task's visits whose processes have died, and returns what to tell the user.
func saveAbandoned(ctx context.Context, f record.Found) (notices []string) {
	dir, prefix := filepath.Split(markers(f))
	entries, _ := os.ReadDir(dir) // There is none before the first visit.
	for _, entry := range entries {
		name, isOwn := strings.CutPrefix(entry.Name(), prefix)
		if !isOwn {
			continue
		}
		v := &visit{task: f, name: name}
		saved, err := v.saveIfAbandoned(ctx)
		if err != nil {
			notices = append(notices, "an earlier shell was cut short, and cannot be looked into: "+err.Error())
		} else if saved.patch != "" {
			notices = append(notices, "an earlier shell was cut short, so "+v.notKept(ctx, saved))
		}
	}
	return notices
}

func (v *visit) saveIfAbandoned(ctx context.Context) (_ savedEdits, err error) {
	v.marker, err = proc.TryLock(markers(v.task) + v.name)
	if v.marker == nil {
		return savedEdits{}, err
	}
	defer v.close()
	start, err := os.ReadFile(v.marker.Name())
	if err != nil || len(start) == 0 {
		// Its visit has only just made it, or has got no further.
		return savedEdits{}, err
	}
	v.start = task.Snapshot(start)
	edited, err := v.task.Scope.Checkout.Recover(ctx, &task.Task{ID: v.chain(), Work: v.start, MidTurn: true})
	if err != nil {
		return savedEdits{}, err
	}
	return v.save(ctx, edited)
}
