package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/golang-jwt/jwt/v5"
	api "github.com/google/go-github/v93/github"

	"temper/internal/task"
)

// An App is a GitHub App, known by its private key.
type App struct {
	apiURL string
	client *api.Client

	mu sync.Mutex
	// repos keeps each repository's token, and limits each installation's rate limit.
	repos  map[installed]*Repo
	limits map[int64]*limit
}

type installed struct {
	installation int64
	name         Name
}

// NewApp returns the App that has this id and key. It sends nothing.
func NewApp(apiURL, id string, pem []byte) (*App, error) {
	key, err := jwt.ParseRSAPrivateKeyFromPEM(pem)
	if err != nil {
		return nil, task.Invalid("the App's private key cannot be read: "+err.Error(), "the .pem file from the App's settings")
	}
	a := &App{apiURL: apiURL, repos: map[installed]*Repo{}, limits: map[int64]*limit{}}
	a.client, err = connect(apiURL, func(context.Context, bool) (string, error) {
		// GitHub's clock may be behind this one.
		issued := time.Now().Add(-time.Minute)
		claims := jwt.RegisteredClaims{Issuer: id, IssuedAt: jwt.NewNumericDate(issued), ExpiresAt: jwt.NewNumericDate(issued.Add(9 * time.Minute))}
		return jwt.NewWithClaims(jwt.SigningMethodRS256, claims).SignedString(key)
	}, &limit{})
	return a, err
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
func (a *App) Describe(ctx context.Context) (d Description, _ error) {
	request, err := a.client.NewRequest(ctx, http.MethodGet, "app", nil)
	if err == nil {
		_, err = a.client.Do(request, &d)
	}
	if Status(err) == http.StatusUnauthorized || Status(err) == http.StatusNotFound {
		err = &task.Problem{Cause: "GitHub does not accept the App's id and key: " + err.Error(), Try: "check APP_ID, PRIVATE_KEY_PATH and this machine's clock"}
	}
	return d, err
}

// Repo returns a repository that the App is installed on. Its tokens are good for no other.
func (a *App) Repo(installation int64, name Name) (*Repo, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	at := installed{installation, name}
	if a.limits[installation] == nil {
		a.limits[installation] = &limit{}
	}
	if a.repos[at] == nil {
		repo, err := newRepo(a.apiURL, name, a.minting(at), a.limits[installation])
		if err != nil {
			return nil, err
		}
		a.repos[at] = repo
	}
	return a.repos[at], nil
}

// minting returns a credential that gets a new token when its last one is about to run out.
func (a *App) minting(at installed) credential {
	var mu sync.Mutex
	var last *api.InstallationToken
	return func(ctx context.Context, stale bool) (_ string, err error) {
		mu.Lock()
		defer mu.Unlock()
		if stale || time.Until(last.GetExpiresAt().Time) < 10*time.Minute {
			last, _, err = a.client.Apps.CreateInstallationToken(ctx, at.installation, &api.InstallationTokenOptions{Repositories: []string{at.name.Repo}})
		}
		return last.GetToken(), err
	}
}

// Redeliver has GitHub send again, oldest first, the deliveries since a time that never arrived. It returns how many.
func (a *App) Redeliver(ctx context.Context, since time.Time, wanted func(event, action string) bool) (int, error) {
	arrived := map[string]bool{}
	var failed []*api.HookDelivery
	for delivery, err := range a.client.Apps.ListHookDeliveriesIter(ctx, &api.ListCursorOptions{PerPage: 100}) {
		if err != nil {
			return 0, err
		} else if delivery.GetDeliveredAt().Before(since) {
			break
		}
		if code := delivery.GetStatusCode(); code >= http.StatusOK && code < http.StatusMultipleChoices {
			arrived[delivery.GetGUID()] = true
		} else if wanted(delivery.GetEvent(), delivery.GetAction()) {
			failed = append(failed, delivery)
		}
	}
	count := 0
	for _, delivery := range slices.Backward(failed) {
		if arrived[delivery.GetGUID()] {
			continue
		}
		if _, _, err := a.client.Apps.RedeliverHookDelivery(ctx, delivery.GetID()); err != nil && !errors.As(err, new(*api.AcceptedError)) {
			return count, fmt.Errorf("ask for delivery %s again: %w", delivery.GetGUID(), err)
		}
		arrived[delivery.GetGUID()], count = true, count+1
	}
	return count, nil
}
