package github

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"time"

	api "github.com/google/go-github/v93/github"

	"temper/internal/forge"
)

// actionsSlug is that of the App which reports the jobs of GitHub Actions.
const actionsSlug = "github-actions"

func toConclusion(conclusion string) forge.Conclusion {
	switch conclusion {
	case "":
		return ""
	case "success":
		return forge.Success
	case "failure", "timed_out":
		return forge.Failure
	case "action_required":
		return forge.NeedsReview
	}
	return forge.Neutral
}

func toCheck(run *api.CheckRun) forge.Check {
	return forge.Check{
		CheckResult: forge.CheckResult{
			Name:       run.GetName(),
			Commit:     run.GetHeadSHA(),
			Conclusion: toConclusion(run.GetConclusion()),
			Title:      run.GetOutput().GetTitle(),
			Summary:    run.GetOutput().GetSummary(),
			ID:         run.GetExternalID(),
		},
		Author:    botLogin(run.GetApp().GetSlug()),
		Completed: run.GetCompletedAt().Time,
	}
}

func (r *repo) checkRuns(ctx context.Context, commit string) ([]*api.CheckRun, error) {
	options := &api.ListCheckRunsOptions{ListOptions: *fullPage()}
	runs, err := collect(r.client.Checks.ListCheckRunsForRefIter(ctx, r.Owner, r.Repo, commit, options))
	// Runs of one name in several suites are all listed.
	slices.SortFunc(runs, func(a, b *api.CheckRun) int { return cmp.Compare(b.GetID(), a.GetID()) })
	return runs, wrap("list the check runs", err)
}

// Checks returns the check runs.
func (r *repo) Checks(ctx context.Context, commit string) (checks []forge.Check, _ error) {
	runs, err := r.checkRuns(ctx, commit)
	for _, run := range runs {
		checks = append(checks, toCheck(run))
	}
	return checks, err
}

// PostCheck fails with forge.ErrForbidden for a person's token: only Apps and workflows may post a check run.
func (r *repo) PostCheck(ctx context.Context, result forge.CheckResult) error {
	runs, err := r.checkRuns(ctx, result.Commit)
	if err != nil {
		return err
	}
	var latest *api.CheckRun
	if at := slices.IndexFunc(runs, func(run *api.CheckRun) bool { return run.GetName() == result.Name }); at >= 0 {
		latest = runs[at]
	}
	if latest != nil && latest.GetExternalID() == result.ID {
		return nil
	}
	state, conclusion := new("completed"), new(string(result.Conclusion))
	if result.Conclusion == "" {
		state, conclusion = new("in_progress"), nil
	}
	output := &api.CheckRunOutput{Title: &result.Title, Summary: &result.Summary}
	// A run that is left open would keep its whole suite from ending. One of another App's cannot be changed.
	if latest != nil && latest.GetConclusion() == "" {
		_, _, err = r.client.Checks.UpdateCheckRun(ctx, r.Owner, r.Repo, latest.GetID(), api.UpdateCheckRunOptions{
			Name: result.Name, ExternalID: &result.ID, Status: state, Conclusion: conclusion, Output: output,
		})
		if status(err) != http.StatusForbidden {
			return wrap("update a check run", err)
		}
	}
	_, _, err = r.client.Checks.CreateCheckRun(ctx, r.Owner, r.Repo, api.CreateCheckRunOptions{
		Name: result.Name, HeadSHA: result.Commit,
		ExternalID: &result.ID, Status: state, Conclusion: conclusion, Output: output,
	})
	return wrap("post a check run", err)
}

// checkRunID returns the id in a run's Ref. A commit status has none.
func checkRunID(run forge.CheckRun) (id int64, isCheckRun bool) {
	id, err := strconv.ParseInt(run.Ref, 10, 64)
	return id, err == nil
}

// RunAgain can start only a job of Actions. Until the rest of its workflow has ended, the error is a temporary one.
func (r *repo) RunAgain(ctx context.Context, run forge.CheckRun) (bool, error) {
	id, isCheckRun := checkRunID(run)
	if !isCheckRun || run.Author != botLogin(actionsSlug) {
		return false, nil
	}
	_, err := r.client.Actions.RerunJobByID(ctx, r.Owner, r.Repo, id)
	if said(err, "already running") {
		return false, forge.WithKind(forge.ErrTemporary, fmt.Errorf("run %s again: %w", run.Name, err))
	}
	return err == nil, wrap("run "+run.Name+" again", ignoreStatus(err, http.StatusForbidden, http.StatusNotFound))
}

// WriteLog has only the description of a commit status, whose log is with another service.
func (r *repo) WriteLog(ctx context.Context, run forge.CheckRun, to io.Writer) error {
	id, isCheckRun := checkRunID(run)
	if !isCheckRun {
		fmt.Fprintln(to, run.Summary)
		return nil
	}
	whole, _, err := r.client.Checks.GetCheckRun(ctx, r.Owner, r.Repo, id)
	if err == nil {
		err = r.writeLog(ctx, whole, to)
	}
	return wrap("read the log of "+run.Name, err)
}

// writeLog writes a check run's summary and annotations, and its log if it is a job of Actions.
func (r *repo) writeLog(ctx context.Context, run *api.CheckRun, to io.Writer) error {
	output := run.GetOutput()
	fmt.Fprintf(to, "%s\n%s\n%s\n", output.GetTitle(), output.GetSummary(), output.GetText())
	if output.GetAnnotationsCount() > 0 {
		for a, err := range r.client.Checks.ListCheckRunAnnotationsIter(ctx, r.Owner, r.Repo, run.GetID(), fullPage()) {
			if err != nil {
				return err
			}
			fmt.Fprintf(to, "%s:%d: %s: %s\n", a.GetPath(), a.GetStartLine(), a.GetAnnotationLevel(), a.GetMessage())
		}
	}
	if run.GetApp().GetSlug() != actionsSlug {
		return nil
	}
	return r.writeJobLog(ctx, run.GetID(), to)
}

// writeJobLog writes nothing if the log has expired, or may not be read.
func (r *repo) writeJobLog(ctx context.Context, job int64, to io.Writer) error {
	address, response, err := r.client.Actions.GetWorkflowJobLogs(ctx, r.Owner, r.Repo, job, 1)
	if err != nil {
		if response != nil && response.StatusCode < http.StatusInternalServerError {
			return nil
		}
		return err
	}
	ctx, stop := context.WithTimeout(ctx, 5*time.Minute)
	defer stop()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return err
	}
	log, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer log.Body.Close()
	if log.StatusCode == http.StatusOK {
		_, err = io.Copy(to, log.Body)
	}
	return err
}
