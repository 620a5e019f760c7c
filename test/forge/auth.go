package forge

import (
	"cmp"
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// Permissions are "read" or "write" by name.
type Permissions map[string]string

func (p Permissions) allow(name, level string) bool {
	return p[name] == "write" || p[name] == level
}

// A Token is a credential that the server gave out.
type Token struct {
	Value, Login string
	Permissions  Permissions // Nil for a person's token, which may do what the person may.
	Repos        []string    // Full names. Nil for all that the installation has.
	Expires      time.Time   // Zero for never.

	installation *installation
}

var appKey = sync.OnceValue(func() *rsa.PrivateKey { return must(rsa.GenerateKey(rand.Reader, 2048)) })

// PrivateKey returns the App's key as GitHub hands it out.
func (s *Server) PrivateKey() []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(appKey())})
}

// UserToken returns a person's token.
func (s *Server) UserToken(login string) string {
	defer s.lock()()
	return s.issueToken("ghp_", &Token{Login: login})
}

// ActionsToken returns the GITHUB_TOKEN of a workflow in the repository. Nil permissions are those that a bot needs.
func (r *Repo) ActionsToken(permissions Permissions) string {
	defer r.hub.lock()()
	if permissions == nil {
		permissions = Permissions{
			"contents": "write", "issues": "write", "pull_requests": "write", "checks": "write",
			"actions": "read",
		}
	}
	return r.hub.issueToken("ghs_", &Token{Login: ActionsLogin, Permissions: permissions, Repos: []string{r.FullName}})
}

// AppToken returns the token of another App, as a workflow gets one so that its pull requests start CI.
func (r *Repo) AppToken(slug string) string {
	defer r.hub.lock()()
	t := &Token{Login: slug + "[bot]", Permissions: r.hub.options.Permissions, Repos: []string{r.FullName}}
	return r.hub.issueToken("ghs_", t)
}

func (s *Server) issueToken(prefix string, t *Token) string {
	t.Value = prefix + (rand.Text() + rand.Text())[:36]
	s.tokens = append(s.tokens, t)
	return t.Value
}

// Tokens returns the installation tokens that were minted, oldest first.
func (s *Server) Tokens() []Token {
	defer s.lock()()
	return copies(filter(s.tokens, func(t *Token) bool { return t.installation != nil }))
}

// ExpireTokens ends all installation tokens now, whatever their holders were told.
func (s *Server) ExpireTokens() {
	defer s.lock()()
	for _, t := range s.tokens {
		if t.installation != nil {
			t.Expires = time.Now()
		}
	}
}

// SetTokenLifetime changes how long the next installation tokens last.
func (s *Server) SetTokenLifetime(lifetime time.Duration) {
	defer s.lock()()
	s.options.TokenLifetime = lifetime
}

func credential(r *http.Request) string {
	if _, password, ok := r.BasicAuth(); ok {
		return password
	}
	_, value, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	return value
}

// signIn sets the call's token, and reports false if one was sent that is no good.
func (c *call) signIn() bool {
	value := credential(c.request)
	c.token = find(c.tokens, func(t *Token) bool {
		return t.Value == value && (t.Expires.IsZero() || time.Now().Before(t.Expires))
	})
	return c.token != nil || value == ""
}

// The levels that a route may need, other than those of a permission on its repository.
const (
	needsNothing = "nothing"
	needsApp     = "app"
	needsToken   = "token"
)

// A requirement is one of the levels above, or one of these in any of some permissions:
//
//	read     anyone, in a public repository
//	insider  reading that is not public
//	post     writing that any person may do who can read
//	write
type requirement struct {
	level string
	anyOf []string
}

func needs(level string, anyOf ...string) requirement { return requirement{level, anyOf} }

func (c *call) authorize(required requirement) (refusal reply, refused bool) {
	level, onRepo := required.level, len(required.anyOf) > 0
	if level == needsApp {
		problem := checkJWT(c.request.Header.Get("Authorization"))
		return refuse(http.StatusUnauthorized, problem), problem != ""
	}
	if !c.signIn() {
		return refuse(http.StatusUnauthorized, "Bad credentials"), true
	}
	grants := func(name string) bool { return c.token.may(c.repo, name, level) }
	switch {
	case onRepo && !c.token.may(c.repo, "metadata", "read"):
		return notFound(), true
	case c.token == nil:
		return refuse(http.StatusUnauthorized, "Requires authentication"), level != needsNothing && level != "read"
	case onRepo && !slices.ContainsFunc(required.anyOf, grants):
		return c.forbidden(), true
	}
	return reply{}, false
}

func (c *call) forbidden() reply {
	if c.token.Permissions == nil {
		return refuse(http.StatusForbidden, "Resource not accessible by personal access token")
	}
	return refuse(http.StatusForbidden, "Resource not accessible by integration")
}

// may takes a level as a requirement has it. A nil token is a stranger.
func (t *Token) may(r *Repo, name, level string) bool {
	switch {
	case level == "read" && !r.Private:
		return true
	case t == nil:
		return false
	case t.Permissions == nil:
		role := r.role(t.Login)
		return basicPermission(role) == "write" || role == "admin" ||
			role != "none" && (level == "read" || level == "post")
	case t.Repos != nil && !slices.Contains(t.Repos, r.FullName),
		t.installation != nil && t.installation != r.installation:
		return false
	case level == "read" || level == "insider":
		return name == "metadata" || t.Permissions.allow(name, "read")
	}
	return t.Permissions.allow(name, "write")
}

// checkJWT returns what is wrong with the App's Authorization header, if anything.
func checkJWT(authorization string) string {
	const undecodable = "A JSON web token could not be decoded"
	scheme, token, _ := strings.Cut(authorization, " ")
	parts := strings.Split(token, ".")
	if !strings.EqualFold(scheme, "Bearer") || len(parts) != 3 {
		return undecodable
	}
	decode := func(part int) []byte {
		data, _ := base64.RawURLEncoding.DecodeString(parts[part])
		return data
	}
	var header struct{ Alg string }
	var claims struct {
		Iat, Exp int64
		Iss      json.RawMessage
	}
	sum := sha256.Sum256([]byte(parts[0] + "." + parts[1]))
	if json.Unmarshal(decode(0), &header) != nil || json.Unmarshal(decode(1), &claims) != nil ||
		rsa.VerifyPKCS1v15(&appKey().PublicKey, crypto.SHA256, sum[:], decode(2)) != nil || header.Alg != "RS256" {
		return undecodable
	}
	switch now := time.Now().Unix(); {
	case strings.Trim(string(claims.Iss), `"`) != strconv.Itoa(AppID):
		return "Integration not found"
	case claims.Iat == 0 || claims.Iat > now:
		return "'Issued at' claim ('iat') must be an Integer representing a time in the past"
	case claims.Exp <= now:
		return "'Expiration time' claim ('exp') must be a numeric value " +
			"representing the future time at which the assertion expires"
	case claims.Exp > now+600:
		return "'Expiration time' claim ('exp') is too far in the future"
	}
	return ""
}

func (c *call) mintToken() reply {
	in := find(c.installations, func(i *installation) bool { return i.id == c.id("installation_id") })
	if in == nil {
		return notFound()
	}
	var ask struct {
		Repositories []string
		IDs          []int64 `json:"repository_ids"`
		Permissions  Permissions
	}
	c.decode(&ask)
	t := &Token{
		Login: c.slug + "[bot]", Permissions: c.options.Permissions, installation: in,
		Expires: time.Now().Add(cmp.Or(c.options.TokenLifetime, time.Hour)),
	}
	for name, level := range ask.Permissions {
		if !c.options.Permissions.allow(name, level) {
			return refuse(http.StatusUnprocessableEntity,
				"The permissions requested are not granted to this installation.")
		}
		t.Permissions = ask.Permissions
	}
	var named []*Repo
	for _, name := range ask.Repositories {
		named = append(named, c.repoNamed(in.account, name))
	}
	for _, id := range ask.IDs {
		named = append(named, find(in.repos, func(r *Repo) bool { return r.ID == id }))
	}
	for _, r := range named {
		if r == nil || r.installation != in {
			return refuse(http.StatusUnprocessableEntity,
				"There is at least one repository that does not exist or is not accessible to the parent installation.")
		}
		t.Repos = append(t.Repos, r.FullName)
	}
	return created(object{
		"token": c.issueToken("ghs_", t), "expires_at": stamp(t.Expires), "permissions": t.Permissions,
		"repository_selection": "selected",
	})
}

func (c *call) revokeToken() reply {
	if c.token.Permissions == nil {
		return c.forbidden()
	}
	c.token.Expires = time.Now()
	return reply{status: http.StatusNoContent}
}

func (c *call) getUser() reply {
	if c.token.Permissions != nil {
		return c.forbidden()
	}
	return ok(c.showUser(c.token.Login).with(object{"created_at": longAgo, "updated_at": longAgo}).
		set(nil, "bio", "blog", "company", "email", "hireable", "location", "name").
		set(0, "followers", "following", "public_gists", "public_repos"))
}
