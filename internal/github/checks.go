package github

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"time"

	api "github.com/google/go-github/v93/github"
)

// CheckRuns returns the latest result of each check on a commit.
func (r *Repo) CheckRuns(ctx context.Context, commit string) ([]*CheckRun, error) {
	return collect(r.client.Checks.ListCheckRunsForRefIter(ctx, r.Owner, r.Repo, commit, &api.ListCheckRunsOptions{ListOptions: *fullPage()}))
}

// A Result is a finished check run to post.
type Result struct {
	Name, Commit, Conclusion, Title, Summary string
	// ID is the poster's own name for it.
	ID string
}

// Conclude posts a check run, unless the commit has one with its ID.
func (r *Repo) Conclude(ctx context.Context, result Result) error {
	runs, err := r.CheckRuns(ctx, result.Commit)
	if err != nil || slices.ContainsFunc(runs, func(run *CheckRun) bool { return run.GetName() == result.Name && run.GetExternalID() == result.ID }) {
		return err
	}
	_, _, err = r.client.Checks.CreateCheckRun(ctx, r.Owner, r.Repo, api.CreateCheckRunOptions{
		Name: result.Name, HeadSHA: result.Commit, ExternalID: &result.ID, Status: new("completed"), Conclusion: &result.Conclusion,
		Output: &api.CheckRunOutput{Title: &result.Title, Summary: &result.Summary},
	})
	return err
}

// Log writes what a check run has to say: its summary and annotations, and the log if it is a job of Actions and still has one.
func (r *Repo) Log(ctx context.Context, run *CheckRun, to io.Writer) error {
	output := run.GetOutput()
	fmt.Fprintf(to, "%s\n%s\n%s\n", output.GetTitle(), output.GetSummary(), output.GetText())
	if output.GetAnnotationsCount() > 0 {
		annotations, err := collect(r.client.Checks.ListCheckRunAnnotationsIter(ctx, r.Owner, r.Repo, run.GetID(), fullPage()))
		if err != nil {
			return err
		}
		for _, a := range annotations {
			fmt.Fprintf(to, "%s:%d: %s: %s\n", a.GetPath(), a.GetStartLine(), a.GetAnnotationLevel(), a.GetMessage())
		}
	}
	if run.GetApp().GetSlug() != "github-actions" {
		return nil
	}
	address, response, err := r.client.Actions.GetWorkflowJobLogs(ctx, r.Owner, r.Repo, run.GetID(), 1)
	if err != nil && response != nil && response.StatusCode < http.StatusInternalServerError {
		return nil
	} else if err != nil {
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
