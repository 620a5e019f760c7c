package github

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"html"
	"io"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"

	"temper/internal/forge"
	"temper/internal/lazy"
	"temper/internal/markdown"
	"temper/internal/task"
)

var imageSource = lazy.Regexp(`<img [^>]*?\bsrc="([^"]+)"`)

// Attachments finds uploads by their links, which is all that GitHub keeps of them. A hidden link does not count.
func (r *repo) Attachments(ctx context.Context, issue forge.Issue) (all []forge.Attachment, _ error) {
	comments, err := r.Comments(ctx, issue.Number)
	if err != nil {
		return nil, err
	}
	first := forge.Comment{Author: issue.Author, Body: issue.Body, Ref: fmt.Sprint("issues/", issue.Number)}
	upload := regexp.MustCompile(
		regexp.QuoteMeta(webURL(r.apiURL)) + `/user-attachments/(?:assets/[\w-]+|files/\d+/\w[\w.%+-]*\w)`)
	for _, post := range append([]forge.Comment{first}, comments...) {
		if !upload.MatchString(post.Body) {
			continue
		}
		links, images := markdown.Addresses(post.Body)
		// A file that is no image shows nothing as one.
		images = slices.DeleteFunc(images, func(image string) bool { return strings.Contains(image, "/files/") })
		shown := strings.Join(slices.Concat(links, images, []string{markdown.Visible(post.Body)}), " ")
		for _, link := range task.Union(upload.FindAllString(shown, -1)) {
			all = append(all, forge.Attachment{
				Name: path.Base(link), Author: post.Author, Added: post.Updated,
				Open: func(ctx context.Context) (io.ReadCloser, error) { return r.download(ctx, post.Ref, link) },
			})
		}
	}
	return all, nil
}

// download starts that of an upload which a post links to.
func (r *repo) download(ctx context.Context, post, link string) (io.ReadCloser, error) {
	signed, err := r.signedImage(ctx, post, link)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, cmp.Or(signed, link), nil)
	if err != nil {
		return nil, err
	}
	if signed == "" {
		token, err := r.token(ctx, false)
		if err != nil {
			return nil, wrap("get a token", err)
		}
		request.Header.Set("Authorization", "Bearer "+token)
	}
	client := http.Client{CheckRedirect: func(next *http.Request, earlier []*http.Request) error {
		const mostRedirects = 5
		next.Header.Del("Authorization")
		if len(earlier) > mostRedirects {
			return http.ErrUseLastResponse
		}
		return nil
	}}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		return nil, errors.Join(errors.New("GitHub answers "+response.Status), response.Body.Close())
	}
	return response.Body, nil
}

// signedImage returns the address under which a post shows an uploaded image, or "" if it shows none.
// That needs no token, which GitHub would take only from a person.
func (r *repo) signedImage(ctx context.Context, post, link string) (string, error) {
	if !strings.Contains(link, "/assets/") {
		return "", nil
	}
	request, err := r.client.NewRequest(ctx, http.MethodGet, "repos/"+r.String()+"/"+post, nil)
	if err != nil {
		return "", err
	}
	request.Header.Set("Accept", "application/vnd.github.full+json")
	var rendered struct {
		HTML string `json:"body_html"`
	}
	if _, err := r.client.Do(request, &rendered); err != nil {
		return "", wrap("read the post with the image", err)
	}
	// A post may also show images from anywhere else, and none of those is fetched.
	own := regexp.MustCompile(`^(?:https://private-user-images\.githubusercontent\.com|` +
		regexp.QuoteMeta(webURL(r.apiURL)) + `/storage)/[\w/-]*` + regexp.QuoteMeta(path.Base(link)))
	for _, image := range imageSource().FindAllStringSubmatch(rendered.HTML, -1) {
		if address := html.UnescapeString(image[1]); own.MatchString(address) {
			return address, nil
		}
	}
	return "", nil
}
