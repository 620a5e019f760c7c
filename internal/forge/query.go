package forge

import (
	"cmp"
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"temper/internal/lazy"
	"temper/internal/task"
)

// A Query is how a user has named an issue or a pull request.
type Query struct {
	// Subject is a number, OWNER/REPO#NUMBER or an address. Repo may say which repository a number belongs to.
	Subject, Repo string
	// Origin is the address of the remote of the user's checkout, if there is one.
	Origin string
}

var (
	// subjectPattern has a repository's address or its name, if there is one, and then the number.
	subjectPattern = lazy.Regexp(
		`^(?:(https?://[^/]+(?:/[^/?#]+){2,}?)/(?:issues|pulls?)/|((?:[^/#]+/){1,2}[^/#]+)#|#?)(\d{1,9})(?:[/?#].*)?$`)
	// scpLike is how git takes a remote over SSH that has no scheme.
	scpLike  = lazy.Regexp(`^(?:[^/@]+@)?([^/:@]+):(.*)$`)
	withHost = lazy.Regexp(`^([\w.-]+(?::\d+)?)/([^/]+/[^/]+)$`)
	lastTwo  = lazy.Regexp(`^(.*?)/?([^/:]+/[^/:]+?)(?:\.git)?/?$`)
)

// Split returns the repository that the Subject or else Repo names, which may be none, and the Subject's number.
func (q Query) Split() (repo string, number int, _ error) {
	parts := subjectPattern().FindStringSubmatch(strings.TrimSpace(q.Subject))
	if parts == nil {
		const forms = "a number, OWNER/REPO#NUMBER or the address of an issue or pull request"
		return "", 0, task.Invalid(fmt.Sprintf("%q is not %s", q.Subject, forms), "")
	}
	number, _ = strconv.Atoi(parts[3]) // The pattern allows nine digits.
	return cmp.Or(parts[1], parts[2], q.Repo), number, nil
}

// Address returns the text that says which host the query is about. It is empty if none does.
func (q Query) Address() string {
	repo, _, _ := q.Split() // Finding the subject reports the error.
	for _, text := range []string{repo, q.Repo} {
		if at, _ := ParseLocation(text); at.Host != "" {
			return text
		}
	}
	return q.Origin
}

// A Location is a repository as an address or a name gives it.
type Location struct {
	// Scheme is http, https or ssh. It is empty for a name, and so is Host unless that starts with one.
	// Over SSH, Host has no port, and may be an alias.
	Scheme, Host string
	// Prefix is the part of an address's path before the name.
	Prefix string
	Name   RepoName
}

// ParseLocation reads OWNER/REPO, HOST/OWNER/REPO or an address.
func ParseLocation(text string) (at Location, valid bool) {
	if parts := withHost().FindStringSubmatch(text); parts != nil {
		at.Host, text = parts[1], parts[2]
	} else if strings.Contains(text, ":") {
		return ParseRemote(text)
	}
	at.Name, valid = ParseRepoName(text)
	return at, valid
}

// ParseRemote reads the address of a git remote. A folder has a name, and no host.
func ParseRemote(remote string) (at Location, valid bool) {
	if address, err := url.Parse(remote); err == nil && address.Host != "" {
		at.Scheme, at.Host, remote = address.Scheme, address.Host, address.Path
		if at.Scheme != "http" && at.Scheme != "https" {
			at.Scheme, at.Host = "ssh", address.Hostname()
		}
	} else if parts := scpLike().FindStringSubmatch(remote); parts != nil && !strings.Contains(remote, "://") {
		at.Scheme, at.Host, remote = "ssh", parts[1], parts[2]
	} else if strings.Contains(remote, "://") && !strings.HasPrefix(remote, "file://") {
		return at, false
	}
	parts := lastTwo().FindStringSubmatch(remote)
	if parts == nil {
		return at, false
	}
	at.Prefix = parts[1]
	at.Name, valid = ParseRepoName(parts[2])
	return at, valid
}
