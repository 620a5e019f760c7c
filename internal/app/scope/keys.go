package scope

import (
	"cmp"
	"context"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"temper/internal/proc"
)

// keys are the variables that the user keeps outside the environment.
type keys struct {
	stored, dotenv proc.Env
	// from says, for each variable that was added to the environment and each key for an address, where it is kept.
	from map[string]string
	// addressed has, by a provider's name, the address that the .env gives for it.
	addressed map[string]addressed
}

// addKeys adds to the environment what it lacks: providers' keys from the project's .env, and then the stored secrets.
func (p *Project) addKeys(ctx context.Context) error {
	stored, err := p.stored()
	if err != nil {
		return err
	}
	p.Settings.Notices = append(p.Settings.Notices, stored.unread...)
	p.Env, p.keys = maps.Clone(p.Env), keys{stored: stored.values, from: map[string]string{}}
	add := func(name, value, from string) {
		if p.Env[name] == "" && value != "" {
			p.Env[name], p.keys.from[name] = value, from
		}
	}
	given := p.ownDotenv(ctx)
	p.keys.addressed = p.takeAddressed(given)
	for name, value := range given {
		add(name, value, ".env")
	}
	for name, value := range stored.values {
		if isForAddress(name) {
			p.keys.from[name] = stored.where[name]
		} else {
			add(name, value, stored.where[name])
		}
	}
	return nil
}

// ownDotenv returns what the project's .env says of providers. A file that came with the project
// says nothing: it would choose who pays, and where the user's code and keys are sent.
func (p *Project) ownDotenv(ctx context.Context) proc.Env {
	name := path.Join(p.Checkout.From, ".env")
	p.keys.dotenv = readDotenv(filepath.Join(p.Checkout.Root, name))
	if len(p.keys.dotenv) == 0 {
		name, p.keys.dotenv = ".env", readDotenv(filepath.Join(p.Checkout.Root, ".env"))
	}
	var wanted []string
	for _, service := range p.Services {
		// Outside git there is no telling whose file it is, so it may give keys and no addresses.
		wanted = append(wanted, service.Keys...)
		if p.Checkout.InGit && service.AddressVariable != "" {
			wanted = append(wanted, service.AddressVariable)
		}
	}
	found := p.keys.dotenv.Only(wanted...)
	if len(found) == 0 || !p.Checkout.InGit {
		return found
	}
	if tracked, err := p.Checkout.Repo.Run(ctx, "ls-files", "--", name); err != nil || tracked != "" {
		p.Settings.Notices = append(p.Settings.Notices,
			name+" is committed, so "+strings.Join(slices.Sorted(maps.Keys(found)), " and ")+" in it are not used")
		return nil
	}
	return found
}

// Passed returns the variables that the user has named for a task's processes to see.
func (p *Project) Passed(names ...string) proc.Env {
	return p.keys.dotenv.Only(names...).With(p.Env.Only(names...))
}

// whereIs says in words where a variable's value came from.
func (p *Project) whereIs(name string) string { return cmp.Or(p.keys.from[name], "the environment") }
