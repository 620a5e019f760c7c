package admin

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/joho/godotenv"

	"temper/internal/app/scope"
	"temper/internal/config"
	"temper/internal/forge/github"
	"temper/internal/proc"
	"temper/internal/task"
)

// A Registration asks for a GitHub App.
type Registration struct {
	Name, Organization string
	// URL is where GitHub reaches the server, if that is known.
	URL string
}

// Registered is a new GitHub App.
type Registered struct {
	ID      int64    `json:"id"`
	URL     string   `json:"url"`
	EnvFile string   `json:"env_file"`
	KeyFile string   `json:"key_file"`
	Steps   []string `json:"steps"`
}

// Register makes a GitHub App, once a person has opened the page that visit is given. Its key and variables go into
// a new folder among the user's own, so they replace no file and lie in no project.
func Register(ctx context.Context, c scope.Caller, r Registration, visit func(page string)) (Registered, error) {
	manifest := github.Manifest{Name: r.Name, Organization: r.Organization}
	if r.URL != "" {
		if !config.IsAddress(r.URL) || strings.ContainsAny(r.URL, "?#") {
			return Registered{}, task.Invalid(r.URL+" is not a server's address", "--url https://bot.example.com")
		}
		manifest.Hook = strings.TrimSuffix(strings.TrimRight(r.URL, "/"), "/webhook") + "/webhook"
	}
	// GitHub gives the key only once, so its place is made sure of first.
	paths, err := config.UserPaths(c.Env)
	if err != nil {
		return Registered{}, err
	}
	apps := filepath.Join(paths.Config, "apps")
	if err := os.MkdirAll(apps, 0o700); err != nil {
		return Registered{}, err
	}
	dir, err := os.MkdirTemp(apps, "app-")
	if err != nil {
		return Registered{}, err
	}
	host := github.Hosts{Env: c.Env}.Default()
	made, err := github.Register(ctx, host.API, manifest, visit)
	if err != nil {
		return Registered{}, errors.Join(err, os.Remove(dir))
	}
	if named := filepath.Join(apps,
		filepath.Base(made.Slug)); os.Rename(dir, named) == nil { // It fails if the name is taken.
		dir = named
	}

	done := Registered{
		ID: made.ID, URL: made.URL, EnvFile: filepath.Join(dir, "temper.env"), KeyFile: filepath.Join(dir, "app.pem"),
	}
	if manifest.Hook == "" {
		done.Steps = append(done.Steps,
			"in the App's settings, make the webhook active, with your server's address and /webhook as its URL")
	}
	if made.WebhookSecret == "" {
		made.WebhookSecret = rand.Text()
		done.Steps = append(done.Steps, "in the App's settings, give the webhook the WEBHOOK_SECRET from "+done.EnvFile)
	}
	done.Steps = append(done.Steps,
		"temper serve --env-file "+proc.Quote(done.EnvFile)+", or temper host install with the same flag",
		"install the App on your repositories: "+made.URL+"/installations/new")
	variables := proc.Env{
		"APP_ID": strconv.FormatInt(made.ID, 10), "PRIVATE_KEY_PATH": done.KeyFile,
		"WEBHOOK_SECRET": made.WebhookSecret, "ALLOWED_ACCOUNTS": made.Owner.Login,
	}
	if !host.IsPublic() {
		variables["GITHUB_API_URL"] = host.API
	}
	// GitHub gives the key only once, so it is saved first.
	err = config.WritePrivate(done.KeyFile, []byte(made.Key))
	if err == nil {
		err = writeEnvFile(done.EnvFile, variables)
	}
	if err != nil {
		err = &task.Problem{
			Cause: fmt.Sprintf("%s was made, but its key could not be saved: %v", made.URL, err),
			Try:   "make a new key and webhook secret in the App's settings",
		}
	}
	return done, err
}

func writeEnvFile(file string, variables proc.Env) error {
	text, err := godotenv.Marshal(variables)
	if err != nil {
		return err
	}
	return config.WritePrivate(file, []byte(text+"\n"))
}
