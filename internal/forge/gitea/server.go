package gitea

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	api "code.gitea.io/sdk/gitea"
	"github.com/tidwall/gjson"

	"temper/internal/forge"
)

// A server is one Gitea, and the token that is for it.
type server struct{ address, token string }

// client returns the SDK's client, which holds one context.
func (s server) client(ctx context.Context) *api.Client {
	// It fails only in asking for the version. Forgejo numbers its own differently, so that is left out.
	client, _ := api.NewClient(s.address, api.SetContext(ctx), api.SetHTTPClient(s.http()), api.SetGiteaVersion(""),
		api.SetUserAgent("temper"))
	return client
}

func (s server) http() *http.Client { return &http.Client{Transport: s, Timeout: 5 * time.Minute} }

// A refusal is an answer that reports an error.
type refusal struct {
	status  int
	message string
}

func (r refusal) Error() string { return fmt.Sprintf("%d %s", r.status, r.message) }

// RoundTrip signs a request to this server, and makes an error of a refusal. Some of the SDK's calls would drop that.
func (s server) RoundTrip(request *http.Request) (*http.Response, error) {
	if s.token != "" && strings.HasPrefix(request.URL.String(), s.address+"/") {
		request = request.Clone(request.Context())
		request.Header.Set("Authorization", "token "+s.token)
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil || response.StatusCode < http.StatusBadRequest {
		return response, err
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(response.Body, 4<<10)) // The status says enough.
	message := cmp.Or(gjson.GetBytes(body, "message").Str, http.StatusText(response.StatusCode))
	return nil, refusal{response.StatusCode, message}
}

// get starts the download of a path below the server's address.
func (s server) get(ctx context.Context, path string) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.address+path, nil)
	if err != nil {
		return nil, err
	}
	response, err := s.http().Do(request)
	if err != nil {
		return nil, err
	}
	return response.Body, nil
}

// getJSON is for what the SDK cannot read.
func (s server) getJSON(ctx context.Context, path string, into any) error {
	body, err := s.get(ctx, path)
	if err != nil {
		return err
	}
	defer body.Close()
	return json.NewDecoder(body).Decode(into)
}

// status returns the code with which the server refused a request, or 0 for any other error.
func status(err error) int {
	refused, _ := errors.AsType[refusal](err)
	return refused.status
}

// ignoreStatus drops an error that has one of the codes.
func ignoreStatus(err error, codes ...int) error {
	if slices.Contains(codes, status(err)) {
		return nil
	}
	return err
}

// wrap adds what was being done to an error of the API's, and gives it its kind. It returns nil for nil.
func wrap(doing string, err error) error {
	if err == nil {
		return nil
	}
	kind := map[int]error{
		http.StatusUnauthorized: forge.ErrUnauthorized, http.StatusForbidden: forge.ErrForbidden,
		http.StatusNotFound: forge.ErrNotFound, http.StatusUnprocessableEntity: forge.ErrRejected,
		http.StatusTooManyRequests: forge.ErrTemporary,
	}[status(err)]
	refused, isRefusal := errors.AsType[refusal](err)
	if refused.status >= http.StatusInternalServerError || !isRefusal && errors.As(err, new(*url.Error)) {
		kind = forge.ErrTemporary
	}
	if isRefusal {
		err = refused
	}
	err = fmt.Errorf("%s: %w", doing, err)
	if kind == nil {
		return err
	}
	return forge.WithKind(kind, err)
}

// pages yields each item of a list. A server may make pages shorter than is asked, and not all lists link to the
// next page, so it goes by their total.
func pages[T any](list func(api.ListOptions) ([]T, *api.Response, error)) func(yield func(T, error) bool) {
	return func(yield func(T, error) bool) {
		for page, seen := 1, 0; ; page++ {
			items, response, err := list(api.ListOptions{Page: page, PageSize: 50})
			if err != nil {
				yield(*new(T), err)
				return
			}
			for _, item := range items {
				if !yield(item, nil) {
					return
				}
			}
			seen += len(items)
			total, _ := strconv.Atoi(response.Header.Get("X-Total-Count")) // A list without it has one page.
			if len(items) == 0 || seen >= total {
				return
			}
		}
	}
}

// collect reads all pages of a list.
func collect[T any](list func(api.ListOptions) ([]T, *api.Response, error)) (all []T, _ error) {
	for item, err := range pages(list) {
		if err != nil {
			return nil, err
		}
		all = append(all, item)
	}
	return all, nil
}

// loginOf returns "" for an account that has been deleted.
func loginOf(user *api.User) string { return cmp.Or(user, &api.User{}).UserName }

// isActions reports whether a user is the one in whose name Gitea's Actions post.
func isActions(user *api.User) bool {
	const id = -2
	return user != nil && user.ID == id
}
