package forge

import (
	"context"
	"encoding/base64"
	"fmt"
	"strings"

	"temper/internal/lazy"
	"temper/internal/proc"
)

// A Repo is a repository, with the right to act on it. It is safe for concurrent use.
//
// Lists are whole, and oldest first. A list of something that the forge does not have, such as sub-issues, is empty.
// A request that may have taken effect is never sent twice.
type Repo interface {
	Issues
	PullRequests
	Checks

	// Describe returns where the repository can be cloned from, and its default branch.
	Describe(ctx context.Context) (cloneURL, defaultBranch string, err error)
	// GitLogin returns what git signs in with. With renew, the server has refused the last one.
	GitLogin(ctx context.Context, renew bool) (GitLogin, error)
	// MayWrite reports whether someone has write access.
	MayWrite(ctx context.Context, login string) (bool, error)
	// Variables returns those that the repository gives its CI. There are none if the token may not read them.
	Variables(ctx context.Context) (proc.Env, error)
}

// A RepoName is the full name of a repository. Jobs are stored with it.
type RepoName struct {
	Owner string `json:"owner"`
	Repo  string `json:"repo"`
}

var fullName = lazy.Regexp(`^(\w[\w-]*)/([\w.-]*[\w-][\w.-]*)$`)

// ParseRepoName reads owner/repo. Both parts of a name that it accepts are safe in a path.
func ParseRepoName(text string) (RepoName, bool) {
	parts := fullName().FindStringSubmatch(text)
	if parts == nil {
		return RepoName{}, false
	}
	return RepoName{parts[1], parts[2]}, true
}

func (n RepoName) String() string { return n.Owner + "/" + n.Repo }

// Is reports whether a full name is this one, in any letter case.
func (n RepoName) Is(full string) bool { return strings.EqualFold(n.String(), full) }

// A GitLogin is for git over HTTP.
type GitLogin struct{ User, Password string }

// Env returns the variables with which one git command signs in at an address, and nowhere else.
// The password is then in no file and no argument.
func (l GitLogin) Env(address string) proc.Env {
	header := "Authorization: Basic " + base64.StdEncoding.EncodeToString([]byte(l.User+":"+l.Password))
	settings := []string{
		// An empty value drops what the user's own settings would add.
		"'credential.helper='",
		fmt.Sprintf("'http.%s.extraHeader'=''", address),
		fmt.Sprintf("'http.%s.extraHeader'='%s'", address, header),
		// After a redirect, git would send the header with all its further requests to the new address.
		fmt.Sprintf("'http.%s.followRedirects'='false'", address),
	}
	return proc.Env{"GIT_CONFIG_PARAMETERS": strings.Join(settings, " "), "GIT_ASKPASS": "", "SSH_ASKPASS": ""}
}
