package admin

import (
	"context"
	"maps"
	"slices"

	"temper/internal/app/scope"
	"temper/internal/config"
	"temper/internal/forge/github"
	"temper/internal/task"
	"temper/internal/textfile"
)

// examineGitHubApp compares what GitHub lets the App do with what it needs.
func examineGitHubApp(ctx context.Context, u *scope.User, h *Health) {
	const name = "GitHub App"
	if u.Env["APP_ID"] == "" {
		return
	}
	described, err := describeGitHubApp(ctx, u)
	if err != nil {
		status := "broken"
		if u.Env["PRIVATE_KEY_PATH"]+u.Env["WEBHOOK_SECRET"] == "" {
			// Other programs have an APP_ID too.
			status = "missing"
		}
		h.add(name, "", err, status)
		return
	}
	lacks := func(what, status string) {
		h.add(name, "", &task.Problem{
			Cause: described.Slug + " lacks " + what, Try: "add it under Permissions & events in the App's settings",
		}, status)
	}
	before, needed := len(h.Items), github.Permissions()
	for _, permission := range slices.Sorted(maps.Keys(needed)) {
		if has := described.Permissions[permission]; has != needed[permission] && has != "write" {
			status := "broken"
			if permission == "actions_variables" {
				status = "missing"
			}
			lacks("the permission "+permission+": "+needed[permission], status)
		}
	}
	for _, event := range github.Events() {
		if !slices.Contains(described.Events, event) {
			lacks("the event "+event, "broken")
		}
	}
	if len(h.Items) == before {
		h.add(name, described.Slug+", with all permissions and events", nil, "")
	}
}

func describeGitHubApp(ctx context.Context, u *scope.User) (github.Description, error) {
	settings, err := config.ReadBot(u.Env, true)
	if err != nil {
		return github.Description{}, err
	}
	key, err := textfile.Read(settings.KeyPath, 1)
	if err != nil {
		return github.Description{}, err
	}
	app, err := github.NewApp(github.APIURL(u.Env), settings.AppID, []byte(key))
	if err != nil {
		return github.Description{}, err
	}
	return app.Describe(ctx)
}
