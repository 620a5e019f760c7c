package cloud

import (
	"context"
	"net/http"
	"os"
	"sync"

	"github.com/tidwall/gjson"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"

	"temper/internal/proc"
)

// Google is the user's application default credentials.
type Google struct {
	find func() (*google.Credentials, error)
}

// FindGoogle returns the credentials in the file that env names, or else gcloud's, or else the machine's.
func FindGoogle(env proc.Env) Google {
	const scope = "https://www.googleapis.com/auth/cloud-platform"
	return Google{sync.OnceValues(func() (*google.Credentials, error) {
		ctx := context.WithValue(context.Background(), oauth2.HTTPClient, client(env))
		file := env["GOOGLE_APPLICATION_CREDENTIALS"]
		if file == "" {
			return google.FindDefaultCredentials(ctx, scope)
		}
		text, err := os.ReadFile(file)
		if err != nil {
			return nil, err
		}
		kind := google.CredentialsType(gjson.GetBytes(text, "type").Str)
		return google.CredentialsFromJSONWithType(ctx, text, kind, scope)
	})}
}

func googleFailed(err error) error {
	return signInFailed("Google Cloud", err,
		"gcloud auth application-default login, or set GOOGLE_APPLICATION_CREDENTIALS")
}

// Token makes it an oauth2.TokenSource.
func (g Google) Token() (*oauth2.Token, error) {
	found, err := g.find()
	if err != nil {
		return nil, googleFailed(err)
	}
	token, err := found.TokenSource.Token()
	if err != nil {
		return nil, googleFailed(err)
	}
	return token, nil
}

// Sign adds the token to a request, and the project whose quota a person's login uses.
func (g Google) Sign(r *http.Request) error {
	token, err := g.Token()
	if err != nil {
		return err
	}
	token.SetAuthHeader(r)
	found, _ := g.find() // There is a token, so they were found.
	if project := gjson.GetBytes(found.JSON, "quota_project_id").Str; project != "" {
		r.Header.Set("X-Goog-User-Project", project)
	}
	return nil
}

// Vertex returns the address of Vertex AI in a region.
func Vertex(region string) string {
	switch region {
	case "global":
		return "https://aiplatform.googleapis.com"
	case "us", "eu":
		return "https://aiplatform." + region + ".rep.googleapis.com"
	}
	return "https://" + region + "-aiplatform.googleapis.com"
}
