package gitea

import (
	"context"
	"fmt"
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

// MayWrite asks for the permission itself. Only an administrator is told that, and it leaves out what most teams
// give. Anyone is told who can be assigned: those who may write, and also the members of teams that only read.
func (r *repo) MayWrite(ctx context.Context, login string) (bool, error) {
	level, _, err := r.client(ctx).CollaboratorPermission(r.Owner, r.Repo, login)
	if ignoreStatus(err, http.StatusForbidden, http.StatusNotFound) != nil {
		return false, wrap("read the permissions of "+login, err)
	}
	if err == nil && level != nil && isWriting(level.Permission) {
		return true, nil
	}
	users, _, err := r.client(ctx).GetAssignees(r.Owner, r.Repo)
	if !slices.ContainsFunc(users, func(user *api.User) bool { return strings.EqualFold(user.UserName, login) }) {
		return false, wrap("list who may write", err)
	}
	return r.assigneeMayWrite(ctx, login)
}

func isWriting(mode api.AccessMode) bool {
	return mode == api.AccessModeWrite || mode == api.AccessModeAdmin || mode == api.AccessModeOwner
}

// assigneeMayWrite is true where no team only reads, or they are seen in one that writes. Only a team's own members
// see who is in it, so anything else is a forge.ErrForbidden.
func (r *repo) assigneeMayWrite(ctx context.Context, login string) (bool, error) {
	all, _, err := r.client(ctx).GetRepoTeams(r.Owner, r.Repo)
	if ignoreStatus(err, http.StatusMethodNotAllowed) != nil { // A person's repository has no teams.
		return false, wrap("list the teams", err)
	}
	writing := slices.DeleteFunc(slices.Clone(all), func(team *api.Team) bool {
		return !isWriting(team.Permission) && !isWriting(api.AccessMode(team.UnitsMap["repo.code"]))
	})
	if len(writing) == len(all) {
		return true, nil
	}
	for _, team := range writing {
		_, _, err := r.client(ctx).GetTeamMember(team.ID, login)
		if err == nil || ignoreStatus(err, http.StatusForbidden, http.StatusNotFound) != nil {
			return err == nil, wrap("read who is in the team "+team.Name, err)
		}
	}
	return false, forge.WithKind(forge.ErrForbidden, fmt.Errorf("%s may be only in a team that reads %s, and is not "+
		"heard; to tell, the token needs read:organization, and its account must be an administrator there and in "+
		"the teams that write", login, r.RepoName))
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
