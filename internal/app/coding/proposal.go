package coding

import (
	"cmp"
	"context"

	"temper/internal/app/scope"
	"temper/internal/configcheck"
	"temper/internal/git"
	"temper/internal/task"
)

// A Proposal is texts for some files by their paths, which are not in any tree yet.
type Proposal struct {
	// Before and After lie over the user's files as they are now.
	Before, After map[string]string
	// Configs is what the judge of config files has made of the difference.
	Configs configcheck.Result
}

// JudgeProposal holds a proposal to the checks that the settings name. The checkout must be attached.
func JudgeProposal(ctx context.Context, p *scope.Project, proposal Proposal) (task.Verdict, error) {
	now, err := p.Checkout.Snapshot(ctx)
	if err != nil {
		return task.Verdict{}, err
	}
	o := task.Origin{Root: p.Checkout.Root, From: p.Checkout.From}
	o.Base, err = withTexts(ctx, p.Checkout.Repo, now, proposal.Before)
	if err != nil {
		return task.Verdict{}, err
	}
	o.Head = string(o.Base)
	tree, err := withTexts(ctx, p.Checkout.Repo, now, proposal.After)
	if err != nil {
		return task.Verdict{}, err
	}
	spec, err := CheckOptions{}.spec(p.Settings.Settings)
	if err != nil {
		return task.Verdict{}, err
	}
	spec.Verify.Fix = nil
	if err := confine(ctx, p, &spec, CheckOptions{}, o.Base); err != nil {
		return task.Verdict{}, err
	}
	if err := locate(ctx, p, &o).Files.Err(); err != nil {
		return task.Verdict{}, err
	}
	j := &judges{
		scope: p.With(p.Masking(o.Dir, spec.Workspace.Copy)), origin: o, spec: spec, report: func(task.Event) {},
		configs: func(context.Context, configcheck.Change) (configcheck.Result, error) { return proposal.Configs, nil },
	}
	verdict, err := j.judgeOnce(ctx, tree)
	return asItStands(verdict, tree), err
}

func withTexts(ctx context.Context, repo git.Repo, tree task.Snapshot, texts map[string]string) (task.Snapshot, error) {
	if len(texts) == 0 {
		return tree, nil
	}
	files := repo.Files(ctx, string(tree))
	var entries []git.Entry
	for name, text := range texts {
		id, err := repo.WriteBlob(ctx, text)
		if err != nil {
			return "", err
		}
		entries = append(entries, git.Entry{Path: name, Mode: cmp.Or(files.Stat(name).Mode, "100644"), ID: id})
	}
	edited, err := repo.EditTree(ctx, string(tree), entries)
	return task.Snapshot(edited), err
}
