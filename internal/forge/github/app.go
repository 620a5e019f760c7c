package github

import (
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/golang-jwt/jwt/v5"
	api "github.com/google/go-github/v93/github"

	"temper/internal/forge"
	"temper/internal/proc"
	"temper/internal/task"
)

// Permissions returns what the App needs, by GitHub's names.
func Permissions() map[string]string {
	return map[string]string{
		"metadata": "read", "issues": "write", "pull_requests": "write", "contents": "write",
		"checks": "write", "statuses": "read", "actions": "write", "actions_variables": "read",
	}
}

// An App is a GitHub App, known by its private key.
type App struct {
	apiURL string
	client *api.Client
}

// NewApp returns the App that has this id and key. It sends nothing.
func NewApp(apiURL, id string, pem []byte) (*App, error) {
	key, err := jwt.ParseRSAPrivateKeyFromPEM(pem)
	if err != nil {
		const try = "the .pem file from the App's settings"
		return nil, task.Invalid("the App's private key cannot be read: "+err.Error(), try)
	}
	sign := func(context.Context, bool) (string, error) {
		issued := time.Now().Add(-time.Minute) // GitHub's clock may be behind this one.
		return jwt.NewWithClaims(jwt.SigningMethodRS256, jwt.RegisteredClaims{
			Issuer:    id,
			IssuedAt:  jwt.NewNumericDate(issued),
			ExpiresAt: jwt.NewNumericDate(issued.Add(9 * time.Minute)),
		}).SignedString(key)
	}
	client, err := newClient(apiURL, sign, &rateLimit{})
	if err != nil {
		return nil, err
	}
	return &App{apiURL: apiURL, client: client}, nil
}

// A Description is an App as GitHub knows it.
type Description struct {
	ID          int64             `json:"id"`
	Slug        string            `json:"slug"`
	URL         string            `json:"html_url"`
	Permissions map[string]string `json:"permissions"`
	Events      []string          `json:"events"`
}

// Describe asks GitHub about the App.
func (a *App) Describe(ctx context.Context) (Description, error) {
	var described Description
	request, err := a.client.NewRequest(ctx, http.MethodGet, "app", nil)
	if err == nil {
		_, err = a.client.Do(request, &described)
	}
	if code := status(err); code == http.StatusUnauthorized || code == http.StatusNotFound {
		return described, &task.Problem{
			Cause: "GitHub does not accept the App's id and key: " + err.Error(),
			Try:   "check APP_ID, PRIVATE_KEY_PATH and this machine's clock",
		}
	}
	return described, wrap("ask GitHub about the App", err)
}

// account implements forge.Account for an App.
type account struct {
	app           *App
	webhookSecret string

	mu sync.Mutex
	// repos keeps each repository's token, and limits each installation's rate limit.
	repos  map[installedRepo]*repo
	limits map[int64]*rateLimit
}

type installedRepo struct {
	installation int64
	name         forge.RepoName
}

// Bot returns the account of an App.
func (Forge) Bot(env proc.Env, login forge.BotLogin) (forge.Account, error) {
	app, err := NewApp(APIURL(env), login.ID, []byte(login.Key))
	if err != nil {
		return nil, err
	}
	return &account{
		app:           app,
		webhookSecret: login.WebhookSecret,
		repos:         map[installedRepo]*repo{},
		limits:        map[int64]*rateLimit{},
	}, nil
}

func (a *account) Identify(ctx context.Context) (forge.Identity, error) {
	described, err := a.app.Describe(ctx)
	login := botLogin(described.Slug)
	return forge.Identity{Login: login, Email: login + "@users.noreply.github.com"}, err
}

// Repo returns a repository that the App is installed on. Its tokens are good for no other.
func (a *account) Repo(installation int64, name forge.RepoName) (forge.Repo, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	key := installedRepo{installation, name}
	if a.limits[installation] == nil {
		a.limits[installation] = &rateLimit{}
	}
	if a.repos[key] == nil {
		opened, err := newRepo(a.app.apiURL, name, a.app.installationTokens(key), a.limits[installation])
		if err != nil {
			return nil, err
		}
		a.repos[key] = opened
	}
	return a.repos[key], nil
}

// installationTokens returns a source that gets a new token when its last one is about to expire.
func (a *App) installationTokens(of installedRepo) tokenSource {
	var mu sync.Mutex
	var last *api.InstallationToken
	options := &api.InstallationTokenOptions{Repositories: []string{of.name.Repo}}
	return func(ctx context.Context, renew bool) (_ string, err error) {
		mu.Lock()
		defer mu.Unlock()
		if renew || time.Until(last.GetExpiresAt().Time) < 10*time.Minute {
			last, _, err = a.client.Apps.CreateInstallationToken(ctx, of.installation, options)
		}
		return last.GetToken(), err
	}
}
