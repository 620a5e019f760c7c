package judge

import (
	"context"
	"strings"

	"temper/internal/secret/change"
	"temper/internal/task"
)

// Leaks returns the secrets that a tree brings in. It needs only the Judge's Project, Origin and Secrets.
func (j *Judge) Leaks(ctx context.Context, tree task.Snapshot) ([]task.Leak, error) {
	if j.Secrets == nil {
		return nil, nil
	}
	committed := j.Origin.Head
	if !j.Project.InGit {
		committed = string(j.Origin.Base)
	}
	c := change.Change{Repo: j.Project.Repo, From: string(j.Origin.Base), To: string(tree)}
	c.Committed = []string{committed}
	return c.Leaks(ctx, j.Secrets)
}

// holdForSecrets adds the leaks to whatever the steps have found. Work with one needs review at best.
func (e *evaluation) holdForSecrets(leaks []task.Leak) {
	if len(leaks) == 0 {
		return
	}
	var places []string
	for _, leak := range leaks {
		places = append(places, leak.String())
	}
	v := &e.verdict
	reason := task.LeakWords(leaks)
	findings := "The change would commit secrets:\n" + task.Bullets(places) + "\n" +
		"Take each out. Read it from the environment. Give an example a placeholder, and a test a plainly fake value."
	if v.Outcome != task.Pass {
		reason, findings = reason+"; "+v.Reason, strings.TrimSpace(findings+"\n\n"+v.Findings)
	}
	if v.Outcome != task.Fail {
		v.Outcome = task.Review
	}
	v.Secrets, v.Reason, v.Findings = leaks[:min(len(leaks), mostNames)], reason, findings
}
