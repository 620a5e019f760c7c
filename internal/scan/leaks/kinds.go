package leaks

import (
	"sync"

	"temper/internal/scan"
	"temper/internal/secret"
)

// words says what a secret is, and nothing of its value.
func words(match secret.Match) string {
	if kind, worded := kinds()[match.Rule]; worded {
		return kind.words
	}
	return "a secret of the kind " + match.Rule
}

func severity(match secret.Match) scan.Severity {
	if kind, rated := kinds()[match.Rule]; rated {
		return kind.severity
	}
	return scan.High
}

type kind struct {
	severity scan.Severity
	words    string
}

// kinds rates and words the rules of the table by their ids. One that is not here is high.
var kinds = sync.OnceValue(func() map[string]kind {
	return map[string]kind{
		secret.PrivateKey:       {scan.Critical, "a private key"},
		"aws-access-key":        {scan.Critical, "an AWS access key"},
		"aws-secret-key":        {scan.Critical, "an AWS secret key"},
		"azure-key":             {scan.Critical, "an Azure storage key"},
		"github-token":          {scan.Critical, "a GitHub token"},
		"gitlab-token":          {scan.Critical, "a GitLab token"},
		"stripe-key":            {scan.Critical, "a live Stripe key"},
		"model-key":             {scan.Critical, "a model provider's key"},
		"registry-token":        {scan.Critical, "a package registry's token"},
		"cloud-token":           {scan.Critical, "a cloud provider's token"},
		"age-key":               {scan.Critical, "an age private key"},
		"slack-token":           {scan.Critical, "a Slack token"},
		"temper-key":            {scan.Critical, "a key to Temper's API"},
		"google-key":            {scan.High, "a Google API key or client secret"},
		"service-token":         {scan.High, "a service's token"},
		"chat-webhook":          {scan.High, "a chat webhook's address"},
		"password-in-address":   {scan.High, "a password in an address"},
		"password-in-command":   {scan.High, "a password on a command line"},
		"assigned-secret":       {scan.High, "a password or key in plain text"},
		secret.KubernetesSecret: {scan.High, "a value in a Kubernetes Secret"},
		"jwt":                   {scan.Medium, "a signed token (JWT)"},
		"jwt-base64":            {scan.Medium, "a signed token (JWT) in base64"},
		"generic-api-key":       {scan.Medium, "what looks like a key in plain text"},
	}
})
