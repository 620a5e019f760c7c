package configs

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"slices"
	"strings"

	"temper/internal/app/catalog"
	"temper/internal/app/record"
	"temper/internal/app/runner"
	"temper/internal/app/scope"
	"temper/internal/audit"
	"temper/internal/devops"
	"temper/internal/devops/files"
	"temper/internal/devops/module"
	"temper/internal/store"
	"temper/internal/task"
	"temper/internal/workspace"
)

// write checks a held change against the files as they are now, gets it approved, and writes it. Without approval it
// leaves it waiting. It returns what the user should know.
func write(ctx context.Context, h *runner.Held, o ApplyOptions) (warnings []string, _ error) {
	p, t := h.Scope, h.Task
	t.Spec.Config.SkipVerify, t.Spec.Config.AnyPath = o.SkipVerify, t.Spec.Config.AnyPath || o.AnyPath
	change, err := h.Found().Change(ctx)
	if err != nil {
		return nil, err
	}
	if o.later && o.Module != "" && !slices.Equal(change.Modules, []string{o.Module}) {
		cause := t.ID + " was made by " +
			strings.Join(change.Modules, " and ") + ", and what is written is what was made"
		return nil, task.Invalid(cause, "temper plan --module "+o.Module)
	}
	lib, err := catalog.ModuleLibrary(p.User)
	if err != nil {
		return nil, err
	}
	if verdict := t.Verdict(); verdict != nil && !o.DryRun && !o.SkipVerify {
		catalog.OfferTools(ctx, p, verdict.Installable())
	}
	pending, err := validateChange(ctx, p, t, lib, change, o.Backup)
	if err != nil {
		return nil, err
	}
	warnings = slices.Concat(pinDrift(p, t, lib, t.Spec.Agent), liveWarnings(change))
	if !o.Force && (o.later || t.Spec.Config.Planned) {
		warnings = append(warnings, uncommittedWarning(ctx, p.Checkout)...)
	}
	if o.DryRun {
		return warnings, nil
	}
	pending.Entry.Detail, err = approval(p, t, change, warnings, o)
	if err != nil || pending.Entry.Detail == "" {
		return warnings, err
	}
	by := p.Actor()
	pending.Entry.User, pending.Entry.Via = by.Name, by.Via
	if err := writerFor(p.User).Write(ctx, pending, false); err != nil {
		return nil, err
	}
	if pending.Entry.Detail == byPolicy {
		by.Name = "the policy"
	}
	t.Decided(string(task.Applied), by, change.Proposed.Paths())
	t.Disposition = task.Applied
	return warnings, h.Become(task.Ending{Status: task.Completed, Reason: t.Verdict().Reason})
}

// validateChange holds a change to the policy and the linters once more, and returns its write.
func validateChange(
	ctx context.Context, p *scope.Project, t *task.Task, lib module.Library, change record.Change, backup bool,
) (store.Write, error) {
	write := store.Write{
		Entry: audit.Entry{Action: "write", Subject: t.ID, Digest: change.Digest}, Modes: map[string]fs.FileMode{},
	}
	root, err := os.OpenRoot(p.Checkout.Root)
	if err != nil {
		return write, err
	}
	defer root.Close()
	paths := change.Proposed.Paths()
	isConfig, err := change.Proposed.Configs(ctx, p.Formats, root.FS())
	if err != nil {
		return write, err
	}
	for _, name := range paths {
		file := change.Proposed[name]
		err := policyFor(p, t).Check(name, len(file.Text), lib.ByName[file.Module], isConfig[name])
		if err != nil {
			return write, err
		}
		write.Entry.Files = append(write.Entry.Files, audit.File{Path: name, Before: file.Base, After: file.Hash})
	}
	changed, err := files.Changed(root, write.Entry.Files)
	if err != nil {
		return write, err
	}
	if len(changed) > 0 {
		return write, changedMeanwhile(changed)
	}
	verdict, err := configJudge(ctx, p, root, lib, t, t.Origin.Base).Judge(ctx, t.Work)
	if t.Run != nil {
		t.Run.Verdict = &verdict
	} else {
		t.Last().Verdict = &verdict
	}
	if err == nil && verdict.Outcome == task.Fail {
		err = task.Invalid("this cannot be written, because it is not valid:\n"+verdict.Findings,
			"generate it again, or pass --skip-verify")
	}
	if err == nil && backup {
		err = addBackups(root, &write)
	}
	return write, err
}

// addBackups has a write also leave each file's earlier contents beside it.
func addBackups(root *os.Root, write *store.Write) error {
	for _, f := range write.Entry.Files {
		info, err := root.Stat(f.Path)
		if err != nil || f.Before == "" {
			continue
		}
		backup := audit.File{Path: f.Path + ".bak", After: f.Before}
		_, backup.Before, err = files.Read(root, backup.Path)
		if err != nil {
			return err
		}
		write.Modes[backup.Path], write.Entry.Files = info.Mode(), append(write.Entry.Files, backup)
	}
	return nil
}

// liveWarnings says how to compare the files with what is deployed.
func liveWarnings(change record.Change) (warnings []string) {
	comparisons := map[string]string{
		"terraform": "terraform plan", "kubernetes": "kubectl diff",
		"helm": "helm upgrade --dry-run", "ansible": "ansible-playbook --check",
	}
	for _, name := range change.Modules {
		if how := comparisons[name]; how != "" {
			warnings = append(warnings,
				"Temper writes files only, and what is live may have drifted from them; compare with "+how)
		}
	}
	return warnings
}

func uncommittedWarning(ctx context.Context, checkout *workspace.Project) []string {
	if !checkout.InGit {
		return nil
	}
	status, _ := checkout.Repo.List(ctx, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=no")
	if len(status) == 0 {
		return nil
	}
	return []string{
		"there are uncommitted changes to " +
			task.Count(len(status), "file") + ", which will be hard to tell from these",
	}
}

const byPolicy = "approved by the policy"

// approval returns on whose word a change is written, or "" where nobody has given it.
func approval(p *scope.Project, t *task.Task, change record.Change, warnings []string, o ApplyOptions) (string, error) {
	const shortestDigest = 12
	// What the judge expects not to work takes a person's word, as a high risk does.
	policy, high := p.Settings.Policy.Approval, change.Risk == devops.High || len(t.Verdict().Warnings) > 0
	refuse := func(why, try string) (string, error) {
		return "", &task.Problem{Kind: task.ApprovalNeeded, Cause: "nothing was written, because " + why, Try: try}
	}
	switch {
	case policy == "deny":
		return refuse(`approval is "deny" under [policy]`, "temper diff "+t.ID)
	case o.Digest != "" &&
		(len(o.Digest) < shortestDigest || !strings.HasPrefix(change.Digest, strings.ToLower(o.Digest))):
		return refuse("the digest of this change is "+change.Digest, "read it, and approve that")
	case o.Digest != "":
		return "approved by its digest", nil
	case (p.Yes || o.agreed) && (!high || o.Force):
		return "approved at " + change.Risk + " risk", nil
	case policy == "auto" && !high:
		return byPolicy, nil
	}
	lines := slices.Concat([]string{change.Diff}, warnings, t.Verdict().Notes, t.Verdict().Warnings)
	if unchecked := t.Verdict().Unchecked; len(unchecked) > 0 {
		lines = append(lines, "Not verified: "+task.UncheckedWords(unchecked))
	}
	for _, reason := range change.RiskReasons {
		lines = append(lines, "HIGH risk: "+reason)
	}
	lines = append(lines, "Write "+task.Count(len(change.Proposed), "file")+"?")
	if p.Ask != nil && p.Ask(strings.Join(lines, "\n")) {
		return "approved at the prompt, at " + change.Risk + " risk", nil
	}
	return "", nil
}

func writerFor(u *scope.User) files.Writer {
	return files.Writer{Folder: u.Checkout.Folder(func(text string) { u.Notice(text) }), Store: u.Store}
}

// RecoverWrites deals with any write into the user's checkout that a crash cut short.
func RecoverWrites(ctx context.Context, u *scope.User) error {
	writer := writerFor(u)
	if err := writer.Folder.Recover(ctx); err != nil {
		return err
	}
	ids, err := writer.Recover(ctx)
	if err != nil {
		return err
	}
	for _, id := range ids {
		if err := syncWithLastWrite(ctx, u, id); err != nil {
			return err
		}
	}
	return nil
}

// syncWithLastWrite has a task say what became of its last write.
func syncWithLastWrite(ctx context.Context, u *scope.User, id string) error {
	writes, err := u.Store.WritesOf(ctx, id)
	if err != nil || len(writes) == 0 {
		return err
	}
	// The decision is theirs who began the write.
	last, writer := writes[len(writes)-1].Entry, *u
	writer.Person, writer.Via = last.User, last.Via
	f, err := record.Find(ctx, &writer, id)
	if err != nil {
		return err
	}
	_, err = f.Decide(ctx, func() (string, error) {
		switch last.Action {
		case "write":
			f.Disposition = task.Applied
			f.Ending = task.Ending{Status: task.Completed, Reason: cmp.Or(f.Verdict(), &task.Verdict{}).Reason}
		case "rollback":
			f.Disposition = task.RolledBack
		}
		return "recovered", nil
	})
	return err
}
