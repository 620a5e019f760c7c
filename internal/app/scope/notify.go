package scope

import (
	"temper/internal/config"
	"temper/internal/notify"
	"temper/internal/task"
)

// NotifyFlags is what flags say of hooks and notifications.
type NotifyFlags struct {
	NoHooks, NoNotify bool
	// Notify sends to the addresses in the settings even where they are turned off, and NotifyURL to that one instead.
	Notify    bool
	NotifyURL string
}

// targets returns where notifications go.
func (f NotifyFlags) targets(settings config.Loaded) ([]notify.Target, error) {
	targets := settings.Notifications.Targets()
	switch {
	case f.NoNotify && (f.Notify || f.NotifyURL != ""):
		return nil, task.Invalid("--notify and --no-notify contradict each other", "leave one of them out")
	case f.NotifyURL != "" && !config.IsAddress(f.NotifyURL):
		return nil, task.Invalid("--notify takes an address that starts with http:// or https://", "")
	case f.NotifyURL != "":
		return []notify.Target{{Kind: notify.KindOf(f.NotifyURL), Address: f.NotifyURL}}, nil
	case f.Notify && len(targets) == 0 && len(settings.Loosening) > 0:
		return nil, task.Invalid("--notify has no address to send to; "+Untrusted(settings),
			"temper trust, or --notify URL")
	case f.Notify && len(targets) == 0:
		return nil, task.Invalid("--notify has no address to send to", "--notify URL, or set one under [notifications]")
	case f.NoNotify, !f.Notify && !settings.Notifications.Enabled:
		return nil, nil
	}
	return targets, nil
}
