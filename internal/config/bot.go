package config

import (
	"cmp"
	"path/filepath"
	"strings"

	"temper/internal/lazy"
	"temper/internal/proc"
	"temper/internal/task"
)

// Bot is what the environment says of the GitHub App, or of the bot on a Gitea.
// The names are Doobee's, where it has one.
type Bot struct {
	AppID, KeyPath, WebhookSecret string
	// Site is the address of its forge, as far as it tells the kinds of forge apart.
	Site string
	// Accounts may be served, and Trusted may start services on the host. Each entry is an owner or an owner/repo.
	Accounts, Trusted []string
	// Alias is a name that it answers to, besides its own.
	Alias string
	// Prefix starts each label's name.
	Prefix string
	Clones string
}

var labelPrefix = lazy.Regexp(`^[A-Za-z][\w-]{0,30}[:/-] ?$`)

// HasApp reports whether the environment sets out to name a GitHub App, or a bot on a Gitea.
func HasApp(env proc.Env) bool {
	return env["APP_ID"]+env["PRIVATE_KEY_PATH"]+env["WEBHOOK_SECRET"] != ""
}

// ReadBot reads the bot's variables. With asApp, those of an App must be there.
func ReadBot(env proc.Env, asApp bool) (b Bot, err error) {
	list := func(name string) []string { return strings.Fields(strings.ReplaceAll(env[name], ",", " ")) }
	b = Bot{
		AppID: strings.TrimSpace(env["APP_ID"]), WebhookSecret: env["WEBHOOK_SECRET"], Alias: env["BOT_NAME"],
		Accounts: list("ALLOWED_ACCOUNTS"), Trusted: list("TRUSTED_REPOS"),
		Prefix: cmp.Or(env["LABEL_PREFIX"], "temper:"),
	}
	if !labelPrefix().MatchString(b.Prefix) {
		return b, task.Invalid("LABEL_PREFIX must be a word and a colon, not "+b.Prefix, "LABEL_PREFIX=doobee:")
	}
	needed := []string{"APP_ID", "PRIVATE_KEY_PATH", "WEBHOOK_SECRET", "ALLOWED_ACCOUNTS"}
	who, try := "the GitHub App", "temper app create, which writes a file of these variables"
	b.Site = "https://github.com"
	if b.AppID == "" && env["GITEA_URL"]+env["GITEA_TOKEN"] != "" {
		needed[0], needed[1], b.Site = "GITEA_URL", "GITEA_TOKEN", strings.TrimRight(env["GITEA_URL"], "/ ")
		who, try = "the bot on Gitea", "set "+strings.Join(needed, ", ")
	}
	for _, name := range needed {
		if asApp && len(list(name)) == 0 {
			return b, task.Invalid(name+" is not set, and "+who+" needs it", try)
		}
	}
	for name, path := range map[string]*string{"PRIVATE_KEY_PATH": &b.KeyPath, "REPOS_DIR": &b.Clones} {
		if env[name] != "" && err == nil {
			*path, err = filepath.Abs(env[name])
		}
	}
	return b, err
}

// BranchPrefix starts the name of each branch that the bot pushes.
func (b Bot) BranchPrefix() string { return strings.TrimRight(b.Prefix, ":/- ") + "/" }
