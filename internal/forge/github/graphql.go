package github

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"

	"temper/internal/forge"
)

// This file has what the REST API cannot do.

type graphQLVariables struct {
	Owner  string `json:"owner,omitempty"`
	Name   string `json:"name,omitempty"`
	Number int    `json:"number,omitempty"`
	After  string `json:"after,omitempty"`
	ID     string `json:"id,omitempty"`
}

// resolvedThreads returns the id of the first comment of each thread that someone has marked as resolved.
func (r *repo) resolvedThreads(ctx context.Context, number int) (map[int64]bool, error) {
	const query = `query($owner: String!, $name: String!, $number: Int!, $after: String) {
		repository(owner: $owner, name: $name) { pullRequest(number: $number) {
			reviewThreads(first: 100, after: $after) {
				pageInfo { hasNextPage endCursor }
				nodes { isResolved comments(first: 1) { nodes { fullDatabaseId } } }
			}
		} } }`
	resolved := map[int64]bool{}
	variables := graphQLVariables{Owner: r.Owner, Name: r.Repo, Number: number}
	for {
		data, err := r.graphQL(ctx, query, variables)
		if err != nil {
			return nil, err
		}
		threads := gjson.GetBytes(data, "repository.pullRequest.reviewThreads")
		for _, id := range threads.Get("nodes.#(isResolved==true)#.comments.nodes.0.fullDatabaseId").Array() {
			resolved[id.Int()] = true
		}
		if !threads.Get("pageInfo.hasNextPage").Bool() {
			return resolved, nil
		}
		variables.After = threads.Get("pageInfo.endCursor").String()
	}
}

func (r *repo) SetDraft(ctx context.Context, pull forge.Pull, draft bool) error {
	mutation, doing := "markPullRequestReadyForReview", "mark the pull request as ready"
	if draft {
		mutation, doing = "convertPullRequestToDraft", "make the pull request a draft"
	}
	query := `mutation($id: ID!) { ` + mutation + `(input: {pullRequestId: $id}) { clientMutationId } }`
	_, err := r.graphQL(ctx, query, graphQLVariables{ID: pull.ID})
	return wrap(doing, err)
}

// graphQL sends a request, and returns the data of its reply.
func (r *repo) graphQL(ctx context.Context, query string, variables graphQLVariables) (json.RawMessage, error) {
	request, err := r.client.NewRequest(ctx, http.MethodPost, strings.TrimSuffix(r.apiURL, "/v3")+"/graphql", struct {
		Query     string           `json:"query"`
		Variables graphQLVariables `json:"variables"`
	}{query, variables})
	if err != nil {
		return nil, err
	}
	var answer struct {
		Data   json.RawMessage
		Errors []struct{ Message string }
	}
	if _, err := r.client.Do(request, &answer); err != nil {
		return nil, err
	}
	if len(answer.Errors) > 0 {
		return nil, errors.New("GitHub says: " + answer.Errors[0].Message)
	}
	return answer.Data, nil
}
