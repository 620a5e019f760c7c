package config

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"temper/internal/hook"
	"temper/internal/notify"
)

// Hooks is the [hooks] section.
type Hooks struct {
	Enabled     bool     `toml:"enabled"`
	Timeout     Duration `toml:"timeout_secs"`
	Env         []string `toml:"env"`
	PreRun      string   `toml:"pre_run"`
	OnIteration string   `toml:"on_iteration"`
	OnError     string   `toml:"on_error"`
	OnComplete  string   `toml:"on_complete"`
	PostRun     string   `toml:"post_run"`
}

func (h *Hooks) byPoint() map[hook.Point]*string {
	return map[hook.Point]*string{
		hook.PreRun: &h.PreRun, hook.OnIteration: &h.OnIteration, hook.OnError: &h.OnError,
		hook.OnComplete: &h.OnComplete, hook.PostRun: &h.PostRun,
	}
}

// Commands returns the hooks that are set and enabled.
func (h Hooks) Commands() map[hook.Point]string {
	commands := map[hook.Point]string{}
	for point, command := range h.byPoint() {
		if h.Enabled && strings.TrimSpace(*command) != "" {
			commands[point] = *command
		}
	}
	return commands
}

// resolvePaths makes each path that one of the user's own files has given relative to that file. Left as it
// is, it would name a program in whichever project the user is in.
func (h *Hooks) resolvePaths(file string, before Hooks) {
	dir, _ := filepath.Abs(filepath.Dir(file)) // The file has just been read.
	for point, command := range h.byPoint() {
		_, missing := os.Stat(filepath.Join(dir, *command))
		isPath := missing == nil || strings.Contains(*command, "/") && !strings.ContainsAny(*command, " \t\n~$;|&<>")
		if *command != "" && *command != *before.byPoint()[point] && isPath && !filepath.IsAbs(*command) {
			*command = filepath.Join(dir, *command)
		}
	}
}

// Fingerprint identifies the contents of the project's scripts that a hook runs from dir. It is "" if there are none.
func Fingerprint(project Source, dir, command string) string {
	sum, total := sha256.New(), int64(0)
	for _, script := range hook.Scripts(command) {
		if file, err := project(path.Join(dir, script)); err == nil {
			size, _ := io.Copy(sum, io.LimitReader(file, 64<<20)) // A folder has no contents.
			total += size
			_ = file.Close()
		}
	}
	if total == 0 {
		return ""
	}
	return fmt.Sprintf("%x", sum.Sum(nil)[:12])
}

// Notifications is the [notifications] section.
type Notifications struct {
	Enabled bool     `toml:"enabled"`
	Slack   string   `toml:"slack_webhook"`
	Discord string   `toml:"discord_webhook"`
	Webhook string   `toml:"webhook_url"`
	Events  []string `toml:"events"`
}

// Targets returns the addresses that are set, whether or not they are enabled.
func (n Notifications) Targets() []notify.Target {
	all := []notify.Target{
		{Kind: notify.Slack, Address: n.Slack}, {Kind: notify.Discord, Address: n.Discord},
		{Kind: notify.KindOf(n.Webhook), Address: n.Webhook},
	}
	return slices.DeleteFunc(all, func(t notify.Target) bool { return t.Address == "" })
}

// Wants reports whether an event is to be sent.
// Whoever waits for finished work also wants to hear of work that waits for a person.
func (n Notifications) Wants(event notify.Event) bool {
	return slices.Contains(n.Events, event) ||
		event == notify.NeedsReview && slices.Contains(n.Events, notify.Completed)
}

// hooksFault is validate for the [hooks] and [notifications] sections.
func (s Settings) hooksFault() (key, fault string) {
	n := s.Notifications
	for _, given := range [][2]string{
		{"slack_webhook", n.Slack}, {"discord_webhook", n.Discord}, {"webhook_url", n.Webhook},
	} {
		if given[1] != "" && !IsAddress(given[1]) {
			return "notifications." + given[0], "must start with http:// or https://"
		}
	}
	for _, event := range n.Events {
		if !slices.Contains(notify.Events(), event) {
			return "notifications.events", fmt.Sprintf("takes %s, and not %q",
				strings.Join(notify.Events(), ", "), event)
		}
	}
	if slices.ContainsFunc(s.Hooks.Env, func(name string) bool { return name == "" || strings.Contains(name, "=") }) {
		return "hooks.env", "takes the names of variables, without values"
	}
	return "", ""
}
