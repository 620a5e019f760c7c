package gemini

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
	"github.com/joho/godotenv"
	"github.com/tidwall/jsonc"

	"temper/internal/agent"
	"temper/internal/agent/skills"
	"temper/internal/proc"
	"temper/internal/sandbox"
)

const apiKey = "GEMINI_API_KEY"

// The ways to sign in.
const (
	withGoogle = "oauth-personal"
	withKey    = "gemini-api-key"
	withVertex = "vertex-ai"
)

func (a *Agent) findLogin() error {
	a.userDir = filepath.Join(cmp.Or(a.Env["GEMINI_CLI_HOME"], a.Env["HOME"]), ".gemini")
	var own struct {
		Security struct{ Auth struct{ SelectedType string } }
		Model    struct{ Name string }
	}
	text, _ := os.ReadFile(filepath.Join(a.userDir, "settings.json"))
	_ = json.Unmarshal(jsonc.ToJSON(text), &own) // Without settings, the environment decides.
	stored, _ := godotenv.Read(filepath.Join(a.userDir, ".env"))
	user := proc.Env(stored).With(a.Env)
	a.Spec.Model = cmp.Or(a.Spec.Model, user["GEMINI_MODEL"], own.Model.Name)
	a.Login.Env = user.Only(apiKey, "GOOGLE_GEMINI_BASE_URL", "GOOGLE_GENAI_API_VERSION", "GOOGLE_CLOUD_PROJECT*")

	chosen := own.Security.Auth.SelectedType
	if chosen == withVertex || chosen == "" && user["GOOGLE_GENAI_USE_VERTEXAI"] == "true" {
		a.method = withVertex
		a.Login.Env = user.Only("GOOGLE_API_KEY", "GOOGLE_CLOUD_*", "GOOGLE_APPLICATION_CREDENTIALS",
			"GOOGLE_VERTEX_BASE_URL")
		a.Bill("your Google Cloud account, through Vertex AI", user["GOOGLE_CLOUD_PROJECT"])
		return nil
	}
	accounts := agent.Accounts{Key: apiKey, Identity: a.userDir}
	if chosen == withGoogle {
		accounts.Plan = "your Google account's allowance"
	}
	err := a.ChoosePayer(accounts)
	a.method = withKey
	if a.Payer().Subscription {
		a.method = withGoogle
	}
	return err
}

// settings take the way of signing in. With folder trust on, an untrusted project could not be worked on at all.
const settings = `{
	"security": {"auth": {"selectedType": %q}, "folderTrust": {"enabled": false}},
	"advanced": {"ignoreLocalEnv": true},
	"general": {"maxAttempts": 3, "enableAutoUpdate": false, "enableAutoUpdateNotification": false},
	"privacy": {"usageStatisticsEnabled": false}
}
`

// loginFiles are where Gemini CLI keeps a login.
func loginFiles() []string {
	return []string{"oauth_creds.json", "google_accounts.json", "gemini-credentials.json"}
}

// confine keeps an API key out of the sandbox. Any other login goes in, as only Gemini CLI can renew it.
func (a *Agent) confine() {
	env := a.Login.Env
	a.Needs.Read = []string{filepath.Join(a.userDir, "GEMINI.md"), env["GOOGLE_APPLICATION_CREDENTIALS"]}
	if key := env[apiKey]; key != "" {
		a.Relay(agent.WithKey(cmp.Or(env["GOOGLE_GEMINI_BASE_URL"], "https://generativelanguage.googleapis.com"), key),
			apiKey)
		env["GOOGLE_GEMINI_BASE_URL"] = agent.GatewayURL
		return
	}
	for _, name := range loginFiles() {
		a.Needs.Write = append(a.Needs.Write, filepath.Join(a.userDir, name))
	}
	a.Needs.Hosts = []string{"oauth2.googleapis.com", "cloudcode-pa.googleapis.com", "aiplatform.googleapis.com"}
}

// prepareHome returns the home folder to run in, which keeps the conversations. Tasks without a sandbox share it.
func (a *Agent) prepareHome(box *sandbox.Box) (string, error) {
	shared := append(loginFiles(), "GEMINI.md")
	if box != nil {
		links := map[string]string{}
		for _, name := range shared {
			links[".gemini/"+name] = filepath.Join(a.userDir, name)
		}
		files := map[string]string{".gemini/settings.json": fmt.Sprintf(settings, a.method)}
		if err := agent.WriteInto(box.Own(), files, links); err != nil {
			return "", err
		}
		return box.Own(), skills.Put(box.Own(), ".gemini/skills", a.skills...)
	}
	home := filepath.Join(a.State, a.method)
	dir := filepath.Join(home, ".gemini")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	err := renameio.WriteFile(filepath.Join(dir, "settings.json"), fmt.Appendf(nil, settings, a.method), 0o600)
	for _, name := range shared {
		err = errors.Join(err, renameio.Symlink(filepath.Join(a.userDir, name), filepath.Join(dir, name)))
	}
	return home, err
}
