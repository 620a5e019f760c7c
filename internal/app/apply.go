package app

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"slices"
	"strings"

	"temper/internal/audit"
	"temper/internal/deliver"
	"temper/internal/deliver/files"
	"temper/internal/devops"
	"temper/internal/devops/module"
	"temper/internal/store"
	"temper/internal/task"
	"temper/internal/workspace"
)

// Writing says how generated files are to be written.
type Writing struct {
	// Module is the one that is to make the files, or to have made them.
	Module string
	// DryRun checks and shows them, and writes nothing.
	DryRun, SkipVerify, AnyPath, Backup bool
	// Force passes over uncommitted changes, a high risk and a replay's drift.
	Force bool
	// Digest, or the start of it, approves exactly these contents, whatever their risk.
	Digest string
	// Resume goes on with a plan's unfinished tasks first, and Retry starts the failed ones afresh. Replay generates all again.
	Resume, Retry, Replay bool

	// agreed is true where the command itself is the user's yes.
	agreed bool
	// later is true where an earlier command generated the files.
	later bool
	// restores is true where a discarded change may be written.
	restores bool
}

// Apply writes a plan's files, or a generated change's, exactly as they were generated.
func (a *App) Apply(ctx context.Context, ref string, w Writing) (Receipt, error) {
	f, err := a.findChange(ctx, ref)
	if err != nil {
		return Receipt{}, err
	}
	if w.Replay {
		return a.replay(ctx, f, w)
	}
	if unfinished := f.Status != task.AwaitingApproval && !f.Status.Done(); unfinished && !w.Resume && !w.Retry {
		return Receipt{}, task.Invalid(f.ID+" is not finished, so there is nothing whole to write: "+f.Reason, "temper apply --resume "+f.ID)
	} else if unfinished {
		if r, err := a.Resume(ctx, f.ID, Resumption{afresh: w.Retry}); err != nil || r.Status != task.AwaitingApproval {
			return r, err
		}
	}
	f, lease, err := a.take(ctx, f.ID)
	if err != nil {
		return Receipt{}, err
	}
	job := &job{App: a, project: f.project, task: f.Task, lease: lease}
	defer job.release()
	if err := a.refuseDiscarded(ctx, f.Task); err != nil && !w.restores {
		return Receipt{}, err
	}
	if f.Fate == task.Applied && !w.DryRun || !f.Changed() {
		a.notify(f.ID + " has nothing more to write")
		return a.fullReceipt(ctx, f.project, f.Task), nil
	}
	if w.later = true; w.DryRun {
		return job.apply(ctx, w)
	}
	lease.OnEvent = job.journal()
	return job.attend(ctx, func(refusal error) (Receipt, error) {
		if refusal != nil {
			return Receipt{}, refusal
		}
		return job.apply(ctx, w)
	})
}

// apply checks a held change against the files as they are now, gets it approved, and writes it. Without approval it leaves it waiting.
func (j *job) apply(ctx context.Context, w Writing) (Receipt, error) {
	t := j.task
	t.Spec.Config.SkipVerify, t.Spec.Config.AnyPath = w.SkipVerify, t.Spec.Config.AnyPath || w.AnyPath
	change, err := j.changeOf(ctx, found{t, j.project})
	if err != nil {
		return Receipt{}, err
	}
	if w.later && w.Module != "" && !slices.Equal(change.Modules, []string{w.Module}) {
		return Receipt{}, task.Invalid(t.ID+" was made by "+strings.Join(change.Modules, " and ")+", and what is written is what was made", "temper plan --module "+w.Module)
	}
	write, warnings, err := j.vet(ctx, change, w)
	if err != nil {
		return Receipt{}, err
	}
	if !w.DryRun {
		if write.Entry.Detail, err = j.approval(change, warnings, w); err != nil {
			return Receipt{}, err
		}
	}
	if write.Entry.Detail != "" {
		if err := j.writer(j.project).Write(ctx, write, false); err != nil {
			return Receipt{}, err
		}
		t.Fate = task.Applied
		if err := j.become(task.Ending{Status: task.Completed, Reason: t.Verdict().Reason}); err != nil {
			return Receipt{}, err
		}
	}
	r := j.fullReceipt(ctx, j.project, t)
	r.Notes = append(r.Notes, warnings...)
	return r, nil
}

// vet holds a change to the policy and the linters once more, and returns its write with what the user should know.
func (j *job) vet(ctx context.Context, change Change, w Writing) (write store.Write, warnings []string, err error) {
	t, paths := j.task, change.proposed.Paths()
	root, err := os.OpenRoot(j.project.Root)
	if err != nil {
		return write, nil, err
	}
	defer root.Close()
	shelf, err := j.modules()
	if err != nil {
		return write, nil, err
	}
	formats, err := devops.Identify(ctx, j.Formats, root.FS(), paths)
	if err != nil {
		return write, nil, err
	}
	write = store.Write{Entry: audit.Entry{Action: "write", Subject: t.ID, Digest: change.Digest}, Modes: map[string]fs.FileMode{}}
	for _, name := range paths {
		file := change.proposed[name]
		err := j.policy(t).Check(name, len(file.Text), shelf.Modules[file.Module], formats[name] != "")
		if err != nil {
			return write, nil, err
		}
		write.Entry.Files = append(write.Entry.Files, audit.File{Path: name, Before: file.Base, After: file.Hash})
	}
	changed, err := files.Changed(root, write.Entry.Files)
	if err != nil {
		return write, nil, err
	}
	if len(changed) > 0 {
		return write, nil, changedMeanwhile(changed)
	}
	verdict, err := j.configJudge(root, shelf, t, t.Origin.Base).Judge(ctx, t.Work)
	if err == nil && verdict.Outcome == task.Fail {
		err = task.Invalid("this cannot be written, because it is not valid:\n"+verdict.Findings, "generate it again, or pass --skip-verify")
	}
	if t.Run != nil {
		t.Run.Verdict = &verdict
	} else {
		t.Last().Verdict = &verdict
	}
	if err == nil && w.Backup {
		err = addBackups(root, &write)
	}
	return write, j.warnings(ctx, change, shelf, w), err
}

// addBackups has a write also leave each file's earlier contents beside it.
func addBackups(root *os.Root, write *store.Write) error {
	for _, f := range write.Entry.Files {
		if info, err := root.Stat(f.Path); err == nil && f.Before != "" {
			_, there, err := files.Read(root, f.Path+".bak")
			if err != nil {
				return err
			}
			write.Modes[f.Path+".bak"], write.Entry.Files = info.Mode(), append(write.Entry.Files, audit.File{Path: f.Path + ".bak", Before: there, After: f.Before})
		}
	}
	return nil
}

func (j *job) warnings(ctx context.Context, change Change, shelf module.Shelf, w Writing) []string {
	warnings := j.drift(j.task, shelf, j.task.Spec.Agent)
	for _, name := range change.Modules {
		if how := map[string]string{"terraform": "terraform plan", "kubernetes": "kubectl diff", "helm": "helm upgrade --dry-run", "ansible": "ansible-playbook --check"}[name]; how != "" {
			warnings = append(warnings, "Temper writes files only, and what is live may have drifted from them; compare with "+how)
		}
	}
	if j.project.InGit && !w.Force && (w.later || j.task.Spec.Config.Planned) {
		if status, _ := j.project.Repo.List(ctx, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=no"); len(status) > 0 {
			warnings = append(warnings, "there are uncommitted changes to "+task.Count(len(status), "file")+", which will be hard to tell from these")
		}
	}
	return warnings
}

// approval returns on whose word a change is written, or "" where nobody has given it.
func (j *job) approval(change Change, warnings []string, w Writing) (string, error) {
	const shortestDigest = 12
	policy, high := j.loaded.Policy.Approval, change.Risk == devops.High
	switch {
	case policy == "deny":
		return "", &task.Problem{Kind: task.ApprovalNeeded, Cause: `nothing was written, because approval is "deny" under [policy]`, Try: "temper diff " + j.task.ID}
	case w.Digest != "" && (len(w.Digest) < shortestDigest || !strings.HasPrefix(change.Digest, strings.ToLower(w.Digest))):
		return "", &task.Problem{Kind: task.ApprovalNeeded, Cause: "nothing was written, because the digest of this change is " + change.Digest, Try: "read it, and approve that"}
	case w.Digest != "":
		return "approved by its digest", nil
	case (j.Yes || w.agreed) && (!high || w.Force):
		return "approved " + cmp.Or(j.Via, "on the command line") + ", at " + change.Risk + " risk", nil
	case policy == "auto" && !high:
		return "approved by the policy", nil
	}
	notes := slices.Concat(warnings, j.task.Verdict().Notes)
	for _, reason := range change.RiskReasons {
		notes = append(notes, "HIGH risk: "+reason)
	}
	if j.Ask != nil && j.Ask(change.Diff+"\n"+strings.Join(append(notes, "Write "+task.Count(len(change.proposed), "file")+"?"), "\n")) {
		return "approved at the prompt, at " + change.Risk + " risk", nil
	}
	return "", nil
}

func (a *App) writer(project *workspace.Project) files.Writer {
	return files.Writer{Folder: project.Folder(a.notify), Store: a.store}
}

// recoverWrites deals with any write into this project that a crash cut short.
func (a *App) recoverWrites(ctx context.Context) error {
	writer := a.writer(a.project)
	if err := writer.Folder.Recover(ctx); err != nil {
		return err
	}
	tasks, err := writer.Recover(ctx)
	if err != nil {
		return err
	}
	for _, id := range tasks {
		if err := a.catchUp(ctx, id); err != nil {
			return err
		}
	}
	return nil
}

// catchUp has a task say what became of its last write.
func (a *App) catchUp(ctx context.Context, id string) error {
	writes, err := a.store.WritesOf(ctx, id)
	if err != nil || len(writes) == 0 {
		return err
	}
	_, err = a.act(ctx, id, func(f found, _ deliver.Courier) (string, error) {
		switch writes[len(writes)-1].Entry.Action {
		case "write":
			f.Fate, f.Ending = task.Applied, task.Ending{Status: task.Completed, Reason: cmp.Or(f.Verdict(), &task.Verdict{}).Reason}
		case "rollback":
			f.Fate = task.RolledBack
		}
		return "recovered", nil
	})
	return err
}
