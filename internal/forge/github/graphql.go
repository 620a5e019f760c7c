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

// threadStates returns each thread's Ref and whether it is resolved, by the id of its first comment.
func (r *repo) threadStates(ctx context.Context, number int) (map[int64]forge.Thread, error) {
	const query = `query($owner: String!, $name: String!, $number: Int!, $after: String) {
		repository(owner: $owner, name: $name) { pullRequest(number: $number) {
			reviewThreads(first: 100, after: $after) {
				pageInfo { hasNextPage endCursor }
				nodes { id isResolved comments(first: 1) { nodes { fullDatabaseId } } }
			}
		} } }`
	states := map[int64]forge.Thread{}
	variables := graphQLVariables{Owner: r.Owner, Name: r.Repo, Number: number}
	for {
		data, err := r.graphQL(ctx, query, variables)
		if err != nil {
			return nil, err
		}
		threads := gjson.GetBytes(data, "repository.pullRequest.reviewThreads")
		for _, node := range threads.Get("nodes").Array() {
			first := node.Get("comments.nodes.0.fullDatabaseId").Int()
			states[first] = forge.Thread{Ref: node.Get("id").Str, Resolved: node.Get("isResolved").Bool()}
		}
		if !threads.Get("pageInfo.hasNextPage").Bool() {
			return states, nil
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

func (r *repo) Resolve(ctx context.Context, thread forge.Thread) error {
	const query = `mutation($id: ID!) { resolveReviewThread(input: {threadId: $id}) { clientMutationId } }`
	_, err := r.graphQL(ctx, query, graphQLVariables{ID: thread.Ref})
	if errors.Is(err, forge.ErrForbidden) {
		return nil
	}
	return wrap("resolve a thread", err)
}

// reactToReview takes the review's node id.
func (r *repo) reactToReview(ctx context.Context, id string, reaction forge.Reaction) error {
	content := map[forge.Reaction]string{forge.Eyes: "EYES", forge.ThumbsUp: "THUMBS_UP"}[reaction]
	query := `mutation($id: ID!) { addReaction(input: {subjectId: $id, content: ` + content +
		`}) { clientMutationId } }`
	_, err := r.graphQL(ctx, query, graphQLVariables{ID: id})
	return err
}

// viewer returns whose the token is. REST does not tell an App's token that.
func (r *repo) viewer(ctx context.Context) (string, error) {
	data, err := r.graphQL(ctx, `query { viewer { login } }`, graphQLVariables{})
	if errors.Is(err, forge.ErrForbidden) {
		return botLogin(actionsSlug), nil
	}
	return botLogin(strings.TrimSuffix(gjson.GetBytes(data, "viewer.login").Str, "[bot]")), err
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
		Errors []struct{ Type, Message string }
	}
	if _, err := r.client.Do(request, &answer); err != nil {
		return nil, err
	}
	if len(answer.Errors) == 0 {
		return answer.Data, nil
	}
	err = errors.New("GitHub says: " + answer.Errors[0].Message)
	switch answer.Errors[0].Type {
	case "FORBIDDEN":
		return nil, forge.WithKind(forge.ErrForbidden, err)
	case "RATE_LIMITED", "RATE_LIMIT":
		return nil, forge.WithKind(forge.ErrTemporary, err)
	}
	return nil, err
}
