package github

import (
	"context"
	"iter"
	"net/http"

	api "github.com/google/go-github/v93/github"

	"temper/internal/forge"
	"temper/internal/proc"
)

// repo implements forge.Repo.
type repo struct {
	forge.RepoName
	apiURL string
	client *api.Client
	token  tokenSource
}

func newRepo(apiURL string, name forge.RepoName, token tokenSource, limit *rateLimit) (*repo, error) {
	client, err := newClient(apiURL, token, limit)
	if err != nil {
		return nil, err
	}
	return &repo{RepoName: name, apiURL: apiURL, client: client, token: token}, nil
}

func (r *repo) Describe(ctx context.Context) (cloneURL, defaultBranch string, err error) {
	described, _, err := r.client.Repositories.Get(ctx, r.Owner, r.Repo)
	return described.GetCloneURL(), described.GetDefaultBranch(), wrap("read the repository", err)
}

func (r *repo) GitLogin(ctx context.Context, renew bool) (forge.GitLogin, error) {
	token, err := r.token(ctx, renew)
	return forge.GitLogin{User: "x-access-token", Password: token}, wrap("get a token for git", err)
}

func (r *repo) MayWrite(ctx context.Context, login string) (bool, error) {
	level, _, err := r.client.Repositories.GetPermissionLevel(ctx, r.Owner, r.Repo, login)
	if status(err) == http.StatusForbidden {
		// Only who may push is told of permissions. Anyone is told who can be assigned, which comes closest.
		may, _, err := r.client.Issues.IsAssignee(ctx, r.Owner, r.Repo, login)
		return may, wrap("read the permissions of "+login, err)
	}
	may := level.GetPermission() == "admin" || level.GetPermission() == "write"
	return may, wrap("read the permissions of "+login, ignoreStatus(err, http.StatusNotFound))
}

// Variables returns the Actions variables: the repository's own, over those that its organisation shares with it.
func (r *repo) Variables(ctx context.Context) (proc.Env, error) {
	const perPage = 30 // The most that GitHub gives of these.
	actions := r.client.Actions
	shared, err := collect(actions.ListRepoOrgVariablesIter(ctx, r.Owner, r.Repo, &api.ListOptions{PerPage: perPage}))
	if ignoreStatus(err, http.StatusForbidden, http.StatusNotFound, http.StatusUnprocessableEntity) != nil {
		return nil, wrap("list the organisation's variables", err)
	}
	own, err := collect(actions.ListRepoVariablesIter(ctx, r.Owner, r.Repo, &api.ListOptions{PerPage: perPage}))
	if ignoreStatus(err, http.StatusForbidden, http.StatusNotFound) != nil {
		return nil, wrap("list the repository's variables", err)
	}
	env := proc.Env{}
	for _, variable := range append(shared, own...) {
		env[variable.Name] = variable.Value
	}
	return env, nil
}

// send sends a request that has only texts, to a path below the repository's.
func (r *repo) send(ctx context.Context, method, path string, texts map[string]string) error {
	request, err := r.client.NewRequest(ctx, method, "repos/"+r.String()+"/"+path, texts)
	if err != nil {
		return err
	}
	_, err = r.client.Do(request, nil)
	return err
}

// fullPage asks for as much at once as GitHub gives.
func fullPage() *api.ListOptions { return &api.ListOptions{PerPage: 100} }

// collect reads all pages of a list.
func collect[T any](pages iter.Seq2[T, error]) ([]T, error) {
	return collectAs(pages, func(one T) T { return one })
}

// collectAs reads all pages of a list, and converts each item.
func collectAs[From, To any](pages iter.Seq2[From, error], convert func(From) To) ([]To, error) {
	var all []To
	for one, err := range pages {
		if err != nil {
			return nil, err
		}
		all = append(all, convert(one))
	}
	return all, nil
}
