package gemini

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"

	"github.com/joho/godotenv"
	"github.com/tidwall/jsonc"

	"temper/internal/agent"
	"temper/internal/proc"
)

const (
	apiKey        = "GEMINI_API_KEY"
	customHeaders = "GEMINI_CLI_CUSTOM_HEADERS"
)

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
	a.Login.Env = user.Only(apiKey, "GOOGLE_GEMINI_BASE_URL", "GOOGLE_GENAI_API_VERSION", "GOOGLE_CLOUD_PROJECT*",
		customHeaders)

	chosen := own.Security.Auth.SelectedType
	if chosen == withVertex || chosen == "" && user["GOOGLE_GENAI_USE_VERTEXAI"] == "true" {
		a.method = withVertex
		a.Login.Env = user.Only("GOOGLE_API_KEY", "GOOGLE_CLOUD_*", "GOOGLE_APPLICATION_CREDENTIALS",
			"GOOGLE_VERTEX_BASE_URL", customHeaders)
		a.Bill("your Google Cloud account, through Vertex AI", user["GOOGLE_CLOUD_PROJECT"])
		return nil
	}
	accounts := agent.Accounts{Key: apiKey, Identity: a.userDir}
	// Google serves only an organisation's accounts in Gemini CLI, and those name a project. Any other login is tried
	// only for want of a key.
	licensed := user["GOOGLE_CLOUD_PROJECT"]+user["GOOGLE_CLOUD_PROJECT_ID"] != ""
	if chosen == withGoogle && (licensed || user[apiKey] == "") {
		accounts.Plan = "your Google account's allowance"
	}
	err := a.ChoosePayer(accounts)
	a.method = withKey
	if a.Payer().Subscription {
		a.method = withGoogle
	}
	return err
}
