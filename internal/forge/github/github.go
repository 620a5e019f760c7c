// Package github is the forge GitHub. It is the only code that reaches GitHub: through the API as an App or with a
// user's token, and through gh for the pull requests of a user's checkout.
//
// Rate limits are waited out, and a token goes to no other host than the one that it is for.
package github

import (
	"cmp"
	"context"
	"strings"

	"temper/internal/proc"
)

// Forge implements forge.Forge.
type Forge struct{}

// Name returns "GitHub".
func (Forge) Name() string { return "GitHub" }

// Serves is true of every address, as an Enterprise Server may have any name. So this forge comes last in a list.
func (Forge) Serves(context.Context, proc.Env, string) bool { return true }

// APIURL returns where the App's REST API is. GH_HOST is not read, as an App's key is for the host that made it.
func APIURL(env proc.Env) string {
	return strings.TrimSuffix(cmp.Or(env["GITHUB_API_URL"], "https://api.github.com"), "/")
}

// webURL returns where the pages are that belong to an API.
func webURL(apiURL string) string {
	if web, enterprise := strings.CutSuffix(apiURL, "/api/v3"); enterprise {
		return web
	}
	return strings.Replace(apiURL, "://api.", "://", 1)
}

// botLogin returns the login of the App with a slug.
func botLogin(slug string) string { return slug + "[bot]" }
