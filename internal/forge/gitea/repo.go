package gitea

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"sync"

	api "code.gitea.io/sdk/gitea"

	"temper/internal/forge"
	"temper/internal/proc"
)

// repo implements forge.Repo.
type repo struct {
	forge.RepoName
	server
	// labelling is held while labels are created, as Gitea would take two of one name.
	labelling sync.Mutex
}

// cloneURL is made from the address that the token is for. The server's own idea of its address may be another.
func (s server) cloneURL(fullName string) string { return s.address + "/" + fullName + ".git" }

// apiPath returns the path of the repository's API, below the server's address.
func (r *repo) apiPath() string { return "/api/v1/repos/" + r.String() }

func (r *repo) Describe(ctx context.Context) (cloneURL, defaultBranch string, err error) {
	described, _, err := r.client(ctx).GetRepo(r.Owner, r.Repo)
	if err != nil {
		return "", "", wrap("read the repository", err)
	}
	return r.cloneURL(described.FullName), described.DefaultBranch, nil
}

func (r *repo) GitLogin(context.Context, bool) (forge.GitLogin, error) {
	return forge.GitLogin{User: "oauth2", Password: r.token}, nil
}

// MayWrite asks for the permission itself, which only an administrator is told. Anyone is told who can be assigned,
// and those are the people who may write.
func (r *repo) MayWrite(ctx context.Context, login string) (bool, error) {
	level, _, err := r.client(ctx).CollaboratorPermission(r.Owner, r.Repo, login)
	if status(err) == http.StatusForbidden {
		users, _, err := r.client(ctx).GetAssignees(r.Owner, r.Repo)
		isThem := func(user *api.User) bool { return strings.EqualFold(user.UserName, login) }
		return slices.ContainsFunc(users, isThem), wrap("list who may write", err)
	}
	writing := []api.AccessMode{api.AccessModeWrite, api.AccessModeAdmin, api.AccessModeOwner}
	may := err == nil && level != nil && slices.Contains(writing, level.Permission)
	return may, wrap("read the permissions of "+login, ignoreStatus(err, http.StatusNotFound))
}

// Variables returns the repository's own, which only its owner may read.
func (r *repo) Variables(ctx context.Context) (proc.Env, error) {
	variables, err := collect(func(page api.ListOptions) ([]*api.RepoActionVariable, *api.Response, error) {
		options := api.ListRepoActionVariableOption{ListOptions: page}
		return r.client(ctx).ListRepoActionVariable(r.Owner, r.Repo, options)
	})
	env := proc.Env{}
	for _, variable := range variables {
		env[variable.Name] = variable.Value
	}
	return env, wrap("list the repository's variables", ignoreStatus(err, http.StatusForbidden, http.StatusNotFound))
}
