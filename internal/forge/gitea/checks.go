package gitea

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strings"

	api "code.gitea.io/sdk/gitea"

	"temper/internal/forge"
	"temper/internal/task"
)

// A check is a commit status. What that has no field for is in the fragment of its link.

// stateOf makes work that needs a person pending, since a warning would satisfy a rule that requires the check.
func stateOf(conclusion forge.Conclusion) api.StatusState {
	switch conclusion {
	case forge.Success, forge.Neutral:
		return api.StatusSuccess
	case forge.Failure:
		return api.StatusFailure
	}
	return api.StatusPending
}

func toCheck(s *api.Status, commit string) forge.Check {
	_, fragment, _ := strings.Cut(s.TargetURL, "#")
	more, _ := url.ParseQuery(fragment) // Others' links have none of this.
	conclusion := forge.Conclusion(more.Get("conclusion"))
	switch {
	case more.Has("conclusion"), s.State == api.StatusPending:
	case s.State == api.StatusSuccess:
		conclusion = forge.Success
	case hasFailed(s.State):
		conclusion = forge.Failure
	default:
		conclusion = forge.Neutral
	}
	return forge.Check{
		CheckResult: forge.CheckResult{
			Name: s.Context, Commit: commit, Conclusion: conclusion, Title: s.Description, ID: more.Get("id"),
		},
		Author: loginOf(s.Creator), Completed: s.Created,
	}
}

func hasFailed(state api.StatusState) bool {
	return state == api.StatusFailure || state == api.StatusError
}

func (r *repo) Checks(ctx context.Context, commit string) (checks []forge.Check, _ error) {
	statuses, err := collect(func(page api.ListOptions) ([]*api.Status, *api.Response, error) {
		return r.client(ctx).ListStatuses(r.Owner, r.Repo, commit, api.ListStatusesOption{ListOptions: page})
	})
	slices.SortFunc(statuses, func(a, b *api.Status) int { return cmp.Compare(b.ID, a.ID) })
	for _, s := range statuses {
		if !slices.ContainsFunc(checks, func(c forge.Check) bool { return c.Name == s.Context }) {
			checks = append(checks, toCheck(s, commit))
		}
	}
	return checks, wrap("list the commit's statuses", err)
}

// PostCheck leaves out the summary, for which a status has no room.
func (r *repo) PostCheck(ctx context.Context, result forge.CheckResult) error {
	checks, err := r.Checks(ctx, result.Commit)
	isPosted := func(c forge.Check) bool { return c.Name == result.Name && c.ID == result.ID }
	if err != nil || slices.ContainsFunc(checks, isPosted) {
		return err
	}
	more := url.Values{"id": {result.ID}, "conclusion": {string(result.Conclusion)}}
	_, _, err = r.client(ctx).CreateStatus(r.Owner, r.Repo, result.Commit, api.CreateStatusOption{
		State: stateOf(result.Conclusion), Context: result.Name, Description: task.Headline(result.Title, 250),
		TargetURL: fmt.Sprintf("%s/%s/commit/%s#%s", r.address, r.RepoName, result.Commit, more.Encode()),
	})
	return wrap("post a commit status", err)
}

// jobPrefix starts the Ref of a job of Gitea's Actions, whose id follows.
const jobPrefix = "job "

// WriteLog has only the description of a commit status, whose log is with another service.
func (r *repo) WriteLog(ctx context.Context, run forge.CheckRun, to io.Writer) error {
	fmt.Fprintln(to, run.Summary)
	id, isJob := strings.CutPrefix(run.Ref, jobPrefix)
	if !isJob {
		return nil
	}
	log, err := r.get(ctx, r.apiPath()+"/actions/jobs/"+id+"/logs")
	if status(err) != 0 {
		return nil // Gitea answers 500 for a log that has expired.
	}
	if err == nil {
		defer log.Close()
		_, err = io.Copy(to, log)
	}
	return wrap("read the log of "+run.Name, err)
}

// RunAgain cannot, as the API of Gitea 1.25 has no way to.
func (*repo) RunAgain(context.Context, forge.CheckRun) (bool, error) { return false, nil }
