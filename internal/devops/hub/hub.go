// Package hub speaks to the services that modules come from and draw on: a DojOps Hub, and Context7.
package hub

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"temper/internal/task"
)

// maxBytes bounds an answer.
const maxBytes = 1 << 20

// A Service is an address, with the token for it if there is one.
type Service struct{ Address, Token string }

func (s Service) call(ctx context.Context, method, route, kind string, body io.Reader) ([]byte, http.Header, error) {
	ctx, stop := context.WithTimeout(ctx, 30*time.Second)
	defer stop()
	request, err := http.NewRequestWithContext(ctx, method, strings.TrimSuffix(s.Address, "/")+route, body)
	if err != nil {
		return nil, nil, err
	}
	if s.Token != "" {
		request.Header.Set("Authorization", "Bearer "+s.Token)
	}
	if body != nil {
		request.Header.Set("Content-Type", kind)
	}
	response, err := (&http.Client{CheckRedirect: dropTokenOnRedirect}).Do(request)
	if err != nil {
		return nil, nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(io.LimitReader(response.Body, maxBytes+1))
	var failure struct{ Error string }
	if response.StatusCode/100 != 2 {
		_ = json.Unmarshal(answer, &failure) // Anything else gives no reason.
		err = errors.New(strings.TrimSuffix(fmt.Sprintf("%s answers %s: %s", request.URL.Host, response.Status,
			task.Headline(failure.Error, 200)), ": "))
	} else if len(answer) > maxBytes {
		err = fmt.Errorf("the answer of %s is larger than the limit of 1 MB", request.URL.Host)
	}
	return answer, response.Header, err
}

// dropTokenOnRedirect follows a redirect, without the token if it leads to another server. net/http alone would keep
// that for a subdomain, another port or plain HTTP.
func dropTokenOnRedirect(next *http.Request, earlier []*http.Request) error {
	const most = 10
	if len(earlier) >= most {
		return errors.New("there are too many redirects")
	}
	if home := earlier[0].URL; next.URL.Scheme != home.Scheme || next.URL.Host != home.Host {
		next.Header.Del("Authorization")
	}
	return nil
}

// A Package is a module on a Hub.
type Package struct {
	Name        string `json:"name"`
	Slug        string `json:"slug"`
	Description string `json:"description"`
	Stars       int    `json:"starCount"`
	Downloads   int    `json:"downloadCount"`
	Latest      struct {
		Semver string `json:"semver"`
	} `json:"latestVersion"`
}

// Search returns the packages that fit a query.
func (s Service) Search(ctx context.Context, query string, limit int) ([]Package, error) {
	answer, _, err := s.call(ctx, http.MethodGet,
		"/api/search?"+url.Values{"q": {query}, "limit": {strconv.Itoa(limit)}}.Encode(), "", nil)
	var listed struct{ Packages, Results []Package }
	if err == nil && json.Unmarshal(answer, &listed) != nil && json.Unmarshal(answer, &listed.Packages) != nil {
		err = errors.New("the Hub's answer is no list of packages")
	}
	return append([]Package{}, slices.Concat(listed.Packages, listed.Results)...), err
}

// Download returns a module's file, at its latest version if none is named, and whether the Hub gave a checksum.
// One that it gave has been checked.
func (s Service) Download(ctx context.Context, name, version string) (text string, checked bool, err error) {
	slug := regexp.MustCompile(`[^a-z0-9]+`).ReplaceAllString(strings.ToLower(name), "-")
	if version == "" {
		answer, _, err := s.call(ctx, http.MethodGet, "/api/packages/"+slug, "", nil)
		var found Package
		if err == nil && (json.Unmarshal(answer, &found) != nil || found.Latest.Semver == "") {
			err = errors.New("the Hub names no version of " + name)
		}
		version = found.Latest.Semver
		if err != nil {
			return "", false, err
		}
	}
	file, header, err := s.call(ctx, http.MethodGet, "/api/download/"+slug+"/"+url.PathEscape(version), "", nil)
	want, got := header.Get("X-Checksum-Sha256"), fmt.Sprintf("%x", sha256.Sum256(file))
	if err == nil && want != "" && !strings.EqualFold(want, got) {
		err = fmt.Errorf("the download has the checksum %s, and the Hub says %s, so it was not installed", got, want)
	}
	return string(file), want != "", err
}

// Publish uploads a module's file.
func (s Service) Publish(ctx context.Context, name, text, changelog string) error {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	file, _ := form.CreateFormFile("file", name+".dops") // Writing to memory cannot fail.
	_, _ = io.WriteString(file, text)
	_, _, _ = form.WriteField("sha256", fmt.Sprintf("%x", sha256.Sum256([]byte(text)))), form.WriteField("changelog",
		changelog), form.Close()
	_, _, err := s.call(ctx, http.MethodPost, "/api/packages", form.FormDataContentType(), &body)
	return err
}

// Docs asks Context7 for a library's documentation.
func (s Service) Docs(ctx context.Context, library, query string) (string, error) {
	answer, _, err := s.call(ctx, http.MethodGet,
		"/libs/search?"+url.Values{"libraryName": {library}, "query": {query}}.Encode(), "", nil)
	var found struct{ Results []struct{ ID string } }
	if json.Unmarshal(answer, &found) != nil {
		_ = json.Unmarshal(answer, &found.Results) // Anything else finds nothing.
	}
	if err != nil || len(found.Results) == 0 {
		return "", err
	}
	answer, _, err = s.call(ctx, http.MethodGet, "/context?"+
		url.Values{"libraryId": {found.Results[0].ID}, "query": {query}, "type": {"txt"}}.Encode(), "", nil)
	return string(answer), err
}
