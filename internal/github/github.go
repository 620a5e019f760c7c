// Package github talks to GitHub, as an App or with a plain token.
//
// Every list is read to its last page, rate limits are waited out, and a token goes to no other
// host than the API's. A request that may have taken effect is never sent twice.
package github

import (
	"cmp"
	"errors"
	"iter"
	"net/http"
	"net/url"
	"strings"

	api "github.com/google/go-github/v93/github"

	"temper/internal/proc"
)

// GitHub's own records.
type (
	// An Issue may be a pull request too.
	Issue = api.Issue
	// A Comment is part of an issue's or a pull request's conversation.
	Comment = api.IssueComment
	// A Pull is a pull request.
	Pull = api.PullRequest
	// A Review is someone's verdict on a pull request.
	Review = api.PullRequestReview
	// A Remark is a comment on a line of a pull request.
	Remark = api.PullRequestComment
	// A CheckRun is one result of CI.
	CheckRun = api.CheckRun
)

// MaxBody is a little less than the most that a comment, a pull request or a check's summary may hold.
const MaxBody = 65000

// APIURL returns where the App's REST API is. GH_HOST has no say, as an App's key is for the host that made it.
func APIURL(env proc.Env) string {
	return strings.TrimSuffix(cmp.Or(env["GITHUB_API_URL"], "https://api.github.com"), "/")
}

// WebURL returns where the pages are that belong to an API.
func WebURL(apiURL string) string {
	if web, enterprise := strings.CutSuffix(apiURL, "/api/v3"); enterprise {
		return web
	}
	return strings.Replace(apiURL, "://api.", "://", 1)
}

// Permissions returns what the App needs, by GitHub's names.
func Permissions() map[string]string {
	return map[string]string{
		"metadata": "read", "issues": "write", "pull_requests": "write", "contents": "write",
		"checks": "write", "actions": "read", "actions_variables": "read",
	}
}

// Events returns what the App subscribes to. Those about its installation it gets unasked.
func Events() []string {
	return []string{"issues", "issue_comment", "pull_request", "pull_request_review", "check_run"}
}

// Signed reports whether the value of X-Hub-Signature-256 is that of the body.
func Signed(signature string, body []byte, secret string) bool {
	return strings.HasPrefix(signature, "sha256=") && api.ValidateSignature(signature, body, []byte(secret)) == nil
}

// Status returns the code with which GitHub refused a request, or 0 for any other error.
func Status(err error) int {
	if refusal, ok := errors.AsType[*api.ErrorResponse](err); ok && refusal.Response != nil {
		return refusal.Response.StatusCode
	}
	return 0
}

// Passing reports whether the same request may well succeed later.
func Passing(err error) bool {
	status := Status(err)
	return status >= http.StatusInternalServerError || status == http.StatusTooManyRequests || status == 0 && errors.As(err, new(*url.Error)) ||
		errors.As(err, new(*api.RateLimitError)) || errors.As(err, new(*api.AbuseRateLimitError))
}

// unless drops an error that has one of the statuses.
func unless(err error, statuses ...int) error {
	for _, status := range statuses {
		if Status(err) == status {
			return nil
		}
	}
	return err
}

// fullPage asks for as much at once as GitHub gives.
func fullPage() *api.ListOptions { return &api.ListOptions{PerPage: 100} }

type listed interface {
	*Issue | *api.SubIssue | *Comment | *Pull | *Review | *Remark | *CheckRun | *api.CheckRunAnnotation | *api.ActionsVariable
}

// collect reads all pages of a list.
func collect[T listed](pages iter.Seq2[T, error]) (all []T, _ error) {
	for one, err := range pages {
		if err != nil {
			return nil, err
		}
		all = append(all, one)
	}
	return all, nil
}
