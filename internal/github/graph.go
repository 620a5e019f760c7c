package github

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"
)

type variables struct {
	Owner  string `json:"owner,omitempty"`
	Name   string `json:"name,omitempty"`
	Number int    `json:"number,omitempty"`
	After  string `json:"after,omitempty"`
	ID     string `json:"id,omitempty"`
}

// resolved returns the first comments of the threads that someone has marked as resolved. REST does not tell.
func (r *Repo) resolved(ctx context.Context, number int) (map[int64]bool, error) {
	const query = `query($owner: String!, $name: String!, $number: Int!, $after: String) {
		repository(owner: $owner, name: $name) { pullRequest(number: $number) { reviewThreads(first: 100, after: $after) {
			pageInfo { hasNextPage endCursor }
			nodes { isResolved comments(first: 1) { nodes { fullDatabaseId } } }
		} } } }`
	resolved := map[int64]bool{}
	for with, more := (variables{Owner: r.Owner, Name: r.Repo, Number: number}), true; more; {
		data, err := r.graph(ctx, query, with)
		if err != nil {
			return nil, err
		}
		threads := gjson.GetBytes(data, "repository.pullRequest.reviewThreads")
		for _, id := range threads.Get("nodes.#(isResolved==true)#.comments.nodes.0.fullDatabaseId").Array() {
			resolved[id.Int()] = true
		}
		with.After, more = threads.Get("pageInfo.endCursor").String(), threads.Get("pageInfo.hasNextPage").Bool()
	}
	return resolved, nil
}

// MarkReady takes a pull request out of draft.
func (r *Repo) MarkReady(ctx context.Context, pull *Pull) error {
	_, err := r.graph(ctx, `mutation($id: ID!) { markPullRequestReadyForReview(input: {pullRequestId: $id}) { clientMutationId } }`, variables{ID: pull.GetNodeID()})
	return err
}

// MarkDraft makes a pull request a draft.
func (r *Repo) MarkDraft(ctx context.Context, pull *Pull) error {
	_, err := r.graph(ctx, `mutation($id: ID!) { convertPullRequestToDraft(input: {pullRequestId: $id}) { clientMutationId } }`, variables{ID: pull.GetNodeID()})
	return err
}

// graph sends a GraphQL request, and returns the data of its reply.
func (r *Repo) graph(ctx context.Context, query string, with variables) (json.RawMessage, error) {
	request, err := r.client.NewRequest(ctx, http.MethodPost, strings.TrimSuffix(r.apiURL, "/v3")+"/graphql", struct {
		Query     string    `json:"query"`
		Variables variables `json:"variables"`
	}{query, with})
	if err != nil {
		return nil, err
	}
	var answer struct {
		Data   json.RawMessage
		Errors []struct{ Message string }
	}
	if _, err := r.client.Do(request, &answer); err != nil {
		return nil, err
	} else if len(answer.Errors) > 0 {
		return nil, errors.New("GitHub says: " + answer.Errors[0].Message)
	}
	return answer.Data, nil
}
