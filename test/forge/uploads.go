package forge

import (
	"fmt"
	"net/http"
	"strings"
)

// An upload is a file that has been attached to a post. An image is also at a signed path, which needs no token.
type upload struct {
	repo         *Repo
	content      []byte
	path, signed string
}

// Upload stores a file, and returns the Markdown that GitHub would put into the post.
func (p Person) Upload(name string, content []byte) string {
	s := p.repo.hub
	defer s.lock()()
	file := &upload{repo: p.repo, content: content}
	file.path = fmt.Sprintf("/user-attachments/files/%d/%s", s.nextID(), name)
	link := "[%s](%s)"
	if strings.HasPrefix(http.DetectContentType(content), "image/") {
		id := NewGUID()
		link, file.path, file.signed = "!"+link, "/user-attachments/assets/"+id, "/storage/user/1/files/"+id
		s.uploads[file.signed] = file
	}
	s.uploads[file.path] = file
	return fmt.Sprintf(link, name, s.URL+file.path)
}

// rendered adds a post's HTML where that is asked for. It has only the images.
func (c *call) rendered(post object, body string) object {
	if !strings.Contains(c.request.Header.Get("Accept"), "full+json") {
		return post
	}
	var html strings.Builder
	for path, file := range c.uploads {
		if path == file.signed && strings.Contains(body, file.path) {
			fmt.Fprintf(&html, `<img alt="" src="%s%s?jwt=signed&amp;v=1">`, c.URL, path)
		}
	}
	return post.set(html.String(), "body_html")
}

// downloadUpload gives an App a private repository's image only at its signed address.
func (c *call) downloadUpload(file *upload) {
	may := c.signIn() && c.token.may(file.repo, "issues", "read")
	if file.signed != "" && file.repo.Private {
		may = c.request.URL.Path == file.signed && c.query("jwt") == "signed" || may && c.token.Permissions == nil
	}
	if may {
		c.out.Write(file.content)
	} else {
		c.send(notFound())
	}
}
