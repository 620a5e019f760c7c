package github

import (
	"context"
	"encoding/base64"
	"net/http"
	"strings"

	api "github.com/google/go-github/v93/github"

	"temper/internal/lazy"
	"temper/internal/proc"
)

// A Name is a repository's.
type Name struct {
	Owner string `json:"owner"`
	Repo  string `json:"repo"`
}

var fullName = lazy.Regexp(`^(\w[\w-]*)/([\w.-]*[\w-][\w.-]*)$`)

// ParseName reads owner/repo. Both parts of a name that it accepts are safe in a path.
func ParseName(text string) (Name, bool) {
	parts := fullName().FindStringSubmatch(text)
	if parts == nil {
		return Name{}, false
	}
	return Name{parts[1], parts[2]}, true
}

func (n Name) String() string { return n.Owner + "/" + n.Repo }

// Is reports whether a full name is this one. GitHub ignores letter case.
func (n Name) Is(full string) bool { return strings.EqualFold(n.String(), full) }

// A Repo is a repository, with the right to act on it.
type Repo struct {
	Name
	apiURL string
	client *api.Client
	token  credential
}

// WithToken returns a repository as the owner of a plain token sees it.
func WithToken(apiURL string, name Name, token string) (*Repo, error) {
	return newRepo(apiURL, name, func(context.Context, bool) (string, error) { return token, nil }, &limit{})
}

func newRepo(apiURL string, name Name, token credential, shared *limit) (*Repo, error) {
	client, err := connect(apiURL, token, shared)
	return &Repo{Name: name, apiURL: apiURL, client: client, token: token}, err
}

// Login returns whose plain token this is. GitHub does not tell that to a workflow's.
func (r *Repo) Login(ctx context.Context) (string, error) {
	user, _, err := r.client.Users.Get(ctx, "")
	if Status(err) == http.StatusForbidden {
		return "github-actions[bot]", nil
	}
	return user.GetLogin(), err
}

// Describe returns where the repository can be cloned from, and its default branch.
func (r *Repo) Describe(ctx context.Context) (cloneURL, branch string, err error) {
	repo, _, err := r.client.Repositories.Get(ctx, r.Owner, r.Repo)
	return repo.GetCloneURL(), repo.GetDefaultBranch(), err
}

// GitEnv returns the variables with which one git command signs in at an address. The token is then in no file and no argument.
func (r *Repo) GitEnv(ctx context.Context, address string, stale bool) (proc.Env, error) {
	token, err := r.token(ctx, stale)
	key, header := "http."+address+".extraHeader", "Authorization: Basic "+base64.StdEncoding.EncodeToString([]byte("x-access-token:"+token))
	// An empty value drops what the user's own settings would add.
	settings := "'credential.helper=' " + "'" + key + "'='' '" + key + "'='" + header + "'"
	// After a redirect, git would send the header with all its further requests to the new address.
	settings += " 'http." + address + ".followRedirects'='false'"
	return proc.Env{"GIT_CONFIG_PARAMETERS": settings, "GIT_ASKPASS": "", "SSH_ASKPASS": ""}, err
}

// MayWrite reports whether someone has write access.
func (r *Repo) MayWrite(ctx context.Context, login string) (bool, error) {
	level, _, err := r.client.Repositories.GetPermissionLevel(ctx, r.Owner, r.Repo, login)
	return level.GetPermission() == "admin" || level.GetPermission() == "write", unless(err, http.StatusNotFound)
}

// Variables returns the Actions variables: the repository's own, over those that its organisation shares with it.
// There are none where the permission to read them is missing.
func (r *Repo) Variables(ctx context.Context) (proc.Env, error) {
	const most = 30
	shared, err := collect(r.client.Actions.ListRepoOrgVariablesIter(ctx, r.Owner, r.Repo, &api.ListOptions{PerPage: most}))
	if err = unless(err, http.StatusForbidden, http.StatusNotFound, http.StatusUnprocessableEntity); err != nil {
		return nil, err
	}
	own, err := collect(r.client.Actions.ListRepoVariablesIter(ctx, r.Owner, r.Repo, &api.ListOptions{PerPage: most}))
	env := proc.Env{}
	for _, variable := range append(shared, own...) {
		env[variable.Name] = variable.Value
	}
	return env, unless(err, http.StatusForbidden, http.StatusNotFound)
}
