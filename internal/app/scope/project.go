package scope

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"temper/internal/config"
	"temper/internal/gitflow"
	"temper/internal/notify"
	"temper/internal/price"
	"temper/internal/proc"
	"temper/internal/task"
	"temper/internal/textfile"
)

// A Project is a User with the settings that apply in their checkout. Its Env also has the stored secrets,
// and the providers' keys of the project's .env.
type Project struct {
	*User
	Settings config.Loaded
	// Targets are where notifications go.
	Targets []notify.Target
	// Prices reads the table of prices when it is first called.
	Prices func() (price.Table, error)

	keys keys
}

// A Source says where a project's settings come from. Its zero value is the checkout's files, or a revision's.
type Source struct {
	// Files, if set, is read in place of the checkout's.
	Files config.Source
	// OfferTrust asks the user about settings that loosen something, and are not trusted yet.
	OfferTrust bool
}

// Project reads the settings, with all that the user has trusted, and the user's keys.
func (u *User) Project(ctx context.Context, from Source) (*Project, error) {
	own := *u
	own.Env = u.ownEnv
	p := &Project{User: &own}
	var err error
	p.Paths, err = u.WithProfile(u.Paths)
	if err != nil {
		return nil, err
	}
	if err := p.readSettings(ctx, from); err != nil {
		return nil, err
	}
	p.Targets, err = p.Notify.targets(p.Settings)
	if err != nil {
		return nil, err
	}
	if p.Configured != nil {
		p.Configured(p.Settings.Settings)
	}
	if err := p.Settings.Override(p.Env, p.Provider); err != nil {
		return nil, err
	}
	if err := p.addKeys(ctx); err != nil {
		return nil, err
	}
	for i := range p.Targets {
		p.Targets[i].Secret = p.Env["TEMPER_NOTIFY_SECRET"]
	}
	p.Prices = sync.OnceValues(p.readPrices)
	return p, nil
}

// Reread returns the project as its settings and the stored secrets are now.
func (p *Project) Reread(ctx context.Context) (*Project, error) {
	fresh := *p.User
	fresh.stored = storedIn(p.Vault())
	return fresh.In(p.Checkout).Project(ctx, Source{})
}

func (p *Project) readSettings(ctx context.Context, from Source) (err error) {
	files := from.Files
	if p.Revision != nil && p.Revision.Settings != "" {
		files = SettingsIn(p.Checkout.Repo.Files(ctx, p.Revision.Settings))
	} else if files == nil {
		files = p.OpenFile
	}
	settings := &p.Settings
	*settings, err = config.Load(p.Paths, files, p.Checkout.From, p.ConfigFile)
	if err != nil {
		return err
	}
	if len(settings.Loosening) > 0 && p.Store != nil && !p.Server {
		if err := p.applyTrust(ctx, from.OfferTrust); err != nil {
			return err
		}
	}
	if p.Revision != nil {
		// Whoever works on a revision delivers the work itself.
		settings.Git = config.Defaults().Git
		if p.Revision.Services {
			settings.TrustServices()
		}
	}
	remedy := "; accept them with temper trust"
	if p.Server {
		settings.DailyBudget, remedy = cmp.Or(settings.DailyBudget, new(config.ServerDailyBudget)), ""
		isService := func(key string) bool { return strings.Contains(key, "services.") }
		if slices.ContainsFunc(settings.Loosening, isService) {
			remedy = "; services start only in a repository that TRUSTED_REPOS names"
		}
	}
	if len(settings.Loosening) > 0 {
		settings.Notices = append(settings.Notices, Untrusted(*settings)+remedy)
	}
	return nil
}

func (p *Project) applyTrust(ctx context.Context, offer bool) error {
	settings := &p.Settings
	trusted, err := p.Store.Trusts(ctx, p.Checkout.ID(), settings.TrustDigest())
	if err != nil {
		return err
	}
	question := fmt.Sprintf("%s asks for:\n  %s\nTrust these settings?", settings.File,
		strings.Join(settings.Loosening, "\n  "))
	if !trusted && offer && p.Ask != nil && p.Ask(p.Mask(question)) {
		trusted, err = true, p.Trust(ctx, settings.TrustDigest())
	}
	if trusted {
		settings.Trust()
	}
	return err
}

// SettingsToTrust returns the settings of the checkout's own files, none of which counts as trusted.
func (u *User) SettingsToTrust() (config.Loaded, error) {
	paths, err := u.WithProfile(u.Paths)
	if err != nil {
		return config.Loaded{}, err
	}
	return config.Load(paths, u.OpenFile, u.Checkout.From, "")
}

// Trust records that the user trusts what has this digest, in the checkout's project.
func (u *User) Trust(ctx context.Context, digest string) error {
	id, err := u.Checkout.Register(ctx)
	if err != nil {
		return err
	}
	return u.Store.Trust(ctx, id, digest)
}

// Untrusted says which settings do not apply for want of trust.
func Untrusted(settings config.Loaded) string {
	return "these settings in " + settings.File + " are not trusted, and do not apply: " +
		strings.Join(settings.Loosening, ", ")
}

// ReportNotices says what is amiss with the settings, once. A task says that in its first lines instead.
func (p *Project) ReportNotices() {
	for _, notice := range p.Settings.Notices {
		if p.IsNews(notice) {
			p.Notice(notice)
		}
	}
}

// With returns the project for a User that is derived from its own.
func (p *Project) With(u *User) *Project {
	other := *p
	other.User = u
	return &other
}

// TaskEnv returns the variables that a task's processes may see.
func (p *Project) TaskEnv(spec task.Spec) proc.Env {
	return p.Revision.variables().With(p.Env.Harmless(p.Stacks.Variables())).With(p.Passed(spec.Agent.Env...))
}

// Git returns the checkout, for what is done there in the user's name.
func (p *Project) Git() gitflow.Checkout {
	repo := p.Checkout.User
	repo.Env = p.Env // It has the stored secrets, such as GH_TOKEN.
	return gitflow.Checkout{Repo: repo, Unattended: p.Ask == nil, Secrets: p.Masker(), Forges: p.Forges}
}

// FetchedPrices returns the file that `temper price --update` writes.
func (u *User) FetchedPrices() string { return filepath.Join(u.Paths.State, "fetched-prices.toml") }

// readPrices returns the user's own prices, over the fetched ones, over those that are built in.
func (p *Project) readPrices() (price.Table, error) {
	file, text := filepath.Join(p.Paths.Config, "price.toml"), ""
	_, err := os.Stat(file)
	if named := p.Settings.PriceFile; named != "" {
		file, err = p.Absolute(named), nil
	}
	if err == nil {
		text, err = textfile.Read(file, 1)
		if err != nil {
			return price.Table{}, err
		}
	}
	table, err := price.Load(text)
	if err != nil {
		return table, task.Invalid(file+": "+err.Error(), "")
	}
	if fetched, err := os.ReadFile(p.FetchedPrices()); err == nil {
		table = price.Under(table, string(fetched), text)
	}
	return table, nil
}
